//! What becomes of a rejected frame, and of those behind it, none of which was applied.

use ergo_proto::revision::agent_heading;
use ergo_proto::v1::{Batch, Frame, PlanInfo};
use foldhash::HashSet;

use crate::agent_table::SentBatch;
use crate::array::{Array, Sensed, by_agent, ids_in};
use crate::frame_builder::{FrameBuilder, Seat, SentFrame, UNSENT};

impl FrameBuilder {
    /// Takes back the oldest frame's spawns, imports, exports and replans, or else its plan changes, and queues the rest
    /// of it again. If it had none of those, its size was the trouble, and its senses and signals are let go. The frames
    /// behind it are queued again whole.
    pub fn take_back(&mut self) {
        let Some(rejected) = self.in_flight.pop_front() else { return };
        let has_moves =
            |it: &SentFrame| !(it.frame.import_agents.is_empty() && it.replanned.is_empty() && it.exported.is_empty());
        let agents_have_moved = has_moves(&rejected)
            || self.in_flight.iter().any(has_moves)
            || !(self.imports.is_empty() && self.replan.is_empty());
        // Newest first, since each gives way to what is queued already.
        while let Some(behind) = self.in_flight.pop_back() {
            self.queue_again(&behind, agents_have_moved);
            let arrivals = self.unsend(&behind);
            self.spawn.splice(..0, arrivals);
            self.export.splice(..0, behind.exported);
        }
        let changes_agents = !rejected.frame.spawn.is_empty() || has_moves(&rejected);
        if changes_agents || !rejected.frame.plans.is_empty() {
            self.queue_again(&rejected, agents_have_moved);
        }
        for agent in self.unsend(&rejected) {
            self.forget(agent);
        }
        self.undo_moves(&rejected);
        for table in &mut self.tables {
            (table.order_as_sent, table.sent_plan) = (None, table.deciding_plan().cloned());
        }
        for sent in rejected.batches.iter().filter(|_| !changes_agents) {
            let table = &mut self.tables[sent.table];
            if let Some(in_use) = table.sent_plan.clone().filter(|in_use| in_use.version != sent.plan.version) {
                table.refused_version = sent.plan.version;
                self.change_plan(sent.table, in_use);
            }
        }
    }

    /// Queues again what a frame does to agents and to the world, but for its exports. Returns those of its spawns and
    /// imports that are still here, which are now unsent.
    fn unsend(&mut self, SentFrame { frame, replanned, newcomers, .. }: &SentFrame) -> Vec<u64> {
        for (agents, is_paused) in [(&frame.pause, true), (&frame.resume, false)] {
            for &agent in agents {
                if self.seat_on(frame.tick, agent).is_some() {
                    self.pending.entry(agent).or_default().is_paused.get_or_insert(is_paused);
                }
            }
        }
        for label in &frame.labels {
            if self.seat_on(frame.tick, label.agent).is_some() {
                self.pending.entry(label.agent).or_default().label.get_or_insert_with(|| label.text.clone());
            }
        }
        for (sense, value) in &frame.world {
            self.world.entry(sense.clone()).or_insert(*value);
        }
        for &(agent, from, _) in replanned {
            if let Some(seat) = self.seats.get_mut(&agent).filter(|seat| seat.spawned_on <= frame.tick) {
                seat.sent_table = from;
                self.replan.push(agent);
            }
        }
        self.newcomers.extend(newcomers);

        let spawned = frame.spawn.iter().flat_map(|spawn| &spawn.agents).map(|agent| (*agent, None));
        let imported = frame.import_agents.iter().filter_map(|bytes| Some((agent_heading(bytes)?.0, Some(bytes))));
        let arrivals = spawned.chain(imported);
        let never_there: HashSet<u64> = arrivals.clone().map(|(agent, _)| agent).collect();
        self.despawn.retain(|agent| !never_there.contains(agent));
        self.export.retain(|(agent, _)| !never_there.contains(agent));
        self.despawn.extend(&frame.despawn);
        let mut still_here = Vec::new();
        for (agent, bytes) in arrivals {
            if let Some(seat) = self.seats.get_mut(&agent).filter(|seat| seat.spawned_on == frame.tick) {
                seat.spawned_on = UNSENT;
                self.imports.extend(bytes.map(|bytes| (agent, bytes.clone())));
                still_here.push(agent);
            }
        }
        still_here
    }

    fn undo_moves(&mut self, SentFrame { frame, exported, replanned, .. }: &SentFrame) {
        for &(agent, from, to) in replanned {
            if self.seat_on(frame.tick, agent).is_some_and(|seat| seat.table == to) {
                self.replan(agent, from);
            }
        }
        for &(agent, seat) in exported {
            if self.find(agent).is_some() {
                // Another has its id by now, so it must go all the same.
                self.export.push((agent, seat));
            } else {
                self.spill_arrays(seat.table);
                self.add(seat.table, agent, seat.spawned_on);
                self.newcomers.push(agent);
            }
        }
    }

    /// A frame's senses and signals. What is queued already is later, and wins.
    fn queue_again(&mut self, SentFrame { frame, batches, .. }: &SentFrame, agents_have_moved: bool) {
        let later = std::mem::take(&mut self.pending);
        for (sent, batch) in batches.iter().zip(&frame.batches) {
            for column in batch.columns.iter().filter(|it| agents_have_moved || !it.positions.is_empty()) {
                for (agent, value) in by_agent(column, &sent.agents) {
                    self.set_again(frame, &sent.plan, agent, (&column.sense, value));
                }
            }
        }
        for sent in batches.iter().filter(|_| !frame.agents.is_empty()) {
            let named: HashSet<u64> = ids_in(&sent.agents).collect();
            for row in frame.agents.iter().filter(|row| named.contains(&row.agent)) {
                let numbers = row.senses.iter().map(|(name, number)| (name.as_str(), Sensed::Number(*number)));
                for value in numbers.chain(row.ids.iter().map(|(name, id)| (name.as_str(), Sensed::Id(*id)))) {
                    self.set_again(frame, &sent.plan, row.agent, value);
                }
            }
        }
        for (sent, batch) in batches.iter().zip(&frame.batches).filter(|_| !agents_have_moved) {
            self.queue_arrays_again(frame, sent, batch);
        }
        for signal in &frame.signals {
            if self.seat_on(frame.tick, signal.agent).is_some() {
                self.signal(signal.clone());
            }
        }
        for (agent, pending) in later {
            let queued = self.pending.entry(agent).or_default();
            (queued.is_paused, queued.label) = (pending.is_paused, pending.label);
            for (sense, value) in pending.senses {
                self.set(agent, self.seats[&agent], sense, value);
            }
            for signal in pending.signals {
                self.signal(signal);
            }
        }
    }

    /// The number that a sense has in a table now, and a value that was `sent_for` a version as it would be sent now.
    /// `None` if a later array waits.
    fn again(&self, table: usize, sent_for: &PlanInfo, (name, value): (&str, Sensed)) -> Option<(usize, Sensed)> {
        let senses = &self.tables[table].senses;
        let sense = senses.find(name, value.is_id()).filter(|sense| senses.all[*sense].array.is_none())?;
        let old = sent_for.senses.iter().find(|old| old.name == name);
        Some((sense, old.map_or(value, |old| value.renumbered(old, &senses.all[sense].info))))
    }

    fn set_again(&mut self, frame: &Frame, sent_for: &PlanInfo, agent: u64, value: (&str, Sensed)) {
        if let Some(seat) = self.seat_on(frame.tick, agent)
            && let Some((sense, value)) = self.again(seat.table, sent_for, value)
        {
            self.set(agent, seat, sense, value);
        }
    }

    /// Only if every other agent of the table is a new one, for which the starting value is right.
    fn queue_arrays_again(&mut self, frame: &Frame, sent: &SentBatch, batch: &Batch) {
        for column in batch.columns.iter().filter(|it| it.positions.is_empty()) {
            let mut again = None;
            for (agent, value) in by_agent(column, &sent.agents) {
                if let Some(Seat { position, .. }) = self.seat_on(frame.tick, agent)
                    && let Some((sense, value)) = self.again(sent.table, &sent.plan, (&column.sense, value))
                {
                    let table = &self.tables[sent.table];
                    let blank = || (sense, Array::filled(table.senses.all[sense].start(), table.agents.len()));
                    again.get_or_insert_with(blank).1.put(position, value);
                }
            }
            if let Some((sense, array)) = again {
                self.tables[sent.table].senses.all[sense].array = Some(array);
            }
        }
    }
}
