//! More than an explanation, for an agent that someone is watching: what befell it, and its way through the plan.

use fearless_simd::Level;
use foldhash::HashMap;

use super::Explanation;
use super::directory::Directory;
use super::lanes::{Lanes, has};
use super::shard::Shard;
use super::truths::Truths;
use crate::plan::Plan;
use crate::plan::condition::Condition;
use crate::plan::model::{Step, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Goal,
    Interrupted,
    Cancelled,
    GaveUp,
}

impl Event {
    pub(super) const ALL: [Event; 4] = [Event::Goal, Event::Interrupted, Event::Cancelled, Event::GaveUp];
}

/// What befell one drive in some lanes of one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockEvent {
    pub block: usize,
    pub drive: usize,
    pub event: Event,
    pub lanes: Lanes,
}

pub(crate) struct Trace {
    pub explanation: Explanation,
    /// Each with its drive's number.
    pub events: Vec<(usize, Event)>,
    /// Each competence or pattern on the way to the action, with the step taken.
    pub path: Vec<(String, u32)>,
}

impl Directory {
    pub(crate) fn trace(&self, agent: u64) -> Option<Trace> {
        self.inspect(agent, |shard, number, index| {
            let running = !shard.blocks[number].finished;
            let events = shard.events.iter().filter(|it| it.block == number && has(it.lanes & running, index));
            Trace {
                explanation: shard.explain(number, index),
                events: events.map(|it| (it.drive, it.event)).collect(),
                path: shard.path(number, index).unwrap_or_default(),
            }
        })
    }
}

impl Shard {
    /// The engine keeps only the place and the action, so the rest is worked out again from the plan.
    fn path(&self, number: usize, index: usize) -> Option<Vec<(String, u32)>> {
        let plan = &*self.plan.plan;
        let (drive, state) =
            plan.drives.iter().zip(self.states(number)).find(|(_, state)| has(state.selected, index))?;
        let action = Target::Action(drive.actions[usize::from(state.action.get(index)? - drive.first_behaviour)]);
        if drive.target == action {
            return None;
        }
        let mut truths = Truths::default();
        truths.evaluate(Level::baseline(), &plan.program, &self.senses, number);
        // A pattern in progress goes on after the conditions that led to it have ceased to hold.
        let route = |from, to| {
            route(plan, from, to, |when| has(truths[when], index)).or_else(|| route(plan, from, to, |_| true))
        };
        let Some(place) = state.extras().place.get(index) else { return route(drive.target, action) };
        let pattern = plan.patterns.partition_point(|first| *first <= place) - 1;
        let Step::Do(next) = plan.steps[place as usize] else { return None };
        let in_pattern = (plan.pattern_names[pattern].clone(), place - plan.patterns[pattern]);
        Some([route(drive.target, Target::Pattern(pattern as u32))?, vec![in_pattern], route(next, action)?].concat())
    }
}

/// The first way from one target to another, over the competence steps whose `when` passes.
fn route(plan: &Plan, from: Target, to: Target, passes: impl Fn(Condition) -> bool) -> Option<Vec<(String, u32)>> {
    let mut came_by = HashMap::default();
    let mut pending = vec![(from, None)];
    while !came_by.contains_key(&to) {
        let (target, way_in) = pending.pop()?;
        if came_by.contains_key(&target) {
            continue;
        }
        came_by.insert(target, way_in);
        match target {
            Target::Action(_) => {}
            Target::Competence(number) => {
                let competence = &plan.competences[number as usize];
                for (step, choice) in
                    competence.choices.clone().map(|choice| &plan.choices[choice as usize]).enumerate().rev()
                {
                    pending
                        .extend(passes(choice.when).then_some((choice.target, Some((target, &competence.name, step)))));
                }
            }
            Target::Pattern(number) => {
                if let Some((step, Step::Do(next))) = plan.pattern_steps(number).enumerate().last() {
                    pending.push((next, Some((target, &plan.pattern_names[number as usize], step))));
                }
            }
        }
    }
    let steps = std::iter::successors(came_by[&to], |(before, ..)| came_by[before]);
    let mut path: Vec<_> = steps.map(|(_, name, step)| (name.clone(), step as u32)).collect();
    path.reverse();
    Some(path)
}
