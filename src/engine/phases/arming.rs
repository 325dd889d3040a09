//! Phase 5.2: the drive's goal comes to be wanted.

use super::turn::DriveTurn;
use crate::plan::model::Arbiter;

#[inline]
pub fn apply(turn: &mut DriveTurn) {
    let DriveTurn { drive, conditions, running, .. } = *turn;
    let flags = &mut *turn.state.flags;
    let urgent = (flags.urgency_flag | conditions[drive.urgent]) & running;
    flags.urgent = urgent | (flags.urgent & !running);
    let arming = (conditions[drive.when] | urgent) & !conditions[drive.until] & running;
    flags.armed |= arming;
    if drive.arbiter == Arbiter::None {
        turn.state.disarm(running & !arming);
    }
}
