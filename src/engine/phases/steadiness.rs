//! No rule, but a saving: most agents would find on this tick the way that they found on the last, and need no search.
//!
//! An agent is *steady* in a drive if its last search led to an action, depended on neither time nor luck, and left the
//! commit nothing to change. The search is pure, so it can go otherwise only once the drive's state or one of its
//! conditions has changed. The commit makes agents steady, `end_action` sees to the state, and this to the conditions.
//! An action's arguments can follow the game's ids, so `Shard::set_id` ends it too.

use crate::engine::evaluate::Evaluator;
use crate::engine::storage::{AgentMask, DriveFlags, Registers};

/// For a block's drives and its part of `Shard::watched`. Call it again if memory is written before the selection.
#[inline]
pub fn note_changes(
    evaluator: &mut Evaluator,
    flags: &mut [DriveFlags],
    watched: &mut [AgentMask],
    registers: &Registers,
) {
    let mut watched = watched.iter_mut();
    for (drive, flags) in evaluator.context.plan.drives.iter().zip(flags) {
        for (condition, held) in drive.watched.as_deref().unwrap_or_default().iter().zip(&mut watched) {
            let holds = evaluator.holds(*condition, AgentMask::ALL, registers);
            flags.steady.0 &= !(holds.0 ^ std::mem::replace(held, holds).0);
        }
    }
}
