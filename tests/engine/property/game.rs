//! A game: its plans as they are edited, and one or two worlds with agents on their way between them.

use ergo::engine::Catalog;
use ergo::plan::Plan;
use fastrand::Rng;

use super::compare::Seen;
use super::stage::Stage;
use crate::model::{self, Version};
use crate::random_plan::{self, Language, edited, random_plan};

pub const PLANS: [&str; 2] = ["one", "two"];

/// An exported agent, as the model has it and as the engine gave it.
#[derive(Clone)]
pub struct Traveller {
    pub agent: model::Agent,
    pub bytes: Vec<u8>,
}

pub struct Game {
    /// Only a full game's frames keep drives running, pause agents, and move them between plans and worlds.
    pub language: Language,
    pub rng: Rng,
    pub seed: u64,
    pub catalog: Catalog,
    /// Each plan's latest version, with its number.
    latest: [Option<(random_plan::Plan, u64)>; 2],
    pub travellers: Vec<Traveller>,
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
        let (rng, catalog) = (Rng::with_seed(seed), Catalog::new());
        Game { language, rng, seed, catalog, latest: [None, None], travellers: vec![] }
    }

    pub fn is_full(&self) -> bool {
        self.language == Language::Full
    }

    pub fn stages(&mut self) -> Vec<Stage> {
        // Most games are small, since more plans find more than more agents do.
        let is_large = self.language == Language::Plain || self.seed.is_multiple_of(7);
        let mut stages = vec![Stage::new(self.seed, 50, 0, if is_large { [150, 20] } else { [16, 12] })];
        if self.is_full() && self.rng.u32(..3) > 0 {
            let (rate, tick) = (self.rng.choice([50, 20, 25, 30, 75, 125]).unwrap(), self.rng.choice([0, 3, 90]));
            stages.push(Stage::new(!self.seed, rate, tick.unwrap(), [2, 2]));
        }
        stages
    }

    /// Draws the next frame of one world, and steps the model with it.
    pub fn advance(&mut self, stage: &mut Stage, seen: &mut Seen) {
        stage.begin_frame();
        for number in 0..2 {
            self.change_version(stage, number, seen);
        }
        self.change_agents(stage, &mut seen.happenings);
        self.sense(stage);
        self.signal(stage);
        stage.model.end_frame(&mut seen.happenings);
    }

    /// A world may lag behind the other, so that agents come to it from other versions.
    fn change_version(&mut self, stage: &mut Stage, number: usize, seen: &mut Seen) {
        // In some games one run of a step meets several versions.
        let one_in = if !self.is_full() {
            25
        } else if self.seed % 8 == 2 {
            3
        } else {
            14
        };
        if self.latest[number].is_none() || (stage.leads() && self.rng.u32(..one_in) == 0) {
            let plan = self.next_version(number);
            let version = self.catalog.add(compile(&plan));
            self.latest[number] = Some((plan, version));
            seen.plans += 1;
        }
        let (plan, version) = self.latest[number].as_ref().unwrap();
        let keeps_running = self.is_full() && self.rng.u32(..5) > 0;
        stage.input.keeps_running[number] = keeps_running;
        let in_use = stage.model.versions.get(PLANS[number]).map(|it| it.number);
        if in_use.is_none_or(|in_use| in_use != *version && (stage.leads() || self.rng.u32(..5) == 0)) {
            stage.model.use_version(
                Version::new(plan.clone(), *version, stage.rate),
                keeps_running,
                &mut seen.happenings,
            );
        }
    }

    fn next_version(&mut self, number: usize) -> random_plan::Plan {
        // With two plans that are alike, a change of plan leaves something running.
        let is_twin = self.is_full() && self.rng.u32(..if self.latest[number].is_none() { 2 } else { 8 }) == 0;
        let is_edit = self.rng.u32(..if self.is_full() { 5 } else { 2 }) > 0;
        if let Some((plan, _)) = self.latest[number ^ usize::from(is_twin)].as_ref().filter(|_| is_twin || is_edit) {
            return edited(plan, PLANS[number], &mut self.rng);
        }
        // Agents must also be able to go from a simple plan to a rich one, and back.
        let language = match self.rng.u32(..12) {
            0 => Language::Plain,
            roll if self.is_full() && (roll == 1 || self.seed % 10 == 1) => {
                self.rng.choice([Language::Plain, Language::Solo]).unwrap()
            }
            _ => self.language,
        };
        random_plan(PLANS[number], language, &mut self.rng)
    }
}
