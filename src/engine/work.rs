//! One shard's share of a tick, and the threads that do it.

use super::cache::stream_in;
use super::catalog::VersionedPlan;
use super::directory::SharedShard;
use super::frame::Values;
use super::lanes::BLOCK;
use super::roster::Roster;
use super::shard::Orders;
use super::step::{Outcome, Rules, Scratch};

/// What all shards of a population have in common on one tick.
pub(super) struct Work<'a> {
    pub rules: Rules<'a>,
    pub plan: &'a VersionedPlan,
    pub roster: &'a Roster,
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
        let before = |seat| self.arrivals.partition_point(|(other, _)| (*other as usize) < seat);
        for (seat, agent) in &self.arrivals[before(first_seat)..before(first_seat + self.shard_seats)] {
            shard.spawn(*seat as usize - first_seat, *agent);
        }
        for (sense, values) in self.columns {
            outcome.saw_nan |= shard.write_column(self.rules.level, *sense, values, self.roster, first_seat);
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

    pub fn run_here<'j>(&self, jobs: impl Iterator<Item = Job<'j>>, scratch: &mut Scratch) -> Outcome {
        self.warm_columns();
        jobs.fold(Outcome::default(), |outcome, job| self.run(job, scratch, outcome))
    }

    fn warm_columns(&self) {
        for (_, values) in self.columns.iter().filter(|_| self.roster.is_scattered()) {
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
