//! A world, with a method for each part of a frame. They must be called in the order in which the parts apply.

use std::collections::BTreeMap;
use std::rc::Rc;

use ergo::engine::ProblemKind;

use super::agent::{Agent, Signal};
use super::arguments::Message;
use super::happening::{Happening, Tally};
use super::tickets::grant_tickets;
use super::version::Version;
use crate::random_plan::Role;

#[derive(Default)]
pub struct World {
    pub seed: u64,
    /// That of the frame in progress, and then the latest.
    pub tick: u64,
    pub versions: BTreeMap<String, Rc<Version>>,
    pub agents: BTreeMap<u64, Agent>,
    senses: BTreeMap<&'static str, f32>,
    // These are about the latest frame.
    pub messages: Vec<(u64, Message)>,
    pub problems: Vec<(ProblemKind, u64)>,
    /// The agents that took another version or were imported, on this tick or since they last ran.
    pub moved: Vec<u64>,
}

impl World {
    pub fn new(seed: u64, tick: u64) -> World {
        World { seed, tick, ..World::default() }
    }

    pub fn begin_frame(&mut self) {
        self.tick += 1;
        (self.messages, self.problems) = (vec![], vec![]);
    }

    fn agent(&mut self, id: u64) -> Option<&mut Agent> {
        let agent = self.agents.get_mut(&id);
        self.problems.extend(agent.is_none().then_some((ProblemKind::NoSuchAgent, id)));
        agent
    }

    pub fn use_version(&mut self, version: Version, keeps_running: bool, tally: &mut Tally) {
        let version = Rc::new(version);
        for agent in self.agents.values_mut().filter(|agent| agent.version.plan.name == version.plan.name) {
            agent.migrate(&version, keeps_running, tally);
        }
        self.versions.insert(version.plan.name.clone(), version);
    }

    pub fn export(&mut self, id: u64, tally: &mut Tally) -> Option<Agent> {
        self.agent(id)?.leave(tally);
        self.agents.remove(&id)
    }

    pub fn despawn(&mut self, id: u64) {
        self.agents.remove(&id);
    }

    pub fn spawn(&mut self, plan: &str, id: u64) {
        self.agents.insert(id, Agent::new(id, &self.versions[plan]));
    }

    /// Returns whether its id was free.
    pub fn import(&mut self, mut agent: Agent, tally: &mut Tally) -> bool {
        if self.agents.contains_key(&agent.id) {
            self.problems.push((ProblemKind::AgentExists, agent.id));
            return false;
        }
        agent.arrive(&self.versions[&agent.version.plan.name], self.tick - 1, tally);
        self.agents.insert(agent.id, agent);
        true
    }

    pub fn replan(&mut self, plan: &str, id: u64, tally: &mut Tally) {
        let version = self.versions[plan].clone();
        if let Some(agent) = self.agent(id).filter(|agent| agent.version.plan.name != plan) {
            tally.note(Happening::Replanned);
            agent.change_plan(&version, tally);
        }
    }

    pub fn set_paused(&mut self, id: u64, is_paused: bool) {
        if let Some(agent) = self.agent(id) {
            agent.is_paused = is_paused;
        }
    }

    pub fn set_sense(&mut self, name: &'static str, value: f32) {
        self.senses.insert(name, value);
    }

    pub fn signal(&mut self, id: u64, signal: Signal) {
        let Some(agent) = self.agent(id) else { return };
        if signal.fits(&agent.version.plan) {
            agent.signals.push(signal);
        } else {
            self.problems.push((ProblemKind::BadSignal, id));
        }
    }

    pub fn end_frame(&mut self, tally: &mut Tally) {
        self.moved = self.agents.values().filter(|agent| agent.has_moved).map(|agent| agent.id).collect();
        for agent in self.agents.values_mut() {
            for sense in agent.version.plan.senses.iter().filter(|sense| sense.role == Role::World) {
                agent.mind.senses.insert(sense.name, self.senses.get(sense.name).copied().unwrap_or(sense.start));
            }
            if agent.is_paused {
                agent.sit_out(tally);
                continue;
            }
            // A signal that waited may no longer fit the agent's plan.
            let unfit = agent.signals.extract_if(.., |signal| !signal.fits(&agent.version.plan));
            self.problems.extend(unfit.map(|_| (ProblemKind::BadSignal, agent.id)));
            let (messages, stale) = agent.tick(self.seed, self.tick, tally);
            self.messages.extend(messages.into_iter().map(|message| (agent.id, message)));
            self.problems.extend(std::iter::repeat_n((ProblemKind::StaleSignal, agent.id), stale));
        }
        grant_tickets(&mut self.agents, tally);
    }
}
