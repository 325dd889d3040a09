//! Phase 5.4: a ramp's activation climbs. The arithmetic is in `storage/kernels.rs`.

use fearless_simd::dispatch;

use super::turn::DriveTurn;
use crate::engine::storage::kernels::{self, Climb};
use crate::engine::storage::{AgentMask, BLOCK};
use crate::plan::expr::Formula;
use crate::plan::model::{Register, Slope};

#[inline]
pub fn apply(turn: &mut DriveTurn, slope: &Slope, frozen: AgentMask) {
    let Some(activation) = turn.state.declared.activation else { return };
    let (flags, level, block) = (&turn.state.flags, turn.evaluator.context.level, turn.state.block);
    let to_base = !flags.armed | turn.happened.dropped;
    let rows = Climb { frozen, to_base, urgent: flags.urgent, active: flags.active };
    if let Some((gain, taken)) = turn.drive.gain.zip(turn.state.declared.gain) {
        let (gains, activations) = (take_gains(turn, gain, taken), &mut turn.state.registers[activation].0[block]);
        dispatch!(level, simd => kernels::climb(simd, activations, slope, Some(&gains), rows));
    } else {
        let activations = &mut turn.state.registers[activation].0[block];
        dispatch!(level, simd => kernels::climb(simd, activations, slope, None, rows));
    }
}

/// An active drive's gain never falls, so that it does not abandon a need half met.
fn take_gains(turn: &mut DriveTurn, gain: Formula, taken: Register<f32>) -> [f64; BLOCK] {
    let mut gains = turn.evaluator.values(gain, turn.state.registers).map(|gain| if gain > 0.0 { gain } else { 0.0 });
    let taken = &mut turn.state.registers[taken].in_full()[turn.state.block];
    for lane in turn.state.flags.active.lanes() {
        gains[lane] = gains[lane].max(taken[lane]);
    }
    for lane in (!turn.running).lanes() {
        gains[lane] = taken[lane];
    }
    *taken = gains;
    gains.map(f64::from)
}
