//! The game's picture of a world, and the frame that will bring the server up to it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use ergo_proto::v1::{AgentSenses, Decisions, Frame, PlanInfo, PlanVersion, Signal, SignalKind, Spawn};
use foldhash::HashMap;

use crate::agent_table::{AgentTable, SentBatch, drives};
use crate::mistake::Mistake;
use crate::senses::{Array, rename};

/// In place of the tick of an agent's spawn, while that waits for a frame.
pub(crate) const UNSENT: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub table: usize,
    pub position: usize,
    /// The tick of the frame that spawns it. Earlier frames mean another agent by its id.
    pub spawned_on: u64,
}

/// One agent's part of the next frame.
#[derive(Default)]
pub(crate) struct Pending {
    pub senses: Vec<(usize, f32)>,
    pub signals: Vec<Signal>,
}

pub(crate) struct SentFrame {
    pub frame: Arc<Frame>,
    pub batches: Vec<SentBatch>,
}

#[derive(Default)]
pub(crate) struct FrameBuilder {
    pub tables: Vec<AgentTable>,
    pub seats: HashMap<u64, Seat>,
    /// It may repeat an id, or have one that has been despawned since.
    pub spawn: Vec<u64>,
    pub despawn: Vec<u64>,
    pub pending: BTreeMap<u64, Pending>,
    /// Oldest first.
    pub in_flight: VecDeque<SentFrame>,
}

impl FrameBuilder {
    pub fn seat(&self, agent: u64) -> Result<Seat, Mistake> {
        self.find(agent).ok_or_else(|| Mistake(format!("there is no agent {agent}")))
    }

    pub fn find(&self, agent: u64) -> Option<Seat> {
        self.seats.get(&agent).copied()
    }

    pub fn table_number(&self, plan: &str) -> Option<usize> {
        self.tables.iter().position(|table| table.plan.name == plan)
    }

    pub fn add(&mut self, table: usize, agent: u64, spawned_on: u64) {
        self.seats.insert(agent, Seat { table, position: self.tables[table].push(agent), spawned_on });
        if spawned_on == UNSENT {
            self.spawn.push(agent);
        }
    }

    pub fn despawn(&mut self, agent: u64) {
        if self.forget(agent).is_some_and(|seat| seat.spawned_on != UNSENT) {
            self.despawn.push(agent);
        }
    }

    pub fn forget(&mut self, agent: u64) -> Option<Seat> {
        let seat = self.seats.remove(&agent)?;
        self.pending.remove(&agent);
        if let Some(moved) = self.tables[seat.table].swap_remove(seat.position) {
            self.seats.entry(moved).and_modify(|moved| moved.position = seat.position);
        }
        Some(seat)
    }

    pub fn set(&mut self, agent: u64, seat: Seat, sense: usize, value: f32) {
        if let Some(array) = &mut self.tables[seat.table].senses.all[sense].array {
            array.put(seat.position, value);
            if let Some(pending) = self.pending.get_mut(&agent) {
                pending.senses.retain(|(other, _)| *other != sense);
            }
            return;
        }
        let senses = &mut self.pending.entry(agent).or_default().senses;
        senses.retain(|(other, _)| *other != sense);
        senses.push((sense, value));
    }

    pub fn set_array(&mut self, table: usize, sense: usize, array: Array) {
        self.tables[table].senses.all[sense].array = Some(array);
        self.each_pending_sense(table, |number, _| number != sense);
    }

    /// Keeps those of a table's single values for which `keep` is true.
    fn each_pending_sense(&mut self, table: usize, keep: impl Fn(usize, &mut f32) -> bool) {
        for (agent, pending) in self.pending.iter_mut().filter(|(_, pending)| !pending.senses.is_empty()) {
            if self.seats[agent].table == table {
                pending.senses.retain_mut(|(sense, value)| keep(*sense, value));
            }
        }
    }

    pub fn signal(&mut self, signal: Signal) {
        let is_urgency = |signal: &Signal| matches!(signal.kind(), SignalKind::Urgent | SignalKind::Calm);
        let signals = &mut self.pending.entry(signal.agent).or_default().signals;
        // Within one frame the server lets URGENT win; between two calls, the later should.
        signals.retain(|other| {
            *other != signal && !(is_urgency(other) && is_urgency(&signal) && other.drive == signal.drive)
        });
        signals.push(signal);
    }

    pub fn change_plan(&mut self, table: usize, plan: Arc<PlanInfo>) {
        for (sense, old) in self.tables[table].senses.follow(&plan) {
            let new = self.tables[table].senses.all[sense].info.clone();
            self.each_pending_sense(table, |number, value| {
                *value = if number == sense { rename(*value, &old, &new) } else { *value };
                true
            });
        }
        let old = std::mem::replace(&mut self.tables[table].plan, plan);
        self.tables[table].former_drives.extend(drives(&old).map(str::to_owned));
    }

    /// The frame is in flight from now on.
    pub fn take_frame(&mut self, tick: u64) -> Arc<Frame> {
        let mut frame = Frame { tick, despawn: std::mem::take(&mut self.despawn), ..Frame::default() };
        let mut spawns = vec![Vec::new(); self.tables.len()];
        for agent in std::mem::take(&mut self.spawn) {
            if let Some(seat) = self.seats.get_mut(&agent).filter(|seat| seat.spawned_on == UNSENT) {
                seat.spawned_on = tick;
                spawns[seat.table].push(agent);
            }
        }
        let mut batches = Vec::new();
        for ((number, table), agents) in
            self.tables.iter_mut().enumerate().zip(spawns).filter(|((_, table), _)| table.takes_part())
        {
            let PlanInfo { name, version, .. } = &*table.plan;
            if table.sent_plan.as_ref().is_none_or(|plan| plan.version != *version) {
                frame.plans.push(PlanVersion { name: name.clone(), version: *version, keep_running: false });
            }
            if !agents.is_empty() {
                frame.spawn.push(Spawn { plan: name.clone(), agents });
            }
            let (batch, sent) = table.take_batch(number);
            frame.batches.push(batch);
            batches.push(sent);
        }
        for (agent, pending) in std::mem::take(&mut self.pending) {
            frame.signals.extend(pending.signals);
            if !pending.senses.is_empty() {
                let all = &self.tables[self.seats[&agent].table].senses.all;
                let senses = pending.senses.into_iter().filter(|(sense, _)| all[*sense].in_plan);
                frame.agents.push(AgentSenses {
                    agent,
                    senses: senses.map(|(sense, value)| (all[sense].info.name.clone(), value)).collect(),
                    ..AgentSenses::default()
                });
            }
        }
        let frame = Arc::new(frame);
        self.in_flight.push_back(SentFrame { frame: frame.clone(), batches });
        frame
    }

    /// Takes the answer to the oldest frame in flight. Returns false, and changes nothing, if it does not fit that.
    pub fn take_decisions(&mut self, answer: &Decisions) -> bool {
        let fits = |sent: &SentFrame| {
            sent.frame.tick == answer.tick
                && sent.batches.len() == answer.batches.len()
                && sent.batches.iter().zip(&answer.batches).all(|(sent, answer)| sent.fits(answer))
        };
        let Some(sent) = self.in_flight.front().is_some_and(fits).then(|| self.in_flight.pop_front()).flatten() else {
            return false;
        };
        for (sent, batch) in sent.batches.into_iter().zip(&answer.batches) {
            let position_of =
                |agent| self.seats.get(&agent).filter(|seat| seat.spawned_on <= answer.tick).map(|seat| seat.position);
            self.tables[sent.table].take_decisions(answer.tick, (sent, batch), position_of);
        }
        true
    }
}
