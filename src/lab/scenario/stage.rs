//! The worlds of one playing of a scenario, and which agent is in which.

use crate::engine::{Catalog, Explanation, Frame, Message, Signal, SignalKind, World};
use crate::plan::tools::scenario::{Scenario, Step};

/// Something that the engine refused.
pub struct Refusal {
    pub agent: Option<usize>,
    pub what: String,
}

pub struct Stage<'a> {
    scenario: &'a Scenario,
    plans: &'a [String],
    catalog: &'a Catalog,
    seed: u64,
    /// In the order of their making, so an agent leaves its world before a new one takes it in.
    pub worlds: Vec<World>,
    /// By agent: its id, its world, and what it sent on the latest tick.
    ids: Vec<u64>,
    homes: Vec<usize>,
    pub sent: Vec<Vec<Message>>,
    /// The scenario's own count. A world that was made later has had fewer.
    pub tick: u64,
    pub has_drawn: bool,
}

impl<'a> Stage<'a> {
    pub fn new(scenario: &'a Scenario, plans: &'a [String], catalog: &'a Catalog, seed: u64) -> Stage<'a> {
        let count = scenario.agents.len();
        Stage {
            scenario,
            plans,
            catalog,
            seed,
            worlds: vec![World::staged(seed, scenario.tick_rate, scenario.first_tick - 1)],
            ids: scenario.agents.iter().map(|agent| agent.id).collect(),
            homes: vec![0; count],
            sent: vec![Vec::new(); count],
            tick: 0,
            has_drawn: false,
        }
    }

    pub fn world_of(&self, agent: usize) -> &World {
        &self.worlds[self.homes[agent]]
    }

    pub fn explain(&self, agent: usize) -> Option<Explanation> {
        self.world_of(agent).explain(self.ids[agent])
    }

    pub fn advance(&mut self, due: &[&Step]) -> Result<(), Refusal> {
        self.tick += 1;
        self.sent.iter_mut().for_each(Vec::clear);
        let old_homes = self.homes.clone();
        for step in due.iter().filter(|step| step.changes_world) {
            agents_of(step).for_each(|agent| self.homes[agent] = self.worlds.len());
            self.worlds.push(World::new(self.seed, self.scenario.tick_rate));
        }
        let mut travellers: Vec<(usize, Vec<u8>)> = Vec::new();
        for number in (0..self.worlds.len()).filter(|it| old_homes.contains(it) || self.homes.contains(it)) {
            let leaving: Vec<usize> =
                (0..self.ids.len()).filter(|it| old_homes[*it] == number && self.homes[*it] != number).collect();
            let mut frame = Frame::new();
            for &agent in &leaving {
                frame.export(&self.ids[agent..=agent]);
            }
            for (_, bytes) in travellers.iter().filter(|(agent, _)| self.homes[*agent] == number) {
                frame.import(bytes);
            }
            if self.tick == 1 {
                for (agent, id) in self.scenario.agents.iter().zip(self.ids.chunks(1)) {
                    match &self.scenario.state {
                        Some(state) => frame.import(state),
                        None => frame.spawn(&self.plans[agent.plan], id),
                    };
                }
            }
            for step in due {
                tell(&mut frame, step, &self.ids, |agent| self.homes[agent] == number);
                if let Some(slots) =
                    step.full_slots.as_ref().filter(|_| agents_of(step).any(|it| self.homes[it] == number))
                {
                    self.worlds[number].set_full_slots(slots);
                }
            }
            let decisions = (self.worlds[number].tick(&frame, self.catalog))
                .map_err(|rejected| Refusal { agent: None, what: rejected.message })?;
            self.has_drawn |= decisions.has_drawn();
            if let Some(problem) = decisions.problems().first() {
                let agent = self.ids.iter().position(|id| *id == problem.agent);
                return Err(Refusal { agent, what: problem.message.clone() });
            }
            for message in decisions.emitted() {
                if let Ok(agent) = self.ids.binary_search(&message.agent) {
                    self.sent[agent].push(message.clone());
                }
            }
            travellers.extend(leaving.into_iter().zip(decisions.exported().iter().cloned()));
        }
        if self.tick == 1 && self.explain(0).is_none() {
            let what = "the test's `state` is of another agent than its `id` names".to_owned();
            return Err(Refusal { agent: None, what });
        }
        Ok(())
    }
}

fn agents_of(step: &Step) -> impl Iterator<Item = usize> {
    step.cues.iter().flat_map(|cue| cue.agents.iter().copied())
}

/// Puts into one world's frame what a step says to its agents there.
fn tell<'f>(frame: &mut Frame<'f>, step: &'f Step, ids: &'f [u64], is_here: impl Fn(usize) -> bool) {
    if agents_of(step).any(&is_here) {
        for (name, value) in &step.world_senses {
            frame.world(name, *value);
        }
    }
    for cue in &step.cues {
        for agent in cue.agents.iter().copied().filter(|agent| is_here(*agent)) {
            let senses = cue.senses.iter().map(|(name, value)| (name.as_str(), *value));
            frame.row(ids[agent], senses, cue.ids.iter().map(|(name, id)| (name.as_str(), *id)));
            if let Some((kind, drive)) = &cue.signal {
                frame.signal(Signal::new(ids[agent], SignalKind::ALL[*kind]).drive(drive));
            }
            if step.pauses {
                frame.pause(&ids[agent..=agent]);
            }
            if step.resumes {
                frame.resume(&ids[agent..=agent]);
            }
        }
    }
}
