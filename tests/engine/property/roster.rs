//! Draws which agents come, go, change plan, pause and resume.

use super::game::{Game, PLANS};
use super::stage::Stage;
use crate::model::Tally;

/// No agent has this id.
const NOBODY: u64 = 12_345;

impl Game {
    pub fn change_agents(&mut self, stage: &mut Stage, tally: &mut Tally) {
        if self.is_full() {
            self.export(stage, tally);
        }
        (0..2).for_each(|number| self.despawn(stage, number));
        (0..2).for_each(|number| self.spawn(stage, number));
        if self.is_full() {
            self.import(stage, tally);
            self.replan(stage, tally);
            self.pause(stage);
        }
        for (order, is_reordered) in stage.orders.iter_mut().zip(&mut stage.input.is_reordered) {
            // A shuffle ends the moving of agents to keep them in order, so some games have none.
            if self.rng.u32(..12) == 0 && !self.seed.is_multiple_of(4) {
                self.rng.shuffle(order);
                *is_reordered = true;
            }
        }
    }

    /// On one frame in so many: a few agents, seldom most of them, and seldom one that does not exist.
    fn some_agents(&mut self, stage: &Stage, one_in: u32) -> Vec<u64> {
        if self.rng.u32(..one_in) > 0 {
            return vec![];
        }
        let mut agents: Vec<u64> = stage.model.agents.keys().copied().collect();
        self.rng.shuffle(&mut agents);
        agents.truncate(if self.rng.u32(..12) == 0 { agents.len() * 2 / 3 } else { self.rng.usize(1..5) });
        agents.extend((self.rng.u32(..20) == 0).then_some(NOBODY));
        agents
    }

    fn take_out_of_order(&self, stage: &mut Stage, agent: u64) {
        for (order, is_reordered) in stage.orders.iter_mut().zip(&mut stage.input.is_reordered) {
            if let Some(index) = order.iter().position(|it| *it == agent) {
                _ = if self.seed.is_multiple_of(2) { order.swap_remove(index) } else { order.remove(index) };
                *is_reordered = true;
            }
        }
    }

    fn put_last_in_order(&self, stage: &mut Stage, agent: u64) {
        let number = usize::from(stage.model.agents[&agent].version.plan.name == PLANS[1]);
        stage.orders[number].push(agent);
        stage.input.is_reordered[number] = true;
    }

    fn export(&mut self, stage: &mut Stage, tally: &mut Tally) {
        for agent in self.some_agents(stage, 4) {
            stage.input.exported.push(agent);
            stage.input.leavers.push(stage.model.export(agent, tally));
            self.take_out_of_order(stage, agent);
        }
    }

    fn despawn(&mut self, stage: &mut Stage, number: usize) {
        let size = stage.orders[number].len();
        let count = match self.rng.u32(..if self.is_full() { 80 } else { 40 }) {
            0 => size * 3 / 4,
            1..=8 => self.rng.usize(..6).min(size),
            _ => 0,
        };
        for _ in 0..count {
            let agent = *self.rng.choice(&stage.orders[number]).unwrap();
            stage.model.despawn(agent);
            stage.input.despawned.push(agent);
            self.take_out_of_order(stage, agent);
        }
    }

    fn spawn(&mut self, stage: &mut Stage, number: usize) {
        let count = match stage.is_first_frame() {
            true => stage.crowd[number],
            false if !stage.leads() => 0,
            false => self.rng.usize(..24).saturating_sub(if self.is_full() { 20 } else { 18 }),
        };
        for _ in 0..count {
            let gone = stage.input.despawned.iter().chain(&stage.input.exported).filter(|agent| **agent != NOBODY);
            let reused = self.rng.choice(gone.collect::<Vec<_>>()).filter(|it| !stage.model.agents.contains_key(it));
            let agent = reused.copied().unwrap_or_else(|| self.rng.u64(..));
            stage.model.spawn(PLANS[number], agent);
            stage.input.spawned[number].push(agent);
            self.put_last_in_order(stage, agent);
        }
    }

    fn import(&mut self, stage: &mut Stage, tally: &mut Tally) {
        for traveller in std::mem::take(&mut self.travellers) {
            let arrives = self.rng.bool();
            if arrives && stage.model.import(traveller.agent.clone(), tally) {
                self.put_last_in_order(stage, traveller.agent.id);
            }
            // The same bytes may be put in twice.
            if !arrives || self.rng.u32(..20) == 0 {
                self.travellers.push(traveller.clone());
            }
            stage.input.imported.extend(arrives.then_some(traveller));
        }
    }

    fn replan(&mut self, stage: &mut Stage, tally: &mut Tally) {
        for agent in self.some_agents(stage, 4) {
            let number = self.rng.usize(..2);
            let moves = stage.orders[1 - number].contains(&agent);
            stage.model.replan(PLANS[number], agent, tally);
            stage.input.replanned[number].push(agent);
            if moves {
                self.take_out_of_order(stage, agent);
                self.put_last_in_order(stage, agent);
            }
        }
    }

    fn pause(&mut self, stage: &mut Stage) {
        // An engine may take a shorter way while no one is paused.
        if self.seed % 6 == 5 {
            return;
        }
        stage.input.paused = self.some_agents(stage, 3);
        stage.input.paused.iter().for_each(|agent| stage.model.set_paused(*agent, true));
        let mut resumed = self.some_agents(stage, 10);
        let paused = stage.model.agents.values().filter(|agent| agent.is_paused);
        resumed.extend(paused.map(|agent| agent.id).filter(|_| self.rng.u32(..5) == 0));
        resumed.iter().for_each(|agent| stage.model.set_paused(*agent, false));
        stage.input.resumed = resumed;
    }
}
