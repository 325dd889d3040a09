//! A drive: one goal, with the conditions that arm and end it.

use std::ops::Range;

use super::steps::Target;
use crate::plan::duration::Duration;
use crate::plan::expr::Condition;
use crate::plan::ids::{ActionId, ChoiceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arbiter {
    Ramp,
    StrictLatch,
    FlexibleLatch,
    None,
}

impl Arbiter {
    pub const ALL: [Arbiter; 4] = [Arbiter::Ramp, Arbiter::StrictLatch, Arbiter::FlexibleLatch, Arbiter::None];

    /// As a plan writes it.
    pub fn name(self) -> &'static str {
        ["ramp", "strict-latch", "flexible-latch", "none"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ramp {
    pub base: f64,
    pub increment: f64,
    pub multiplier: f64,
    pub stickiness: u16,
    pub ceiling: f64,
}

impl Default for Ramp {
    fn default() -> Self {
        Ramp { base: 1.0, increment: 0.1, multiplier: 1.1, stickiness: 0, ceiling: 1e9 }
    }
}

#[derive(Debug)]
pub(crate) struct Drive {
    pub name: String,
    pub priority: i64,
    pub arbiter: Arbiter,
    pub when: Condition,
    pub only_if: Condition,
    /// `until` with `done` false, and with `done` true.
    pub until: Condition,
    pub until_done: Condition,
    pub urgent: Condition,
    pub hold_if: Condition,
    pub target: Target,
    pub cooldown: Duration,
    pub every: Duration,
    pub resume: bool,
    pub ramp: Ramp,
    /// The actions that it can reach, sorted. Their behaviours are numbered from `first_behaviour`.
    pub actions: Vec<ActionId>,
    pub first_behaviour: u16,
    /// The competence steps with `tries` that it can reach, sorted. Each has a failure counter.
    pub counters: Vec<ChoiceId>,
}

/// A drive's durations in ticks, at one world's tick rate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DriveDurations {
    pub cooldown: u64,
    pub every: u64,
}

impl Drive {
    /// Its part of the plan's table of behaviours.
    pub fn behaviours(&self) -> Range<usize> {
        usize::from(self.first_behaviour)..usize::from(self.first_behaviour) + self.actions.len()
    }

    pub fn durations(&self, tick_rate: u32) -> DriveDurations {
        DriveDurations { cooldown: self.cooldown.ticks(tick_rate), every: self.every.ticks(tick_rate) }
    }
}
