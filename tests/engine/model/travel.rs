//! What becomes of an agent's state as it leaves one world and comes into another.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::agent::Agent;
use super::happening::{Happening, Tally};
use super::version::Version;

impl Agent {
    /// Gives up its tickets, and all that means something only by this world's ticks.
    pub(super) fn leave(&mut self, tally: &mut Tally) {
        self.forget_unasked_doing();
        self.drop_signals_for_lost_drives();
        let drives = self.version.plan.drives.iter().zip(&self.drives);
        self.signals.retain_mut(|signal| {
            let action = drives.clone().find(|(drive, state)| signal.is_for(drive, state)).and_then(|it| it.1.action);
            let is_stale = signal.is_result() && action.is_none_or(|(_, started)| !signal.answers(started));
            tally.note_if(is_stale, Happening::StaleSignalLeftBehind);
            signal.tick = 0;
            !is_stale
        });
        let order: BTreeSet<u64> = self.drives.iter().map(|state| state.gave_up).chain([0]).collect();
        for state in &mut self.drives {
            state.gave_up = order.range(..state.gave_up).count() as u64;
            state.claim.has_ticket = false;
        }
    }

    /// `latest` is the new world's tick before this frame.
    pub(super) fn arrive(&mut self, version: &Rc<Version>, latest: u64, tally: &mut Tally) {
        self.scale_times(self.version.rate, version.rate, tally);
        self.change_plan(version, tally);
        for state in &mut self.drives {
            state.action = state.action.map(|(action, _)| (action, latest));
            tally.note_if(state.active && state.action.is_some(), Happening::ImportedRunning);
            tally.note_if(state.claim.has_asked, Happening::ImportedAsking);
        }
        self.drop_signals_for_lost_drives();
        tally.note_if(self.is_paused, Happening::ImportedPaused);
    }

    fn drop_signals_for_lost_drives(&mut self) {
        let drives = &self.version.plan.drives;
        self.signals.retain(|it| it.drive.is_empty() || drives.iter().any(|drive| drive.name == it.drive));
    }

    pub(super) fn change_plan(&mut self, version: &Rc<Version>, tally: &mut Tally) {
        self.migrate(version, true, tally);
        self.drives.iter_mut().for_each(|state| state.selected = state.active);
    }

    fn scale_times(&mut self, old_rate: u32, new_rate: u32, tally: &mut Tally) {
        let (old, new, now) = (u128::from(old_rate), u128::from(new_rate), self.clock);
        // Scales what lies between `from` and `end`.
        let mut scale = |end: &mut u64, from: u64| {
            if *end > from && *end != u64::MAX {
                let left = ((2 * u128::from(*end - from) * new + old) / (2 * old)).max(1);
                tally.note_if(left != u128::from(*end - from), Happening::TimeScaled);
                *end = u64::try_from(u128::from(from) + left).unwrap_or(u64::MAX);
            }
        };
        self.mind.rules_ready.values_mut().chain(self.mind.steps_ready.values_mut()).for_each(|it| scale(it, now));
        for state in &mut self.drives {
            scale(&mut state.ready, now);
            scale(&mut state.forgets, now);
            scale(&mut state.claim.asking, 0);
            state.patience.iter_mut().for_each(|it| scale(it, 0));
            for (clock, limits) in state.scopes.iter_mut().filter_map(|it| Some((it.clock, it.entered.as_mut()?))) {
                // A clock that runs counts from the agent's last tick, as the other times do.
                let from = clock - u64::from(state.selected);
                limits.length.iter_mut().chain(&mut limits.timeout).for_each(|it| scale(it, from));
                limits.cooldown.iter_mut().for_each(|it| scale(it, 0));
            }
        }
        for tick in self.mind.samples.values_mut() {
            *tick = now as f64 - (now as f64 - *tick) * f64::from(new_rate) / f64::from(old_rate);
        }
    }
}
