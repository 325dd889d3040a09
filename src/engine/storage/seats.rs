//! Which seats one plan's agents have, and what the frame in hand asks of each of their shards.

use std::sync::{Arc, MutexGuard};

use super::directory::{Directory, SharedShard};
use super::id_index::Address;
use super::ids::{BlockId, Seat, ShardSeat};
use super::mask::{AgentMask, BLOCK};
use super::migrate::Version;
use super::shard::Shard;
use crate::engine::api::{SignalKind, VersionedPlan};
use crate::plan::ids::{DriveId, numbered};

#[derive(Debug)]
pub struct Seats {
    /// Its number in the world.
    pub population: u32,
    /// Each shard follows a change of this when it is next stepped.
    pub plan: VersionedPlan,
    /// Whether the latest change of version asked for that.
    pub keep_running: bool,
    pub agents: usize,
    /// Block by block. New agents take the lowest free seats, which keeps blocks full.
    pub taken: Vec<AgentMask>,
    /// No block before this has a free seat.
    first_with_room: usize,
    pub shards: Vec<(Arc<SharedShard>, Orders)>,
    /// The frame's new agents, by seat. One list, as a thousand would stay with the allocator.
    pub arrivals: Vec<(Seat, u64)>,
}

/// What a frame asks of one shard, apart from its spawns and its batch.
#[derive(Debug, Default)]
pub struct Orders {
    pub despawn: Vec<ShardSeat>,
    /// Seat, sense and value.
    pub senses: Vec<(ShardSeat, u16, f32)>,
    pub ids: Vec<(ShardSeat, u16, u64)>,
    pub signals: Vec<ShardSignal>,
}

impl Orders {
    /// Keeps room for a frame like this one, so that a storm does not leave its lists behind for good.
    pub fn clear(&mut self) {
        fn clear<T>(list: &mut Vec<T>) {
            if list.capacity() > 4 * list.len() {
                *list = Vec::new();
            }
            list.clear();
        }
        clear(&mut self.senses);
        clear(&mut self.ids);
        clear(&mut self.signals);
    }

    /// Gives a shard its version and this many seats, and takes out the agents that leave.
    #[inline]
    pub fn prepare(&mut self, shard: &mut Shard, version: Version, seats: usize) {
        version.apply_to(shard);
        shard.grow(seats / BLOCK);
        for seat in self.despawn.drain(..) {
            shard.despawn(seat);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ShardSignal {
    pub seat: ShardSeat,
    pub kind: SignalKind,
    pub drive: Option<DriveId>,
    /// The tick of the decision that a result is for, or 0.
    pub answers: u64,
}

impl Seats {
    pub fn new(population: u32, plan: VersionedPlan) -> Seats {
        Seats {
            population,
            plan,
            keep_running: false,
            agents: 0,
            taken: Vec::new(),
            first_with_room: 0,
            shards: Vec::new(),
            arrivals: Vec::new(),
        }
    }

    /// Taken or not.
    pub fn capacity(&self) -> usize {
        self.taken.len() * BLOCK
    }

    /// The orders for a seat's shard, and the seat's number within that.
    #[inline]
    pub fn orders(&mut self, seat: Seat, directory: &Directory) -> (&mut Orders, ShardSeat) {
        let (shard, seat) = seat.in_shard(directory.shard_seats);
        (&mut self.shards[shard].1, seat)
    }

    /// For a part of a frame that cannot wait for the tick: a seat's shard, with all that the frame has asked so far of
    /// its version and its agents carried out.
    pub fn open(&mut self, seat: Seat, directory: &Directory) -> (MutexGuard<'_, Shard>, ShardSeat) {
        for (seat, agent) in std::mem::take(&mut self.arrivals) {
            let (mut shard, seat) = self.open(seat, directory);
            shard.spawn(seat, agent);
        }
        let (number, seat) = seat.in_shard(directory.shard_seats);
        let seats = (self.capacity() - number * directory.shard_seats).min(directory.shard_seats);
        let (shard, orders) = &mut self.shards[number];
        let mut shard = shard.lock();
        orders.prepare(&mut shard, Version { plan: &self.plan, keep_running: self.keep_running }, seats);
        (shard, seat)
    }

    /// Adds a block in which these seats are taken.
    pub fn add_block(&mut self, taken: AgentMask, directory: &Directory, tick: u64) {
        if self.capacity() == self.shards.len() * directory.shard_seats {
            let shard = directory.add_shard(self.population, self.shards.len(), Shard::new(self.plan.clone(), tick));
            self.shards.push((shard, Orders::default()));
        }
        self.taken.push(taken);
        self.agents += taken.count();
    }

    pub fn spawn(&mut self, agent: u64, directory: &Directory, tick: u64) -> Address {
        while self.taken.get(self.first_with_room) == Some(&AgentMask::ALL) {
            self.first_with_room += 1;
        }
        if self.first_with_room == self.taken.len() {
            self.add_block(AgentMask::NONE, directory, tick);
        }
        let block = &mut self.taken[self.first_with_room];
        let lane = block.0.trailing_ones() as usize;
        *block |= AgentMask::only(lane);
        self.agents += 1;
        let seat = Seat::from(self.first_with_room * BLOCK + lane);
        self.arrivals.push((seat, agent));
        Address { population: self.population, seat }
    }

    pub fn despawn(&mut self, seat: Seat, directory: &Directory) {
        self.mark(seat, false);
        self.agents -= 1;
        let (orders, seat) = self.orders(seat, directory);
        orders.despawn.push(seat);
    }

    pub fn mark(&mut self, seat: Seat, is_taken: bool) {
        let (block, lane) = (seat.index() / BLOCK, AgentMask::only(seat.index()));
        if is_taken {
            self.taken[block] |= lane;
        } else {
            self.taken[block] &= !lane;
            self.first_with_room = self.first_with_room.min(block);
        }
    }

    /// For agents that have been moved so as to leave no gap.
    pub fn mark_packed(&mut self) {
        self.taken.fill(AgentMask::NONE);
        for (block, taken) in self.taken.iter_mut().enumerate().take(self.agents.div_ceil(BLOCK)) {
            *taken = AgentMask::first(self.agents - block * BLOCK);
        }
        self.first_with_room = self.agents / BLOCK;
    }

    /// Frees the empty shards at the end.
    pub fn trim(&mut self, directory: &Directory) {
        let blocks_per_shard = directory.shard_seats / BLOCK;
        let needed = self.taken.iter().rposition(|taken| taken.any()).map_or(0, |last| last / blocks_per_shard + 1);
        if needed == self.shards.len() {
            return;
        }
        for number in needed..self.shards.len() {
            directory.remove_shard(self.population, number);
        }
        self.shards.truncate(needed);
        self.taken.truncate(needed * blocks_per_shard);
        self.first_with_room = self.first_with_room.min(self.taken.len());
        directory.index_mut().release_seats(self.population, self.capacity());
    }

    /// Calls `visit` with each block in order, and with the first seat of that block.
    pub fn each_block(&self, mut visit: impl FnMut(&Shard, BlockId, Seat)) {
        let mut first_seat = 0;
        for (shard, _) in &self.shards {
            let shard = shard.lock();
            for (block, _) in numbered(&shard.blocks) {
                visit(&shard, block, Seat::from(first_seat));
                first_seat += BLOCK;
            }
        }
    }
}
