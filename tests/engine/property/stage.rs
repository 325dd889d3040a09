//! One world of a game: its model, and its latest frame in the form that the engine takes.

use ergo::engine::{Batch, Frame, Signal};

use super::game::{PLANS, Traveller};
use crate::model;

pub enum Column {
    Floats(Vec<f32>),
    Bools(Vec<bool>),
    Ids(Vec<u64>),
}

/// One frame. Arrays are by plan.
#[derive(Default)]
pub struct Input {
    pub keeps_running: [bool; 2],
    pub exported: Vec<u64>,
    /// What the model gave for each of those.
    pub leavers: Vec<Option<model::Agent>>,
    pub despawned: Vec<u64>,
    pub spawned: [Vec<u64>; 2],
    pub imported: Vec<Traveller>,
    pub replanned: [Vec<u64>; 2],
    pub paused: Vec<u64>,
    pub resumed: Vec<u64>,
    pub world: Vec<(&'static str, f32)>,
    pub is_reordered: [bool; 2],
    pub columns: [Vec<(&'static str, Column)>; 2],
    pub signals: Vec<(u64, model::Signal)>,
}

pub struct Stage {
    pub model: model::World,
    pub rate: u32,
    /// The world's tick before the game begins.
    pub start: u64,
    /// How many agents each plan begins with.
    pub crowd: [usize; 2],
    /// Each plan's agents, in the order of its batch.
    pub orders: [Vec<u64>; 2],
    pub input: Input,
}

impl Stage {
    pub fn new(seed: u64, rate: u32, start: u64, crowd: [usize; 2]) -> Stage {
        let model = model::World::new(seed, start);
        Stage { model, rate, start, crowd, orders: Default::default(), input: Input::default() }
    }

    /// The larger world takes each new version at once.
    pub fn leads(&self) -> bool {
        self.crowd[0] > 2
    }

    pub fn is_first_frame(&self) -> bool {
        self.model.tick == self.start + 1
    }

    pub fn begin_frame(&mut self) {
        self.model.begin_frame();
        self.input = Input { is_reordered: [self.is_first_frame(); 2], ..Input::default() };
    }

    /// The parts are added out of order, since that must not matter.
    pub fn frame(&self, as_rows: bool) -> Frame<'_> {
        let (mut frame, input) = (Frame::new(), &self.input);
        frame.resume(&input.resumed).pause(&input.paused).despawn(&input.despawned).export(&input.exported);
        for (number, name) in PLANS.into_iter().enumerate() {
            let version = self.model.versions[name].number;
            frame.replan(name, &input.replanned[number]).spawn(name, &input.spawned[number]);
            if input.keeps_running[number] {
                frame.reload(name, version);
            } else {
                frame.use_plan(name, version);
            }
            if as_rows {
                self.add_rows(number, &mut frame);
            } else {
                frame.batch(self.batch(number));
            }
        }
        for traveller in &input.imported {
            frame.import(&traveller.bytes);
        }
        for (name, value) in &input.world {
            frame.world(name, *value);
        }
        for (agent, signal) in &input.signals {
            frame.signal(Signal::new(*agent, signal.kind).drive(signal.drive).answering(signal.tick));
        }
        frame
    }

    fn add_rows<'a>(&'a self, number: usize, frame: &mut Frame<'a>) {
        for (index, agent) in self.orders[number].iter().enumerate() {
            let (mut numbers, mut ids) = (Vec::new(), Vec::new());
            for (name, column) in &self.input.columns[number] {
                match column {
                    Column::Floats(values) => numbers.push((*name, values[index])),
                    Column::Bools(values) => numbers.push((*name, f32::from(values[index]))),
                    Column::Ids(values) => ids.push((*name, values[index])),
                }
            }
            frame.senses(*agent, numbers);
            if !ids.is_empty() {
                frame.ids(*agent, ids);
            }
        }
    }

    fn batch(&self, number: usize) -> Batch<'_> {
        let batch = if self.input.is_reordered[number] || self.model.tick.is_multiple_of(3) {
            Batch::new(PLANS[number], &self.orders[number])
        } else {
            Batch::same_agents(PLANS[number])
        };
        self.input.columns[number].iter().fold(batch, |batch, (name, column)| match column {
            Column::Floats(values) => batch.floats(name, values),
            Column::Bools(values) => batch.bools(name, values),
            Column::Ids(values) => batch.ids(name, values),
        })
    }
}
