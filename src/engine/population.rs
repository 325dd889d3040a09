//! The agents of one world that run one plan.

use std::sync::Arc;

use super::cache::stream_in;
use super::catalog::VersionedPlan;
use super::directory::{Directory, SharedShard};
use super::index::Address;
use super::lanes::{BLOCK, Lanes, each, lane};
use super::reseat::Travellers;
use super::roster::Roster;
use super::shard::{Column, Orders, Shard};
use super::step::Waits;
use crate::plan::model::NO_SUCH_AGENT;

#[derive(Debug)]
pub(super) struct Population {
    pub number: u32,
    pub plan: VersionedPlan,
    pub waits: Vec<Waits>,
    pub agents: usize,
    /// The seats in use, block by block. New agents take the lowest free ones, which keeps blocks full.
    pub taken: Vec<Lanes>,
    /// No block before this has a free seat.
    pub first_with_room: usize,
    pub shards: Vec<(Arc<SharedShard>, Orders)>,
    /// The frame's new agents and their seats, which rise. One list, as a thousand would stay with the allocator.
    pub arrivals: Vec<(u32, u64)>,
    pub travellers: Option<Travellers>,
    pub roster: Roster,
    /// Whether the latest frame had a batch for this plan.
    pub batched: bool,
    /// That batch's decisions by seat, and by position where that is another order.
    pub seat_behaviours: Column<u16>,
    pub seat_started: Column<u8>,
    batch_behaviours: Vec<u16>,
    batch_started: Vec<u8>,
}

impl Population {
    pub fn new(number: u32, plan: VersionedPlan, tick_rate: u32) -> Population {
        Population {
            number,
            waits: waits(&plan, tick_rate),
            plan,
            agents: 0,
            taken: Vec::new(),
            first_with_room: 0,
            shards: Vec::new(),
            arrivals: Vec::new(),
            travellers: None,
            roster: Roster::default(),
            batched: false,
            seat_behaviours: Vec::new(),
            seat_started: Vec::new(),
            batch_behaviours: Vec::new(),
            batch_started: Vec::new(),
        }
    }

    /// Each shard follows when it is next stepped.
    pub fn change_plan(&mut self, plan: VersionedPlan, tick_rate: u32) {
        self.waits = waits(&plan, tick_rate);
        self.plan = plan;
    }

    pub fn seat_count(&self) -> usize {
        self.taken.len() * BLOCK
    }

    /// The orders for a seat's shard, and the seat's number within that.
    pub fn orders(&mut self, seat: u32, directory: &Directory) -> (&mut Orders, u32) {
        let shift = directory.shard_seats.trailing_zeros();
        (&mut self.shards[(seat >> shift) as usize].1, seat & ((1 << shift) - 1))
    }

    /// Adds a block in which these seats are taken.
    pub fn add_block(&mut self, taken: Lanes, directory: &Directory, tick: u64) {
        if self.seat_count() == self.shards.len() * directory.shard_seats {
            let shard = directory.add_shard(self.number, self.shards.len(), Shard::new(self.plan.clone(), tick));
            self.shards.push((shard, Orders::default()));
        }
        self.taken.push(taken);
        self.agents += taken.count_ones() as usize;
    }

    pub fn spawn(&mut self, agent: u64, directory: &Directory, tick: u64) -> Address {
        while self.taken.get(self.first_with_room) == Some(&Lanes::MAX) {
            self.first_with_room += 1;
        }
        if self.first_with_room == self.taken.len() {
            self.add_block(0, directory, tick);
        }
        let block = &mut self.taken[self.first_with_room];
        let index = block.trailing_ones() as usize;
        *block |= lane(index);
        self.agents += 1;
        self.roster.note_spawn();
        let seat = (self.first_with_room * BLOCK + index) as u32;
        self.arrivals.push((seat, agent));
        Address { population: self.number, seat }
    }

    pub fn despawn(&mut self, seat: u32, directory: &Directory) {
        let block = seat as usize / BLOCK;
        self.taken[block] &= !lane(seat as usize);
        self.first_with_room = self.first_with_room.min(block);
        self.agents -= 1;
        self.roster.note_despawn(seat as usize);
        let (orders, local) = self.orders(seat, directory);
        orders.despawn.push(local);
    }

    /// Frees the empty shards at the end.
    pub fn trim(&mut self, directory: &Directory) {
        let blocks_per_shard = directory.shard_seats / BLOCK;
        let needed = self.taken.iter().rposition(|taken| *taken != 0).map_or(0, |last| last / blocks_per_shard + 1);
        if needed == self.shards.len() {
            return;
        }
        (needed..self.shards.len()).for_each(|number| directory.remove_shard(self.number, number));
        self.shards.truncate(needed);
        self.taken.truncate(needed * blocks_per_shard);
        self.first_with_room = self.first_with_room.min(self.taken.len());
        (self.seat_behaviours, self.seat_started) = (Vec::new(), Vec::new());
        (self.batch_behaviours, self.batch_started) = (Vec::new(), Vec::new());
        directory.index_mut().release_seats(self.number, self.seat_count());
    }

    /// Matches a batch's ids, or with `None` the last batch's, to seats.
    pub fn name_agents(&mut self, ids: Option<&[[u8; 8]]>, directory: &Directory) {
        if !self.roster.is_current(ids) && !ids.is_some_and(|ids| self.reseat(ids, directory)) {
            self.roster.update(ids, self.seat_count(), self.number, &directory.index());
        }
    }

    pub fn make_room_for_decisions(&mut self) {
        self.seat_behaviours.resize(self.taken.len(), [0; BLOCK]);
        self.seat_started.resize(self.taken.len(), [0; BLOCK]);
    }

    /// Puts the decisions, once they are there by seat, in the batch's order.
    pub fn order_decisions(&mut self) {
        if let Some(matching) = self.roster.matching().filter(|_| self.batched) {
            let (behaviours, started) = (self.seat_behaviours.as_flattened(), self.seat_started.as_flattened());
            if matching.is_scattered() {
                stream_in(behaviours);
                stream_in(started);
            }
            let seats = matching.seats().iter().map(|seat| *seat as usize);
            self.batch_behaviours.clear();
            self.batch_behaviours
                .extend(seats.clone().map(|seat| behaviours.get(seat).copied().unwrap_or(NO_SUCH_AGENT)));
            self.batch_started.clear();
            self.batch_started.extend(seats.map(|seat| started.get(seat).copied().unwrap_or(0)));
        }
    }

    pub fn batch_decisions(&self) -> (&[u16], &[u8]) {
        let count = self.roster.len();
        if self.roster.matching().is_none() {
            (&self.seat_behaviours.as_flattened()[..count], &self.seat_started.as_flattened()[..count])
        } else {
            (&self.batch_behaviours, &self.batch_started)
        }
    }

    /// Calls `visit` with the shard, block, lane and seat of each agent in the lanes that `wanted` picks.
    pub fn visit(&self, wanted: impl Fn(&Shard, usize) -> Lanes, mut visit: impl FnMut(&Shard, usize, usize, usize)) {
        let mut first_seat = 0;
        for (shard, _) in &self.shards {
            let shard = shard.lock();
            for block in 0..shard.blocks.len() {
                each(wanted(&shard, block)).for_each(|index| visit(&shard, block, index, first_seat + index));
                first_seat += BLOCK;
            }
        }
    }
}

fn waits(plan: &VersionedPlan, tick_rate: u32) -> Vec<Waits> {
    let drives = plan.plan.drives.iter();
    drives
        .map(|drive| Waits { cooldown: drive.cooldown.ticks(tick_rate), every: drive.every.ticks(tick_rate) })
        .collect()
}
