//! An agent's way from its selected drive to its action, seen by running the tick's own search with an observer.
//!
//! The commit changes nothing that the search reads but the place, so the search goes as it did on the tick. A search
//! from a place begins inside a pattern, though. What led there is in the past, and only its last step is kept.

use fearless_simd::Level;
use foldhash::HashMap;

use crate::engine::steps::{Change, ConditionMasks, FoundAction, Observer, Search, SearchContext, Taken, competence};
use crate::engine::storage::{AgentMask, Shard, ShardSeat};
use crate::plan::Plan;
use crate::plan::ids::{ChoiceId, StepId};
use crate::plan::model::{Step, Target};

/// The steps that a search for one agent has taken and not gone back on, each with its depth.
#[derive(Default)]
struct StepsTaken(Vec<(Taken, usize)>);

impl Observer for StepsTaken {
    fn took(&mut self, step: Taken, depth: usize) {
        if let Taken::Choice(_) = step {
            self.0.truncate(self.0.partition_point(|(_, earlier)| *earlier < depth));
        }
        self.0.push((step, depth));
    }
}

pub fn path(shard: &Shard, seat: ShardSeat) -> Option<Vec<Taken>> {
    let (plan, lane, agent) = (&*shard.plan.plan, seat.lane(), seat.mask());
    let mut drives = plan.drives.iter().zip(shard.drive_states(seat.block()));
    let (drive, state) = drives.find(|(_, state)| state.flags.selected.has(lane))?;
    let behaviour = state.get(state.declared.action).get(lane)?;
    let place = state.get(state.declared.place).get(lane).map(StepId);
    let entered_by = state.get(state.declared.entered_by).get(lane).map(ChoiceId);

    let mut conditions = ConditionMasks::default();
    conditions.evaluate(Level::baseline(), &plan.program, &shard.registers, seat.block());
    let context = &SearchContext { plan, drive, conditions: &conditions, state };
    let ends_as_the_tick_did = |(found, _): &(FoundAction, _)| {
        let other_way_in =
            matches!(found.resume.entered_by, Change::To(it) if entered_by.is_some() && it != entered_by);
        (found.behaviour, found.resume.place) == (behaviour, place) && !other_way_in
    };

    if let Some((_, steps)) = observe(context, agent, false).filter(ends_as_the_tick_did) {
        return Some(steps);
    }
    let place = place?;
    let from_the_place = match observe(context, agent, true).filter(ends_as_the_tick_did) {
        Some((_, steps)) => steps,
        // The tick came through a competence that this pattern leads back to, which was then a dead end.
        None => {
            let Step::Do(next) = plan.steps[place] else { return None };
            let action = Target::Action(drive.actions[usize::from(behaviour - drive.first_behaviour)]);
            [vec![Taken::PatternStep(place)], connect(context, agent, next, action)?].concat()
        }
    };
    Some([way_into_pattern(context, agent, place, entered_by)?, from_the_place].concat())
}

fn observe(context: &SearchContext, agent: AgentMask, from_place: bool) -> Option<(FoundAction, Vec<Taken>)> {
    let mut search = Search::<StepsTaken>::default();
    search.begin(context);
    if from_place {
        search.walk_from_places(context, agent);
    } else {
        search.walk_from_start(context, agent);
    }
    Some((search.found.pop()?, search.observer.0.into_iter().map(|(step, _)| step).collect()))
}

fn way_into_pattern(
    context: &SearchContext,
    agent: AgentMask,
    place: StepId,
    entered_by: Option<ChoiceId>,
) -> Option<Vec<Taken>> {
    let (plan, start) = (context.plan, context.drive.target);
    let pattern = owner(plan, Taken::PatternStep(place));
    let mut steps = match entered_by.map(|choice| (Taken::Choice(choice), plan.choices[choice].target)) {
        None => connect(context, agent, start, pattern)?,
        Some((choice, next)) => {
            let before = connect(context, agent, start, owner(plan, choice))?;
            [before, vec![choice], connect(context, agent, next, pattern)?].concat()
        }
    };
    // A pattern that has come round again is shown once.
    steps.truncate(steps.iter().position(|step| owner(plan, *step) == pattern).unwrap_or(steps.len()));
    Some(steps)
}

/// Steps that lead from one target to another: over those that are open now if it can, and else over any.
fn connect(context: &SearchContext, agent: AgentMask, from: Target, to: Target) -> Option<Vec<Taken>> {
    let (plan, holds) = (context.plan, |condition| (context.conditions[condition] & agent).any());
    let is_open = |step| match (owner(plan, step), step) {
        (Target::Competence(id), Taken::Choice(choice)) => {
            competence::open_to(context, choice, competence::unfinished(context, id, agent)).0.any()
        }
        (Target::Pattern(id), _) => plan.pattern_steps(id).all(|step| !matches!(step, Step::Check(it) if !holds(it))),
        _ => false,
    };
    first_route(plan, from, to, is_open).or_else(|| first_route(plan, from, to, |_| true))
}

fn first_route(plan: &Plan, from: Target, to: Target, allows: impl Fn(Taken) -> bool) -> Option<Vec<Taken>> {
    let mut came_by: HashMap<Target, Option<Taken>> = HashMap::default();
    let mut pending = vec![(from, None)];
    while !came_by.contains_key(&to) {
        let (target, way_in) = pending.pop()?;
        if came_by.contains_key(&target) {
            continue;
        }
        came_by.insert(target, way_in);
        match target {
            Target::Action(_) => {}
            Target::Competence(id) => {
                for choice in plan.competences[id].choice_ids().rev().filter(|choice| allows(Taken::Choice(*choice))) {
                    pending.push((plan.choices[choice].target, Some(Taken::Choice(choice))));
                }
            }
            Target::Pattern(id) => {
                if let Some((step, Step::Do(next))) = (plan.patterns[id].first.0..).zip(plan.pattern_steps(id)).last()
                    && allows(Taken::PatternStep(StepId(step)))
                {
                    pending.push((next, Some(Taken::PatternStep(StepId(step)))));
                }
            }
        }
    }
    let mut steps: Vec<Taken> = std::iter::successors(came_by[&to], |step| came_by[&owner(plan, *step)]).collect();
    steps.reverse();
    Some(steps)
}

/// The competence or pattern that a step belongs to.
fn owner(plan: &Plan, step: Taken) -> Target {
    match step {
        Taken::Choice(id) => Target::Competence(plan.competences.partition_point(|it| it.choices.end <= id.0).into()),
        Taken::PatternStep(id) => Target::Pattern((plan.patterns.partition_point(|it| it.first <= id) - 1).into()),
    }
}

/// The name of a step's competence or pattern, and its position in that.
pub fn name_and_position(plan: &Plan, step: Taken) -> (String, u32) {
    let (Taken::Choice(ChoiceId(number)) | Taken::PatternStep(StepId(number))) = step;
    let (name, first) = match owner(plan, step) {
        Target::Competence(id) => (&plan.competences[id].name, plan.competences[id].choices.start),
        Target::Pattern(id) => (&plan.patterns[id].name, plan.patterns[id].first.0),
        Target::Action(id) => (&plan.actions[id].name, number),
    };
    (name.clone(), number - first)
}
