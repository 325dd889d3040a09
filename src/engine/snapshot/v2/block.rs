//! A block's drive flags and registers, and what must hold between them.

use super::columns::{Reading, SavedColumn};
use super::names::{KINDS, Names};
use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::snapshot::masks::{read_masks, require, write_masks};
use crate::engine::storage::{AgentMask, BlockId, DriveFlags, DriveState, Shard, Stored, with_kind};
use crate::plan::Plan;
use crate::plan::model::{Drive, Flag, Kind, Stamp, Step};

pub fn write_block(shard: &Shard, block: BlockId, out: &mut Writer) {
    for flags in &shard.drive_flags[shard.drives_of(block)] {
        // Between two ticks, those that were selected are those that are active.
        let DriveFlags {
            armed,
            begun,
            active,
            selected: _,
            instant,
            urgency_flag,
            urgent,
            failing,
            verdict,
            steady: _,
            counters_in_use: _,
        } = *flags;
        write_masks([armed, begun, active, instant, urgency_flag, urgent, failing], out);
        write_masks(verdict, out);
    }
    for kind in KINDS {
        with_kind!(kind, T => for column in T::columns(&shard.registers) {
            column.write(block, shard.blocks[block].live, out);
        });
    }
}

pub fn read_block(shard: &mut Shard, block: BlockId, names: &Names, input: &mut Reader) -> Result<(), LoadError> {
    let (plan, live, tick, drives) =
        (shard.plan.plan.clone(), shard.blocks[block].live, shard.tick, shard.drives_of(block));
    for (flags, drive) in shard.drive_flags[drives].iter_mut().zip(&plan.drives) {
        let [armed, begun, active, instant, urgency_flag, urgent, failing] = read_masks(live, input)?;
        let verdict = read_masks(live, input)?;
        let counters_in_use = if failing.any() { drive.levels[0].counters.len() as u16 } else { 0 };
        *flags = DriveFlags {
            armed,
            begun,
            active,
            selected: active,
            instant,
            urgency_flag,
            urgent,
            failing,
            verdict,
            steady: AgentMask::NONE,
            counters_in_use,
        };
    }
    for (kind, slots) in KINDS.into_iter().zip(&names.slots) {
        for &slot in slots {
            let reading = &Reading { block, live, tick, declared: &plan.layout.of_kind(kind)[slot], names };
            with_kind!(kind, T => T::columns_mut(&mut shard.registers)[slot].read(reading, input))?;
        }
    }
    require(plan.drives.iter().zip(shard.drive_states(block)).all(|(drive, state)| fits(&plan, drive, state)))
}

/// Whether a drive's action is its own, and each level has state only where it is open.
fn fits(plan: &Plan, drive: &Drive, state: DriveState) -> bool {
    let (flags, action) = (state.flags, state.get(state.declared.action));
    let mut misfits = action.matching(AgentMask::ALL, |it| !drive.behaviours().contains(&usize::from(it)));
    misfits |= (flags.begun | flags.active | action.present()) & !flags.armed;
    let mut open = flags.armed;
    for (depth, level) in state.declared.levels.iter().enumerate() {
        let place = state.get(level.place);
        misfits |= place.matching(AgentMask::ALL, |step| !matches!(plan.steps.get(step as usize), Some(Step::Run(_))));
        misfits |= (place.present() | state.failing(depth) | state.in_scope(depth)) & !open;
        open = state.in_scope(depth);
        misfits |= state.protected_from(depth) & !open;
    }
    misfits.is_empty()
}
