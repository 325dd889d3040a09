//! The engine beside bonsai-bt, on the same jobs in one run: `cargo bench --bench engine`.
//! docs/performance.md has the method.

mod contestant;
mod games;
mod large;
#[path = "../large_plan.rs"]
mod large_plan;
mod race;
mod town;
mod trees;

use ::ergo;
use contestant::Engine;
use ergo::engine::Tuning;
use games::{GUARD, Game, Guard, SURVIVAL, Survival};
use large::{Crowd, Urges};
use race::{AGENTS, race};
use town::{TOWN_GUARD, Town, Watch};
use trees::{Blackboard, Duties, Needs, Shape, forest};

const MILLION: usize = 1_000_000;

fn alone(plan: &str, agents: usize) -> Box<Engine> {
    Box::new(Engine::new(plan, agents, usize::MAX))
}

fn survival() {
    let [ergo, leaves, resuming, sequences] = race::<Survival, 4>(
        "survival, 100,000 agents, one thread",
        [
            ("ergo", AGENTS, alone(SURVIVAL, AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<Needs>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<Needs>(AGENTS, Shape::Resuming)),
            ("bonsai-bt, a selector of sequences", AGENTS, forest::<Needs>(AGENTS, Shape::Sequences)),
        ],
    );
    println!("  {:.2}, {:.2} and {:.1} times as fast", leaves / ergo, resuming / ergo, sequences / ergo);
}

fn against_leaves<G: Game, B: Blackboard + 'static>(name: &str, plan: &str) {
    let [ergo, leaves, resuming] = race::<G, 3>(
        &format!("{name}, 100,000 agents, one thread"),
        [
            ("ergo", AGENTS, alone(plan, AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<B>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<B>(AGENTS, Shape::Resuming)),
        ],
    );
    println!("  {:.2} and {:.2} times as fast", leaves / ergo, resuming / ergo);
}

fn scale() {
    let [small, one, two] = race::<Survival, 3>(
        "survival, at scale",
        [
            ("100,000 agents, one thread", AGENTS, alone(SURVIVAL, AGENTS)),
            ("a million agents, one thread", MILLION, alone(SURVIVAL, MILLION)),
            ("a million agents, two threads", MILLION, Box::new(Engine::new(SURVIVAL, MILLION, 0))),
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
    let races: [(&str, fn()); 5] = [
        ("town_guard", || against_leaves::<Town, Watch>("town_guard", TOWN_GUARD)),
        ("large", || against_leaves::<Crowd, Urges>("large", &large_plan::text(large_plan::DRIVES, 1))),
        ("guard", || against_leaves::<Guard, Duties>("guard", GUARD)),
        ("survival", survival),
        ("scale", scale),
    ];
    for (name, race) in races {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            race();
        }
    }
}
