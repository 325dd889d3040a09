//! The engine beside bonsai-bt, on the same jobs in one run: `cargo bench --bench engine`.
//! docs/performance.md has the method.

mod contestant;
mod games;
mod race;
mod town;
mod trees;

use ::ergo;
use contestant::Engine;
use ergo::engine::Tuning;
use games::{Guard, Survival};
use race::{AGENTS, race};
use town::{Town, Watch};
use trees::{Duties, Needs, Shape, forest};

const MILLION: usize = 1_000_000;

fn alone(plan: &str, agents: usize) -> Box<Engine> {
    Box::new(Engine::new(plan, agents, usize::MAX))
}

fn survival() {
    let [ergo, leaves, resuming, sequences] = race::<Survival, 4>(
        "survival, 100,000 agents, one thread",
        [
            ("ergo", AGENTS, alone("survival", AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<Needs>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<Needs>(AGENTS, Shape::Resuming)),
            ("bonsai-bt, a selector of sequences", AGENTS, forest::<Needs>(AGENTS, Shape::Sequences)),
        ],
    );
    println!("  {:.2}, {:.2} and {:.1} times as fast", leaves / ergo, resuming / ergo, sequences / ergo);
}

fn guard() {
    let [ergo, leaves, resuming] = race::<Guard, 3>(
        "guard, 100,000 agents, one thread",
        [
            ("ergo", AGENTS, alone("guard", AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<Duties>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<Duties>(AGENTS, Shape::Resuming)),
        ],
    );
    println!("  {:.2} and {:.2} times as fast", leaves / ergo, resuming / ergo);
}

fn town_guard() {
    let [ergo, leaves, resuming] = race::<Town, 3>(
        "town_guard, 100,000 agents, one thread",
        [
            ("ergo", AGENTS, alone("town_guard", AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<Watch>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<Watch>(AGENTS, Shape::Resuming)),
        ],
    );
    println!("  {:.2} and {:.2} times as fast", leaves / ergo, resuming / ergo);
}

fn scale() {
    let [small, one, two] = race::<Survival, 3>(
        "survival, at scale",
        [
            ("100,000 agents, one thread", AGENTS, alone("survival", AGENTS)),
            ("a million agents, one thread", MILLION, alone("survival", MILLION)),
            ("a million agents, two threads", MILLION, Box::new(Engine::new("survival", MILLION, 0))),
        ],
    );
    println!(
        "  two threads are {:.2} times as fast as one; an agent in a million costs {:.2} times one in 100,000",
        one / two,
        one / small
    );
}

/// Runs the races that are named, or all.
fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
    println!("instruction set: {:?}", Tuning::default().level);
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, race) in [("survival", survival as fn()), ("guard", guard), ("town_guard", town_guard), ("scale", scale)]
    {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            race();
        }
    }
}
