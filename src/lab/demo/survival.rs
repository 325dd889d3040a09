//! The papers' world as a demo.

use ergo_client::{Error, OpenOptions, World};

use super::game::{Game, WORLD};
use super::map::{Map, Mark};
use crate::lab::habitat::{Activity, Constants, Habitat};
use crate::lab::trials::tick_remotely;

const PLAN: &str = "survival";
const TROOPS: u64 = 400;

pub fn new() -> Habitat {
    let mut habitat = Habitat::new(Constants { interrupts: 1, ..Constants::default() }, 0..TROOPS);
    // The papers' agents all begin content, which would make for a dull first few seconds.
    habitat.levels.iter_mut().flatten().for_each(|level| *level -= 15.0);
    habitat
}

impl Game for Habitat {
    const TICK_RATE: u32 = 30;

    fn options(&self) -> OpenOptions {
        OpenOptions::new().plan(PLAN)
    }

    /// An agent's id is its index.
    fn populate(&self, world: &mut World) -> Result<(), Error> {
        world.spawn(PLAN, 0..self.agents.len() as u64)
    }

    async fn tick(&mut self, world: &mut World) -> Result<(), Error> {
        tick_remotely(self, world, PLAN, true).await?;
        self.revive();
        Ok(())
    }

    fn map<'w>(&self, world: &'w World) -> Map<'w> {
        let mut map = Map::new(WORLD, Constants::default().size);
        for (label, patches) in ["water", "food"].into_iter().zip(Constants::default().patches()) {
            map.marks.extend(patches.into_iter().map(|at| Mark { at, label }));
        }
        map.add_agents(world, PLAN, |id| Some(self.agents.get(id as usize)?.at));
        map
    }

    fn summary(&self, _: &World) -> String {
        let count = |activity| self.agents.iter().filter(|agent| agent.activity == activity).count();
        let [drink, eat, groom, explore] =
            [Activity::Drink, Activity::Eat, Activity::Groom, Activity::Explore].map(count);
        format!("{drink} drink, {eat} eat, {groom} groom, {explore} explore")
    }
}
