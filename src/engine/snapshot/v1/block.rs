//! One block of 64 agents. What follows from the rest is left out: the behaviours, and activations at their base.

use super::drive;
use super::masks::{misfit, read_column, read_masks, require, write_column, write_masks};
use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::storage::{AgentMask, BlockFlags, BlockId, DriveStateMut, Shard};
use crate::plan::model::{FINISHED, Register};

pub fn write(shard: &Shard, block: BlockId, out: &mut Writer) {
    let BlockFlags { live, finished, idle, started, changed } = shard.blocks[block];
    out.value(live.0);
    write_masks([finished, idle, started, changed], out);
    write_column(&shard.ids[block], live, out);
    for sense in Register::of_senses(shard.plan.plan.senses().len()) {
        write_column(&shard.registers[sense].0[block], live, out);
    }
    for state in shard.drive_states(block) {
        drive::write(state, out);
        if let Some(activation) = state.declared.activation {
            write_column(&shard.registers[activation].0[block], state.flags.armed | finished, out);
        }
    }
}

/// Adds a block to the shard. The caller has read `live`.
pub fn read(shard: &mut Shard, live: AgentMask, input: &mut Reader) -> Result<(), LoadError> {
    let (plan, block) = (shard.plan.plan.clone(), BlockId::from(shard.blocks.len()));
    shard.grow(block.index() + 1);
    let [finished, idle, started, changed] = read_masks(live, input)?;
    shard.blocks[block] = BlockFlags { live, finished, idle, started, changed };
    read_column(&mut shard.ids[block], live, input, |_| true)?;
    for sense in Register::of_senses(plan.senses().len()) {
        read_column(&mut shard.registers[sense].0[block], live, input, |sense: f32| !sense.is_nan())?;
    }
    let drives = shard.drives_of(block);
    for ((drive, declared), flags) in plan.drives.iter().zip(&plan.layout.drives).zip(&mut shard.drive_flags[drives]) {
        let state = &mut DriveStateMut { flags, declared, registers: &mut shard.registers, block };
        drive::read(state, &plan, drive, live, input)?;
        if let Some(activation) = declared.activation {
            let is_in_range = |activation| (drive.ramp.base..=drive.ramp.ceiling).contains(&activation);
            read_column(&mut state.registers[activation].0[block], state.flags.armed | finished, input, is_in_range)?;
        }
        require((state.flags.active & finished).is_empty())?;
        for lane in state.flags.active.lanes() {
            shard.behaviours[block][lane] = state.get(declared.action).get(lane).ok_or_else(misfit)?;
        }
    }
    for lane in finished.lanes() {
        shard.behaviours[block][lane] = FINISHED;
    }
    Ok(())
}
