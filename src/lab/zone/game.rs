//! The zone's loop: its clock and its cutscenes, senses in, and decisions out.

use ergo_client::{Error, OpenOptions, World};

use super::actions::carry_out;
use super::character::{Scene, id_of, position_of};
use super::land::{Point, VILLAGE_WIDTH};
use super::plans::{PLANS, plan_of};
use super::{messages, senses};

const SECONDS_IN_AN_HOUR: f32 = 10.0;
const FIRST_HOUR: f32 = 9.0;
/// By the second.
const THIRST_RATE: f32 = 0.25;
const HUNGER_RATE: f32 = 0.2;
/// In each minute, one village after another stands still for these seconds.
const CUTSCENE: std::ops::Range<u64> = 10..30;

pub(crate) struct Zone {
    scene: Scene,
    row_length: usize,
    ticks: u64,
    /// The village that a cutscene holds.
    paused: Option<usize>,
}

impl Zone {
    pub const TICK_RATE: u32 = 20;
    pub const CHARACTERS_IN_A_VILLAGE: usize = 120;

    pub fn new(seed: u64, villages: usize) -> Zone {
        let row_length = villages.saturating_sub(1).isqrt() + 1;
        Zone { scene: Scene::new(seed, villages, row_length), row_length, ticks: 0, paused: None }
    }

    /// For people to find its characters by.
    pub fn with_labels(mut self) -> Zone {
        self.scene.has_labels = true;
        self
    }

    pub fn options() -> OpenOptions {
        PLANS.into_iter().fold(OpenOptions::new().fresh().tick_rate(Zone::TICK_RATE), OpenOptions::plan)
    }

    pub fn populate(&self, world: &mut World) -> Result<(), Error> {
        for (position, character) in self.scene.characters.iter().enumerate() {
            world.spawn(plan_of(character.kind), [id_of(position)])?;
            senses::introduce(&self.scene, id_of(position), world)?;
        }
        Ok(())
    }

    /// Fills the next frame.
    pub fn sense(&mut self, world: &mut World) -> Result<(), Error> {
        let second = self.ticks / u64::from(Zone::TICK_RATE);
        let village = (second / 60) as usize % self.scene.villages.len();
        let paused = CUTSCENE.contains(&(second % 60)).then_some(village);
        if paused != self.paused {
            let locals = |village: Option<usize>| village.into_iter().flat_map(|it| self.scene.locals[it].clone());
            world.resume(locals(self.paused).map(id_of))?;
            world.pause(locals(paused).map(id_of))?;
            self.paused = paused;
        }
        world.set_world("hour", self.hour())?;
        senses::sense(&self.scene, world)
    }

    /// Carries out the latest decisions.
    pub fn act(&mut self, world: &mut World) -> Result<(), Error> {
        let (seconds, mut consequences) = (1.0 / Zone::TICK_RATE as f32, Vec::new());
        self.ticks += 1;
        for decision in world.decisions() {
            let it = &mut self.scene.characters[position_of(decision.agent)];
            if self.paused != Some(it.village) {
                it.thirst = (it.thirst + THIRST_RATE * seconds).min(100.0);
                it.hunger = (it.hunger + HUNGER_RATE * seconds).min(100.0);
                consequences.extend(carry_out(&mut self.scene, &decision, seconds));
            }
        }
        for consequence in consequences {
            consequence.report(world)?;
        }
        messages::deliver(&mut self.scene, world)
    }

    pub fn hour(&self) -> f32 {
        let ticks_in_an_hour = SECONDS_IN_AN_HOUR * Zone::TICK_RATE as f32;
        let ticks_today = self.ticks % (24.0 * ticks_in_an_hour) as u64;
        (FIRST_HOUR + ticks_today as f32 / ticks_in_an_hour) % 24.0
    }

    /// The zone is a square.
    pub fn width(&self) -> f32 {
        self.row_length as f32 * VILLAGE_WIDTH
    }

    pub fn locate(&self, agent: u64) -> Option<Point> {
        self.scene.locate(agent)
    }

    /// Each village's well, and whether a cutscene holds that village.
    pub fn wells(&self) -> impl Iterator<Item = (Point, bool)> {
        self.scene.villages.iter().enumerate().map(|(number, it)| (it.centre, self.paused == Some(number)))
    }
}
