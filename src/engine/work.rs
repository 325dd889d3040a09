//! One shard's share of a tick, and the threads that do it.

use super::cache::stream_in;
use super::catalog::VersionedPlan;
use super::directory::SharedShard;
use super::frame::Values;
use super::lanes::BLOCK;
use super::matching::Matching;
use super::reseat::Travellers;
use super::shard::{Orders, Shard};
use super::step::{Outcome, Rules, Scratch};

/// What all shards of a population have in common on one tick.
pub(super) struct Work<'a> {
    pub rules: Rules<'a>,
    pub plan: &'a VersionedPlan,
    pub matching: Option<&'a Matching>,
    pub travellers: Option<&'a Travellers>,
    /// By seat.
    pub arrivals: &'a [(u32, u64)],
    pub columns: &'a [(u16, &'a Values<'a>)],
    pub seat_count: usize,
    pub shard_seats: usize,
}

type Output<'a> = (&'a mut [[u16; BLOCK]], &'a mut [[u8; BLOCK]]);

pub(super) struct Job<'a> {
    pub number: usize,
    pub shard: &'a SharedShard,
    pub orders: &'a mut Orders,
    pub output: Option<Output<'a>>,
}

impl Work<'_> {
    /// Does everything under one lock, so that a reader sees the shard only between two ticks.
    fn run(&self, job: Job, scratch: &mut Scratch, mut outcome: Outcome) -> Outcome {
        let first_seat = job.number * self.shard_seats;
        let mut shard = job.shard.lock();
        if shard.plan.version != self.plan.version {
            shard.migrate(self.plan.clone());
        }
        shard.grow((self.seat_count - first_seat).min(self.shard_seats) / BLOCK);
        job.orders.despawn.drain(..).for_each(|seat| shard.despawn(seat as usize));
        self.seat_newcomers(&mut shard, first_seat);
        for (sense, values) in self.columns {
            outcome.saw_nan |= shard.write_column(self.rules.level, *sense, values, self.matching, first_seat);
        }
        for (seat, sense, value) in std::mem::take(&mut job.orders.senses) {
            shard.senses[usize::from(sense)].as_flattened_mut()[seat as usize] = value;
        }
        let mut signals = std::mem::take(&mut job.orders.signals);
        signals.sort_unstable_by_key(|signal| signal.seat);
        shard.step(self.rules, &signals, scratch, &mut outcome);
        if let Some((behaviours, started)) = job.output {
            shard.read_decisions(behaviours, started);
        }
        outcome
    }

    fn seat_newcomers(&self, shard: &mut Shard, first_seat: usize) {
        let ends = [first_seat, first_seat + self.shard_seats];
        let [first, end] = ends.map(|end| self.arrivals.partition_point(|(seat, _)| (*seat as usize) < end));
        self.arrivals[first..end].iter().for_each(|(seat, agent)| shard.spawn(*seat as usize - first_seat, *agent));
        if let Some(Travellers { state, seats }) = self.travellers {
            let [first, end] = ends.map(|end| seats.partition_point(|seat| (*seat as usize) < end));
            (first..end).for_each(|place| shard.copy_agent(seats[place] as usize - first_seat, state, place));
        }
    }

    pub fn run_here<'j>(&self, jobs: impl Iterator<Item = Job<'j>>, scratch: &mut Scratch) -> Outcome {
        self.warm_columns();
        jobs.fold(Outcome::default(), |outcome, job| self.run(job, scratch, outcome))
    }

    fn warm_columns(&self) {
        for (_, values) in self.columns.iter().filter(|_| self.matching.is_some_and(Matching::is_scattered)) {
            match values {
                Values::Floats(bytes) => stream_in(bytes),
                Values::Bools(bytes) => stream_in(bytes),
            }
        }
    }

    #[cfg(feature = "parallel")]
    pub fn run_in_parallel(&self, jobs: Vec<Job>) -> Outcome {
        use rayon::prelude::*;

        let start = || {
            self.warm_columns();
            (Scratch::default(), Outcome::default())
        };
        let fewest_in_a_share = jobs.len() / (4 * rayon::current_num_threads());
        let outcomes =
            jobs.into_par_iter().with_min_len(fewest_in_a_share.max(1)).fold(start, |(mut scratch, outcome), job| {
                let outcome = self.run(job, &mut scratch, outcome);
                (scratch, outcome)
            });
        outcomes.map(|(_, outcome)| outcome).reduce(Outcome::default, |mut all, other| {
            all.switches += other.switches;
            all.stale.extend(other.stale);
            all.saw_nan |= other.saw_nan;
            all
        })
    }
}
