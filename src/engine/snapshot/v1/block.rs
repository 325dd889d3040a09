//! A block's senses, and then each drive. Activations at their base are left out.

use super::drive;
use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::snapshot::masks::{read_column, read_numbers, write_column};
use crate::engine::storage::{BlockFlags, BlockId, DriveStateMut, Shard};
use crate::plan::model::Register;

pub fn write_block(shard: &Shard, block: BlockId, out: &mut Writer) {
    let (plan, BlockFlags { live, finished, .. }) = (&shard.plan.plan, shard.blocks[block]);
    for sense in Register::of_senses(plan.senses().len()) {
        write_column(&shard.registers[sense].block(block), live, out);
    }
    for (drive, state) in plan.drives.iter().zip(shard.drive_states(block)) {
        drive::write(state, drive, out);
        if let Some(activation) = state.declared.activation {
            write_column(&shard.registers[activation].0[block], state.flags.armed | finished, out);
        }
    }
}

pub fn read_block(shard: &mut Shard, block: BlockId, input: &mut Reader) -> Result<(), LoadError> {
    let (plan, BlockFlags { live, finished, .. }) = (shard.plan.plan.clone(), shard.blocks[block]);
    for sense in Register::of_senses(plan.senses().len()) {
        read_numbers(&mut shard.registers[sense], block, live, input, |sense| !sense.is_nan())?;
    }
    let drives = shard.drives_of(block);
    for ((drive, declared), flags) in plan.drives.iter().zip(&plan.layout.drives).zip(&mut shard.drive_flags[drives]) {
        let state = &mut DriveStateMut { flags, declared, registers: &mut shard.registers, block };
        drive::read(state, &plan, drive, live, input)?;
        if let Some(activation) = declared.activation {
            let is_in_range = |activation| (drive.ramp.base..=drive.ramp.ceiling).contains(&activation);
            read_column(&mut state.registers[activation].0[block], state.flags.armed | finished, input, is_in_range)?;
        }
    }
    Ok(())
}
