//! A scorer for `ergo tune`. It plays a small game in this process, so no candidate ever reaches a server.
//!
//! ```sh
//! cargo build --release --example score
//! ergo tune plans/survival.toml --score target/release/examples/score
//! ```
//!
//! The game suits `plans/survival.toml`. Put your own rules in its place, and keep the last two functions.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use ergo::engine::{Catalog, Frame, World};
use ergo::plan::Plan;

const AGENTS: u64 = 20;
const TICKS: u32 = 2000;
/// Each need, and the action that meets it.
const NEEDS: [(&str, &str); 3] = [("water", "drink"), ("food", "eat"), ("social", "groom")];
/// An agent that changes its mind walks for this many ticks before it gains anything.
const WALK: u32 = 30;

struct Animal {
    levels: [f32; 3],
    action: String,
    ticks_at_it: u32,
}

impl Animal {
    fn new(id: u64, seed: u64) -> Self {
        let levels = [37, 59, 83].map(|prime| 120.0 + ((id + seed % 1000 * AGENTS) * prime % 180) as f32);
        Self { levels, action: String::new(), ticks_at_it: 0 }
    }

    fn act(&mut self, action: &str) {
        self.ticks_at_it = if action == self.action { self.ticks_at_it + 1 } else { 0 };
        action.clone_into(&mut self.action);
        for (level, (_, remedy)) in self.levels.iter_mut().zip(NEEDS) {
            let gain = if action == remedy && self.ticks_at_it >= WALK { 3.0 } else { 0.0 };
            *level = (*level + gain - 0.6).clamp(0.0, 320.0);
        }
    }

    fn lowest_level(&self) -> f32 {
        self.levels.into_iter().fold(f32::MAX, f32::min)
    }
}

/// The mean of each animal's lowest level, over all ticks.
fn play(plan: Plan, seed: u64) -> Result<f64, Box<dyn Error>> {
    if let Some((need, _)) = NEEDS.iter().find(|(need, _)| plan.senses().iter().all(|it| it.name != *need)) {
        return Err(format!("this game is for plans like survival.toml, and this one has no sense `{need}`").into());
    }
    let ids: Vec<u64> = (0..AGENTS).collect();
    let mut animals: Vec<Animal> = ids.iter().map(|&id| Animal::new(id, seed)).collect();
    let (mut catalog, mut world, mut frame) = (Catalog::new(), World::new(seed, 30), Frame::new());
    let name = plan.name().to_owned();
    frame.spawn(&name, &ids);
    catalog.add(plan);

    let mut total = 0.0;
    for _ in 0..TICKS {
        for (&id, animal) in ids.iter().zip(&animals) {
            frame.senses(id, NEEDS.iter().map(|(need, _)| *need).zip(animal.levels));
        }
        for decision in world.tick(&frame, &catalog)?.agents() {
            let animal = &mut animals[decision.agent as usize];
            animal.act(&decision.behaviour.action);
            total += f64::from(animal.lowest_level());
        }
        frame = Frame::new();
    }
    Ok(total / f64::from(TICKS) / AGENTS as f64)
}

fn score() -> Result<f64, Box<dyn Error>> {
    let file = std::env::args().nth(1).ok_or("give the plan's file as the argument")?;
    let seed = std::env::var("ERGO_SEED").map_or(Ok(0), |seed| seed.parse())?;
    // The files that a plan uses are beside it.
    let plan = Plan::from_bytes_with(&std::fs::read(&file)?, &file, |path| {
        std::fs::read(Path::new(&file).with_file_name(path))
    })?;
    play(plan, seed)
}

fn main() -> ExitCode {
    match score() {
        Ok(score) => println!("{score}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
