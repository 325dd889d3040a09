//! What an agent keeps from tick to tick. Ticks are the agent's own, unless they are said to be the world's.

use std::collections::{BTreeMap, BTreeSet};

use ergo::engine::Verdict;
use ergo::plan::Status;

use super::arguments::Arguments;
use super::tickets::Claim;
use super::version::{Climb, StepId};

#[derive(Clone, Debug, PartialEq)]
pub struct Decision<'a> {
    pub status: Status,
    pub drive: &'a str,
    pub action: &'a str,
    pub started: bool,
    pub arguments: Arguments,
}

/// All that belongs to no one drive.
#[derive(Clone, Debug, Default)]
pub struct Mind {
    /// With memory, events, their fields, and a copy of the world's senses.
    pub senses: BTreeMap<&'static str, f32>,
    pub ids: BTreeMap<&'static str, u64>,
    /// The drives and actions of the last decisions.
    pub(super) doing: BTreeSet<&'static str>,
    /// By text: the tick on which a `since` last held, or on which a `held` began to. A change of tick rate can leave
    /// it between two.
    pub(super) samples: BTreeMap<String, f64>,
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
    pub arguments: Arguments,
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
    pub claim: Claim,
    /// On the last tick. It may have ceased to be active since.
    pub(super) selected: bool,
    pub(super) begun: bool,
    pub(super) active: bool,
    pub(super) flag: bool,
    pub(super) ready: u64,
    /// The world's tick.
    pub(super) gave_up: u64,
    pub(super) gain: f32,
    /// Its `forget_after` as worked out, and the tick on which that runs out.
    pub(super) patience: Option<u64>,
    pub(super) forgets: u64,
    /// With the world's tick on which it started.
    pub(super) action: Option<(&'static str, u64)>,
    pub(super) root: Level,
    /// From the outside in. Scope n stands in level n, and opened level n + 1.
    pub(super) scopes: Vec<Scope>,
    // These are about the tick in progress.
    pub(super) was_armed: bool,
    pub(super) dropped: bool,
    pub(super) done: bool,
}

impl Decision<'_> {
    pub(super) fn without_action(status: Status) -> Self {
        Decision { status, drive: "", action: "", started: false, arguments: Arguments::new() }
    }
}

impl Scope {
    pub fn new(step: StepId) -> Scope {
        Scope {
            step,
            level: Level::default(),
            clock: 0,
            rounds_done: 0,
            entered: None,
            arguments: Arguments::new(),
            follows_protection: false,
        }
    }
}

impl DriveState {
    pub(super) fn new(climb: &Climb) -> DriveState {
        DriveState { activation: climb.base, stickiness: climb.stickiness, ..DriveState::default() }
    }

    pub(super) fn level(&mut self, depth: usize) -> &mut Level {
        if depth == 0 { &mut self.root } else { &mut self.scopes[depth - 1].level }
    }

    pub(super) fn put_off_forgetting(&mut self, from: u64) {
        self.forgets = from.saturating_add(self.patience.unwrap_or(0));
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
        self.claim.has_ticket = false;
        (self.stickiness, self.activation, self.active, self.dropped) = (climb.stickiness, climb.base, false, true);
    }

    pub(super) fn disarm(&mut self, climb: &Climb) {
        self.start_afresh(0);
        (self.stickiness, self.claim.has_ticket) = (climb.stickiness, false);
        (self.armed, self.begun, self.active, self.gave_up) = (false, false, false, 0);
    }
}
