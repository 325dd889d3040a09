//! A batch's decisions, as two arrays in the batch's order.

use super::order::BatchOrder;
use crate::engine::storage::{BLOCK, Shard, kernels, stream_in};
use crate::plan::model::NO_SUCH_AGENT;

#[derive(Debug, Default)]
pub struct BatchAnswers {
    /// By seat, as the shards write them.
    seat_behaviours: Vec<[u16; BLOCK]>,
    seat_started: Vec<[u8; BLOCK]>,
    /// By position, where that is another order.
    behaviours: Vec<u16>,
    started: Vec<u8>,
}

/// One shard's part of the arrays by seat.
pub struct ShardAnswers<'a> {
    behaviours: &'a mut [[u16; BLOCK]],
    started: &'a mut [[u8; BLOCK]],
}

impl ShardAnswers<'_> {
    pub fn copy_from(self, shard: &Shard) {
        self.behaviours[..shard.behaviours.len()].copy_from_slice(&shard.behaviours);
        for (block, started) in shard.blocks.iter().zip(self.started) {
            kernels::spread(block.started, started);
        }
    }
}

impl BatchAnswers {
    /// Makes room for this many seats, and hands out each shard's part.
    pub fn by_shard(&mut self, seats: usize, shard_seats: usize) -> impl Iterator<Item = ShardAnswers<'_>> {
        self.seat_behaviours.resize(seats / BLOCK, [0; BLOCK]);
        self.seat_started.resize(seats / BLOCK, [0; BLOCK]);
        let blocks = shard_seats / BLOCK;
        let parts = self.seat_behaviours.chunks_mut(blocks).zip(self.seat_started.chunks_mut(blocks));
        parts.map(|(behaviours, started)| ShardAnswers { behaviours, started })
    }

    /// For when every shard has written its part.
    pub fn put_in_order(&mut self, order: &BatchOrder) {
        let Some(matching) = order.matching() else { return };
        let (behaviours, started) = (self.seat_behaviours.as_flattened(), self.seat_started.as_flattened());
        if matching.is_scattered() {
            stream_in(behaviours);
            stream_in(started);
        }
        let seats = matching.seats().iter().map(|seat| seat.index());
        self.behaviours.clear();
        self.behaviours.extend(seats.clone().map(|seat| behaviours.get(seat).copied().unwrap_or(NO_SUCH_AGENT)));
        self.started.clear();
        self.started.extend(seats.map(|seat| started.get(seat).copied().unwrap_or(0)));
    }

    /// Each position's behaviour, and whether its action starts.
    pub fn get(&self, order: &BatchOrder) -> (&[u16], &[u8]) {
        match order.matching() {
            Some(_) => (&self.behaviours, &self.started),
            None => {
                (&self.seat_behaviours.as_flattened()[..order.len()], &self.seat_started.as_flattened()[..order.len()])
            }
        }
    }
}
