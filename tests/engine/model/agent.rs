//! An agent, and the order of a tick's phases.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ergo::engine::SignalKind;
use ergo::plan::Status;

use super::arguments::Message;
use super::happening::{Happening, Tally};
use super::state::{Decision, DriveState, Mind};
use super::tick::Tick;
use super::tickets::Claim;
use super::values::{Site, mix};
use super::version::Version;
use crate::random_plan::{Drive, Plan, Role, Sense};

#[derive(Clone, Debug)]
pub struct Agent {
    pub id: u64,
    pub version: Rc<Version>,
    /// How many ticks it has taken part in.
    pub(super) clock: u64,
    pub mind: Mind,
    pub drives: Vec<DriveState>,
    /// By layer.
    pub decisions: BTreeMap<&'static str, Decision<'static>>,
    /// The layers whose action started, or whose status changed, on the world's last tick.
    pub changed: BTreeSet<&'static str>,
    pub is_paused: bool,
    /// Those that have come since its last tick.
    pub(super) signals: Vec<Signal>,
    /// It has taken another version or come from another world, and has not run since.
    pub has_moved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signal {
    pub kind: SignalKind,
    pub drive: &'static str,
    pub tick: u64,
}

impl Signal {
    pub(super) fn is_result(&self) -> bool {
        matches!(self.kind, SignalKind::ActionDone | SignalKind::ActionFailed)
    }

    /// Whether it can be about an action that started on this tick of the world.
    pub(super) fn answers(&self, started: u64) -> bool {
        self.tick == 0 || self.tick >= started
    }

    pub(super) fn fits(&self, plan: &Plan) -> bool {
        let needs_ramp = matches!(self.kind, SignalKind::Urgent | SignalKind::Calm);
        let drive = plan.drives.iter().find(|drive| drive.name == self.drive);
        self.drive.is_empty() || drive.is_some_and(|drive| drive.arbiter == "ramp" || !needs_ramp)
    }

    pub(super) fn is_for(&self, drive: &Drive, state: &DriveState) -> bool {
        self.drive == drive.name || (self.drive.is_empty() && state.selected && drive.layer().is_empty())
    }
}

impl Agent {
    pub(super) fn new(id: u64, version: &Rc<Version>) -> Agent {
        let senses = version.plan.senses.iter().map(|sense| (sense.name, sense.start)).collect();
        let ids = version.plan.ids.iter().map(|sense| (sense.name, 0)).collect();
        Agent {
            id,
            version: version.clone(),
            clock: 0,
            mind: Mind { senses, ids, ..Mind::default() },
            drives: version.climbs.iter().map(DriveState::new).collect(),
            decisions: BTreeMap::new(),
            changed: BTreeSet::new(),
            is_paused: false,
            signals: vec![],
            has_moved: false,
        }
    }

    /// An event is still set only if it waits for a paused agent, and 0 does not take that back.
    pub fn write_sense(&mut self, sense: &Sense, value: f32) {
        if sense.role != Role::Event || value != 0.0 {
            self.mind.senses.insert(sense.name, value);
        }
    }

    pub fn is_finished(&self) -> bool {
        self.decisions.get("").is_some_and(|decision| decision.status == Status::Finished)
    }

    /// The senses have been written. Returns its messages, and how many results were stale.
    pub(super) fn tick(&mut self, seed: u64, world_tick: u64, tally: &mut Tally) -> (Vec<Message>, usize) {
        self.clock += 1;
        let (version, signals, was_finished) = (&*self.version, std::mem::take(&mut self.signals), self.is_finished());
        let (plan, now, lot, mut messages) = (&version.plan, self.clock, mix(mix(seed ^ self.id) ^ world_tick), vec![]);
        let mut tick =
            Tick { version, plan, mind: &mut self.mind, tally, messages: &mut messages, now, world_tick, lot };

        tick.take_samples();
        let (decisions, stale) = if was_finished || tick.holds(&plan.goal, Site::Plan, "goal") {
            (None, 0)
        } else {
            tick.run_rules();
            let stale = tick.prepare(&mut self.drives, &signals);
            (tick.select(&mut self.drives), stale)
        };
        for event in plan.senses.iter().filter(|sense| sense.role == Role::Event) {
            self.mind.senses.insert(event.name, 0.0);
        }
        let decisions = decisions.unwrap_or_else(|| {
            let is_busy =
                version.plan.drives.iter().zip(&self.drives).any(|(it, state)| state.active && !it.layer().is_empty());
            tally.note_if(is_busy, Happening::FinishedOtherLayers);
            for state in &mut self.drives {
                (state.active, state.selected, state.claim) = (false, false, Claim::default());
            }
            vec![Decision::without_action(Status::Finished); version.layers.len()]
        });
        self.decide(decisions);
        self.has_moved = false;
        (messages, stale)
    }

    /// Takes a decision for each layer, in their order.
    pub(super) fn decide(&mut self, decisions: Vec<Decision<'static>>) {
        let last = std::mem::replace(&mut self.decisions, self.version.layers.iter().copied().zip(decisions).collect());
        let changed = self.decisions.iter().filter(|(layer, it)| {
            // A layer that a new version adds had no status that could change.
            it.started || last.get(*layer).map_or(last.is_empty(), |last| last.status != it.status)
        });
        self.changed = changed.map(|(layer, _)| *layer).collect();
        self.mind.doing = self.decisions.values().flat_map(|decision| [decision.drive, decision.action]).collect();
    }
}

/// The signals for one drive, each once.
fn signals_for(drive: &Drive, state: &DriveState, signals: &[Signal]) -> Vec<Signal> {
    let own = signals.iter().filter(|signal| signal.is_for(drive, state));
    BTreeSet::from_iter(own.map(|signal| Signal { drive: "", ..*signal })).into_iter().collect()
}

impl Tick<'_> {
    /// Phases 2 to 5. Returns how many results were stale.
    fn prepare(&mut self, states: &mut [DriveState], signals: &[Signal]) -> usize {
        let drives = &self.plan.drives;
        let signals: Vec<Vec<Signal>> =
            drives.iter().zip(&*states).map(|(drive, state)| signals_for(drive, state, signals)).collect();
        let came = |drive: usize, kind| signals[drive].iter().any(|signal| signal.kind == kind);

        for (n, state) in states.iter_mut().enumerate() {
            (state.was_armed, state.dropped, state.done) = (state.armed, false, false);
            state.scopes.iter_mut().for_each(|scope| scope.follows_protection = false);
            if drives[n].arbiter == "ramp" {
                state.flag = came(n, SignalKind::Urgent) || (state.flag && !came(n, SignalKind::Calm));
            }
        }
        let stale = states.iter_mut().enumerate().map(|(n, state)| self.results(n, state, &signals[n])).sum();
        self.endings(states);
        for (n, state) in states.iter_mut().enumerate() {
            if came(n, SignalKind::Interrupted) {
                self.interrupt(n, state);
            }
            if came(n, SignalKind::Cancelled) {
                self.cancel(n, state);
            }
        }
        for (n, state) in states.iter_mut().enumerate() {
            self.goal(n, state, came(n, SignalKind::GoalReached));
            self.arm(n, state);
            self.weed(n, state);
            self.climb(n, state);
        }
        stale
    }
}
