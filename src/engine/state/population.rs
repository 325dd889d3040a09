//! The agents of one world that run one plan.

use crate::engine::api::VersionedPlan;
use crate::engine::batch::{Awake, BatchAnswers, BatchOrder, MovedAgents, reseat, settle};
use crate::engine::storage::{Address, BLOCK, Directory, Seat, Seats, Shard};
use crate::plan::Plan;
use crate::plan::model::Slope;

#[derive(Debug)]
pub struct Population {
    pub seats: Seats,
    /// By drive.
    pub slopes: Vec<Slope>,
    /// Of the last batch for this plan, however long ago.
    pub order: BatchOrder,
    /// Whether the latest frame had a batch for this plan, and so `answers` are current.
    pub batched: bool,
    pub answers: BatchAnswers,
    /// Only while a frame is being applied.
    pub moved: Option<MovedAgents>,
    /// By rule, `set` step or `emit` step: it has run. For coverage, so it misses what runs on other threads.
    pub has_written: Vec<bool>,
}

impl Population {
    pub fn new(number: u32, plan: VersionedPlan, tick_rate: u32) -> Population {
        Population {
            slopes: slopes(&plan.plan, tick_rate),
            seats: Seats::new(number, plan),
            order: BatchOrder::default(),
            batched: false,
            answers: BatchAnswers::default(),
            moved: None,
            has_written: Vec::new(),
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.seats.plan.plan
    }

    pub fn change_plan(&mut self, plan: VersionedPlan, keep_running: bool, tick_rate: u32) {
        self.slopes = slopes(&plan.plan, tick_rate);
        (self.seats.plan, self.seats.keep_running) = (plan, keep_running);
    }

    pub fn spawn(&mut self, agent: u64, directory: &Directory, tick: u64) -> Address {
        self.order.note_spawn();
        self.seats.spawn(agent, directory, tick)
    }

    pub fn despawn(&mut self, seat: Seat, directory: &Directory) {
        self.order.note_despawn(seat);
        self.seats.despawn(seat, directory);
    }

    /// Frees the memory of the empty shards at the end.
    pub fn trim(&mut self, directory: &Directory) {
        let shards = self.seats.shards.len();
        self.seats.trim(directory);
        if self.seats.shards.len() < shards {
            self.answers = BatchAnswers::default();
        }
    }

    /// Matches a batch's ids, or with `None` the last batch's, to seats, and moves agents to better ones. `paused` counts
    /// the world's.
    pub fn name_agents(&mut self, ids: Option<&[[u8; 8]]>, paused: usize, directory: &Directory) {
        let Population { seats, order, answers, moved, .. } = self;
        let agents = seats.agents;
        let awake = Awake::of(seats, paused, directory)
            .filter(|it| order.matching().is_some() || it.is_worth_gathering(agents));
        let mut strangers = 0;
        if !order.is_current(ids) {
            answers.note_new_order();
            *moved = ids.filter(|_| awake.is_none()).and_then(|ids| reseat(seats, order, ids, directory));
            if moved.is_none() {
                strangers = order.update(ids, seats.capacity(), seats.population, &directory.index());
            }
        }
        // One shard stays in the cache in any order.
        let is_tidy = order.len() == agents && order.named() == agents && strangers <= agents / 8;
        if moved.is_none() && is_tidy && agents > directory.shard_seats {
            *moved = match awake {
                Some(awake) => awake.gather(seats, order, directory),
                None => settle(seats, order, strangers, directory),
            };
        }
        if moved.is_some() {
            self.trim(directory);
        }
    }

    /// The most memory that a population can come to need, with this many seats and a batch of this length.
    pub fn most_bytes(plan: &Plan, seats: usize, batch_length: usize) -> usize {
        const FIXED: usize = 4096;
        // An id, a seat and a decision.
        const PER_POSITION: usize = 8 + 4 + 3;
        FIXED + seats.div_ceil(BLOCK).saturating_mul(Population::block_bytes(plan)) + batch_length * PER_POSITION
    }

    pub fn block_bytes(plan: &Plan) -> usize {
        // The index at its emptiest, a position in the batch, and a decision.
        const PER_SEAT: usize = 36 + 4 + 3;
        Shard::block_bytes(plan) + BLOCK * PER_SEAT
    }
}

fn slopes(plan: &Plan, tick_rate: u32) -> Vec<Slope> {
    plan.drives.iter().map(|drive| drive.ramp.slope(tick_rate)).collect()
}
