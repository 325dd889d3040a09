//! Draws each tick's plans, agents, senses and signals, for the model and as a frame for the engine.

use std::collections::BTreeMap;

use ergo::engine::{Batch, Catalog, Frame, Signal, SignalKind};
use ergo::plan::Plan;
use fastrand::Rng;

use super::compare::Seen;
use crate::model::{self, Version};
use crate::random_plan::{self, Language, Role, edited, random_plan};

const KINDS: [SignalKind; 12] = {
    use SignalKind::*;
    [
        Urgent,
        Calm,
        GoalReached,
        GoalReached,
        Interrupted,
        Cancelled,
        ActionDone,
        ActionDone,
        ActionDone,
        ActionFailed,
        ActionFailed,
        ActionFailed,
    ]
};

/// One plan's agents, with this tick's input.
#[derive(Default)]
pub struct Group {
    pub model: Version,
    version: u64,
    pub order: Vec<u64>,
    order_changed: bool,
    spawned: Vec<u64>,
    columns: Vec<(&'static str, Vec<f32>, Vec<bool>)>,
}

pub struct Game {
    language: Language,
    rng: Rng,
    pub seed: u64,
    pub tick: u64,
    pub catalog: Catalog,
    pub groups: [Group; 2],
    pub agents: BTreeMap<u64, model::Agent>,
    despawned: Vec<u64>,
    signals: Vec<(u64, model::Signal)>,
    pub stale: usize,
}

fn compile(plan: &random_plan::Plan) -> Plan {
    let (name, text) = plan.files.last().unwrap();
    let read = |path: &str| {
        let file = plan.files.iter().find(|file| file.0 == path).ok_or(std::io::ErrorKind::NotFound)?;
        Ok(file.1.clone().into_bytes())
    };
    Plan::from_bytes_with(text.as_bytes(), name, read).unwrap_or_else(|error| panic!("{error}\n{}", plan.text()))
}

impl Game {
    pub fn new(seed: u64, language: Language) -> Game {
        Game {
            language,
            rng: Rng::with_seed(seed),
            seed,
            tick: 0,
            catalog: Catalog::new(),
            groups: Default::default(),
            agents: BTreeMap::new(),
            despawned: vec![],
            signals: vec![],
            stale: 0,
        }
    }

    /// Draws the next input, and steps the model with it.
    pub fn advance(&mut self, seen: &mut Seen) {
        self.tick += 1;
        (self.despawned, self.signals, self.stale) = (Vec::new(), Vec::new(), 0);
        for number in 0..2 {
            if self.tick == 1 || self.rng.u32(..25) == 0 {
                self.change_plan(number, seen);
            }
            self.despawn(number);
        }
        for number in 0..2 {
            self.spawn(number);
            self.sense(number);
            for agent in self.groups[number].order.clone() {
                let signals = self.draw_signals(number);
                self.stale += self.agents.get_mut(&agent).unwrap().tick(
                    &self.groups[number].model,
                    &signals,
                    self.seed,
                    self.tick,
                    &mut seen.happenings,
                );
                self.signals.extend(signals.into_iter().map(|signal| (agent, signal)));
            }
        }
        self.rng.shuffle(&mut self.signals);
    }

    fn change_plan(&mut self, number: usize, seen: &mut Seen) {
        let group = &mut self.groups[number];
        let model = Version::new(if self.tick > 1 && self.rng.bool() {
            edited(&group.model.plan, &mut self.rng)
        } else {
            // Agents must also be able to go from a plain plan to a full one, and back.
            let language = if self.rng.u32(..12) == 0 { Language::Plain } else { self.language };
            random_plan(["one", "two"][number], language, &mut self.rng)
        });
        group.version = self.catalog.add(compile(&model.plan));
        for agent in &group.order {
            self.agents.get_mut(agent).unwrap().migrate(&group.model, &model, self.tick, &mut seen.happenings);
        }
        group.model = model;
        seen.plans += 1;
    }

    fn despawn(&mut self, number: usize) {
        let group = &mut self.groups[number];
        let count = match self.rng.u32(..40) {
            0 => group.order.len() * 3 / 4,
            1..=8 => self.rng.usize(..6).min(group.order.len()),
            _ => 0,
        };
        for _ in 0..count {
            let index = self.rng.usize(..group.order.len());
            let agent =
                if self.seed.is_multiple_of(2) { group.order.swap_remove(index) } else { group.order.remove(index) };
            self.agents.remove(&agent);
            self.despawned.push(agent);
        }
        group.order_changed = count > 0 || self.tick == 1;
    }

    fn spawn(&mut self, number: usize) {
        let group = &mut self.groups[number];
        // Most full games are small, since more plans find more than more agents do.
        let at_first =
            if self.language == Language::Plain || self.seed.is_multiple_of(7) { [150, 20] } else { [16, 12] };
        let count = if self.tick == 1 { at_first[number] } else { self.rng.usize(..24).saturating_sub(18) };
        group.spawned.clear();
        for _ in 0..count {
            let reused = self.rng.choice(&self.despawned).filter(|agent| !self.agents.contains_key(agent));
            let agent = reused.copied().unwrap_or_else(|| self.rng.u64(..));
            self.agents.insert(agent, model::Agent::new(agent, &group.model));
            group.spawned.push(agent);
        }
        group.order.extend(&group.spawned);
        group.order_changed |= count > 0;
        // A shuffle ends the moving of agents to keep them in order, so some games have none.
        if self.rng.u32(..12) == 0 && !self.seed.is_multiple_of(4) {
            self.rng.shuffle(&mut group.order);
            group.order_changed = true;
        }
    }

    fn sense(&mut self, number: usize) {
        let group = &mut self.groups[number];
        group.columns.clear();
        for it in &group.model.plan.senses {
            let as_bools = match self.rng.u32(..10) {
                0..=3 => continue,
                // Memory is mostly left to the plan.
                _ if it.role == Role::Memory && self.rng.u32(..6) > 0 => continue,
                kind => kind == 4,
            };
            let values = group.order.iter().map(|agent| {
                let sense = self.agents.get_mut(agent).unwrap().mind.senses.get_mut(it.name).unwrap();
                *sense = match self.rng.u32(..60) {
                    _ if as_bools => f32::from(self.rng.bool()),
                    roll if it.role == Role::Event => f32::from(roll < 20),
                    0..=14 if !it.values.is_empty() => self.rng.u32(..3) as f32,
                    0..=13 => *self.rng.choice(&[0.0, 0.0, 0.1, 1.0, 2.0, 2.5, -1.0, f32::INFINITY]).unwrap(),
                    14 => 7.0,
                    _ => *sense,
                };
                *sense
            });
            let values: Vec<f32> = values.collect();
            let bools = values.iter().filter(|_| as_bools).map(|value| *value != 0.0).collect();
            group.columns.push((it.name, values, bools));
        }
    }

    fn draw_signals(&mut self, number: usize) -> Vec<model::Signal> {
        let count = self.rng.u32(..7).saturating_sub(4);
        let mut signals: Vec<_> = (0..count).map(|_| self.signal(number)).collect();
        // Nested steps need a longer run of success to get anywhere.
        if self.language == Language::Full && self.rng.u32(..3) > 0 {
            signals.iter_mut().for_each(|signal| signal.kind = SignalKind::ActionDone);
        }
        signals
    }

    fn signal(&mut self, number: usize) -> model::Signal {
        let kind = *self.rng.choice(&KINDS).unwrap();
        let drive = self.rng.choice(&self.groups[number].model.plan.drives).unwrap();
        let may_name = drive.arbiter == "ramp" || !matches!(kind, SignalKind::Urgent | SignalKind::Calm);
        let drive = if may_name && self.rng.u32(..4) == 0 { drive.name.to_owned() } else { String::new() };
        model::Signal {
            kind,
            drive,
            tick: if self.rng.u32(..4) == 0 { self.tick.saturating_sub(self.rng.u64(1..5)) } else { 0 },
        }
    }

    pub fn frame(&self, as_rows: bool) -> Frame<'_> {
        let mut frame = Frame::new();
        frame.despawn(&self.despawned);
        for Group { model: Version { plan, .. }, version, order, order_changed, spawned, columns } in &self.groups {
            frame.use_plan(&plan.name, *version).spawn(&plan.name, spawned);
            if as_rows {
                for (index, agent) in order.iter().enumerate() {
                    frame.senses(*agent, columns.iter().map(|(name, values, _)| (*name, values[index])));
                }
                continue;
            }
            let batch = if *order_changed || self.tick.is_multiple_of(3) {
                Batch::new(&plan.name, order)
            } else {
                Batch::same_agents(&plan.name)
            };
            frame.batch(columns.iter().fold(batch, |batch, (name, values, bools)| {
                if bools.is_empty() { batch.floats(name, values) } else { batch.bools(name, bools) }
            }));
        }
        for (agent, signal) in &self.signals {
            frame.signal(Signal::new(*agent, signal.kind).drive(&signal.drive).answering(signal.tick));
        }
        frame
    }
}
