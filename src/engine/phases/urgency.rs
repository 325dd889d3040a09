//! Phase 2: CALM and URGENT. It is carried out after phase 3, which only matters to a drive that has just been forgotten.

use super::signals::Signalled;
use super::turn::DriveTurn;
use crate::engine::api::SignalKind;
use crate::plan::model::Arbiter;

#[inline]
pub fn apply(turn: &mut DriveTurn, signalled: &Signalled) {
    if turn.drive.arbiter == Arbiter::Ramp {
        turn.state.flags.urgency_flag &= !signalled.of(SignalKind::Calm);
        turn.state.flags.urgency_flag |= signalled.of(SignalKind::Urgent) & !turn.happened.forgotten;
    }
}
