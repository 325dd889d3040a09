//! The agents of one plan, in the order of their arrays.

use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::v1::{Batch, BatchDecisions, PlanInfo};
use foldhash::HashSet;

use crate::array::wire_bytes;
use crate::decided::Decided;
use crate::senses::Senses;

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
    /// Those of earlier versions, and of plans that its agents have left, which a running game may go on naming.
    pub former_drives: HashSet<String>,
    pub agents: Vec<u64>,
    /// The main layer, and then every other that one of its agents has been decided in.
    pub layers: Vec<Decided>,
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
        let fits = |it: &BatchDecisions| it.started.len() == agents && it.behaviours.len() == agents * size_of::<u16>();
        answer.layers.len() == self.plan.layers.len() && self.layers(answer).all(|(_, answer)| fits(answer))
    }

    /// Each layer's name, with its part of the answer.
    pub fn layers<'a>(&'a self, answer: &'a BatchDecisions) -> impl Iterator<Item = (&'a str, &'a BatchDecisions)> {
        [("", answer)].into_iter().chain(self.plan.layers.iter().map(String::as_str).zip(&answer.layers))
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
            layers: vec![Decided::default()],
            order_as_sent: None,
        }
    }

    /// Returns the agent's position.
    pub fn push(&mut self, agent: u64) -> usize {
        let position = self.agents.len();
        self.agents.push(agent);
        self.layers.iter_mut().for_each(Decided::push);
        for sense in &mut self.senses.all {
            let start = sense.start();
            if let Some(array) = &mut sense.array {
                array.put(position, start);
            }
        }
        self.order_as_sent = None;
        position
    }

    pub fn remember_drives(&mut self, plan: &PlanInfo) {
        for drive in drives(plan) {
            if !self.former_drives.contains(drive) {
                self.former_drives.insert(drive.to_owned());
            }
        }
    }

    pub fn layer(&self, name: &str) -> Option<&Decided> {
        self.layers.iter().find(|decided| decided.layer == name)
    }

    /// It adds the layer if need be.
    pub fn layer_number(&mut self, name: &str) -> usize {
        self.layers.iter().position(|decided| decided.layer == name).unwrap_or_else(|| {
            self.layers.push(Decided::new(name, self.agents.len()));
            self.layers.len() - 1
        })
    }

    pub fn layer_mut(&mut self, name: &str) -> &mut Decided {
        let number = self.layer_number(name);
        &mut self.layers[number]
    }

    /// The version that made the latest decisions.
    pub fn deciding_plan(&self) -> Option<&Arc<PlanInfo>> {
        self.layers[0].latest.plan.as_ref()
    }

    /// `take_out` does the same to each layer. Returns the agent that takes the position.
    pub fn swap_remove(&mut self, position: usize, take_out: impl FnMut(&mut Decided)) -> Option<u64> {
        self.agents.swap_remove(position);
        self.layers.iter_mut().for_each(take_out);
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

    /// Begins a tick in every layer, with this table's batch if the frame had one. Returns whether that took all of the
    /// answer, as it does unless agents have come or gone since.
    pub fn begin_tick(&mut self, tick: u64, batch: Option<(&SentBatch, &BatchDecisions)>) -> bool {
        for (layer, _) in batch.into_iter().flat_map(|(sent, answer)| sent.layers(answer)) {
            self.layer_mut(layer);
        }
        let plan = batch.map(|(sent, _)| &sent.plan).or(self.deciding_plan()).cloned();
        // The same ids in another allocation could be other agents, spawned since.
        let order = self.order_as_sent.as_ref();
        let whole = batch.filter(|(sent, _)| order.is_some_and(|order| std::ptr::eq(&order[..], &sent.agents[..])));
        for decided in &mut self.layers {
            let all = whole.and_then(|(sent, answer)| sent.layers(answer).find(|(layer, _)| *layer == decided.layer));
            decided.begin_tick(tick, plan.clone(), all.map(|(_, answer)| answer));
        }
        whole.is_some()
    }
}
