//! What a block of 64 agents has in every format: who is there, and how each stands.

use super::bytes::{Reader, Writer};
use super::masks::{misfit, read_column, read_masks, require, write_column, write_masks};
use crate::engine::api::LoadError;
use crate::engine::storage::{AgentMask, BlockFlags, BlockId, Shard};
use crate::plan::model::FINISHED;

pub fn write_heading(shard: &Shard, block: BlockId, out: &mut Writer) {
    let BlockFlags { live, finished, idle, started, changed } = shard.blocks[block];
    out.value(live.0);
    write_masks([finished, idle, started, changed], out);
    write_column(&shard.ids[block], live, out);
}

/// Adds a block to the shard. The caller has read `live`.
pub fn read_heading(shard: &mut Shard, live: AgentMask, input: &mut Reader) -> Result<BlockId, LoadError> {
    let block = BlockId::from(shard.blocks.len());
    shard.grow(block.index() + 1);
    let [finished, idle, started, changed] = read_masks(live, input)?;
    shard.blocks[block] = BlockFlags { live, finished, idle, started, changed };
    read_column(&mut shard.ids[block], live, input, |_| true).map(|()| block)
}

/// The latest decisions are not saved, since they follow from the active drives' actions.
pub fn restore_behaviours(shard: &mut Shard, block: BlockId) -> Result<(), LoadError> {
    let (finished, mut behaviours) = (shard.blocks[block].finished, shard.behaviours[block]);
    for state in shard.drive_states(block) {
        require((state.flags.active & finished).is_empty())?;
        for lane in state.flags.active.lanes() {
            behaviours[lane] = state.get(state.declared.action).get(lane).ok_or_else(misfit)?;
        }
    }
    for lane in finished.lanes() {
        behaviours[lane] = FINISHED;
    }
    shard.behaviours[block] = behaviours;
    Ok(())
}
