//! The agents of one plan, in the order of their arrays, with their latest decisions.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;

use crate::proto::{Batch, BatchDecisions, PlanInfo, Status};
use crate::senses::{Senses, are_renumbered, ids_in, rename, wire_bytes};

/// In place of a behaviour, for an agent that has not been decided yet.
const UNDECIDED: u16 = u16::MAX;

/// What one agent should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision<'w> {
    /// The game's id for it.
    pub agent: u64,
    /// Whether it has something to do.
    pub status: Status,
    /// Empty unless it is running.
    pub drive: &'w str,
    /// Empty unless it is running.
    pub action: &'w str,
    /// The action begins on this tick, even if it is the same as the one before.
    pub started: bool,
}

pub(crate) struct AgentTable {
    /// The version that the next frame is for.
    pub plan: Arc<PlanInfo>,
    /// The version that the frame in flight is for.
    pub sent_plan: Arc<PlanInfo>,
    /// The version that the world uses, which made `behaviours`.
    pub server_plan: Option<Arc<PlanInfo>>,
    /// The game chose the version, so newer ones are not followed.
    pub pinned: bool,
    /// A version that the server would not move to.
    pub refused_version: u64,
    pub senses: Senses,
    /// Those of earlier versions, which a running game may go on naming.
    pub former_drives: HashSet<String>,
    pub agents: Vec<u64>,
    pub behaviours: Vec<u16>,
    started: Vec<u8>,
    /// The ids of the last batch sent, and whether `agents` still equals them.
    pub sent_agents: Bytes,
    pub order_as_sent: bool,
}

/// With repeats.
pub(crate) fn drives(plan: &PlanInfo) -> impl Iterator<Item = &str> + Clone {
    plan.behaviours.iter().map(|behaviour| behaviour.drive.as_str()).filter(|drive| !drive.is_empty())
}

impl AgentTable {
    pub fn new(plan: Arc<PlanInfo>) -> AgentTable {
        let mut senses = Senses::default();
        senses.follow(&plan);
        AgentTable {
            sent_plan: plan.clone(),
            plan,
            server_plan: None,
            pinned: false,
            refused_version: 0,
            senses,
            former_drives: HashSet::default(),
            agents: Vec::new(),
            behaviours: Vec::new(),
            started: Vec::new(),
            sent_agents: Bytes::new(),
            order_as_sent: false,
        }
    }

    /// Returns the agent's position.
    pub fn push(&mut self, agent: u64) -> usize {
        let position = self.agents.len();
        self.agents.push(agent);
        self.behaviours.push(UNDECIDED);
        self.started.push(0);
        for sense in &mut self.senses.all {
            sense.array.iter_mut().for_each(|array| array.put(position, sense.info.start));
        }
        self.order_as_sent = false;
        position
    }

    /// Returns the agent that takes the position.
    pub fn swap_remove(&mut self, position: usize) -> Option<u64> {
        self.agents.swap_remove(position);
        self.behaviours.swap_remove(position);
        self.started.swap_remove(position);
        self.senses.all.iter_mut().flat_map(|sense| &mut sense.array).for_each(|array| array.swap_remove(position));
        self.order_as_sent = false;
        self.agents.get(position).copied()
    }

    /// Renumbers a named value of the frame last sent for the version that the next frame is for.
    pub fn renumbering(&self, sense: usize) -> impl Fn(f32) -> f32 {
        let new = &self.senses.all[sense].info;
        let old = self.sent_plan.senses.iter().find(|old| old.name == new.name && are_renumbered(old, new));
        move |value| old.map_or(value, |old| rename(value, old, new))
    }

    /// A world takes up a plan only when it first has agents for it.
    pub fn takes_part(&self) -> bool {
        self.server_plan.is_some() || !self.agents.is_empty()
    }

    pub fn take_batch(&mut self) -> Batch {
        let same_agents = std::mem::replace(&mut self.order_as_sent, true);
        if !same_agents {
            self.sent_agents = wire_bytes(self.agents.clone());
        }
        self.sent_plan = self.plan.clone();
        let agents = if same_agents { Bytes::new() } else { self.sent_agents.clone() };
        Batch { plan: self.plan.name.clone(), agents, same_agents, columns: self.senses.take_columns() }
    }

    /// `position_of` finds an agent that is still the one that was sent.
    pub fn take_decisions(&mut self, batch: &BatchDecisions, position_of: impl Fn(u64) -> Option<usize>) {
        self.server_plan = Some(self.sent_plan.clone());
        let behaviours = batch.behaviours.as_chunks().0.iter().map(|behaviour| u16::from_le_bytes(*behaviour));
        if self.order_as_sent && behaviours.len() == self.agents.len() && batch.started.len() == self.agents.len() {
            self.behaviours.clear();
            self.behaviours.extend(behaviours);
            return self.started.copy_from_slice(&batch.started);
        }
        for ((guess, agent), (behaviour, started)) in
            ids_in(&self.sent_agents).enumerate().zip(behaviours.zip(&batch.started))
        {
            let unmoved = self.agents.get(guess) == Some(&agent) && self.behaviours[guess] != UNDECIDED;
            if let Some(position) = if unmoved { Some(guess) } else { position_of(agent) } {
                (self.behaviours[position], self.started[position]) = (behaviour, *started);
            }
        }
    }

    pub fn decision(&self, position: usize) -> Option<Decision<'_>> {
        let behaviour = self.server_plan.as_ref()?.behaviours.get(usize::from(self.behaviours[position]))?;
        Some(Decision {
            agent: self.agents[position],
            status: behaviour.status(),
            drive: &behaviour.drive,
            action: &behaviour.action,
            started: self.started[position] != 0,
        })
    }

    pub fn started(&self) -> impl Iterator<Item = Decision<'_>> {
        self.started
            .iter()
            .enumerate()
            .filter(|(_, started)| **started != 0)
            .filter_map(|(position, _)| self.decision(position))
    }
}
