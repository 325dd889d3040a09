//! The parts of a frame that were skipped, each in plain words.

use super::signal::{Signal, SignalKind};
use crate::plan::ids::DriveId;
use crate::plan::{Plan, SenseKind, did_you_mean, quoted};

/// A part of a frame that was skipped. One bad value does not stop a world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// What was wrong.
    pub kind: ProblemKind,
    /// The agent concerned; 0 for a whole column.
    pub agent: u64,
    /// The same, for a person.
    pub message: String,
}

/// What was wrong with a part of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The agent does not exist, or a batch named one that runs another plan.
    NoSuchAgent,
    /// A spawn or an import named an id that is taken.
    AgentExists,
    /// The agent's plan has no such sense, or it is of another kind.
    NoSuchSense,
    /// A sense was sent as NaN, and keeps its previous value.
    NotANumber,
    /// A signal of no known kind, for a drive that the plan lacks, or urgency for a drive with no ramp.
    BadSignal,
    /// A result for an action that is no longer the drive's current one.
    StaleSignal,
}

impl ProblemKind {
    pub(crate) const ALL: [ProblemKind; 6] =
        [Self::NoSuchAgent, Self::AgentExists, Self::NoSuchSense, Self::NotANumber, Self::BadSignal, Self::StaleSignal];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SignalFault {
    UnknownKind(i32),
    NoSuchDrive,
    NoRamp,
}

/// An action's result that came too late.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StaleResult {
    pub agent: u64,
    pub drive: DriveId,
    pub kind: SignalKind,
    pub answers: u64,
    pub action_started: Option<u64>,
}

/// One tick's problems.
#[derive(Debug, Default)]
pub struct Problems {
    pub first: Vec<Problem>,
    /// By kind.
    pub counts: [u32; ProblemKind::ALL.len()],
}

impl Problems {
    const LISTED: usize = 100;

    pub fn add(&mut self, kind: ProblemKind, agent: u64, message: impl FnOnce() -> String) {
        self.counts[kind as usize] = self.counts[kind as usize].saturating_add(1);
        if self.first.len() < Problems::LISTED {
            self.first.push(Problem { kind, agent, message: message() });
        }
    }

    pub fn no_such_agent(&mut self, agent: u64, part: &str) {
        self.add(ProblemKind::NoSuchAgent, agent, || format!("{part} names agent {agent}, which does not exist"));
    }

    pub fn not_a_number(&mut self, agent: u64, sense: &str) {
        self.add(ProblemKind::NotANumber, agent, || {
            format!("{} is NaN for agent {agent}, and keeps its previous value", quoted(sense))
        });
    }

    pub fn agent_exists(&mut self, agent: u64, part: &str) {
        self.add(ProblemKind::AgentExists, agent, || format!("{part} names agent {agent}, which exists already"));
    }

    /// For a number that the game sends for one agent, or for a batch.
    pub fn find_sense(&mut self, plan: &Plan, name: &str, agent: u64) -> Option<u16> {
        let number = plan.sense_number(name).filter(|number| !plan.world_senses.contains(number));
        number.or_else(|| self.no_such_sense(plan, name, agent))
    }

    pub fn find_id(&mut self, plan: &Plan, name: &str, agent: u64) -> Option<u16> {
        plan.id_number(name).or_else(|| self.no_such_sense(plan, name, agent))
    }

    fn no_such_sense(&mut self, plan: &Plan, name: &str, agent: u64) -> Option<u16> {
        self.add(ProblemKind::NoSuchSense, agent, || {
            let (plan_name, sense) = (quoted(plan.name()), quoted(name));
            let misuse = match plan.sense_number(name).map(|number| plan.senses()[usize::from(number)].kind) {
                Some(SenseKind::World) => "is a world sense, which is set once for all agents",
                Some(_) => "holds a number, and was sent an id",
                None if plan.id_number(name).is_some() => "holds an id, and was sent a number",
                None => {
                    let hint = did_you_mean(name, plan.senses().iter().chain(plan.ids()).map(|it| it.name.as_str()));
                    return format!("the plan {plan_name} has no sense {sense}{hint}");
                }
            };
            format!("in the plan {plan_name}, {sense} {misuse}")
        });
        None
    }

    pub fn bad_signal(&mut self, signal: &Signal, fault: SignalFault, plan: &Plan) {
        self.add(ProblemKind::BadSignal, signal.agent, || match fault {
            SignalFault::UnknownKind(kind) => format!("a signal for agent {} has no known kind ({kind})", signal.agent),
            SignalFault::NoSuchDrive => {
                let hint = did_you_mean(signal.drive, plan.drives.iter().map(|drive| drive.name.as_str()));
                format!("the plan {} has no drive {}{hint}", quoted(plan.name()), quoted(signal.drive))
            }
            SignalFault::NoRamp => {
                format!("the drive {} has no ramp, so it cannot be urgent or calm", quoted(signal.drive))
            }
        });
    }

    pub fn stale_signal(&mut self, stale: &StaleResult, plan: &Plan) {
        self.add(ProblemKind::StaleSignal, stale.agent, || {
            let why = match stale.action_started {
                Some(started) => {
                    format!("it answers tick {}, but the current action started on tick {started}", stale.answers)
                }
                None => "the drive has no current action".to_owned(),
            };
            format!(
                "a result for agent {}'s drive {} is stale: {why}",
                stale.agent,
                quoted(&plan.drives[stale.drive].name)
            )
        });
    }
}
