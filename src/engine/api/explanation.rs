//! Why an agent chose as it did.

use std::sync::Arc;

use super::arguments::Argument;
use crate::plan::{Behaviour, Plan};

/// One agent's state after a tick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The tick that this describes.
    pub tick: u64,
    /// The agent's plan.
    pub plan: Arc<Plan>,
    /// That plan's version.
    pub plan_version: u64,
    /// What was decided in the main layer.
    pub behaviour: Behaviour,
    /// Whether the action began on this tick.
    pub started: bool,
    /// In the order of [`Plan::senses`], so with its memory.
    pub senses: Vec<f32>,
    /// In the plan's order.
    pub drives: Vec<DriveReport>,
    /// In the order of [`Plan::ids`].
    pub ids: Vec<u64>,
    /// The action's, sorted by name.
    pub arguments: Vec<Argument>,
    /// What was decided in each other layer.
    pub layers: Vec<LayerReport>,
    /// If so, all but its senses are as on the last tick that it took part in.
    pub paused: bool,
    /// What the game calls it. Empty if it has not said.
    pub label: String,
}

/// One layer's decision.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LayerReport {
    /// Its name in the plan.
    pub name: String,
    /// What was decided.
    pub behaviour: Behaviour,
    /// Whether the action began on this tick.
    pub started: bool,
    /// The action's, sorted by name.
    pub arguments: Vec<Argument>,
}

/// One drive's state after a tick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DriveReport {
    /// Its name in the plan.
    pub name: String,
    /// `None` for a finished agent.
    pub verdict: Option<Verdict>,
    /// Its goal is wanted.
    pub armed: bool,
    /// By a signal or by its `urgent` condition.
    pub urgent: bool,
    /// 0 for a drive with no ramp.
    pub activation: f64,
    /// How many more goals it can reach and still carry on.
    pub stickiness: u16,
    /// It holds a ticket of its slot.
    pub has_ticket: bool,
}

/// Why a drive did or did not run: the first reason that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It runs.
    Selected = 1,
    /// Its goal is not wanted.
    NotArmed,
    /// By `cooldown`, `retry_after`, `delay` or `every`.
    Waiting,
    /// Its `only_if` does not hold.
    OnlyIfFalse,
    /// Its competence or pattern leads to no action.
    NoAction,
    /// A drive of higher priority runs.
    LowerPriority,
    /// A drive of the same priority runs.
    Suppressed,
    /// A drive of lower priority is in a step that cannot be interrupted.
    Uninterruptible,
    /// It would run, and has asked for a ticket of its slot.
    NoTicket,
}

impl Verdict {
    pub(crate) const ALL: [Verdict; 9] = {
        use Verdict::*;
        [Selected, NotArmed, Waiting, OnlyIfFalse, NoAction, LowerPriority, Suppressed, Uninterruptible, NoTicket]
    };
}
