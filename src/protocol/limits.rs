//! How large a frame, its reply and its world may be.

use crate::engine::{RejectReason, Rejected, SizeEstimate};
use crate::plan::model::ReplyRoom;

/// How many frames of one stream may await their answers.
pub(crate) const MAX_IN_FLIGHT: u32 = 64;

/// A world keeps every world sense that it is sent, whether or not a plan has it.
const MAX_WORLD_SENSE_BYTES: usize = 64 << 10;

/// The most that the problems and the rest of a reply take.
const REPLY_BYTES: usize = 96 << 10;

/// Each is the server's setting of the same name, and has its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameLimits {
    pub max_message_bytes: usize,
    pub max_message_entries: usize,
    pub max_agents: usize,
}

impl Default for FrameLimits {
    fn default() -> FrameLimits {
        FrameLimits { max_message_bytes: 64 << 20, max_message_entries: 4_000_000, max_agents: 2_000_000 }
    }
}

impl FrameLimits {
    /// `after` is the world as the frame would leave it. One that is past `max_agents` already may stay so.
    pub fn check(&self, after: &[SizeEstimate], agents_before: usize, pack_emitted: bool) -> Result<(), Rejected> {
        let FrameLimits { max_agents, max_message_bytes, .. } = *self;
        let agents: usize = after.iter().map(|part| part.agents).sum();
        if agents > max_agents && agents > agents_before {
            let message =
                format!("the world would have {agents} agents, more than the limit of {max_agents} (max_agents)");
            return Err(Rejected::new(RejectReason::OverLimit, message));
        }
        let bytes = after.iter().map(|part| reply_bytes(part, pack_emitted)).fold(REPLY_BYTES, usize::saturating_add);
        if bytes > max_message_bytes {
            let emits = after.iter().any(|part| part.plan.reply_room.messages.packed > 0);
            let advice = if after.iter().any(|part| part.exported > 0) {
                "export fewer agents in one frame"
            } else if emits {
                "that counts every message that every agent could send, and batches and packed messages take less"
            } else {
                "an agent in a batch takes only 3"
            };
            let message = format!(
                "the reply could take {bytes} bytes, more than the limit of {max_message_bytes} (max_message_bytes); {advice}"
            );
            return Err(Rejected::new(RejectReason::OverLimit, message));
        }
        Ok(())
    }
}

/// `bytes` are those of the names that the world would then keep.
pub fn check_world_senses(bytes: usize) -> Result<(), Rejected> {
    if bytes > MAX_WORLD_SENSE_BYTES {
        let message =
            format!("the names of the world's senses would take more than the limit of {MAX_WORLD_SENSE_BYTES} bytes");
        return Err(Rejected::new(RejectReason::OverLimit, message));
    }
    Ok(())
}

fn reply_bytes(part: &SizeEstimate, pack_emitted: bool) -> usize {
    let ReplyRoom { tables, decisions, messages } = part.plan.reply_room;
    let messages = if pack_emitted { messages.packed } else { messages.simple };
    let counted = [(part.batched, decisions.packed), (part.unbatched(), decisions.simple), (part.agents, messages)];
    let bytes = counted.map(|(agents, each)| agents.saturating_mul(each));
    bytes.into_iter().fold(tables.saturating_add(part.exported_bytes()), usize::saturating_add)
}
