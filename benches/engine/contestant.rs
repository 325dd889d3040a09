//! The engine as a decider. `super::ergo` says which version of it.

use super::ergo::engine::{Batch, Catalog, Frame, Signal, SignalKind, Tuning, World};
use super::ergo::plan::Plan;
use crate::games::{Input, News};
use crate::race::Decider;

pub struct Engine {
    world: World,
    catalog: Catalog,
    plan: Plan,
}

impl Engine {
    pub fn new(text: &str, agents: usize, parallel_from: usize) -> Engine {
        let (plan, mut catalog) = (Plan::parse(text, "plan.toml").unwrap(), Catalog::new());
        let name = plan.name();
        catalog.add(Plan::parse(text, "plan.toml").unwrap());
        let mut world = World::with_tuning(0, 30, Tuning { parallel_from, ..Tuning::default() });
        let ids: Vec<u64> = (0..agents as u64).collect();
        world.tick(Frame::new().spawn(name, &ids).batch(Batch::new(name, &ids)), &catalog).unwrap();
        Engine { world, catalog, plan }
    }
}

impl Decider for Engine {
    fn decide(&mut self, input: &Input, decisions: &mut [u16]) {
        let columns = self.plan.senses().iter().zip(&input.senses);
        let mut frame = Frame::new();
        frame
            .batch(columns.fold(Batch::same_agents(self.plan.name()), |batch, (sense, values)| {
                batch.floats(&sense.name, values)
            }));
        for (agent, news) in &input.signals {
            let kind = match news {
                News::ActionDone => SignalKind::ActionDone,
                News::ActionFailed => SignalKind::ActionFailed,
                News::GoalReached => SignalKind::GoalReached,
            };
            frame.signal(Signal::new(*agent as u64, kind));
        }
        self.world
            .tick(&frame, &self.catalog)
            .unwrap()
            .batches()
            .for_each(|batch| decisions.copy_from_slice(batch.behaviours));
    }

    fn actions(&self) -> Vec<&str> {
        self.plan.behaviours().iter().map(|behaviour| behaviour.action.as_str()).collect()
    }
}
