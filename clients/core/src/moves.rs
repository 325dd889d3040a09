//! Agents that come with a past, or go on elsewhere: imports, exports and changes of plan.

use bytes::Bytes;

use crate::frame_builder::{FrameBuilder, Seat, UNSENT};
use crate::mistake::Mistake;

impl FrameBuilder {
    pub fn import(&mut self, table: usize, agent: u64, bytes: Bytes) {
        self.spill_arrays(table);
        self.add(table, agent, UNSENT);
        self.imports.insert(agent, bytes);
    }

    /// A frame exports before it does anything else to an agent.
    pub fn check_export(&self, agent: u64) -> Result<(), Mistake> {
        let (seat, is_pausing) = (self.seat(agent)?, self.pending.get(&agent).is_some_and(|it| it.is_paused.is_some()));
        if seat.spawned_on == UNSENT || seat.sent_table != seat.table || is_pausing {
            return Err(Mistake(format!(
                "agent {agent} has been added, moved, paused or resumed since the last frame; send that before exporting it"
            )));
        }
        Ok(())
    }

    pub fn export(&mut self, agent: u64) {
        let seat = self.forget(agent);
        self.export.extend(seat.map(|seat| (agent, seat)));
    }

    /// Its decisions go with it, and so do the senses that wait to be sent, as far as the other plan has them.
    pub fn replan(&mut self, agent: u64, to: usize) {
        let Some(seat) = self.find(agent).filter(|seat| seat.table != to) else { return };
        self.spill_arrays(to);
        let (old, new) = (&self.tables[seat.table].senses, &self.tables[to].senses);
        let pending = self.pending.entry(agent).or_default();
        let in_arrays =
            old.all.iter().enumerate().filter_map(|(number, it)| Some((number, it.array.as_ref()?.get(seat.position))));
        let waiting = in_arrays.chain(std::mem::take(&mut pending.senses)).filter_map(|(sense, value)| {
            let number = new.number("", &old.all[sense].info.name, value.is_id()).ok()?;
            Some((number, value.renumbered(&old.all[sense].info, &new.all[number].info)))
        });
        pending.senses = waiting.collect();

        let mut taken = Vec::new();
        self.vacate(seat, |decided| taken.push((decided.layer.clone(), decided.swap_take(seat.position, agent))));
        let position = self.tables[to].push(agent);
        for (layer, taken) in taken {
            self.tables[to].layer_mut(&layer).put(position, agent, taken);
        }
        let left = self.tables[seat.table].plan.clone();
        self.tables[to].remember_drives(&left);
        self.seats.insert(agent, Seat { table: to, position, ..seat });
        self.replan.push(agent);
    }

    /// Turns a table's waiting arrays into single values. They have none for an agent that is about to join it, and the
    /// starting value would wipe out its own.
    pub fn spill_arrays(&mut self, table: usize) {
        let table = &mut self.tables[table];
        for (sense, array) in
            table.senses.all.iter_mut().enumerate().filter_map(|(number, it)| Some((number, it.array.take()?)))
        {
            for (position, agent) in table.agents.iter().enumerate() {
                let senses = &mut self.pending.entry(*agent).or_default().senses;
                if senses.iter().all(|(other, _)| *other != sense) {
                    senses.push((sense, array.get(position)));
                }
            }
        }
    }
}
