//! An agent's way from its selected drive to its action, seen by running the tick's own search with an observer.
//!
//! The search is of the innermost level, and is believed if it ends as the tick's did. What led to a place or to a scope
//! is in the past, and only its last step is kept, so the steps before that are found again by their conditions.

use fearless_simd::Level;
use foldhash::HashMap;

use crate::engine::evaluate::{Evaluator, TickContext, Workings};
use crate::engine::steps::{Change, Observer, Search, SearchContext, Way};
use crate::engine::storage::{AgentMask, Shard, ShardSeat};
use crate::plan::Plan;
use crate::plan::ids::{ChoiceId, LayerId, ScopeId, StepId};
use crate::plan::model::{AnyStep, Step, Target};

/// The steps that a search for one agent has taken and not gone back on, each with its depth.
#[derive(Default)]
struct StepsTaken(Vec<(AnyStep, usize)>);

impl Observer for StepsTaken {
    fn took(&mut self, step: AnyStep, depth: usize) {
        if let AnyStep::Choice(_) = step {
            self.0.truncate(self.0.partition_point(|(_, earlier)| *earlier < depth));
        }
        self.0.push((step, depth));
    }
}

/// One of an agent's open levels.
struct OpenLevel<'c, 'a, 'e> {
    context: &'c mut SearchContext<'a, 'e>,
    agent: AgentMask,
    depth: usize,
    /// Its `do`.
    start: Target,
    place: Option<StepId>,
    entered_by: Option<ChoiceId>,
}

pub fn path(shard: &Shard, seat: ShardSeat, layer: LayerId, (seed, tick_rate): (u64, u32)) -> Option<Vec<AnyStep>> {
    let (plan, lane, block) = (&*shard.plan.plan, seat.lane(), seat.block());
    let (drive, state) = plan
        .drives
        .iter()
        .zip(shard.drive_states(block))
        .find(|(drive, it)| drive.layer == layer && it.flags.selected.has(lane))?;
    let behaviour = state.get(state.declared.action).get(lane)?;
    let tick = TickContext { plan, seed, tick: shard.tick, tick_rate, level: Level::baseline() };
    let workings = &mut Workings::default();
    let evaluator = &mut Evaluator::new(&tick, block, &shard.ids[block], &shard.registers, workings);
    let context = &mut SearchContext::new(drive, evaluator, state);

    let (mut steps, mut start) = (Vec::new(), drive.target);
    for (depth, registers) in state.declared.levels.iter().enumerate() {
        let place = state.get(registers.place).get(lane).map(StepId);
        let entered_by = state.get(registers.entered_by).get(lane).map(ChoiceId);
        let mut level = OpenLevel { context, agent: seat.mask(), depth, start, place, entered_by };
        let Some((_, scope)) = state.take_scope(depth, &mut seat.mask()) else {
            steps.extend(level.way_to_action(behaviour)?);
            break;
        };
        steps.extend(level.way_to_scope(scope)?);
        start = plan.scopes[scope].target;
    }
    Some(steps)
}

impl OpenLevel<'_, '_, '_> {
    fn way_to_action(&mut self, behaviour: u16) -> Option<Vec<AnyStep>> {
        if let Some(steps) = self.observe(Some(self.start), behaviour) {
            return Some(steps);
        }
        if let Some(from_the_place) = self.observe(None, behaviour) {
            return Some([self.way_into_pattern()?, from_the_place].concat());
        }
        // The tick saw an event or memory that has changed since, or came by a competence that was then a dead end.
        let drive = self.context.drive;
        self.way_to(Target::Action(*drive.actions.get(usize::from(behaviour.checked_sub(drive.first_behaviour)?))?))
    }

    fn way_to_scope(&mut self, scope: ScopeId) -> Option<Vec<AnyStep>> {
        let scope = &self.context.plan.scopes[scope];
        let before = match scope.competence {
            Some(competence) => self.way_to(Target::Competence(competence))?,
            None => self.way_into_pattern()?,
        };
        Some([before, vec![scope.step]].concat())
    }

    /// The steps of a search from `start`, or else from the place, if it ends as the tick's did.
    fn observe(&mut self, start: Option<Target>, behaviour: u16) -> Option<Vec<AnyStep>> {
        let mut search = Search::<StepsTaken>::default();
        search.run_half(self.context, self.depth, start, self.agent);
        let Way { behaviour: found, resume, scope, .. } = search.ways.found.pop()?;
        let other_place = matches!(resume.place, Change::To(it) if it != self.place);
        let other_way_in =
            matches!(resume.entered_by, Change::To(it) if self.entered_by.is_some() && it != self.entered_by);
        let is_alike = found == behaviour && scope.is_none() && !other_place && !other_way_in;
        is_alike.then(|| search.observer.0.into_iter().map(|(step, _)| step).collect())
    }

    /// Through the place, if there is one.
    fn way_to(&mut self, end: Target) -> Option<Vec<AnyStep>> {
        let Some(place) = self.place else { return self.connect(self.start, end) };
        let Step::Run(run) = self.context.plan.steps[place] else { return None };
        Some([self.way_into_pattern()?, vec![AnyStep::PatternStep(place)], self.connect(run.target, end)?].concat())
    }

    fn way_into_pattern(&mut self) -> Option<Vec<AnyStep>> {
        let (plan, owner) = (self.context.plan, |step| self.context.plan.position_of(step).0);
        let pattern = owner(AnyStep::PatternStep(self.place?));
        let mut steps = match self.entered_by.map(|choice| (AnyStep::Choice(choice), plan.choices[choice].run.target)) {
            None => self.connect(self.start, pattern)?,
            Some((choice, next)) => {
                let before = self.connect(self.start, plan.position_of(choice).0)?;
                [before, vec![choice], self.connect(next, pattern)?].concat()
            }
        };
        // A pattern that has come round again is shown once.
        steps.truncate(steps.iter().position(|step| plan.position_of(*step).0 == pattern).unwrap_or(steps.len()));
        Some(steps)
    }

    /// Steps that lead from one target to another: over those that are open now if it can, and else over any.
    fn connect(&mut self, from: Target, to: Target) -> Option<Vec<AnyStep>> {
        let plan = self.context.plan;
        first_route(plan, from, to, |step| self.is_open(step)).or_else(|| first_route(plan, from, to, |_| true))
    }

    fn is_open(&mut self, step: AnyStep) -> bool {
        let (context, agent) = (&mut *self.context, self.agent);
        let plan = context.plan;
        match (plan.position_of(step).0, step) {
            (Target::Competence(id), AnyStep::Choice(choice)) => {
                context.holds(plan.competences[id].goal, agent).is_empty()
                    && context.may_take(Some(self.depth), choice, agent).any()
            }
            (Target::Pattern(id), _) => plan.pattern_steps(id).all(|step| match step {
                Step::Check { when, check } => {
                    context.holds(when, agent).is_empty() || context.holds(check, agent).any()
                }
                _ => true,
            }),
            _ => false,
        }
    }
}

/// Within one level.
fn first_route(plan: &Plan, from: Target, to: Target, mut allows: impl FnMut(AnyStep) -> bool) -> Option<Vec<AnyStep>> {
    let mut came_by: HashMap<Target, Option<AnyStep>> = HashMap::default();
    let mut pending = vec![(from, None)];
    while !came_by.contains_key(&to) {
        let (target, way_in) = pending.pop()?;
        if came_by.contains_key(&target) {
            continue;
        }
        came_by.insert(target, way_in);
        let mut runs: Vec<_> = plan.runs(target).collect();
        // A way that stops before a pattern's last step has its place there.
        runs.drain(..if matches!(target, Target::Pattern(_)) { runs.len() - 1 } else { 0 });
        for (step, run) in runs.into_iter().rev().filter(|(step, run)| run.scope.is_none() && allows(*step)) {
            pending.push((run.target, Some(step)));
        }
    }
    let mut steps: Vec<AnyStep> =
        std::iter::successors(came_by[&to], |step| came_by[&plan.position_of(*step).0]).collect();
    steps.reverse();
    Some(steps)
}
