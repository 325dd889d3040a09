//! The answers before a world's latest, for as long as its game may not have had them.
//!
//! With several frames in flight, a break can lose several answers, and the world cannot go back to make them again.

use ergo_proto::v1::Decisions;
use prost::Message;

use crate::engine::{Frame, KeptAnswer, World};
use crate::protocol::{MAX_IN_FLIGHT, reply, whole_reply};

/// By rising tick.
#[derive(Default)]
pub struct KeptAnswers(pub Vec<KeptAnswer>);

impl KeptAnswers {
    /// For a retry.
    pub fn find(&self, tick: u64) -> Option<Decisions> {
        let (_, reply) = self.0.iter().find(|(kept, _)| *kept == tick)?;
        Decisions::decode(&reply[..]).ok().map(|reply| Decisions { retry: true, ..reply })
    }

    /// Before a frame is applied, keeps just the answers that it says are missing.
    pub fn prepare_for(&mut self, frame: &Frame, world: &World, form: reply::Form) {
        let latest = world.latest_tick();
        if ![0, latest + 1].contains(&frame.tick) {
            return;
        }
        let had = latest.saturating_sub(frame.unanswered.min(MAX_IN_FLIGHT - 1).into());
        self.0.retain(|(tick, _)| *tick > had);
        if latest > had && self.0.last().is_none_or(|(tick, _)| *tick < latest) {
            let reply = whole_reply(world.latest_decisions(), form);
            self.0.push((latest, reply.encode_to_vec()));
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(_, reply)| reply.len()).sum()
    }
}
