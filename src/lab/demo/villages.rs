//! The zone as a demo.

use ergo_client::{Error, OpenOptions, World};

use super::game::{Game, WORLD};
use super::map::{Map, Mark};
use crate::lab::zone::{PLANS, Zone, plan_file, used_files};
use crate::plan::source::Source;

const SEED: u64 = 1;
const VILLAGES: usize = 25;

pub fn new() -> Zone {
    Zone::new(SEED, VILLAGES).with_labels()
}

pub fn sources() -> Vec<Source> {
    let files = (0..PLANS.len()).map(plan_file);
    files
        .map(|(name, text)| Source { file_name: name.to_owned(), text: text.to_owned(), files: used_files() })
        .collect()
}

impl Game for Zone {
    const TICK_RATE: u32 = Zone::TICK_RATE;

    fn options(&self) -> OpenOptions {
        Zone::options()
    }

    fn populate(&self, world: &mut World) -> Result<(), Error> {
        Zone::populate(self, world)
    }

    async fn tick(&mut self, world: &mut World) -> Result<(), Error> {
        self.sense(world)?;
        world.tick().await?;
        self.act(world)
    }

    fn map<'w>(&self, world: &'w World) -> Map<'w> {
        let mut map = Map::new(WORLD, self.width());
        map.marks
            .extend(self.wells().map(|(at, is_paused)| Mark { at, label: if is_paused { "cutscene" } else { "" } }));
        for plan in PLANS {
            map.add_agents(world, plan, |id| self.locate(id));
        }
        map
    }

    fn summary(&self, world: &World) -> String {
        let count = |drives: &[&str]| world.decisions().filter(|it| drives.contains(&it.drive)).count();
        let (fight, flee, dead) = (count(&["fight", "attack", "circle"]), count(&["flee", "retreat"]), count(&["die"]));
        let (hour, thirsty) = (self.hour() as u32, count(&["drink", "use_well"]));
        format!("at {hour}:00, {fight} fight, {flee} flee, {dead} lie dead, {thirsty} fetch water")
    }
}
