//! The game's picture of a world, and the frame that will bring the server up to it.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::v1::{AgentSenses, Frame, Label, PlanInfo, PlanVersion, Signal, SignalKind, Spawn};
use foldhash::HashMap;

use crate::agent_table::{AgentTable, SentBatch};
use crate::array::{Array, Sensed, column_of_some};
use crate::decided::Decided;
use crate::mistake::Mistake;

/// In place of the tick of an agent's spawn, while that waits for a frame.
pub(crate) const UNSENT: u64 = u64::MAX;

/// A frame with no more rows than this is not worth packing.
const FEW_ROWS: usize = 7;

#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub table: usize,
    pub position: usize,
    /// The table of the plan that the world will have it in, once it has applied the frames in flight.
    pub sent_table: usize,
    /// The tick of the frame that spawns or imports it. Earlier frames mean another agent by its id.
    pub spawned_on: u64,
}

/// One agent's part of the next frame.
#[derive(Default)]
pub(crate) struct Pending {
    pub senses: Vec<(usize, Sensed)>,
    pub signals: Vec<Signal>,
    /// To pause it, or to resume it.
    pub is_paused: Option<bool>,
    pub label: Option<String>,
}

pub(crate) struct SentFrame {
    pub frame: Arc<Frame>,
    pub batches: Vec<SentBatch>,
    /// Each with the seat that it had.
    pub exported: Vec<(u64, Seat)>,
    /// Each with the table that it left, and the one that it went to.
    pub replanned: Vec<(u64, usize, usize)>,
    /// Those whose actions are under way, and are new to the game.
    pub newcomers: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct FrameBuilder {
    pub tables: Vec<AgentTable>,
    pub seats: HashMap<u64, Seat>,
    /// These two may repeat an id, or have one that has been despawned since.
    pub spawn: Vec<u64>,
    pub replan: Vec<u64>,
    /// Those of `spawn` that are imported.
    pub imports: HashMap<u64, Bytes>,
    pub export: Vec<(u64, Seat)>,
    pub despawn: Vec<u64>,
    pub newcomers: Vec<u64>,
    pub world: BTreeMap<String, f32>,
    pub keep_running: bool,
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
        self.seats
            .insert(agent, Seat { table, position: self.tables[table].push(agent), sent_table: table, spawned_on });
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
        self.imports.remove(&agent);
        self.vacate(seat, |decided| decided.swap_remove(seat.position, agent));
        Some(seat)
    }

    pub fn vacate(&mut self, seat: Seat, take_out: impl FnMut(&mut Decided)) {
        if let Some(moved) = self.tables[seat.table].swap_remove(seat.position, take_out) {
            self.seats.entry(moved).and_modify(|moved| moved.position = seat.position);
        }
    }

    pub fn set(&mut self, agent: u64, seat: Seat, sense: usize, value: Sensed) {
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
    fn each_pending_sense(&mut self, table: usize, keep: impl Fn(usize, &mut Sensed) -> bool) {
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
                *value = if number == sense { value.renumbered(&old, &new) } else { *value };
                true
            });
        }
        let old = std::mem::replace(&mut self.tables[table].plan, plan);
        self.tables[table].remember_drives(&old);
    }

    /// The frame is in flight from now on.
    pub fn take_frame(&mut self, tick: u64, may_pack: bool) -> Arc<Frame> {
        let (despawn, world, exported) = (take(&mut self.despawn), take(&mut self.world), take(&mut self.export));
        let export_agents = exported.iter().map(|(agent, _)| *agent).collect();
        let mut frame = Frame { tick, export_agents, despawn, world, ..Frame::default() };
        self.take_arrivals(&mut frame);
        let replanned = self.take_replans(&mut frame);
        // An import that is moved on at once still passes through its own plan, at the version that the game has.
        let is_used = |(number, table): &(usize, &mut AgentTable)| {
            table.takes_part() || replanned.iter().any(|(_, from, _)| from == number)
        };
        let mut batches = Vec::new();
        for (number, table) in self.tables.iter_mut().enumerate().filter(is_used) {
            let PlanInfo { name, version, digest, .. } = &*table.plan;
            if table.sent_plan.as_ref().is_none_or(|plan| plan.version != *version) {
                let keep_running = self.keep_running && table.sent_plan.is_some();
                frame.plans.push(PlanVersion { name: name.clone(), version: *version, keep_running, digest: *digest });
            }
            let (batch, sent) = table.take_batch(number);
            frame.batches.push(batch);
            batches.push(sent);
        }
        if may_pack && self.pending.values().filter(|it| !it.senses.is_empty()).nth(FEW_ROWS).is_some() {
            self.pack_pending(&mut frame, &batches);
        }
        self.take_pending(&mut frame);
        let (frame, newcomers) = (Arc::new(frame), take(&mut self.newcomers));
        self.in_flight.push_back(SentFrame { frame: frame.clone(), batches, exported, replanned, newcomers });
        frame
    }

    fn take_arrivals(&mut self, frame: &mut Frame) {
        let mut by_table = vec![Vec::new(); self.tables.len()];
        for agent in take(&mut self.spawn) {
            let Some(seat) = self.seats.get_mut(&agent).filter(|seat| seat.spawned_on == UNSENT) else { continue };
            seat.spawned_on = frame.tick;
            if let Some(bytes) = self.imports.remove(&agent) {
                frame.import_agents.push(bytes);
                self.newcomers.push(agent);
            } else {
                seat.sent_table = seat.table;
                by_table[seat.table].push(agent);
            }
        }
        frame.spawn = self.by_plan(by_table);
    }

    fn take_replans(&mut self, frame: &mut Frame) -> Vec<(u64, usize, usize)> {
        let (mut by_table, mut replanned) = (Vec::new(), Vec::new());
        for agent in take(&mut self.replan) {
            if let Some(seat) = self.seats.get_mut(&agent).filter(|seat| seat.sent_table != seat.table) {
                replanned.push((agent, std::mem::replace(&mut seat.sent_table, seat.table), seat.table));
                by_table.resize(self.tables.len(), Vec::new());
                by_table[seat.table].push(agent);
            }
        }
        frame.replan = self.by_plan(by_table);
        replanned
    }

    fn by_plan(&self, by_table: Vec<Vec<u64>>) -> Vec<Spawn> {
        let parts = self.tables.iter().zip(by_table).filter(|(_, agents)| !agents.is_empty());
        parts.map(|(table, agents)| Spawn { plan: table.plan.name.clone(), agents }).collect()
    }

    /// Moves single values and events into their plans' batches, as columns with positions.
    fn pack_pending(&mut self, frame: &mut Frame, batches: &[SentBatch]) {
        let mut by_sense: BTreeMap<(usize, usize), Vec<(u32, Sensed)>> = BTreeMap::new();
        for (agent, pending) in self.pending.iter_mut().filter(|(_, pending)| !pending.senses.is_empty()) {
            let Seat { table, position, .. } = self.seats[agent];
            for (sense, value) in pending.senses.drain(..) {
                by_sense.entry((table, sense)).or_default().push((position as u32, value));
            }
        }
        for ((table, sense), values) in by_sense {
            let (sense, batch) =
                (&self.tables[table].senses.all[sense], batches.iter().position(|it| it.table == table));
            if let Some(batch) = batch.filter(|_| sense.in_plan) {
                frame.batches[batch].columns.push(column_of_some(&sense.info.name, values));
            }
        }
    }

    fn take_pending(&mut self, frame: &mut Frame) {
        for (agent, pending) in take(&mut self.pending) {
            frame.signals.extend(pending.signals);
            if let Some(is_paused) = pending.is_paused {
                if is_paused { &mut frame.pause } else { &mut frame.resume }.push(agent);
            }
            frame.labels.extend(pending.label.map(|text| Label { agent, text }));
            if pending.senses.is_empty() {
                continue;
            }
            let (all, mut row) =
                (&self.tables[self.seats[&agent].table].senses.all, AgentSenses { agent, ..Default::default() });
            for (sense, value) in pending.senses.into_iter().filter(|(sense, _)| all[*sense].in_plan) {
                match value {
                    Sensed::Number(number) => _ = row.senses.insert(all[sense].info.name.clone(), number),
                    Sensed::Id(id) => _ = row.ids.insert(all[sense].info.name.clone(), id),
                }
            }
            frame.agents.push(row);
        }
    }
}
