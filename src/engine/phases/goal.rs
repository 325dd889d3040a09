//! Phase 5.1: the drive's goal is reached, by `until` or by a signal.

use super::signals::Signalled;
use super::turn::DriveTurn;
use crate::engine::api::SignalKind;
use crate::engine::storage::{AgentMask, DriveEvent, DriveFlags};
use crate::plan::model::Arbiter;

#[inline]
pub fn apply(turn: &mut DriveTurn, signalled: &Signalled) {
    let (done, tested) = (turn.happened.done, turn.running & !turn.protected());
    let mut until = turn.holds(turn.drive.until, tested & !done);
    if done.any() {
        until |= turn.holds(turn.drive.until_done, tested & done);
    }
    let by_signal = signalled.of(SignalKind::GoalReached);
    let reached = until | by_signal;
    // A goal that stays reached, with nothing left to undo, is the usual case.
    let DriveFlags { armed, begun, active, urgency_flag, .. } = *turn.state.flags;
    let is_undone =
        (until & (armed | begun | active | urgency_flag)).is_empty() && turn.state.declared.tickets.is_none();
    if is_undone && by_signal.is_empty() {
        return;
    }
    turn.note(DriveEvent::Goal, reached & turn.state.flags.armed);

    let reached = reached & !spend_stickiness(turn, reached);
    turn.happened.dropped |= reached & turn.state.flags.begun;
    turn.rest(reached & (turn.state.flags.begun | by_signal));
    turn.state.disarm(reached);
    turn.state.flags.urgency_flag &= !reached;
}

/// Returns the agents that had some left, and so carry on.
#[inline]
fn spend_stickiness(turn: &mut DriveTurn, reached: AgentMask) -> AgentMask {
    let (stickiness, active) = (turn.drive.ramp.stickiness, reached & turn.state.flags.active);
    if turn.drive.arbiter != Arbiter::Ramp || stickiness == 0 || active.is_empty() {
        return AgentMask::NONE;
    }
    let spent = turn.state.get_mut(turn.state.declared.stickiness_spent);
    let sticking = active & !spent.matching(active, |spent| spent >= stickiness);
    spent.update(sticking, |spent| spent.unwrap_or(0) + 1);
    sticking
}
