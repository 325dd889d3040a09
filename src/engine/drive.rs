//! One drive's state in one block, and the verbs of the tick rules.

use super::lanes::{Lanes, Sparse, copy_flag, has, lane};
use super::stamps::Stamps;

/// Every tick reads all of these, so their size counts.
#[derive(Clone, Debug, Default)]
pub(super) struct DriveLanes {
    pub armed: Lanes,
    pub begun: Lanes,
    pub active: Lanes,
    /// Selected last tick, even if dropped since.
    pub selected: Lanes,
    /// Selected last tick with an instant action.
    pub instant: Lanes,
    pub urgency_flag: Lanes,
    /// By flag or by condition, as of the last climb.
    pub urgent: Lanes,
    /// The three bits of each lane's verdict, as of the last selection.
    pub verdict: [Lanes; 3],
    /// The current action, as a behaviour's number.
    pub action: Sparse<u16>,
    pub action_started: Stamps,
    /// Since when it has been able to run, and has lost. Only for people to see, so not saved.
    pub losing_since: Stamps,
    pub extras: Option<Box<Extras>>,
}

/// What a drive has no use for until it takes a step, waits, sticks or fails.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    /// An index into the plan's pattern steps.
    pub place: Sparse<u32>,
    /// An index into `failures`.
    pub blame: Sparse<u16>,
    pub stickiness_spent: Sparse<u16>,
    /// Absent means ready.
    pub ready_at: Sparse<u64>,
    pub gave_up_at: Sparse<u64>,
    /// Lanes with any failure count above 0.
    pub failing: Lanes,
    /// One count for each step with `tries`, as far as the last that has ever failed.
    pub failures: Vec<Sparse<u16>>,
}

static NO_EXTRAS: Extras = Extras {
    place: Sparse::empty(0),
    blame: Sparse::empty(0),
    stickiness_spent: Sparse::empty(0),
    ready_at: Sparse::empty(0),
    gave_up_at: Sparse::empty(0),
    failing: 0,
    failures: Vec::new(),
};

impl Extras {
    fn copy_lane(&mut self, index: usize, source: &Extras, from: usize) {
        let Extras { place, blame, stickiness_spent, ready_at, gave_up_at, failing, failures } = self;
        place.copy_lane(index, &source.place, from);
        blame.copy_lane(index, &source.blame, from);
        stickiness_spent.copy_lane(index, &source.stickiness_spent, from);
        ready_at.copy_lane(index, &source.ready_at, from);
        gave_up_at.copy_lane(index, &source.gave_up_at, from);
        if has(source.failing, from) {
            *failing |= lane(index);
            failures.resize(failures.len().max(source.failures.len()), Sparse::default());
            failures
                .iter_mut()
                .zip(&source.failures)
                .for_each(|(counts, source)| counts.copy_lane(index, source, from));
        }
    }
}

impl DriveLanes {
    #[inline]
    pub fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    /// Makes them if there are none, so call it only with something to keep.
    #[inline]
    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    #[inline]
    pub fn rewind(&mut self, lanes: Lanes) {
        if lanes != 0 {
            self.end_action(lanes);
            if let Some(extras) = &mut self.extras {
                extras.place.clear(lanes);
                extras.blame.clear(lanes);
            }
        }
    }

    pub fn end_action(&mut self, lanes: Lanes) {
        self.action.clear(lanes);
        self.action_started.clear(lanes);
    }

    /// All of the verb *drop* but the activation, which the climb resets.
    pub fn let_go(&mut self, lanes: Lanes) {
        self.start_over(lanes);
        self.active &= !lanes;
    }

    pub fn start_over(&mut self, lanes: Lanes) {
        self.rewind(lanes);
        self.extras.iter_mut().for_each(|extras| extras.stickiness_spent.clear(lanes));
        self.clear_failures(lanes);
    }

    #[inline]
    pub fn disarm(&mut self, lanes: Lanes) {
        // An unarmed drive has nothing left to clear, and on most ticks that is all of them.
        if lanes & self.armed == 0 {
            return;
        }
        self.let_go(lanes);
        self.armed &= !lanes;
        self.begun &= !lanes;
        self.extras.iter_mut().for_each(|extras| extras.gave_up_at.clear(lanes));
    }

    #[inline]
    pub fn rest(&mut self, lanes: Lanes, tick: u64, cooldown: u64) {
        if cooldown > 0 && lanes != 0 {
            let (ready, ready_at) = (tick.saturating_add(cooldown), &mut self.extras_mut().ready_at);
            ready_at.set(lanes & !ready_at.matching(lanes, |later| later > ready), ready);
        }
    }

    pub fn clear_failures(&mut self, lanes: Lanes) {
        if let Some(extras) = self.extras.as_mut().filter(|extras| extras.failing & lanes != 0) {
            extras.failing &= !lanes;
            extras.failures.iter_mut().for_each(|counts| counts.clear(lanes));
        }
    }

    pub fn count_failure(&mut self, lanes: Lanes, counter: u16) {
        let (counter, extras) = (usize::from(counter), self.extras_mut());
        if extras.failures.len() <= counter {
            extras.failures.resize(counter + 1, Sparse::default());
        }
        extras.failures[counter].update(lanes, |count| count.unwrap_or(0).saturating_add(1));
        extras.failing |= lanes;
    }

    /// Into a lane that has been reset. The patterns name every field, so that a new one cannot be left behind.
    pub fn copy_lane(&mut self, index: usize, source: &DriveLanes, from: usize) {
        let DriveLanes {
            armed,
            begun,
            active,
            selected,
            instant,
            urgency_flag,
            urgent,
            verdict,
            action,
            action_started,
            losing_since,
            extras,
        } = self;
        let copy = |flags: &mut Lanes, source: Lanes| copy_flag(flags, index, source, from);
        copy(armed, source.armed);
        copy(begun, source.begun);
        copy(active, source.active);
        copy(selected, source.selected);
        copy(instant, source.instant);
        copy(urgency_flag, source.urgency_flag);
        copy(urgent, source.urgent);
        verdict.iter_mut().zip(source.verdict).for_each(|(plane, source)| copy(plane, source));
        action.copy_lane(index, &source.action, from);
        action_started.copy_lane(index, &source.action_started, from);
        losing_since.copy_lane(index, &source.losing_since, from);
        if let Some(source) = &source.extras {
            extras.get_or_insert_default().copy_lane(index, source, from);
        }
    }

    /// Leaves the lanes as a new agent needs them.
    pub fn reset(&mut self, lanes: Lanes) {
        self.disarm(lanes);
        self.extras.iter_mut().for_each(|extras| extras.ready_at.clear(lanes));
        self.losing_since.clear(lanes);
        let flags = [&mut self.selected, &mut self.instant, &mut self.urgency_flag, &mut self.urgent];
        flags.into_iter().chain(&mut self.verdict).for_each(|flag| *flag &= !lanes);
    }
}
