//! What becomes of a rejected frame, and of those behind it, none of which was applied.

use ergo_proto::v1::{Batch, Frame, PlanInfo, SenseInfo};
use foldhash::HashSet;

use crate::agent_table::SentBatch;
use crate::frame_builder::{FrameBuilder, Seat, SentFrame, UNSENT};
use crate::senses::{Array, are_renumbered, ids_in, rename};

impl FrameBuilder {
    /// Takes back the oldest frame's spawns, or else its plan changes, and queues the rest of it again. If it had neither,
    /// its size was the trouble, and its senses and signals are let go. The frames behind it are queued again whole.
    pub fn take_back(&mut self) {
        let Some(rejected) = self.in_flight.pop_front() else { return };
        // Newest first, since each gives way to what is queued already.
        while let Some(behind) = self.in_flight.pop_back() {
            self.queue_again(&behind);
            let spawned = self.unsend_agents(&behind.frame);
            self.spawn.splice(..0, spawned);
        }
        let Frame { spawn, plans, .. } = &*rejected.frame;
        if !spawn.is_empty() || !plans.is_empty() {
            self.queue_again(&rejected);
        }
        for agent in self.unsend_agents(&rejected.frame) {
            self.forget(agent);
        }
        for table in &mut self.tables {
            (table.order_as_sent, table.sent_plan) = (None, table.decided.latest.plan.clone());
        }
        for sent in rejected.batches.iter().filter(|_| spawn.is_empty()) {
            let table = &mut self.tables[sent.table];
            if let Some(in_use) = table.sent_plan.clone().filter(|in_use| in_use.version != sent.plan.version) {
                table.refused_version = sent.plan.version;
                self.change_plan(sent.table, in_use);
            }
        }
    }

    /// Queues a frame's despawns again. Returns those of its spawns that are still here, which are now unsent.
    fn unsend_agents(&mut self, frame: &Frame) -> Vec<u64> {
        let spawned = || frame.spawn.iter().flat_map(|spawn| &spawn.agents).copied();
        let never_there: HashSet<u64> = spawned().collect();
        self.despawn.retain(|agent| !never_there.contains(agent));
        self.despawn.extend(&frame.despawn);
        let mut still_here = Vec::new();
        for agent in spawned() {
            if let Some(seat) = self.seats.get_mut(&agent).filter(|seat| seat.spawned_on == frame.tick) {
                seat.spawned_on = UNSENT;
                still_here.push(agent);
            }
        }
        still_here
    }

    /// The seat of the agent that a frame means by this id, if it is still here.
    fn seat_in(&self, frame: &Frame, agent: u64) -> Option<Seat> {
        self.find(agent).filter(|seat| seat.spawned_on <= frame.tick)
    }

    /// What is queued already is later, and wins.
    fn queue_again(&mut self, SentFrame { frame, batches }: &SentFrame) {
        let later = std::mem::take(&mut self.pending);
        for row in &frame.agents {
            let Some(seat) = self.seat_in(frame, row.agent) else { continue };
            let Some(sent) = batches.iter().find(|sent| sent.table == seat.table) else { continue };
            for (name, value) in &row.senses {
                let senses = &self.tables[seat.table].senses;
                if let Some(sense) = senses.number("", name).ok().filter(|sense| senses.all[*sense].array.is_none()) {
                    let value = renumbering(&sent.plan, &senses.all[sense].info)(*value);
                    self.set(row.agent, seat, sense, value);
                }
            }
        }
        for (sent, batch) in batches.iter().zip(&frame.batches) {
            self.queue_arrays_again(frame, sent, batch);
        }
        for signal in &frame.signals {
            if self.seat_in(frame, signal.agent).is_some() {
                self.signal(signal.clone());
            }
        }
        for (agent, pending) in later {
            for (sense, value) in pending.senses {
                self.set(agent, self.seats[&agent], sense, value);
            }
            for signal in pending.signals {
                self.signal(signal);
            }
        }
    }

    fn queue_arrays_again(&mut self, frame: &Frame, sent: &SentBatch, batch: &Batch) {
        for column in &batch.columns {
            let table = &self.tables[sent.table];
            let sense = table.senses.number("", &column.sense).ok();
            let Some(sense) = sense.filter(|sense| table.senses.all[*sense].array.is_none()) else { continue };
            let info = &table.senses.all[sense].info;
            let mut values = vec![info.start; table.agents.len()];
            let floats = column.floats.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
            let as_sent = floats.chain(column.bools.iter().map(|it| f32::from(*it)));
            for (agent, value) in ids_in(&sent.agents).zip(as_sent.map(renumbering(&sent.plan, info))) {
                if let Some(seat) = self.seat_in(frame, agent) {
                    values[seat.position] = value;
                }
            }
            self.tables[sent.table].senses.all[sense].array = Some(Array::Floats(values));
        }
    }
}

/// From a named value's number in the version that it was sent for, to its number now.
fn renumbering<'a>(sent_for: &'a PlanInfo, new: &'a SenseInfo) -> impl Fn(f32) -> f32 + 'a {
    let old = sent_for.senses.iter().find(|old| old.name == new.name && are_renumbered(old, new));
    move |value| old.map_or(value, |old| rename(value, old, new))
}
