//! 6.4: a winner takes control, and once every layer has selected, its steps run.

use ergo::plan::Status;

use super::arguments::arguments_of;
use super::happening::Happening;
use super::search::Way;
use super::state::{Decision, DriveState, Limits, Scope};
use super::tick::Tick;
use super::values::Site;

/// A winner whose steps have yet to run.
pub struct Run {
    pub drive: usize,
    way: Way,
    started: bool,
}

impl Tick<'_> {
    pub fn take_control(&mut self, drive: usize, state: &mut DriveState, way: Way) -> Run {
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
        for (depth, leg) in way.legs.iter().enumerate() {
            let level = state.level(depth);
            (level.place, level.blame) = (leg.place, leg.blame);
        }
        if started {
            self.start(drive, state, way.action);
        }
        (state.active, state.selected, state.begun) = (true, true, true);
        state.put_off_forgetting(self.now);
        Run { drive, way, started }
    }

    fn start(&self, drive: usize, state: &mut DriveState, action: &'static str) {
        state.action = Some((action, self.world_tick));
        // One tick is no wait, so a move to a faster world must not make one of it.
        let every = self.ticks(&self.plan.drives[drive].every, Site::Drive(drive), "every").filter(|ticks| *ticks > 1);
        state.ready = self.after(every.unwrap_or(0));
    }

    pub fn run_steps(&mut self, Run { drive, way, mut started }: Run, state: &mut DriveState) -> Decision<'static> {
        for (depth, leg) in way.legs.iter().enumerate() {
            for step in &leg.effects {
                self.run_effect(*step, &state.scopes[..depth], [Happening::SetOnTheWay, Happening::EmittedOnTheWay]);
            }
            let is_protected = self.version.protector(state).is_some();
            let Some(scope) = state.scopes.get_mut(depth) else { continue };
            let has_new_id = self.update_arguments(scope, is_protected);
            self.run_scope(scope);
            self.tally.note_if(has_new_id && started, Happening::NewIdAsItStarted);
            if has_new_id && !started {
                self.tally.note(Happening::StartedByNewId);
                self.start(drive, state, way.action);
                started = true;
            }
        }
        let arguments = arguments_of(&state.scopes);
        let given: usize = state.scopes.iter().map(|scope| scope.arguments.len()).sum();
        self.tally.note_if(arguments.len() < given, Happening::InnerArgumentWon);
        Decision {
            status: Status::Running,
            drive: self.plan.drives[drive].name,
            action: way.action,
            started,
            arguments,
        }
    }

    fn run_scope(&mut self, scope: &mut Scope) {
        let (step, site) = (self.version.step(scope.step), Site::Step(scope.step));
        let limits = *scope.entered.get_or_insert_with(|| {
            self.mind.last_entered.insert(scope.step.0, scope.step.1);
            Limits {
                length: step.length().map(|length| self.ticks_of(length, site, "for").max(1)),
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
