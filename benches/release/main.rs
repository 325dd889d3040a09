//! Today's engine and the released one, taking turns in one run: `benches/release/run.sh`.

#![expect(clippy::duplicate_mod, reason = "the same contestant is built against each version")]

#[path = "../engine/games.rs"]
mod games;
#[path = "../engine/race.rs"]
mod race;

#[path = "../engine"]
mod today {
    use ::ergo;
    pub mod contestant;
}

#[path = "../engine"]
mod release {
    use released as ergo;
    pub mod contestant;
}

use games::{GUARD, Game, Guard, SURVIVAL, Survival};
use race::{AGENTS, race};

/// Each version runs twice, in mirrored order, since a contestant's place in the turn has a small effect.
fn compare<G: Game>(name: &str, plan: &str) {
    let today = || Box::new(today::contestant::Engine::new(plan, AGENTS, usize::MAX));
    let release = || Box::new(release::contestant::Engine::new(plan, AGENTS, usize::MAX));
    let [first, second, third, fourth] = race::<G, 4>(
        &format!("{name}, 100,000 agents, one thread"),
        [
            ("today", AGENTS, today()),
            ("the release", AGENTS, release()),
            ("the release", AGENTS, release()),
            ("today", AGENTS, today()),
        ],
    );
    println!("  today takes {:.2} times as long", (first + fourth) / (second + third));
}

fn main() {
    compare::<Survival>("survival", SURVIVAL);
    compare::<Guard>("guard", GUARD);
}
