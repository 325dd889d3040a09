//! Phase 6: selection.

use ergo::engine::Verdict;
use ergo::plan::Status;

use super::happening::Happening;
use super::search::Way;
use super::state::{Decision, DriveState, Limits, Scope};
use super::tick::Tick;
use super::values::{Site, mix};
use crate::random_plan::Act;

/// How a drive stands as selection begins.
struct Standing {
    passes_only_if: bool,
    /// Its way, if it is able but for readiness.
    way: Option<Way>,
    is_ready: bool,
}

impl Tick<'_> {
    pub fn select(&mut self, states: &mut [DriveState]) -> Decision {
        let drives = &self.plan.drives;
        let standings: Vec<Standing> = states.iter().enumerate().map(|(n, state)| self.standing(n, state)).collect();
        let protected = states.iter().position(|state| self.protector(state).is_some());
        let is_able = |n: usize| standings[n].way.is_some() && standings[n].is_ready;
        let is_above = |n: usize| protected.is_some_and(|it| drives[n].priority > drives[it].priority);
        let competes = |n: usize| protected.is_none() || (is_above(n) && drives[n].breaks_in == Some(true));
        let rivals = (0..drives.len()).filter(|n| is_able(*n) && competes(*n));
        let winner = rivals.max_by_key(|n| self.rank(*n, &states[*n])).or(protected);

        for (n, (state, standing)) in states.iter_mut().zip(&standings).enumerate() {
            state.verdict = Some(match winner {
                Some(winner) if winner == n => Verdict::Selected,
                _ if !state.armed => Verdict::NotArmed,
                _ if !standing.is_ready => Verdict::Waiting,
                _ if !standing.passes_only_if => Verdict::OnlyIfFalse,
                _ if standing.way.is_none() => Verdict::NoAction,
                _ if is_above(n) && !competes(n) => Verdict::Uninterruptible,
                Some(winner) if drives[winner].priority > drives[n].priority => Verdict::LowerPriority,
                _ => Verdict::Suppressed,
            });
            self.tally.note_if(winner == protected && is_able(n) && is_above(n), Happening::ProtectionWon);
            if winner != Some(n) && std::mem::take(&mut state.active) && (standing.is_ready || standing.way.is_none()) {
                self.tally.note_if(protected == Some(n), Happening::BrokeIn);
                if !drives[n].resume || protected == Some(n) {
                    state.rewind(0);
                }
                self.unlatch(n, state);
            }
        }
        match winner {
            Some(n) => self.run(n, &mut states[n], standings[n].way.as_ref().unwrap()),
            None if self.plan.stop_when_idle && standings.iter().all(|standing| standing.way.is_none()) => {
                Decision::without_action(Status::Finished)
            }
            None => Decision::without_action(Status::Idle),
        }
    }

    fn standing(&mut self, drive: usize, state: &DriveState) -> Standing {
        let passes_only_if = self.only_if_passes(drive, state);
        Standing {
            passes_only_if,
            way: if state.armed && passes_only_if { self.way(drive, state) } else { None },
            is_ready: state.ready <= self.now
                || (state.active && state.action.is_some())
                || self.protector(state).is_some(),
        }
    }

    fn rank(&self, n: usize, state: &DriveState) -> (i32, [u64; 4]) {
        let merit = match self.plan.drives[n].arbiter {
            "ramp" => [state.activation.to_bits(), state.urgent.into(), state.active.into(), mix(self.lot ^ n as u64)],
            _ => [state.active.into(), !state.gave_up, !(n as u64), 0],
        };
        (self.plan.drives[n].priority, merit)
    }

    /// 6.4.
    fn run(&mut self, drive: usize, state: &mut DriveState, way: &Way) -> Decision {
        let keys = &self.plan.drives[drive];
        let steps: Vec<_> = way.legs.iter().filter_map(|leg| leg.into).collect();
        let kept = state.scopes.iter().zip(&steps).take_while(|(scope, step)| scope.step == **step).count();
        let is_new = !state.active || state.action.is_none_or(|(action, _)| action != way.action);
        let started = is_new || kept < state.scopes.len() || kept < steps.len();

        way.notes.iter().for_each(|note| self.tally.note(*note));
        self.tally.note_if(started && !is_new, Happening::StartedByScopeAlone);
        self.tally.note_if(!state.active && kept > 0 && state.scopes[0].clock > 0, Happening::ResumedScope);
        self.tally.note_if(steps.len() >= 4, Happening::RanFourDeep);
        self.tally.note_if(steps.len() == 8, Happening::RanEightDeep);

        state.scopes.truncate(kept);
        state.scopes.extend(steps[kept..].iter().copied().map(Scope::new));
        if started {
            state.action = Some((way.action, self.now));
            state.ready = self.after(self.ticks(&keys.every, Site::Drive(drive), "every").unwrap_or(1));
        }
        (state.active, state.begun, state.wanted) = (true, true, self.now);
        for (depth, leg) in way.legs.iter().enumerate() {
            let level = state.level(depth);
            (level.place, level.blame) = (leg.place, leg.blame);
            for set in &leg.sets {
                let has_run = self.run_set(*set);
                self.tally.note_if(has_run, Happening::SetOnTheWay);
            }
            if let Some(scope) = state.scopes.get_mut(depth) {
                self.run_scope(scope);
            }
        }
        Decision { status: Status::Running, drive: keys.name.to_owned(), action: way.action.to_owned(), started }
    }

    fn run_scope(&mut self, scope: &mut Scope) {
        let (step, site) = (self.version.step(scope.step), Site::Step(scope.step));
        let limits = *scope.entered.get_or_insert_with(|| {
            self.mind.last_entered.insert(scope.step.0, scope.step.1);
            let length = if let Act::Wait(length) = &step.act { Some(length) } else { step.length.as_ref() };
            Limits {
                length: length.map(|length| self.ticks_of(length, site, "for").max(1)),
                timeout: self.ticks(&step.timeout, site, "timeout").map(|ticks| ticks.max(1)),
                cooldown: self.ticks(&step.cooldown, site, "cooldown"),
            }
        });
        scope.clock += 1;
        if let Some(cooldown) = limits.cooldown {
            self.mind.steps_ready.insert(scope.step, self.after(cooldown).saturating_add(1));
        }
    }
}
