//! How large a world would be after a frame, so that a limit can refuse the frame before it is applied.

use std::sync::Arc;

use foldhash::HashMap;

use super::check::{Checked, batch_ids};
use crate::engine::api::{Frame, each_agent};
use crate::engine::snapshot::{agent_heading, most_agent_bytes};
use crate::engine::state::{Population, WorldState};
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Never too low, and free.
    UpperBound,
    /// Costs a look-up for each id in the frame.
    Exact,
}

/// One plan's part.
#[derive(Debug)]
pub struct SizeEstimate {
    pub plan: Arc<Plan>,
    pub agents: usize,
    /// How many of its agents the frame takes out.
    pub exported: usize,
    /// The length of the frame's batch.
    pub batched: usize,
    /// The agents that the batch names.
    named: usize,
    /// The seats that hold memory, taken or not.
    seats: usize,
    /// The length of the last batch, which is kept even if this frame has none.
    last_batch: usize,
}

impl SizeEstimate {
    fn empty(plan: &Arc<Plan>) -> SizeEstimate {
        SizeEstimate { plan: plan.clone(), agents: 0, exported: 0, batched: 0, named: 0, seats: 0, last_batch: 0 }
    }

    /// The agents that the reply lists as rows.
    pub fn unbatched(&self) -> usize {
        self.agents - self.named
    }

    /// The most that the exported ones can take in the reply.
    pub fn exported_bytes(&self) -> usize {
        if self.exported == 0 { 0 } else { self.exported.saturating_mul(most_agent_bytes(&self.plan)) }
    }

    /// The most memory that these agents can come to need.
    pub fn bytes(&self) -> usize {
        Population::most_bytes(&self.plan, self.seats.max(self.agents), self.last_batch)
    }
}

pub fn estimate(world: &WorldState, frame: &Frame, checked: &Checked, precision: Precision) -> Vec<SizeEstimate> {
    let present = |Population { seats, order, .. }: &Population| SizeEstimate {
        agents: seats.agents,
        seats: seats.capacity(),
        last_batch: order.len(),
        ..SizeEstimate::empty(&seats.plan.plan)
    };
    let mut parts: Vec<SizeEstimate> = world.populations.iter().map(present).collect();
    let mut new_numbers = HashMap::default();
    for adopted in &checked.adopt {
        match world.population_numbers.get(adopted.plan.name()) {
            Some(number) => parts[*number].plan = adopted.plan.clone(),
            None => {
                new_numbers.insert(adopted.plan.name(), parts.len());
                parts.push(SizeEstimate::empty(&adopted.plan));
            }
        }
    }
    let number_of = |plan: &str| world.population_numbers.get(plan).copied().unwrap_or_else(|| new_numbers[plan]);
    for at in each_agent(&frame.export).filter_map(|agent| world.directory.index().get(agent)) {
        parts[at.population as usize].exported += 1;
    }
    match precision {
        Precision::UpperBound => count_roughly(world, frame, number_of, &mut parts),
        Precision::Exact => count_exactly(world, frame, number_of, &mut parts),
    }
    for batch in &frame.batches {
        let part = &mut parts[number_of(batch.plan)];
        part.batched = batch_ids(world, batch).map_or(0, <[_]>::len);
        part.last_batch = part.batched;
    }
    parts
}

fn count_roughly(world: &WorldState, frame: &Frame, number_of: impl Fn(&str) -> usize, parts: &mut [SizeEstimate]) {
    for (plan, agents) in frame.spawn.iter().chain(&frame.replan) {
        parts[number_of(plan)].agents += agents.len();
    }
    for (_, plan) in frame.import.iter().filter_map(|bytes| agent_heading(bytes)) {
        parts[number_of(plan)].agents += 1;
    }
    for batch in frame.batches.iter().filter(|batch| batch.agents.is_none()) {
        if let Some(population) = world.population(batch.plan).filter(|it| it.order.is_current(None)) {
            parts[number_of(batch.plan)].named = population.order.named();
        }
    }
}

fn count_exactly(world: &WorldState, frame: &Frame, number_of: impl Fn(&str) -> usize, parts: &mut [SizeEstimate]) {
    let index = world.directory.index();
    // The population that the frame leaves each agent in, where that is not its present seat.
    let mut moved: HashMap<u64, Option<usize>> = HashMap::default();
    let mut change = |agent: u64, from_there: bool, to: Option<usize>| {
        let from = moved.get(&agent).copied().unwrap_or_else(|| Some(index.get(agent)?.population as usize));
        if from.is_some() == from_there {
            from.into_iter().for_each(|number| parts[number].agents -= 1);
            to.into_iter().for_each(|number| parts[number].agents += 1);
            moved.insert(agent, to);
        }
    };
    each_agent(&frame.export).chain(each_agent(&frame.despawn)).for_each(|agent| change(agent, true, None));
    for (plan, agents) in &frame.spawn {
        let number = number_of(plan);
        agents.iter().for_each(|agent| change(*agent, false, Some(number)));
    }
    for (agent, plan) in frame.import.iter().filter_map(|bytes| agent_heading(bytes)) {
        change(agent, false, Some(number_of(plan)));
    }
    for (plan, agents) in &frame.replan {
        let number = number_of(plan);
        agents.iter().for_each(|agent| change(*agent, true, Some(number)));
    }
    for batch in &frame.batches {
        let number = number_of(batch.plan);
        let mut seen = vec![false; parts[number].seats];
        for agent in batch_ids(world, batch).unwrap_or_default().iter().map(|id| u64::from_le_bytes(*id)) {
            let first_mention = match moved.get_mut(&agent) {
                Some(to) => to.take_if(|to| *to == number).is_some(),
                None => (index.get(agent))
                    .is_some_and(|at| at.population as usize == number && !std::mem::replace(&mut seen[at.seat], true)),
            };
            parts[number].named += usize::from(first_mention);
        }
    }
}
