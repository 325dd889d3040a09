//! What an agent keeps from tick to tick.

use std::collections::BTreeMap;

use ergo::engine::Verdict;
use ergo::plan::Status;

use super::version::{Climb, StepId};

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub status: Status,
    pub drive: String,
    pub action: String,
    pub started: bool,
}

/// All that belongs to no one drive.
#[derive(Clone, Debug, Default)]
pub struct Mind {
    /// With memory, events and their fields.
    pub senses: BTreeMap<&'static str, f32>,
    /// By text: the tick on which a `since` last held, or on which a `held` began to.
    pub(super) samples: BTreeMap<String, u64>,
    /// The first tick on which each may fire or run again.
    pub(super) rules_ready: BTreeMap<usize, u64>,
    pub(super) steps_ready: BTreeMap<StepId, u64>,
    /// By competence.
    pub(super) last_entered: BTreeMap<usize, usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Level {
    pub place: Option<StepId>,
    pub blame: Option<StepId>,
    pub counts: BTreeMap<StepId, u32>,
}

/// What a scope works out as it is entered, in ticks.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub length: Option<u64>,
    pub timeout: Option<u64>,
    pub cooldown: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub step: StepId,
    /// The level that it opened.
    pub level: Level,
    pub clock: u64,
    pub rounds_done: u32,
    pub entered: Option<Limits>,
    /// It was opened on this tick, by moving on from a scope that was protecting.
    pub follows_protection: bool,
}

#[derive(Clone, Debug, Default)]
pub struct DriveState {
    pub armed: bool,
    pub urgent: bool,
    pub activation: f64,
    pub stickiness: u16,
    pub verdict: Option<Verdict>,
    pub(super) begun: bool,
    pub(super) active: bool,
    pub(super) flag: bool,
    pub(super) ready: u64,
    pub(super) gave_up: u64,
    pub(super) gain: f32,
    /// Its `forget_after` as worked out, and the tick that this counts from.
    pub(super) patience: Option<u64>,
    pub(super) wanted: u64,
    pub(super) action: Option<(&'static str, u64)>,
    pub(super) root: Level,
    /// From the outside in. Scope n stands in level n, and opened level n + 1.
    pub(super) scopes: Vec<Scope>,
    // These are about the tick in progress.
    pub(super) was_armed: bool,
    pub(super) dropped: bool,
    pub(super) done: bool,
}

impl Decision {
    pub(super) fn without_action(status: Status) -> Decision {
        Decision { status, drive: String::new(), action: String::new(), started: false }
    }
}

impl Scope {
    pub fn new(step: StepId) -> Scope {
        Scope { step, level: Level::default(), clock: 0, rounds_done: 0, entered: None, follows_protection: false }
    }
}

impl DriveState {
    pub(super) fn new(climb: &Climb) -> DriveState {
        DriveState { activation: climb.base, stickiness: climb.stickiness, ..DriveState::default() }
    }

    pub(super) fn level(&mut self, depth: usize) -> &mut Level {
        if depth == 0 { &mut self.root } else { &mut self.scopes[depth - 1].level }
    }

    pub(super) fn rewind(&mut self, depth: usize) {
        self.scopes.truncate(depth);
        self.action = None;
        let level = self.level(depth);
        (level.place, level.blame) = (None, None);
    }

    pub(super) fn start_afresh(&mut self, depth: usize) {
        self.rewind(depth);
        self.level(depth).counts.clear();
    }

    pub(super) fn drop(&mut self, climb: &Climb) {
        self.start_afresh(0);
        (self.stickiness, self.activation, self.active, self.dropped) = (climb.stickiness, climb.base, false, true);
    }

    pub(super) fn disarm(&mut self, climb: &Climb) {
        self.start_afresh(0);
        self.stickiness = climb.stickiness;
        (self.armed, self.begun, self.active, self.gave_up) = (false, false, false, 0);
    }
}
