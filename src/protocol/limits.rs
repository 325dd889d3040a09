//! How large a frame, its reply and its world may be.

use crate::engine::{RejectReason, Rejected, SizeEstimate};

/// How many frames of one stream may await their answers.
pub(crate) const MAX_IN_FLIGHT: u32 = 64;

/// The most that a row takes besides its names, and that the problems and the rest of a reply take.
const ROW_BYTES: usize = 26;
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
    pub fn check(&self, after: &[SizeEstimate], agents_before: usize) -> Result<(), Rejected> {
        let FrameLimits { max_agents, max_message_bytes, .. } = *self;
        let agents: usize = after.iter().map(|part| part.agents).sum();
        if agents > max_agents && agents > agents_before {
            let message =
                format!("the world would have {agents} agents, more than the limit of {max_agents} (max_agents)");
            return Err(Rejected::new(RejectReason::OverLimit, message));
        }
        let bytes = REPLY_BYTES + after.iter().map(reply_bytes).sum::<usize>();
        if bytes > max_message_bytes {
            let message = format!(
                "the reply could take {bytes} bytes, more than the limit of {max_message_bytes} (max_message_bytes); an agent in a batch takes only 3"
            );
            return Err(Rejected::new(RejectReason::OverLimit, message));
        }
        Ok(())
    }
}

fn reply_bytes(part: &SizeEstimate) -> usize {
    let names = part.plan.name_bytes;
    names.tables + 3 * part.batched + part.unbatched() * (ROW_BYTES + names.longest_behaviour)
}
