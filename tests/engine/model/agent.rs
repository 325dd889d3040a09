//! An agent, and the order of a tick's phases.

use std::collections::BTreeSet;

use ergo::engine::SignalKind;
use ergo::plan::Status;

use super::happening::Tally;
use super::state::{Decision, DriveState, Mind};
use super::tick::Tick;
use super::values::{Site, mix};
use super::version::Version;
use crate::random_plan::Role;

#[derive(Clone, Debug)]
pub struct Agent {
    pub(super) id: u64,
    pub mind: Mind,
    pub drives: Vec<DriveState>,
    pub decision: Option<Decision>,
    pub changed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signal {
    pub kind: SignalKind,
    pub drive: String,
    pub tick: u64,
}

impl Agent {
    pub fn new(id: u64, version: &Version) -> Agent {
        let senses = version.plan.senses.iter().map(|sense| (sense.name, sense.start)).collect();
        Agent {
            id,
            mind: Mind { senses, ..Mind::default() },
            drives: version.climbs.iter().map(DriveState::new).collect(),
            decision: None,
            changed: false,
        }
    }

    /// The senses have been written. Returns how many results were stale.
    pub fn tick(&mut self, version: &Version, signals: &[Signal], seed: u64, now: u64, tally: &mut Tally) -> usize {
        let (plan, is_first) = (&version.plan, self.decision.is_none());
        let last = &self.decision.take().unwrap_or(Decision::without_action(Status::Idle));
        let lot = mix(mix(seed ^ self.id) ^ now);
        let mut tick = Tick { version, plan, mind: &mut self.mind, tally, last, now, lot };

        tick.take_samples();
        let (decision, stale) = if last.status == Status::Finished || tick.holds(&plan.goal, Site::Plan, "goal") {
            (Decision::without_action(Status::Finished), 0)
        } else {
            tick.run_rules();
            let stale = tick.prepare(&mut self.drives, signals);
            (tick.select(&mut self.drives), stale)
        };
        for event in plan.senses.iter().filter(|sense| sense.role == Role::Event) {
            self.mind.senses.insert(event.name, 0.0);
        }
        self.changed = decision.started || is_first || last.status != decision.status;
        self.decision = Some(decision);
        stale
    }
}

impl Tick<'_> {
    /// The signals for one drive, each once.
    fn signals_for(&self, drive: &str, signals: &[Signal]) -> Vec<Signal> {
        let own = signals.iter().filter(|it| it.drive == drive || (it.drive.is_empty() && self.last.drive == drive));
        BTreeSet::from_iter(own.map(|signal| Signal { drive: String::new(), ..*signal })).into_iter().collect()
    }

    /// Phases 2 to 5. Returns how many results were stale.
    fn prepare(&mut self, states: &mut [DriveState], signals: &[Signal]) -> usize {
        let drives = &self.plan.drives;
        let signals: Vec<Vec<Signal>> = drives.iter().map(|drive| self.signals_for(drive.name, signals)).collect();
        let came = |drive: usize, kind| signals[drive].iter().any(|signal| signal.kind == kind);

        for (n, state) in states.iter_mut().enumerate() {
            (state.was_armed, state.dropped, state.done) = (state.armed, false, false);
            state.scopes.iter_mut().for_each(|scope| scope.follows_protection = false);
            if drives[n].arbiter == "ramp" {
                state.flag = came(n, SignalKind::Urgent) || (state.flag && !came(n, SignalKind::Calm));
            }
        }
        let stale = states.iter_mut().enumerate().map(|(n, state)| self.results(n, state, &signals[n])).sum();
        if let Some(n) = drives.iter().position(|drive| drive.name == self.last.drive) {
            self.endings(n, &mut states[n]);
        }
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
