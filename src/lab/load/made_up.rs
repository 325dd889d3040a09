//! One made-up world: its next frame, given its last decisions.

use std::sync::Arc;

use bytes::Bytes;
use ergo_client::proto::{AgentSenses, Batch, Column, Decisions, Frame, PlanVersion, Signal, SignalKind, Spawn};
use fastrand::Rng;
use foldhash::HashMap;

use super::job::{Job, Shape};
use super::senses::SenseModel;
use crate::engine::little_endian;
use crate::plan::Plan;

/// Half of a game's signals report on actions.
const SIGNALS: [SignalKind; 8] = {
    use SignalKind::*;
    [ActionDone, ActionDone, ActionDone, ActionFailed, GoalReached, GoalReached, Interrupted, Urgent]
};

const FRAMES_IN_A_LOOP: usize = 200;

#[derive(Clone)]
pub(super) struct MadeUp {
    plan: Arc<Plan>,
    /// Until the first frame has named it.
    version: Option<PlanVersion>,
    shape: Shape,
    models: Arc<[SenseModel]>,
    rng: Rng,
    ids: Vec<u64>,
    senses: Vec<Vec<f32>>,
    behaviours: Vec<u16>,
    /// Empty if none is.
    is_paused: Vec<bool>,
    /// For a copy: the senses that it was made with, and its frames since.
    origin: Option<(Vec<Vec<f32>>, usize)>,
}

impl MadeUp {
    pub fn new(job: &Job, models: Arc<[SenseModel]>, seed: u64) -> MadeUp {
        let mut rng = Rng::with_seed(seed);
        let agents = job.shape.agents;
        MadeUp {
            ids: (0..agents).map(|_| rng.u64(..)).collect(),
            senses: models.iter().map(|model| (0..agents).map(|_| model.draw(&mut rng)).collect()).collect(),
            behaviours: vec![0; agents],
            is_paused: Vec::new(),
            origin: None,
            plan: job.plans[0].plan.clone(),
            version: job.plan_versions().pop(),
            shape: job.shape,
            models,
            rng,
        }
    }

    /// For the baseline, whose decisions never change. Its senses would come to rest at their limits, and then not be sent.
    pub fn looping_copy(&self) -> MadeUp {
        MadeUp { origin: Some((self.senses.clone(), 0)), ..self.clone() }
    }

    /// The agents that a batch with `same_agents` would be for.
    pub fn last_order(&self) -> Batch {
        Batch {
            plan: self.plan.name().to_owned(),
            agents: Bytes::copy_from_slice(&little_endian(&self.ids)),
            ..Batch::default()
        }
    }

    pub fn frame(&mut self) -> Frame {
        let name = self.plan.name().to_owned();
        let mut frame = Frame { plans: Vec::from_iter(self.version.take()), ..Frame::default() };
        let is_first = !frame.plans.is_empty();
        let spawned = if is_first { self.ids.clone() } else { self.replace_agents(&mut frame.despawn) };
        let same_agents = spawned.is_empty() && !self.shape.shuffle;
        for agent in spawned.iter().filter(|_| self.shape.paused > 0.0) {
            self.is_paused.push(self.rng.f64() < self.shape.paused);
            frame.pause.extend((self.is_paused.last() == Some(&true)).then_some(agent));
        }
        frame.spawn.extend((!spawned.is_empty()).then(|| Spawn { plan: name.clone(), agents: spawned }));
        if let Some((senses, frames)) = self.origin.as_mut().filter(|_| self.shape.changing.is_none()) {
            *frames += 1;
            if frames.is_multiple_of(FRAMES_IN_A_LOOP) {
                self.senses.clone_from(senses);
            }
        }
        for (model, values) in self.models.iter().zip(&mut self.senses) {
            // A game does not sense for those that it has paused.
            let before = if self.is_paused.is_empty() { Vec::new() } else { values.clone() };
            match self.shape.changing {
                Some(share) => model.change(values, share, &mut self.rng),
                None => model.step(values, &self.behaviours, &mut self.rng),
            }
            for ((value, before), is_paused) in values.iter_mut().zip(before).zip(&self.is_paused) {
                *value = if *is_paused { before } else { *value };
            }
        }
        if self.shape.shuffle {
            self.shuffle();
        }
        for _ in 0..self.how_many(self.shape.signal_rate) {
            let (agent, kind) = (self.ids[self.rng.usize(..self.ids.len())], SIGNALS[self.rng.usize(..SIGNALS.len())]);
            frame.signals.push(Signal { agent, kind: kind.into(), ..Signal::default() });
        }

        let senses = self.plan.senses().iter().map(|sense| &sense.name).zip(&self.senses);
        if self.shape.rows {
            let row = |(index, agent): (usize, &u64)| AgentSenses {
                agent: *agent,
                senses: senses.clone().map(|(name, values)| (name.clone(), values[index])).collect(),
                ..Default::default()
            };
            frame.agents = self.ids.iter().enumerate().map(row).collect();
        } else {
            let columns = senses.zip(&*self.models).map(|((name, values), model)| {
                let column = Column { sense: name.clone(), ..Column::default() };
                match model.is_boolean() {
                    true => Column {
                        bools: values.iter().map(|it| u8::from(*it != 0.0)).collect::<Vec<_>>().into(),
                        ..column
                    },
                    false => Column { floats: Bytes::copy_from_slice(&little_endian(values)), ..column },
                }
            });
            let agents = if same_agents { Bytes::new() } else { self.last_order().agents };
            frame.batches.push(Batch { plan: name, agents, same_agents, columns: columns.collect() });
        }
        frame
    }

    /// Rounds at random, so that a small world gets its share over time.
    fn how_many(&mut self, share: f64) -> usize {
        (self.ids.len() as f64 * share + self.rng.f64()) as usize
    }

    /// Removes agents as a game's entity list does, by moving the last into the gap. Returns the new ones.
    fn replace_agents(&mut self, despawn: &mut Vec<u64>) -> Vec<u64> {
        for _ in 0..self.how_many(self.shape.churn).min(self.ids.len()) {
            let index = self.rng.usize(..self.ids.len());
            despawn.push(self.ids.swap_remove(index));
            self.behaviours.swap_remove(index);
            if !self.is_paused.is_empty() {
                self.is_paused.swap_remove(index);
            }
            self.senses.iter_mut().for_each(|values| _ = values.swap_remove(index));
        }
        let spawned: Vec<u64> = despawn.iter().map(|_| self.rng.u64(..)).collect();
        self.ids.extend(&spawned);
        self.behaviours.resize(self.ids.len(), 0);
        for (model, values) in self.models.iter().zip(&mut self.senses) {
            values.resize_with(self.ids.len(), || model.draw(&mut self.rng));
        }
        spawned
    }

    fn shuffle(&mut self) {
        for index in 1..self.ids.len() {
            let other = self.rng.usize(..=index);
            self.ids.swap(index, other);
            if !self.is_paused.is_empty() {
                self.is_paused.swap(index, other);
            }
            self.senses.iter_mut().for_each(|values| values.swap(index, other));
        }
    }

    pub fn take(&mut self, decisions: &Decisions) {
        if let Some(batch) = decisions.batches.first() {
            self.behaviours
                .iter_mut()
                .zip(batch.behaviours.as_chunks().0)
                .for_each(|(old, new)| *old = u16::from_le_bytes(*new));
            return;
        }
        let first_behaviour = |drive| self.plan.drive_id(drive).map_or(0, |id| self.plan.drives[id].first_behaviour);
        let started: HashMap<u64, u16> = decisions
            .agents
            .iter()
            .filter(|row| row.started)
            .map(|row| (row.agent, first_behaviour(&row.drive)))
            .collect();
        self.behaviours.iter_mut().zip(&self.ids).for_each(|(old, agent)| *old = *started.get(agent).unwrap_or(old));
    }
}
