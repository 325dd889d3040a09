//! What a game reads from its world, as of the latest answer that it has taken.

use std::collections::BTreeSet;

use ergo_proto::v1::PlanInfo;

use crate::arguments::{KeptMessage, Message};
use crate::decided::Decided;
use crate::decision::Decision;
use crate::mistake::Mistake;
use crate::world_state::WorldState;

#[allow(missing_docs, reason = "each is documented on ergo_client::World")]
impl WorldState {
    pub fn agents(&self, plan: &str) -> &[u64] {
        self.table(plan).map_or(&[], |table| &table.agents)
    }

    pub fn position(&self, agent: u64) -> Option<(&str, usize)> {
        self.builder.find(agent).map(|seat| (self.builder.tables[seat.table].plan.name.as_str(), seat.position))
    }

    pub fn holds_id(&self, plan: &str, sense: &str) -> bool {
        self.table(plan).is_some_and(|table| {
            let is_current = |number: usize| table.senses.all[number].in_plan;
            table.senses.find(sense, true).is_some() && !table.senses.find(sense, false).is_some_and(is_current)
        })
    }

    pub fn decision(&self, agent: u64, layer: &str) -> Option<Decision<'_>> {
        let seat = self.builder.find(agent)?;
        let table = &self.builder.tables[seat.table];
        table.layer(layer)?.at(seat.position, &table.agents).map(|it| self.with_arguments(it))
    }

    pub fn decisions(&self, layer: &str) -> impl Iterator<Item = Decision<'_>> {
        let all = self
            .in_layer(layer)
            .flat_map(|(decided, agents)| (0..agents.len()).filter_map(|it| decided.at(it, agents)));
        all.map(|it| self.with_arguments(it))
    }

    pub fn started(&self, layer: &str) -> impl Iterator<Item = Decision<'_>> {
        self.in_layer(layer).flat_map(|(decided, agents)| decided.started(agents)).map(|it| self.with_arguments(it))
    }

    pub fn stopped(&self, layer: &str) -> impl Iterator<Item = Decision<'_>> {
        self.in_layer(layer).flat_map(|(decided, agents)| decided.stopped(agents))
    }

    fn in_layer(&self, layer: &str) -> impl Iterator<Item = (&Decided, &[u64])> {
        self.builder.tables.iter().filter_map(move |table| Some((table.layer(layer)?, &table.agents[..])))
    }

    #[inline]
    fn with_arguments<'w>(&'w self, decision: Decision<'w>) -> Decision<'w> {
        Decision { arguments: self.passed.of(decision.agent, decision.layer), ..decision }
    }

    pub fn emitted(&self) -> impl ExactSizeIterator<Item = Message<'_>> {
        self.emitted.iter().map(KeptMessage::borrow)
    }

    pub fn exported(&self) -> impl ExactSizeIterator<Item = (u64, &[u8])> {
        self.exported.iter().map(|(agent, bytes)| (*agent, &bytes[..]))
    }

    pub fn unhandled(&self, plan: &str, handled: &[impl AsRef<str>]) -> Result<Vec<&str>, Mistake> {
        let plan = &self.builder.tables[self.table_number(plan)?].plan;
        let actions = plan.behaviours.iter().map(|behaviour| &behaviour.action).filter(|action| !action.is_empty());
        let names = BTreeSet::from_iter(actions.chain(&plan.messages).map(String::as_str));
        Ok(names.into_iter().filter(|name| handled.iter().all(|it| it.as_ref() != *name)).collect())
    }

    pub fn behaviours(&self, plan: &str) -> &[u16] {
        self.table(plan).map_or(&[], |table| &table.layers[0].latest.numbers)
    }

    pub fn plan(&self, plan: &str) -> Option<&PlanInfo> {
        self.table(plan).map(|table| &**table.deciding_plan().unwrap_or(&table.plan))
    }

    pub fn latest_tick(&self) -> u64 {
        self.tick
    }

    pub fn durable_tick(&self) -> u64 {
        self.durable_tick
    }
}
