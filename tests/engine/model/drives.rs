//! Phases 4 and 5: what happens to each drive before selection.

use super::happening::Happening;
use super::state::DriveState;
use super::tick::Tick;
use super::values::Site;

impl Tick<'_> {
    fn rest(&self, drive: usize, state: &mut DriveState) {
        let cooldown = self.ticks(&self.plan.drives[drive].cooldown, Site::Drive(drive), "cooldown");
        state.ready = state.ready.max(self.after(cooldown.unwrap_or(0)));
    }

    pub fn give_up(&mut self, drive: usize, state: &mut DriveState) {
        let (keys, climb) = (&self.plan.drives[drive], &self.version.climbs[drive]);
        state.drop(climb);
        state.gave_up = self.world_tick;
        if let Some(ticks) = self.ticks(&keys.retry_after, Site::Drive(drive), "retry_after") {
            self.tally.note(Happening::RetriedAfter);
            state.ready = state.ready.max(self.after(ticks));
        } else {
            self.rest(drive, state);
        }
        if keys.on_fail == Some("forget") {
            self.tally.note(Happening::ForgotOnFailure);
            state.disarm(climb);
            state.flag = false;
        }
    }

    /// What an interruption and a loss of control both do to a flexible latch.
    pub fn unlatch(&self, drive: usize, state: &mut DriveState) {
        let keys = &self.plan.drives[drive];
        if keys.arbiter == "flexible-latch" && !self.holds(&keys.hold_if, Site::Drive(drive), "hold_if") {
            state.disarm(&self.version.climbs[drive]);
        }
    }

    pub fn interrupt(&self, drive: usize, state: &mut DriveState) {
        state.rewind(0);
        if self.plan.drives[drive].arbiter == "ramp" {
            state.drop(&self.version.climbs[drive]);
        }
        self.unlatch(drive, state);
    }

    pub fn cancel(&self, drive: usize, state: &mut DriveState) {
        state.drop(&self.version.climbs[drive]);
        state.disarm(&self.version.climbs[drive]);
        state.flag = false;
    }

    fn drive_until_holds(&mut self, drive: usize, state: &DriveState, done: bool) -> bool {
        let keys = &self.plan.drives[drive];
        let holds = match (&keys.until, self.plan.definition(keys.name)) {
            (Some(until), _) => self.value_with(until, Site::Drive(drive), "until", done) != 0.0,
            (None, Some(steps)) => {
                let has_reached_goal = self.goal_holds(steps);
                self.tally.note_if(has_reached_goal && state.begun, Happening::OwnStepsGoal);
                done || has_reached_goal
            }
            (None, None) => false,
        };
        let is_protected = self.version.protector(state).is_some();
        self.tally.note_if(holds && is_protected, Happening::ProtectionHidUntil);
        holds && !is_protected
    }

    pub fn only_if_passes(&mut self, drive: usize, state: &DriveState) -> bool {
        let passes = self.passes(&self.plan.drives[drive].only_if, Site::Drive(drive), "only_if");
        let is_protected = self.version.protector(state).is_some();
        self.tally.note_if(!passes && is_protected, Happening::ProtectionHidOnlyIf);
        passes || is_protected
    }

    /// 5.1.
    pub fn goal(&mut self, drive: usize, state: &mut DriveState, is_signalled: bool) {
        if !is_signalled && !self.drive_until_holds(drive, state, state.done) {
            return;
        }
        if state.active && state.stickiness > 0 {
            state.stickiness -= 1;
            return;
        }
        if state.begun {
            state.drop(&self.version.climbs[drive]);
        }
        if state.begun || is_signalled {
            self.rest(drive, state);
        }
        state.disarm(&self.version.climbs[drive]);
        state.flag = false;
    }

    /// 5.2.
    pub fn arm(&mut self, drive: usize, state: &mut DriveState) {
        let (keys, climb, site) = (&self.plan.drives[drive], &self.version.climbs[drive], Site::Drive(drive));
        let patience = self.ticks(&keys.forget_after, site, "forget_after");
        if state.armed && state.patience.is_none() && patience.is_some() {
            // Only a new version leaves an armed drive without it.
            self.tally.note(Happening::ForgettingRestarted);
            state.patience = patience;
            state.put_off_forgetting(self.now - 1);
        }
        state.urgent = state.flag || self.holds(&keys.urgent, site, "urgent");
        if (self.passes(&keys.when, site, "when") || state.urgent) && !self.drive_until_holds(drive, state, false) {
            if !state.armed {
                state.patience = patience;
            }
            if let Some(delay) = self.ticks(&keys.delay, site, "delay").filter(|_| !state.was_armed) {
                self.tally.note_if(delay > 0, Happening::Delayed);
                state.ready = state.ready.max(self.after(delay));
            }
            state.armed = true;
            state.put_off_forgetting(self.now);
        } else if keys.arbiter == "none" && self.version.protector(state).is_none() {
            state.disarm(climb);
        } else if state.armed && !state.active && state.patience.is_some() && self.now >= state.forgets {
            self.tally.note(Happening::Forgot);
            state.drop(climb);
            state.disarm(climb);
        }
    }

    /// 5.3.
    pub fn weed(&mut self, drive: usize, state: &mut DriveState) {
        if !self.only_if_passes(drive, state) {
            state.rewind(0);
        }
        let (at_root, within) =
            (!state.root.counts.is_empty(), state.scopes.iter().any(|it| !it.level.counts.is_empty()));
        if (at_root || within) && self.way(drive, state).is_none() {
            self.tally.note_if(!at_root, Happening::GaveUpOverInnerCount);
            self.give_up(drive, state);
        }
    }

    /// 5.4.
    pub fn climb(&mut self, drive: usize, state: &mut DriveState) {
        let (ramp, old) = (&self.version.climbs[drive], state.activation);
        let gain = ramp.gain.as_ref().map_or(1.0, |gain| self.value(gain, Site::Drive(drive), "gain"));
        let gain = if gain > 0.0 { gain } else { 0.0 };
        self.tally.note_if(state.active && state.gain > gain, Happening::GainKeptUp);
        state.gain = if state.active { gain.max(state.gain) } else { gain };
        let increment = ramp.increment * f64::from(state.gain);
        let calm = if state.active { old + increment * ramp.multiplier.max(1.0) } else { old + increment };
        let new = match (state.armed && !state.dropped, state.urgent) {
            (false, _) => ramp.base,
            (true, true) if ramp.multiplier < 1.0 => (old * ramp.multiplier).max(ramp.base),
            (true, true) => {
                self.tally.note_if(ramp.growth != ramp.multiplier && old * ramp.growth > calm, Happening::Doubled);
                (old * ramp.growth).max(calm)
            }
            (true, false) => calm,
        };
        state.activation = new.min(ramp.ceiling);
    }
}
