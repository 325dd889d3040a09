//! What a block of 64 agents has in every format: who is there, and how each stands.

use super::bytes::{Reader, Writer};
use super::format::Format;
use super::masks::{read_column, read_masks, require, write_column, write_masks};
use crate::engine::api::LoadError;
use crate::engine::storage::{AgentMask, BlockFlags, BlockId, Shard};
use crate::plan::ids::LayerId;

pub fn write_heading(shard: &Shard, block: BlockId, out: &mut Writer) {
    // A section of its own says who is paused, and no one is touched between two ticks.
    let BlockFlags { live, finished, idle, started, changed, paused: _, touched: _ } = shard.blocks[block];
    out.value(live.0);
    write_masks([finished, idle, started, changed], out);
    write_column(&shard.ids[block], live, out);
}

/// Adds a block to the shard. The caller has read `live`.
pub fn read_heading(shard: &mut Shard, live: AgentMask, input: &mut Reader) -> Result<BlockId, LoadError> {
    let block = BlockId::from(shard.blocks.len());
    shard.grow(block.index() + 1);
    let [finished, idle, started, changed] = read_masks(live, input)?;
    shard.blocks[block] = BlockFlags { live, finished, idle, started, changed, ..BlockFlags::default() };
    read_column(&mut shard.ids[block], live, input, |_| true).map(|()| block)
}

/// The latest decisions are not saved, since they follow from the active drives' actions.
pub fn restore_behaviours(shard: &mut Shard, block: BlockId, format: Format) -> Result<(), LoadError> {
    for state in shard.drive_states(block) {
        // Only a paused agent can be without one, and format 1 has none of those.
        let acting = if format == Format::One { state.get(state.declared.action).present() } else { AgentMask::ALL };
        require((state.flags.active & (shard.blocks[block].finished | !acting)).is_empty())?;
    }
    shard.behaviours[block] = shard.work_out_decided(block, LayerId::MAIN);
    Ok(())
}
