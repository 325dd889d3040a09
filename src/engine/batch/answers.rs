//! A batch's decisions, as two arrays in the batch's order.

use super::order::BatchOrder;
use super::reseat::MovedAgents;
use crate::engine::storage::{AgentMask, BLOCK, Shard, kernels, stream_in};
use crate::plan::model::NO_SUCH_AGENT;

#[derive(Debug, Default)]
pub struct BatchAnswers {
    /// By seat, as the shards write them.
    seat_behaviours: Vec<[u16; BLOCK]>,
    seat_started: Vec<[u8; BLOCK]>,
    /// By position, where that is another order.
    behaviours: Vec<u16>,
    started: Vec<u8>,
    /// By block: the seats whose answers are other than before, or start. Empty unless the arrays by position are of the
    /// same order, and so need no more than these put right.
    news: Vec<AgentMask>,
}

/// One shard's part of the arrays by seat.
pub struct ShardAnswers<'a> {
    behaviours: &'a mut [[u16; BLOCK]],
    started: &'a mut [[u8; BLOCK]],
    news: &'a mut [AgentMask],
}

impl ShardAnswers<'_> {
    pub fn copy_from(self, shard: &Shard) {
        let blocks = shard.blocks.iter().zip(shard.behaviours.iter().zip(&*self.behaviours));
        for (news, (status, (now, before))) in self.news.iter_mut().zip(blocks) {
            let differing = || AgentMask::from_bytes(std::array::from_fn(|lane| (now[lane] != before[lane]).into()));
            *news = if now == before { status.started } else { status.started | differing() };
        }
        self.behaviours[..shard.behaviours.len()].copy_from_slice(&shard.behaviours);
        for (block, started) in shard.blocks.iter().zip(self.started) {
            *started = if block.started.any() { kernels::spread(block.started) } else { [0; BLOCK] };
        }
    }
}

impl BatchAnswers {
    /// Makes room for this many seats, and hands out each shard's part.
    pub fn by_shard(&mut self, seats: usize, shard_seats: usize) -> impl Iterator<Item = ShardAnswers<'_>> {
        self.seat_behaviours.resize(seats / BLOCK, [0; BLOCK]);
        self.seat_started.resize(seats / BLOCK, [0; BLOCK]);
        if self.news.len() != seats / BLOCK {
            self.news.clear();
        }
        let blocks = shard_seats / BLOCK;
        let mut news = self.news.chunks_mut(blocks);
        let parts = self.seat_behaviours.chunks_mut(blocks).zip(self.seat_started.chunks_mut(blocks));
        parts.map(move |(behaviours, started)| ShardAnswers {
            behaviours,
            started,
            news: news.next().unwrap_or_default(),
        })
    }

    pub fn note_new_order(&mut self) {
        self.news.clear();
    }

    /// For when every shard has written its part.
    pub fn put_in_order(&mut self, order: &BatchOrder, moved: Option<&MovedAgents>) {
        let Some(matching) = order.matching() else { return self.news.clear() };
        let (behaviours, started) = (self.seat_behaviours.as_flattened(), self.seat_started.as_flattened());
        if !self.news.is_empty() && !order.has_repeats() {
            self.started.fill(0);
            let news =
                self.news.iter().enumerate().flat_map(|(block, it)| it.lanes().map(move |lane| block * BLOCK + lane));
            for seat in news.chain(moved.iter().flat_map(|it| &it.seats).map(|seat| seat.index())) {
                if let Some(position) = matching.position(seat.into()) {
                    (self.behaviours[position], self.started[position]) = (behaviours[seat], started[seat]);
                }
            }
            return;
        }
        if matching.is_scattered() {
            stream_in(behaviours);
            stream_in(started);
        }
        let seats = matching.seats().iter().map(|seat| seat.index());
        self.behaviours.clear();
        self.behaviours.extend(seats.clone().map(|seat| behaviours.get(seat).copied().unwrap_or(NO_SUCH_AGENT)));
        self.started.clear();
        self.started.extend(seats.map(|seat| started.get(seat).copied().unwrap_or(0)));
        self.news.resize(self.seat_behaviours.len(), AgentMask::NONE);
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
