//! Draws a frame's senses, ids and world senses.

use super::game::{Game, PLANS};
use super::stage::{Column, Stage};
use crate::random_plan::{Role, Sense};

/// Some differ in only one half, and some halves would be a NaN or a zero as floats.
const IDS: [u64; 7] = [0, 0, 1, 1 << 32, (1 << 32) + 1, 0x8000_0000, u64::MAX];

impl Game {
    pub fn sense(&mut self, stage: &mut Stage) {
        for name in ["hour", "alarm", "y"] {
            if self.is_full() && self.rng.u32(..8) == 0 {
                let value = self.rng.choice([0.0, 0.1, 1.0, 2.5, f32::INFINITY]).unwrap();
                stage.model.set_sense(name, value);
                stage.input.world.push((name, value));
            }
        }
        for (number, name) in PLANS.into_iter().enumerate() {
            let version = stage.model.versions[name].clone();
            for sense in version.plan.senses.iter().filter(|sense| sense.role != Role::World) {
                if self.is_written(sense) {
                    let column = self.numbers(stage, number, sense);
                    stage.input.columns[number].push((sense.name, column));
                }
            }
            for sense in &version.plan.ids {
                if self.is_written(sense) {
                    let column = self.ids(stage, number, sense);
                    stage.input.columns[number].push((sense.name, column));
                }
            }
        }
    }

    /// Memory is mostly left to the plan.
    fn is_written(&mut self, sense: &Sense) -> bool {
        self.rng.u32(..10) < if sense.role == Role::Memory { 1 } else { 6 }
    }

    fn numbers(&mut self, stage: &mut Stage, number: usize, sense: &Sense) -> Column {
        let as_bools = self.rng.u32(..6) == 0;
        let values = stage.orders[number].iter().map(|agent| {
            let agent = stage.model.agents.get_mut(agent).unwrap();
            let value = match self.rng.u32(..60) {
                _ if as_bools => f32::from(self.rng.bool()),
                roll if sense.role == Role::Event => f32::from(roll < 20),
                0..=13 if !sense.values.is_empty() => self.rng.u32(..3) as f32,
                0..=13 => *self.rng.choice(&[0.0, 0.0, 0.1, 1.0, 2.0, 2.5, -1.0, f32::INFINITY]).unwrap(),
                14 if !sense.values.is_empty() => *self.rng.choice(&[3.0, 1.5, -1.0]).unwrap(),
                14 => 7.0,
                _ => agent.mind.senses[sense.name],
            };
            agent.write_sense(sense, value);
            value
        });
        if as_bools { Column::Bools(values.map(|it| it != 0.0).collect()) } else { Column::Floats(values.collect()) }
    }

    fn ids(&mut self, stage: &mut Stage, number: usize, sense: &Sense) -> Column {
        let values = stage.orders[number].iter().map(|agent| {
            let id = stage.model.agents.get_mut(agent).unwrap().mind.ids.get_mut(sense.name).unwrap();
            if self.rng.u32(..5) == 0 {
                *id = self.rng.choice(IDS).unwrap();
            }
            *id
        });
        Column::Ids(values.collect())
    }
}
