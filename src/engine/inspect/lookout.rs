//! Watches every agent of a world for breakpoints. It slows that world, so it is for a copy.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::path::path;
use super::question::answer;
use crate::engine::evaluate::{Fate, Note, Part, Witness};
use crate::engine::phases::Onlooker;
use crate::engine::storage::{AgentMask, BlockId, Shard};
use crate::plan::ids::DriveId;
use crate::plan::model::{AnyStep, Step};
use crate::plan::tools::{BadQuestion, Question};
use crate::plan::{Plan, quoted};

/// It goes by names, so that it outlasts a new version.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Breakpoint {
    pub plan: String,
    /// `None` for any of the plan.
    #[serde(skip)]
    pub agent: Option<u64>,
    pub on: Trigger,
}

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Condition(String),
    Drive(String),
    /// A competence or a pattern, and which of its steps.
    Taken(String, usize),
    PassedOver(String, usize),
}

#[derive(Debug, thiserror::Error)]
pub enum BadBreakpoint {
    #[error(transparent)]
    Condition(#[from] BadQuestion),
    #[error("the plan has no such drive or step as the breakpoint in {} is on", quoted(.0))]
    Gone(String),
}

/// A trigger in one version's terms.
#[derive(Debug)]
enum Sought {
    Condition(Box<Question>),
    Drive(DriveId),
    Part { part: Part, is_passed_over: bool },
}

impl Breakpoint {
    pub fn check(&self, plan: &Plan) -> Result<(), BadBreakpoint> {
        self.resolve(plan).map(drop)
    }

    fn resolve(&self, plan: &Plan) -> Result<Sought, BadBreakpoint> {
        let gone = |name: &String| BadBreakpoint::Gone(name.clone());
        Ok(match &self.on {
            Trigger::Condition(text) => Sought::Condition(Box::new(Question::new(&plan.source, text)?)),
            Trigger::Drive(name) => Sought::Drive(plan.drive_id(name).ok_or_else(|| gone(name))?),
            Trigger::Taken(name, position) | Trigger::PassedOver(name, position) => {
                let definition = plan.definitions().find(|it| plan.target_name(*it) == name);
                let step = definition.and_then(|it| plan.steps_of(it).nth(*position)).ok_or_else(|| gone(name))?;
                Sought::Part { part: part_of(plan, step), is_passed_over: matches!(self.on, Trigger::PassedOver(..)) }
            }
        })
    }
}

/// What notes call a step.
pub fn part_of(plan: &Plan, step: AnyStep) -> Part {
    match step {
        AnyStep::PatternStep(id) => {
            if let Step::Set { writes, .. } = plan.steps[id] {
                Part::Writes(writes)
            } else {
                Part::Step(step)
            }
        }
        AnyStep::Choice(_) => Part::Step(step),
    }
}

#[derive(Debug)]
pub struct Lookout {
    breakpoints: Vec<Breakpoint>,
    seed_and_tick_rate: (u64, u32),
    seen: Mutex<Seen>,
}

#[derive(Debug, Default)]
struct Seen {
    /// By breakpoint: the version that it last met, and what it means there.
    sought: HashMap<usize, (Arc<Plan>, Option<Sought>)>,
    /// Each breakpoint's number with each agent that is on it: on this tick, and on the last.
    now: BTreeSet<(usize, u64)>,
    before: BTreeSet<(usize, u64)>,
}

impl Lookout {
    pub(in crate::engine) fn new(breakpoints: Vec<Breakpoint>, seed_and_tick_rate: (u64, u32)) -> Lookout {
        Lookout { breakpoints, seed_and_tick_rate, seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call it after each tick. The first breakpoint that an agent has just come onto, with the lowest such agent.
    pub fn take_hit(&self) -> Option<(usize, u64)> {
        let seen = &mut *self.seen();
        let hit = seen.now.difference(&seen.before).next().copied();
        seen.before = std::mem::take(&mut seen.now);
        hit
    }

    /// Those of `agents` that took a step on their way to an action, or else those that passed it over.
    fn on_part(
        &self,
        (shard, block): (&Shard, BlockId),
        note: &Note,
        is_passed_over: bool,
        agents: AgentMask,
    ) -> AgentMask {
        let (Part::Step(step), Fate::Taken, Some(drive)) = (note.part, note.fate, note.drive) else {
            let fits = if is_passed_over { note.fate.is_passing_over() } else { note.fate == Fate::Ran };
            return agents & note.agents & AgentMask::all_if(fits);
        };
        let selected =
            shard.drive_flags[shard.drives_of(block)][drive].selected & AgentMask::all_if(note.is_of_selection);
        let layer = shard.plan.plan.drives[drive].layer;
        let fitting = (agents & note.agents & selected).lanes().filter(|lane| {
            let way = path(shard, block.seat(*lane), layer, self.seed_and_tick_rate);
            way.is_some_and(|way| way.contains(&step) != is_passed_over)
        });
        fitting.fold(AgentMask::NONE, |all, lane| all | AgentMask::only(lane))
    }
}

impl Onlooker for Lookout {
    fn witness(&self) -> Option<Witness> {
        Some(Witness::default())
    }

    fn after(&self, shard: &Shard, block: BlockId, witness: Witness) {
        let (plan, ids, Seen { sought, now, .. }) = (&shard.plan.plan, &shard.ids[block], &mut *self.seen());
        for (number, breakpoint) in self.breakpoints.iter().enumerate().filter(|(_, it)| it.plan == plan.name()) {
            let wanted =
                AgentMask::from_answers(ids.iter().map(|id| breakpoint.agent.is_none_or(|agent| agent == *id)));
            let agents = wanted & shard.blocks[block].live;
            if sought.get(&number).is_none_or(|(known, _)| !Arc::ptr_eq(known, plan)) {
                sought.insert(number, (plan.clone(), breakpoint.resolve(plan).ok()));
            }
            let on_it = match sought[&number].1.as_ref().filter(|_| agents.any()) {
                None => AgentMask::NONE,
                Some(Sought::Condition(question)) => answer(question, shard, block, self.seed_and_tick_rate),
                Some(Sought::Drive(drive)) => shard.drive_flags[shard.drives_of(block)][*drive].selected,
                Some(Sought::Part { part, is_passed_over }) => (witness.notes.iter().filter(|note| note.part == *part))
                    .fold(AgentMask::NONE, |all, note| {
                        all | self.on_part((shard, block), note, *is_passed_over, agents & !all)
                    }),
            };
            now.extend((on_it & agents).lanes().map(|lane| (number, ids[lane])));
        }
    }
}
