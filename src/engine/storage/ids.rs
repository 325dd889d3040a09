//! The numbers of seats and blocks.

use super::mask::{AgentMask, BLOCK};
use crate::plan::ids::index_type;

index_type! {
    /// An agent's place among all those of its plan.
    Seat(u32)
}
index_type! {
    /// A seat, counted from the first of its shard.
    ShardSeat(u32)
}
index_type! {
    /// A block, counted from the first of its shard.
    BlockId(u32)
}

impl Seat {
    /// In a list of seats, for an id that names no agent.
    pub const NOWHERE: Seat = Seat(u32::MAX);

    /// The number of its shard, and its number in that. `shard_seats` is a power of two.
    #[inline]
    pub fn in_shard(self, shard_seats: usize) -> (usize, ShardSeat) {
        (self.index() >> shard_seats.trailing_zeros(), ShardSeat::from(self.index() & (shard_seats - 1)))
    }
}

impl BlockId {
    #[inline(always)]
    pub fn seat(self, lane: usize) -> ShardSeat {
        ShardSeat::from(self.index() * BLOCK + lane)
    }
}

impl ShardSeat {
    #[inline(always)]
    pub fn block(self) -> BlockId {
        BlockId::from(self.index() / BLOCK)
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.index() % BLOCK
    }

    #[inline(always)]
    pub fn mask(self) -> AgentMask {
        AgentMask::only(self.lane())
    }
}
