//! One shard's share of a tick, and the threads that do it.

use std::collections::BTreeMap;

use crate::engine::api::Values;
use crate::engine::batch::{Matching, MovedAgents, Placing, ShardAnswers, warm_column, write_column, write_ids};
use crate::engine::phases::{Scratch, ShardTick, TickOutcome, tick_shard};
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Orders, Seat, Shard, ShardSeat, SharedShard, Version};
use crate::plan::model::Register;

/// What all shards of a population have in common on one tick.
pub struct Work<'a> {
    pub tick: ShardTick<'a>,
    pub version: Version<'a>,
    pub world_senses: &'a BTreeMap<String, f32>,
    pub matching: Option<&'a Matching>,
    pub moved: Option<&'a MovedAgents>,
    /// By seat.
    pub arrivals: &'a [(Seat, u64)],
    /// The batch's columns, each with its sense or its id.
    pub columns: &'a [(u16, &'a Values<'a>)],
    pub batch_length: usize,
    pub seat_count: usize,
    pub shard_seats: usize,
}

pub struct Job<'a> {
    pub first_seat: Seat,
    pub shard: &'a SharedShard,
    pub orders: &'a mut Orders,
    pub answers: Option<ShardAnswers<'a>>,
}

impl Work<'_> {
    /// Does everything under one lock, so that a reader sees the shard only between two ticks.
    fn run(&self, job: Job, scratch: &mut Scratch, outcome: &mut TickOutcome) {
        let shard = &mut *job.shard.lock();
        let seats = (self.seat_count - job.first_seat.index()).min(self.shard_seats);
        job.orders.prepare(shard, self.version, seats);
        self.seat_newcomers(shard, job.first_seat);
        let waiting = self.waiting_events(shard);
        outcome.saw_nan |= self.write_senses(shard, job.first_seat, job.orders);
        // A game that sends an event as an array writes 0 on every tick, to paused agents too.
        for (event, seat, value) in waiting {
            let events = &mut shard.registers[Register::of_sense(event)];
            if events.get(seat) == 0.0 {
                events.set(seat, value);
            }
        }
        let signals = &mut job.orders.signals;
        signals.sort_unstable_by_key(|signal| signal.seat.block());
        tick_shard(shard, &self.tick, signals, scratch, outcome);
        job.orders.clear();
        if let Some(answers) = job.answers {
            answers.copy_from(shard);
        }
    }

    /// Each event that came while its agent was paused, with the seat and the value.
    fn waiting_events(&self, shard: &Shard) -> Vec<(u16, ShardSeat, f32)> {
        let mut waiting = Vec::new();
        for event in self.tick.context.plan.events.clone() {
            let values = &shard.registers[Register::of_sense(event)];
            for block in (0..shard.blocks.len()).map(BlockId::from) {
                let seats = values.raised(block).lanes().map(|lane| block.seat(lane));
                waiting.extend(seats.map(|seat| (event, seat, values.get(seat))));
            }
        }
        waiting
    }

    /// Returns whether the batch had a NaN.
    fn write_senses(&self, shard: &mut Shard, first_seat: Seat, orders: &Orders) -> bool {
        let (plan, mut saw_nan) = (self.tick.context.plan, false);
        for number in plan.world_senses.clone() {
            let sense = &plan.senses()[usize::from(number)];
            let value = self.world_senses.get(&sense.name).unwrap_or(&sense.start);
            for block in 0..shard.blocks.len() {
                shard.registers[Register::of_sense(number)].fill(block.into(), AgentMask::ALL, *value);
            }
        }
        let seats = first_seat.index()..first_seat.index() + shard.blocks.len() * BLOCK;
        let placing = &Placing { seats, batch_length: self.batch_length, matching: self.matching };
        for &(number, values) in self.columns {
            if let Values::Ids(bytes) = values {
                write_ids(shard, plan.layout.ids[usize::from(number)], bytes.as_chunks().0, placing);
            } else {
                saw_nan |= write_column(
                    &mut shard.registers[Register::of_sense(number)],
                    values,
                    placing,
                    self.tick.context.level,
                );
            }
        }
        for &(seat, sense, value) in &orders.senses {
            shard.registers[Register::of_sense(sense)].set(seat, value);
        }
        for &(seat, id, value) in &orders.ids {
            shard.set_id(plan.layout.ids[usize::from(id)], seat, value);
        }
        saw_nan
    }

    fn seat_newcomers(&self, shard: &mut Shard, first_seat: Seat) {
        let ends = [first_seat, Seat::from(first_seat.index() + self.shard_seats)];
        let within = |seat: Seat| ShardSeat(seat.0 - first_seat.0);
        let [first, end] = ends.map(|end| self.arrivals.partition_point(|(seat, _)| *seat < end));
        for (seat, agent) in &self.arrivals[first..end] {
            shard.spawn(within(*seat), *agent);
        }
        if let Some(MovedAgents { state, seats }) = self.moved {
            let [first, end] = ends.map(|end| seats.partition_point(|seat| *seat < end));
            for (number, seat) in (first..end).zip(&seats[first..end]) {
                shard.copy_agent(within(*seat), state, ShardSeat::from(number));
            }
        }
    }

    pub fn run_here<'j>(&self, jobs: impl Iterator<Item = Job<'j>>, scratch: &mut Scratch) -> TickOutcome {
        for (_, values) in self.columns {
            warm_column(values, self.matching);
        }
        let mut outcome = TickOutcome::default();
        for job in jobs {
            self.run(job, scratch, &mut outcome);
        }
        outcome
    }

    /// This thread works too, since waking another takes as long as several shards do.
    #[cfg(feature = "parallel")]
    pub fn run_in_parallel<'j>(
        &self,
        jobs: impl Iterator<Item = Job<'j>> + Send,
        scratch: &mut Scratch,
    ) -> TickOutcome {
        let jobs = std::sync::Mutex::new(jobs);
        let next = || jobs.lock().ok()?.next();
        let shards = self.seat_count.div_ceil(self.shard_seats);
        let mut helpers = Vec::from_iter((1..rayon::current_num_threads().min(shards)).map(|_| TickOutcome::default()));
        let mut outcome = rayon::in_place_scope(|scope| {
            for outcome in &mut helpers {
                scope.spawn(|_| *outcome = self.run_here(std::iter::from_fn(&next), &mut Scratch::default()));
            }
            self.run_here(std::iter::from_fn(&next), scratch)
        });
        helpers.into_iter().for_each(|other| outcome.add(other));
        outcome
    }
}
