//! The agents of one plan, in the order of their arrays.

use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::v1::{Batch, BatchDecisions, PlanInfo};
use foldhash::HashSet;

use crate::decided::Decided;
use crate::senses::{Senses, ids_in, wire_bytes};

pub(crate) struct AgentTable {
    /// The version that the next frame is for.
    pub plan: Arc<PlanInfo>,
    /// The version that the world will have once it has applied the frames in flight.
    pub sent_plan: Option<Arc<PlanInfo>>,
    /// The game chose the version, so newer ones are not followed.
    pub pinned: bool,
    /// A version that the server would not move to.
    pub refused_version: u64,
    pub senses: Senses,
    /// Those of earlier versions, which a running game may go on naming.
    pub former_drives: HashSet<String>,
    pub agents: Vec<u64>,
    pub decided: Decided,
    /// The ids of the last batch sent, for as long as `agents` equals them.
    pub order_as_sent: Option<Bytes>,
}

/// What the answer to a batch is read by.
pub(crate) struct SentBatch {
    pub table: usize,
    pub plan: Arc<PlanInfo>,
    pub agents: Bytes,
}

/// With repeats.
pub(crate) fn drives(plan: &PlanInfo) -> impl Iterator<Item = &str> + Clone {
    plan.behaviours.iter().map(|behaviour| behaviour.drive.as_str()).filter(|drive| !drive.is_empty())
}

impl SentBatch {
    pub fn fits(&self, answer: &BatchDecisions) -> bool {
        let agents = self.agents.len() / size_of::<u64>();
        answer.started.len() == agents && answer.behaviours.len() == agents * size_of::<u16>()
    }
}

impl AgentTable {
    pub fn new(plan: Arc<PlanInfo>) -> AgentTable {
        let mut senses = Senses::default();
        senses.follow(&plan);
        AgentTable {
            plan,
            sent_plan: None,
            pinned: false,
            refused_version: 0,
            senses,
            former_drives: HashSet::default(),
            agents: Vec::new(),
            decided: Decided::default(),
            order_as_sent: None,
        }
    }

    /// Returns the agent's position.
    pub fn push(&mut self, agent: u64) -> usize {
        let position = self.agents.len();
        self.agents.push(agent);
        self.decided.push();
        for sense in &mut self.senses.all {
            if let Some(array) = &mut sense.array {
                array.put(position, sense.info.start);
            }
        }
        self.order_as_sent = None;
        position
    }

    /// Returns the agent that takes the position.
    pub fn swap_remove(&mut self, position: usize) -> Option<u64> {
        let agent = self.agents.swap_remove(position);
        self.decided.swap_remove(position, agent);
        for array in self.senses.all.iter_mut().flat_map(|sense| &mut sense.array) {
            array.swap_remove(position);
        }
        self.order_as_sent = None;
        self.agents.get(position).copied()
    }

    /// A world takes up a plan only when it first has agents for it.
    pub fn takes_part(&self) -> bool {
        self.sent_plan.is_some() || !self.agents.is_empty()
    }

    /// `number` is this table's own.
    pub fn take_batch(&mut self, number: usize) -> (Batch, SentBatch) {
        let same_agents = self.order_as_sent.is_some();
        let order = self.order_as_sent.get_or_insert_with(|| wire_bytes(self.agents.clone())).clone();
        self.sent_plan = Some(self.plan.clone());
        let agents = if same_agents { Bytes::new() } else { order.clone() };
        let batch = Batch { plan: self.plan.name.clone(), agents, same_agents, columns: self.senses.take_columns() };
        (batch, SentBatch { table: number, plan: self.plan.clone(), agents: order })
    }

    /// The answer must fit. `position_of` finds an agent that is still the one that was sent.
    pub fn take_decisions(
        &mut self,
        tick: u64,
        (sent, answer): (SentBatch, &BatchDecisions),
        position_of: impl Fn(u64) -> Option<usize>,
    ) {
        self.decided.begin_tick(tick, sent.plan);
        let numbers = answer.behaviours.as_chunks().0.iter().map(|number| u16::from_le_bytes(*number));
        // The same ids in another allocation could be other agents, spawned since.
        if self.order_as_sent.as_ref().is_some_and(|order| std::ptr::eq(&order[..], &sent.agents[..])) {
            return self.decided.take_all(numbers, &answer.started);
        }
        for ((guess, agent), (number, started)) in ids_in(&sent.agents).enumerate().zip(numbers.zip(&answer.started)) {
            let is_unmoved = self.agents.get(guess) == Some(&agent) && self.decided.was_decided_earlier(guess);
            if let Some(position) = if is_unmoved { Some(guess) } else { position_of(agent) } {
                self.decided.take_one(position, number, *started);
            }
        }
    }
}
