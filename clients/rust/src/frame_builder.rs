//! The game's picture of a world, and the frame that will bring the server up to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::Error;
use crate::agent_table::{AgentTable, drives};
use crate::proto::{AgentSenses, Batch, BatchDecisions, Frame, PlanInfo, PlanVersion, Signal, SignalKind, Spawn};
use crate::senses::{Array, ids_in, rename};

#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub table: usize,
    pub position: usize,
    /// Its spawn has been sent.
    sent: bool,
}

#[derive(Default)]
struct Pending {
    senses: Vec<(usize, f32)>,
    signals: Vec<Signal>,
}

#[derive(Default)]
pub(crate) struct FrameBuilder {
    pub tables: Vec<AgentTable>,
    seats: HashMap<u64, Seat>,
    spawn: Vec<u64>,
    despawn: Vec<u64>,
    pending: BTreeMap<u64, Pending>,
    /// The table of each batch in flight.
    batches: Vec<usize>,
}

impl FrameBuilder {
    pub fn seat(&self, agent: u64) -> Result<Seat, Error> {
        self.find(agent).ok_or_else(|| Error::Mistake(format!("there is no agent {agent}")))
    }

    pub fn find(&self, agent: u64) -> Option<Seat> {
        self.seats.get(&agent).copied()
    }

    pub fn table_number(&self, plan: &str) -> Option<usize> {
        self.tables.iter().position(|table| table.plan.name == plan)
    }

    /// `sent` is true for an agent that the world had when it was opened.
    pub fn add(&mut self, table: usize, agent: u64, sent: bool) {
        self.seats.insert(agent, Seat { table, position: self.tables[table].push(agent), sent });
        self.spawn.extend((!sent).then_some(agent));
    }

    pub fn despawn(&mut self, agent: u64) {
        if self.forget(agent).is_some_and(|seat| seat.sent) {
            self.despawn.push(agent);
        }
    }

    fn forget(&mut self, agent: u64) -> Option<Seat> {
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
            return self
                .pending
                .get_mut(&agent)
                .into_iter()
                .for_each(|it| it.senses.retain(|(other, _)| *other != sense));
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

    pub fn take_frame(&mut self) -> Frame {
        let mut frame = Frame { despawn: std::mem::take(&mut self.despawn), ..Frame::default() };
        let mut spawns = vec![Vec::new(); self.tables.len()];
        for agent in std::mem::take(&mut self.spawn) {
            if let Some(seat) = self.seats.get_mut(&agent).filter(|seat| !seat.sent) {
                seat.sent = true;
                spawns[seat.table].push(agent);
            }
        }
        self.batches.clear();
        for ((number, table), agents) in
            self.tables.iter_mut().enumerate().zip(spawns).filter(|((_, table), _)| table.takes_part())
        {
            let PlanInfo { name, version, .. } = &*table.plan;
            if table.server_plan.as_ref().is_none_or(|plan| plan.version != *version) {
                frame.plans.push(PlanVersion { name: name.clone(), version: *version });
            }
            if !agents.is_empty() {
                frame.spawn.push(Spawn { plan: name.clone(), agents });
            }
            frame.batches.push(table.take_batch());
            self.batches.push(number);
        }
        for (agent, pending) in std::mem::take(&mut self.pending) {
            frame.signals.extend(pending.signals);
            if !pending.senses.is_empty() {
                let all = &self.tables[self.seats[&agent].table].senses.all;
                let senses = pending.senses.into_iter().filter(|(sense, _)| all[*sense].in_plan);
                frame.agents.push(AgentSenses {
                    agent,
                    senses: senses.map(|(sense, value)| (all[sense].info.name.clone(), value)).collect(),
                });
            }
        }
        frame
    }

    pub fn take_decisions(&mut self, batches: &[BatchDecisions]) {
        for (number, batch) in self.batches.iter().zip(batches) {
            let position_of = |agent| self.seats.get(&agent).filter(|seat| seat.sent).map(|seat| seat.position);
            self.tables[*number].take_decisions(batch, position_of);
        }
    }

    /// Takes back a rejected frame's spawns and plan changes, and queues the rest of it again.
    /// If it had neither, its size was the trouble, and its senses and signals are let go.
    pub fn take_back(&mut self, frame: Frame) {
        let spawned: HashSet<u64> = frame.spawn.iter().flat_map(|spawn| &spawn.agents).copied().collect();
        self.despawn.retain(|agent| !spawned.contains(agent));
        self.despawn.extend(&frame.despawn);
        for agent in frame.spawn.iter().flat_map(|spawn| &spawn.agents) {
            if self.find(*agent).is_some_and(|seat| seat.sent) {
                self.forget(*agent);
            }
        }
        if !frame.spawn.is_empty() || !frame.plans.is_empty() {
            self.queue_again(frame);
        }
        for number in std::mem::take(&mut self.batches) {
            let table = &mut self.tables[number];
            table.order_as_sent = false;
            if let Some(plan) =
                table.server_plan.clone().filter(|plan| spawned.is_empty() && plan.version != table.sent_plan.version)
            {
                table.refused_version = table.sent_plan.version;
                self.change_plan(number, plan);
            }
        }
    }

    /// What the game has set since wins.
    fn queue_again(&mut self, frame: Frame) {
        let newer = std::mem::take(&mut self.pending);
        for row in frame.agents {
            let Some(seat) = self.find(row.agent).filter(|seat| seat.sent) else { continue };
            for (name, value) in row.senses {
                let senses = &self.tables[seat.table].senses;
                if let Some(sense) = senses.number("", &name).ok().filter(|sense| senses.all[*sense].array.is_none()) {
                    let value = self.tables[seat.table].renumbering(sense)(value);
                    self.set(row.agent, seat, sense, value);
                }
            }
        }
        for (number, batch) in self.batches.clone().into_iter().zip(&frame.batches) {
            self.queue_arrays_again(number, batch);
        }
        for signal in frame.signals {
            if self.find(signal.agent).is_some_and(|seat| seat.sent) {
                self.signal(signal);
            }
        }
        for (agent, pending) in newer {
            pending.senses.into_iter().for_each(|(sense, value)| self.set(agent, self.seats[&agent], sense, value));
            pending.signals.into_iter().for_each(|signal| self.signal(signal));
        }
    }

    fn queue_arrays_again(&mut self, number: usize, batch: &Batch) {
        let table = &mut self.tables[number];
        for column in &batch.columns {
            let sense = table.senses.number("", &column.sense).ok();
            let Some(sense) = sense.filter(|sense| table.senses.all[*sense].array.is_none()) else { continue };
            let mut values = vec![table.senses.all[sense].info.start; table.agents.len()];
            let floats = column.floats.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
            let sent = floats.chain(column.bools.iter().map(|it| f32::from(*it))).map(table.renumbering(sense));
            for (agent, value) in ids_in(&table.sent_agents).zip(sent) {
                if let Some(seat) = self.seats.get(&agent).filter(|seat| seat.sent) {
                    values[seat.position] = value;
                }
            }
            table.senses.all[sense].array = Some(Array::Floats(values));
        }
    }
}
