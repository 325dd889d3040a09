//! Why an agent chose as it did.

use std::sync::Arc;

use super::directory::Directory;
use super::lanes::{BLOCK, has};
use super::shard::Shard;
use crate::plan::model::Arbiter;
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
    /// What was decided.
    pub behaviour: Behaviour,
    /// Whether the action began on this tick.
    pub started: bool,
    /// In the order of [`Plan::senses`].
    pub senses: Vec<f32>,
    /// In the plan's order.
    pub drives: Vec<DriveReport>,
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
}

/// Why a drive did or did not run: the first reason that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It runs.
    Selected = 1,
    /// Its goal is not wanted.
    NotArmed,
    /// By `cooldown` or `every`.
    Waiting,
    /// Its `only_if` does not hold.
    OnlyIfFalse,
    /// Its competence or pattern leads to no action.
    NoAction,
    /// A drive of higher priority runs.
    LowerPriority,
    /// A drive of the same priority runs.
    Suppressed,
}

impl Verdict {
    fn from_number(number: usize) -> Option<Verdict> {
        use Verdict::*;
        [Selected, NotArmed, Waiting, OnlyIfFalse, NoAction, LowerPriority, Suppressed]
            .get(number.checked_sub(1)?)
            .copied()
    }
}

impl Directory {
    pub(crate) fn explain(&self, agent: u64) -> Option<Explanation> {
        self.inspect(agent, Shard::explain)
    }

    /// Gives `look` the agent's shard, block and lane, and locks that shard alone.
    /// While the world ticks, an agent that the frame spawns or moves may not be found yet.
    pub(super) fn inspect<T>(&self, agent: u64, look: impl FnOnce(&Shard, usize, usize) -> T) -> Option<T> {
        let address = self.index().get(agent)?;
        let seat = address.seat as usize;
        let shard = self.shard(address.population, seat / self.shard_seats)?;
        let shard = shard.lock();
        let (number, index) = (seat % self.shard_seats / BLOCK, seat % BLOCK);
        let is_there = has(shard.blocks.get(number)?.live, index) && shard.ids[number][index] == agent;
        is_there.then(|| look(&shard, number, index))
    }
}

impl Shard {
    pub(super) fn explain(&self, number: usize, index: usize) -> Explanation {
        let block = &self.blocks[number];
        let plan = &self.plan.plan;
        let drives =
            plan.drives.iter().zip(self.states(number)).zip(&self.activations).map(|((drive, state), activations)| {
                let verdict = (0..).zip(state.verdict).map(|(bit, plane)| usize::from(has(plane, index)) << bit).sum();
                let stickiness = if drive.arbiter == Arbiter::Ramp { drive.ramp.stickiness } else { 0 };
                DriveReport {
                    name: drive.name.clone(),
                    verdict: Verdict::from_number(verdict).filter(|_| !has(block.finished, index)),
                    armed: has(state.armed, index),
                    urgent: has(state.urgent, index),
                    activation: activations.get(number).map_or(0.0, |activations| activations[index]),
                    stickiness: stickiness.saturating_sub(state.extras().stickiness_spent.get(index).unwrap_or(0)),
                }
            });
        Explanation {
            tick: self.tick,
            plan: plan.clone(),
            plan_version: self.plan.version,
            behaviour: plan.behaviours()[usize::from(self.behaviours[number][index])].clone(),
            started: has(block.started, index),
            senses: self.senses.iter().map(|column| column[number][index]).collect(),
            drives: drives.collect(),
        }
    }
}
