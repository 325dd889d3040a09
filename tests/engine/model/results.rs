//! Phase 3: results, and the endings of scopes.

use ergo::engine::SignalKind;

use super::agent::Signal;
use super::happening::Happening;
use super::state::{DriveState, Scope};
use super::tick::Tick;
use super::version::StepId;
use crate::random_plan::{Act, Kind};

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Done,
    Failed,
    Stopped,
}

impl Tick<'_> {
    /// Returns how many results were stale.
    pub fn results(&mut self, drive: usize, state: &mut DriveState, signals: &[Signal]) -> usize {
        let results = signals.iter().filter(|signal| signal.is_result());
        let Some((action, started)) = state.action else { return results.count() };
        if state.scopes.last().is_some_and(|scope| matches!(self.version.step(scope.step).act, Act::Wait(_))) {
            self.tally.note_if(results.count() > 0, Happening::WaitSkippedResult);
            return 0;
        }
        let (fresh, stale): (Vec<&Signal>, Vec<_>) = results.partition(|it| it.answers(started));
        let is_instant = state.selected && self.plan.instant.contains(&action);
        if fresh.iter().any(|signal| signal.kind == SignalKind::ActionFailed) {
            self.fail(drive, state, None);
        } else if is_instant || !fresh.is_empty() {
            self.move_on(drive, state, false);
        }
        stale.len()
    }

    /// DONE for the innermost level.
    fn move_on(&mut self, drive: usize, state: &mut DriveState, follows_protection: bool) {
        let depth = state.scopes.len();
        if let Some((pattern, at)) = state.level(depth).place {
            for (number, step) in self.plan.definitions[pattern].steps.iter().enumerate().skip(at + 1) {
                let id = (pattern, number);
                match step.act {
                    Act::Check(_) if self.check_fails(id) => return self.fail(drive, state, None),
                    Act::Check(_) => {}
                    Act::Set(_) | Act::Emit(_) => {
                        self.run_effect(id, &state.scopes, [Happening::SetMovingOn, Happening::EmittedMovingOn]);
                    }
                    _ if !self.is_available(id, false) => self.tally.note(Happening::PassedOverMovingOn),
                    _ => {
                        (state.action, state.level(depth).place) = (None, Some(id));
                        if self.is_scoped(id) {
                            let scope = Scope { follows_protection, ..Scope::new(id) };
                            self.tally.note(Happening::OpenedMovingOn);
                            self.tally.note_if(self.version.protects(&scope), Happening::ProtectedMovingOn);
                            state.scopes.push(scope);
                        }
                        return;
                    }
                }
            }
        }
        state.start_afresh(depth);
        let Some(scope) = state.scopes.last_mut() else { return state.done = true };
        let rounds = self.version.rounds(scope.step);
        scope.rounds_done += u32::from(rounds.is_some());
        if rounds.is_none_or(|rounds| scope.rounds_done < rounds) {
            self.tally.note(Happening::Repeated);
        } else {
            self.tally.note_if(scope.rounds_done > 1, Happening::RanOutOfRepeats);
            self.close(drive, state, Outcome::Done);
        }
    }

    /// FAILED for the innermost level. A scoped step with `tries` comes as `culprit`.
    fn fail(&mut self, drive: usize, state: &mut DriveState, culprit: Option<StepId>) {
        let depth = state.scopes.len();
        match culprit.or(state.level(depth).blame) {
            Some(step) => {
                self.tally.note_if(culprit.is_some(), Happening::CountedOwnFailure);
                self.tally.note_if(culprit.is_none() && depth > 0, Happening::BlamedInScope);
                *state.level(depth).counts.entry(step).or_default() += 1;
                state.rewind(depth);
            }
            None if depth == 0 => self.give_up(drive, state),
            None => self.close(drive, state, Outcome::Failed),
        }
    }

    /// Closes the innermost scope, and tells the level around it.
    fn close(&mut self, drive: usize, state: &mut DriveState, outcome: Outcome) {
        let scope = state.scopes.pop().unwrap();
        state.action = None;
        if outcome == Outcome::Stopped && self.version.owner(scope.step).kind == Kind::Competence {
            self.tally.note(Happening::ChoseAgainAfterStop);
        } else if outcome == Outcome::Done || self.version.step(scope.step).optional == Some(true) {
            self.tally.note_if(outcome != Outcome::Done, Happening::OptionalFailed);
            self.move_on(drive, state, self.version.protects(&scope));
        } else {
            self.fail(drive, state, self.version.tries(scope.step).map(|_| scope.step));
        }
    }

    pub fn endings(&mut self, states: &mut [DriveState]) {
        let mut last = None;
        while let Some(drive) = (0..states.len()).find(|n| states[*n].selected && self.end_one(*n, &mut states[*n])) {
            self.tally.note_if(last.is_some_and(|last| last < drive), Happening::EndedInTwoLayers);
            self.tally.note_if(last.is_some_and(|last| last > drive), Happening::EndedAnEarlierDrive);
            last = Some(drive);
        }
    }

    /// Returns whether the drive had an ended scope.
    fn end_one(&mut self, drive: usize, state: &mut DriveState) -> bool {
        let first = self.version.protector(state).unwrap_or(0);
        let is_put_off = state.scopes[..first].iter().any(|scope| self.own_ending(scope).is_some());
        self.tally.note_if(is_put_off, Happening::ProtectionPutOffEnding);
        let mut free = first..state.scopes.len();
        let ending = free.clone().find_map(|it| Some((it, self.own_ending(&state.scopes[it])?))).or_else(|| {
            let index = free.rfind(|it| self.way_within(&state.scopes[*it..]).is_none())?;
            Some(match state.scopes[index].level.counts.is_empty() {
                true => (index, (Outcome::Stopped, Happening::StoppedLeadingNowhere)),
                false => (index, (Outcome::Failed, Happening::FailedLeadingNowhere)),
            })
        });
        let Some((index, (outcome, happening))) = ending else { return false };
        self.tally.note(happening);
        self.tally.note_if(index >= 3, Happening::DeepScopeEnded);
        state.scopes.truncate(index + 1);
        self.close(drive, state, outcome);
        true
    }

    /// An ending by one of the step's keys.
    fn own_ending(&self, scope: &Scope) -> Option<(Outcome, Happening)> {
        let has_run = |limit: Option<u64>| limit.is_some_and(|limit| scope.clock >= limit);
        if self.own_until_holds(scope.step) {
            Some((Outcome::Done, Happening::EndedByUntil))
        } else if self.until_holds(scope.step) {
            let is_pattern = self.plan.definitions[self.named(scope.step)?].kind == Kind::Pattern;
            Some((Outcome::Done, if is_pattern { Happening::EndedByPatternGoal } else { Happening::EndedByGoal }))
        } else if has_run(scope.entered.and_then(|limits| limits.length)) {
            Some((Outcome::Done, Happening::EndedByFor))
        } else if has_run(scope.entered.and_then(|limits| limits.timeout)) {
            Some((Outcome::Failed, Happening::TimedOut))
        } else {
            self.fail_if_holds(scope.step).then_some((Outcome::Stopped, Happening::StoppedByFailIf))
        }
    }
}
