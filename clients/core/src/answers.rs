//! Takes an answer's decisions to the agents that its frame meant, wherever they are by now.

use ergo_proto::v1::{BatchDecisions, Decisions};

use crate::agent_table::SentBatch;
use crate::array::ids_in;
use crate::decided::{Loose, behaviours_in};
use crate::frame_builder::{FrameBuilder, Seat, SentFrame};

impl FrameBuilder {
    /// Takes the answer to the oldest frame in flight, and returns that. Changes nothing if it does not fit.
    pub fn take_decisions(&mut self, answer: &Decisions) -> Option<SentFrame> {
        let SentFrame { frame, batches, .. } = self.in_flight.front()?;
        let fits = frame.tick == answer.tick
            && frame.export_agents.len() == answer.exported_agents.len()
            && batches.len() == answer.batches.len()
            && batches.iter().zip(&answer.batches).all(|(sent, answer)| sent.fits(answer));
        let sent = fits.then(|| self.in_flight.pop_front()).flatten()?;

        let (mut batches, mut scattered) = (sent.batches.iter().zip(&answer.batches).peekable(), Vec::new());
        for (number, table) in self.tables.iter_mut().enumerate() {
            let batch = batches.next_if(|(sent, _)| sent.table == number);
            if !table.begin_tick(answer.tick, batch) {
                scattered.extend(batch);
            }
        }
        for (batch, answer_to_it) in scattered {
            for layer in batch.layers(answer_to_it) {
                self.take_each(answer.tick, batch, layer);
            }
        }
        for &agent in &sent.newcomers {
            let Some(seat) = self.seat_on(answer.tick, agent) else { continue };
            self.tables[seat.table]
                .layers
                .iter_mut()
                .for_each(|decided| decided.count_as_started(seat.position, agent));
        }
        Some(sent)
    }

    /// The seat of the agent that the frame of this tick means by an id, if it is still here.
    pub fn seat_on(&self, tick: u64, agent: u64) -> Option<Seat> {
        self.find(agent).filter(|seat| seat.spawned_on <= tick)
    }

    fn take_each(&mut self, tick: u64, sent: &SentBatch, (layer, answer): (&str, &BatchDecisions)) {
        let own_layer = self.tables[sent.table].layer_number(layer);
        for ((guess, agent), (number, &started)) in
            ids_in(&sent.agents).enumerate().zip(behaviours_in(answer).zip(&answer.started))
        {
            let table = &mut self.tables[sent.table];
            if table.agents.get(guess) == Some(&agent) && table.layers[0].was_decided_earlier(guess) {
                table.layers[own_layer].take_one(guess, number, started);
                continue;
            }
            let Some(Seat { table, position, .. }) = self.seat_on(tick, agent) else { continue };
            if table == sent.table {
                self.tables[table].layers[own_layer].take_one(position, number, started);
            } else {
                let decision = Loose { plan: sent.plan.clone(), number, tick };
                self.tables[table].layer_mut(layer).take_foreign(position, agent, decision, started);
            }
        }
    }
}
