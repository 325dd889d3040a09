//! The arguments of every agent's latest decisions. The server sends only those that change.

use std::sync::Arc;

use ergo_proto::v1::{Decisions, Frame};
use foldhash::HashMap;

use crate::agent_table::SentBatch;
use crate::arguments::{ArgumentList, Arguments, numbers_in, unpack};
use crate::array::ids_in;

/// By layer, and then by agent. It follows the answers alone, whatever the game has done since their frames.
#[derive(Default)]
pub(crate) struct Passed(HashMap<String, HashMap<u64, ArgumentList>>);

impl Passed {
    pub fn of(&self, agent: u64, layer: &str) -> Arguments<'_> {
        let list = (!self.0.is_empty()).then(|| self.0.get(layer)?.get(&agent)).flatten();
        Arguments(list.map_or(&[], Vec::as_slice))
    }

    pub fn follow(&mut self, frame: &Frame, batches: &[SentBatch], answer: &Decisions, texts: &[Arc<str>]) {
        // Another plan or version may pass nothing, and then says nothing.
        let reloaded = batches.iter().filter(|batch| frame.plans.iter().any(|plan| plan.name == batch.plan.name));
        let moved = frame.replan.iter().flat_map(|part| &part.agents).chain(&frame.despawn).chain(&frame.export_agents);
        let void = moved.copied().chain(reloaded.flat_map(|batch| ids_in(&batch.agents)));
        for agent in void.take(if self.0.is_empty() { 0 } else { usize::MAX }) {
            self.0.values_mut().for_each(|by_agent| _ = by_agent.remove(&agent));
        }

        for (sent, answer) in batches.iter().zip(&answer.batches) {
            let agent_at = |position: usize| Some(u64::from_le_bytes(*sent.agents.as_chunks().0.get(position)?));
            for (layer, answer) in sent.layers(answer).filter(|(_, answer)| !answer.with_arguments.is_empty()) {
                let by_agent = self.0.entry(layer.to_owned()).or_default();
                for agent in numbers_in(&answer.with_arguments).filter_map(agent_at) {
                    by_agent.entry(agent).and_modify(Vec::clear);
                }
                for (position, name, value) in unpack(&answer.arguments, texts) {
                    if let Some(agent) = agent_at(position) {
                        by_agent.entry(agent).or_default().push((name, value));
                    }
                }
            }
        }
    }
}
