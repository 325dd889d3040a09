//! Phase 3: the current action is done, or has failed.

use super::signals::Signalled;
use super::turn::DriveTurn;
use crate::engine::api::SignalKind;
use crate::engine::steps::pattern;
use crate::engine::storage::AgentMask;
use crate::plan::ids::StepId;
use crate::plan::model::Step;

/// Returns the agents for which `done` is true on this tick.
#[inline]
pub fn apply(turn: &mut DriveTurn, signalled: &Signalled) -> AgentMask {
    let failed = signalled.of(SignalKind::ActionFailed);
    let done = (signalled.of(SignalKind::ActionDone) | turn.state.flags.instant) & turn.running & !failed;
    if (done | failed).is_empty() {
        return AgentMask::NONE;
    }
    let done = done & turn.state.get(turn.state.declared.action).present();
    let (moved_on, failed_a_check) = move_on_in_patterns(turn, done);
    let done = done & !moved_on & !failed_a_check;
    turn.state.rewind(done);
    turn.state.clear_failures(done);
    fail(turn, failed | failed_a_check);
    done
}

/// Returns the agents that have a next step, and those that were stopped by a check.
fn move_on_in_patterns(turn: &mut DriveTurn, mut done: AgentMask) -> (AgentMask, AgentMask) {
    let (mut moved_on, mut stopped) = (AgentMask::NONE, AgentMask::NONE);
    let place = turn.state.declared.place;
    while let Some((group, step)) = turn.state.get(place).take_group(&mut done) {
        let (next, passed) = pattern::pass_checks(turn.plan, turn.conditions, StepId(step + 1), group);
        stopped |= group & !passed;
        if let Step::Do(_) = turn.plan.steps[next] {
            turn.state.end_action(passed);
            turn.state.assign(place, passed, Some(next.0));
            moved_on |= passed;
        }
    }
    (moved_on, stopped)
}

fn fail(turn: &mut DriveTurn, failed: AgentMask) {
    let mut blameless = failed;
    while let Some((group, counter)) = turn.state.get(turn.state.declared.blame).take_group(&mut blameless) {
        turn.state.count_failure(group, counter);
        turn.state.rewind(group);
    }
    turn.give_up(blameless);
}
