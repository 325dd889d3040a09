//! Seats the few agents that are not paused together, so that most blocks need no work at all.
//!
//! That takes them out of their batch's order, which has a price of its own. So it is done only where most are paused.

use super::order::BatchOrder;
use super::reseat::{Move, MovedAgents, carry_out};
use crate::engine::storage::{AgentMask, BLOCK, Directory, Seat, Seats};

/// A population's agents that are not paused, if at least half are.
pub struct Awake {
    /// Block by block.
    seats: Vec<AgentMask>,
    count: usize,
}

impl Awake {
    /// `paused` counts those of the whole world.
    pub fn of(seats: &Seats, paused: usize, directory: &Directory) -> Option<Awake> {
        if 2 * paused < seats.agents || seats.agents <= directory.shard_seats {
            return None;
        }
        let mut awake = seats.taken.clone();
        seats.each_block(|shard, block, first| awake[first.index() / BLOCK] &= !shard.blocks[block].paused);
        // Their seats may still be marked as the last agents left them.
        seats.arrivals.iter().for_each(|(seat, _)| awake[seat.index() / BLOCK] |= AgentMask::only(seat.index()));
        let count = awake.iter().map(|it| it.count()).sum();
        (2 * count <= seats.agents).then_some(Awake { seats: awake, count })
    }

    /// Whether to leave a batch's order for it. The bar is higher than for staying apart, so that a world does not go
    /// to and fro. Agents that were paused by the hundred in a row are apart as they are.
    pub fn is_worth_gathering(&self, agents: usize) -> bool {
        let blocks = self.seats.iter().filter(|it| it.any()).count();
        3 * self.count <= agents && blocks > 2 * self.count.div_ceil(BLOCK)
    }

    /// Has some of the last that are awake change seats with the first that are paused. The batch must name each agent once.
    pub fn gather(&self, seats: &mut Seats, order: &mut BatchOrder, directory: &Directory) -> Option<MovedAgents> {
        let in_block =
            |(block, lanes): (usize, AgentMask)| lanes.lanes().map(move |lane| Seat::from(block * BLOCK + lane));
        let paused = seats.taken.iter().zip(&self.seats).map(|(taken, awake)| *taken & !*awake).enumerate();
        let awake = self.seats.iter().copied().enumerate().rev();
        let pairs = paused.flat_map(in_block).zip(awake.flat_map(in_block));
        let pairs = pairs.take_while(|(paused, awake)| paused.index() / BLOCK < awake.index() / BLOCK);

        let mut moves = Vec::new();
        for (paused, awake) in pairs.take(seats.agents.div_ceil(128)) {
            let [one, other] = order.swap_seats(paused, awake, seats.capacity());
            moves
                .extend([Move { agent: one, from: paused, to: awake }, Move { agent: other, from: awake, to: paused }]);
        }
        moves.sort_unstable_by_key(|it| it.to);
        (!moves.is_empty()).then(|| carry_out(seats, moves, directory))
    }
}
