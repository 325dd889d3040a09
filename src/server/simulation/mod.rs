//! Games, replicas and a database on one virtual clock, under faults that follow from a seed. See docs/simulation.md.
//!
//! The client's core, the hosts, the plan cache and the store's rules are the real ones. Their drivers are made here.

mod faults;
mod game;
mod network;
mod replica;
mod stage;
mod storm;
mod witness;

use rayon::prelude::*;

use storm::{Storm, Tally};

fn run(seed: u64) -> Tally {
    // The plan cache sets a timer, which never goes off here.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let _within = runtime.enter();
    let outcome = std::panic::catch_unwind(|| Storm::new(seed).run());
    outcome.unwrap_or_else(|_| panic!("seed {seed} failed; to replay it, set ERGO_STORM={seed}"))
}

#[test]
fn no_living_game_loses_its_world() {
    let number = |name| std::env::var(name).ok().map(|it| it.parse::<u64>().unwrap());
    let seeds = number("ERGO_STORM").map_or(0..number("ERGO_STORMS").unwrap_or(16), |seed| seed..seed + 1);
    let tally = seeds.into_par_iter().panic_fuse().map(run).reduce(Tally::default, Tally::add);
    println!("{tally}");
    assert!(tally.count("ticks checked") > 0 && tally.count("games that closed") > 0);
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
