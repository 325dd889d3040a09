//! Phase 2: CALM and URGENT.

use super::signals::Signalled;
use super::turn::DriveTurn;
use crate::engine::api::SignalKind;
use crate::plan::model::Arbiter;

#[inline]
pub fn apply(turn: &mut DriveTurn, signalled: &Signalled) {
    if turn.drive.arbiter == Arbiter::Ramp {
        turn.state.flags.urgency_flag &= !signalled.of(SignalKind::Calm);
        turn.state.flags.urgency_flag |= signalled.of(SignalKind::Urgent);
    }
}
