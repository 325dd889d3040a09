//! The warehouse guard. She sees a fire, is drawn off by a thief, and goes back to the fire unprompted.
//!
//! Start `ergo serve`, and then: `cargo run -p ergo-client --example guard [ADDRESS]`

use std::time::Duration;

use ergo_client::blocking::{Client, World};
use ergo_client::{Error, OpenOptions, SignalKind};

const GUARD: u64 = 1;
const STEPS_A_SECOND: u32 = 30;

fn play_scene(world: &mut World, step: u32) -> Result<(), Error> {
    match step {
        2 => world.set(GUARD, "sees_fire", true),
        4 => {
            world.set(GUARD, "sees_fire", false)?;
            world.set(GUARD, "sees_thief", true)?;
            world.set(GUARD, "thief_distance", 9.0)
        }
        7 => world.set(GUARD, "thief_distance", 1.0),
        10 => world.set(GUARD, "sees_thief", false),
        14 => world.signal_drive(GUARD, "extinguish", SignalKind::GoalReached),
        _ => Ok(()),
    }
}

/// A game would first end the actions of `stopped`.
fn act(world: &World) {
    for decision in world.started() {
        println!("tick {}: guard {} begins to {}", decision.tick, decision.agent, decision.action);
    }
}

fn main() -> Result<(), Error> {
    let client = Client::connect(&std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".to_owned()))?;
    let options = OpenOptions::new().plan("guard").fresh().tick_rate(STEPS_A_SECOND).max_in_flight(16);
    let mut world = client.open("warehouse", options)?;
    world.spawn("guard", [GUARD])?;

    for step in 1..=16 {
        while world.poll()? {
            act(&world);
        }
        play_scene(&mut world, step)?;
        world.send()?;
        std::thread::sleep(Duration::from_secs(1) / STEPS_A_SECOND);
    }
    while world.in_flight() > 0 {
        world.tick()?;
        act(&world);
    }
    world.close()
}
