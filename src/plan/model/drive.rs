//! A drive: one goal, with the conditions that arm and end it.

use std::ops::Range;
use std::sync::Arc;

use super::span::Span;
use super::steps::Target;
use crate::plan::duration::Duration;
use crate::plan::expr::{Condition, Formula};
use crate::plan::ids::{ActionId, ChoiceId, CompetenceId, DriveId, LayerId, SlotId, WritesId};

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
    /// For each tick, or with `is_per_second` for each second.
    pub increment: f64,
    pub is_per_second: bool,
    pub multiplier: f64,
    pub stickiness: u16,
    pub ceiling: f64,
    pub doubling: Option<Duration>,
}

/// A ramp's numbers at one world's tick rate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slope {
    pub base: f64,
    pub increment: f64,
    pub multiplier: f64,
    /// What an urgent activation is multiplied by on each tick.
    pub urgent_factor: f64,
    pub ceiling: f64,
}

impl Default for Ramp {
    fn default() -> Self {
        Ramp {
            base: 1.0,
            increment: 0.1,
            is_per_second: false,
            multiplier: 1.1,
            stickiness: 0,
            ceiling: 1e9,
            doubling: None,
        }
    }
}

impl Ramp {
    pub fn slope(&self, tick_rate: u32) -> Slope {
        let Ramp { base, increment, multiplier, ceiling, .. } = *self;
        let rate = f64::from(tick_rate);
        let ticks = |time: Duration| time.seconds().map_or(time.ticks(tick_rate) as f64, |seconds| seconds * rate);
        // libm's is the same on every platform, which the standard library's is not.
        let urgent_factor = self.doubling.map_or(multiplier, |time| libm::exp2(1.0 / ticks(time)));
        let increment = if self.is_per_second { increment / rate } else { increment };
        Slope { base, increment, multiplier, urgent_factor, ceiling }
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
    pub cooldown: Span,
    /// Its `cooldown`, unless it has its own.
    pub retry_after: Span,
    pub every: Span,
    pub delay: Option<Span>,
    pub forget_after: Option<Span>,
    pub forgets_on_fail: bool,
    pub breaks_in: bool,
    pub resume: bool,
    pub ramp: Ramp,
    pub gain: Option<Formula>,
    pub layer: LayerId,
    pub slot: Option<SlotId>,
    /// A hash of all that must be unchanged for it to keep running through a new version.
    pub shape: u64,
    /// The competences with `no_repeat` that it can reach.
    pub no_repeats: Vec<CompetenceId>,
    /// Every condition that its search can ask about. `None` if it is better to search on every tick than to watch them.
    pub watched: Option<Vec<Condition>>,
    /// The actions that it can reach, sorted. Their behaviours are numbered from `first_behaviour`.
    pub actions: Vec<ActionId>,
    pub first_behaviour: u16,
    /// For each level that it can have, from its own inwards.
    pub levels: Vec<LevelReach>,
}

/// What one of a drive's levels can come to, without going into a scope.
#[derive(Debug, Default)]
pub(crate) struct LevelReach {
    /// The competence steps with `tries`, sorted. Each has a failure counter.
    pub counters: Vec<ChoiceId>,
    /// It is not only actions.
    pub has_definitions: bool,
    pub has_patterns: bool,
    /// Some scoped step has a `for`, a `timeout`, a `cooldown`, a number of repeats, or is uninterruptible.
    pub has_for: bool,
    pub has_timeout: bool,
    pub has_cooldown: bool,
    pub has_repeats: bool,
    pub has_uninterruptible: bool,
    /// What its scoped steps pass, sorted: each name, and whether it is of an id.
    pub arguments: Vec<(Arc<str>, bool)>,
    /// Its `emit` steps.
    pub emits: Vec<WritesId>,
}

/// Drives that compete with one another, and with no others.
#[derive(Debug, Default)]
pub(crate) struct Layer {
    pub name: String,
    /// The drives of each priority, highest first.
    pub ranks: Vec<Vec<DriveId>>,
}

/// A limit that agents share, whichever plan they run.
#[derive(Debug)]
pub(crate) struct Slot {
    pub name: String,
    /// How many tickets there are for each value of `per`.
    pub size: u16,
    pub per: Option<Formula>,
}

impl Drive {
    /// Its part of the plan's table of behaviours.
    pub fn behaviours(&self) -> Range<usize> {
        usize::from(self.first_behaviour)..usize::from(self.first_behaviour) + self.actions.len()
    }
}
