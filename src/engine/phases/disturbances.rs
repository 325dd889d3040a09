//! Phase 4: INTERRUPTED and CANCELLED.

use super::signals::Signalled;
use super::turn::DriveTurn;
use crate::engine::api::SignalKind;
use crate::engine::storage::DriveEvent;
use crate::plan::model::Arbiter;

#[inline]
pub fn apply(turn: &mut DriveTurn, signalled: &Signalled) {
    let (interrupted, cancelled) = (signalled.of(SignalKind::Interrupted), signalled.of(SignalKind::Cancelled));
    if (interrupted | cancelled).is_empty() {
        return;
    }
    turn.note(DriveEvent::Interrupted, interrupted);
    match turn.drive.arbiter {
        Arbiter::Ramp => turn.drop(interrupted),
        Arbiter::FlexibleLatch => {
            let holding = turn.holds(turn.drive.hold_if, interrupted);
            turn.state.disarm(interrupted & !holding);
        }
        Arbiter::StrictLatch | Arbiter::None => {}
    }
    turn.state.rewind(interrupted);

    turn.note(DriveEvent::Cancelled, cancelled);
    turn.drop(cancelled);
    turn.state.disarm(cancelled);
    turn.state.flags.urgency_flag &= !cancelled;
}
