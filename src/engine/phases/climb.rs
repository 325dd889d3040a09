//! Phase 5.4: a ramp's activation climbs. The arithmetic is in `storage/kernels.rs`.

use fearless_simd::{Level, dispatch};

use super::turn::DriveTurn;
use crate::engine::storage::AgentMask;
use crate::engine::storage::kernels::{self, Climb};

#[inline]
pub fn apply(turn: &mut DriveTurn, finished: AgentMask, level: Level) {
    let Some(activation) = turn.state.declared.activation else { return };
    let flags = &turn.state.flags;
    let rows =
        Climb { frozen: finished, to_base: !flags.armed | turn.dropped, urgent: flags.urgent, active: flags.active };
    let (activations, ramp) = (&mut turn.state.registers[activation].0[turn.state.block], &turn.drive.ramp);
    dispatch!(level, simd => kernels::climb(simd, activations, ramp, rows));
}
