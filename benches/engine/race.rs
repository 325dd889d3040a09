//! Times deciders against one another.

use std::hint::black_box;
use std::time::Instant;

use crate::games::{Game, Input};

/// Contestants take turns of this many ticks, so that a busy moment on the machine touches them all.
const TICKS_A_TURN: usize = 20;
const TURNS: usize = 10;
pub const AGENTS: usize = 100_000;

/// Writes the senses and signals, decides, and reads each agent's action out as a number of its own choosing.
pub trait Decider {
    fn decide(&mut self, input: &Input, decisions: &mut [u16]);
    /// The action that each number stands for.
    fn actions(&self) -> Vec<&str>;
}

/// Each decider plays a game of its own from the same seed. Returns each one's median nanoseconds for an agent and tick.
pub fn race<G: Game, const N: usize>(title: &str, contestants: [(&str, usize, Box<dyn Decider>); N]) -> [f64; N] {
    let mut runs =
        contestants.map(|(name, agents, decider)| (name, decider, G::new(agents), vec![0; agents], Vec::new(), 0));
    let warm_up_turns = G::WARM_UP_TICKS / TICKS_A_TURN;
    for turn in 0..warm_up_turns + TURNS {
        for (_, decider, game, decisions, times, changes) in &mut runs {
            for _ in 0..TICKS_A_TURN {
                let before = decisions.clone();
                game.step(decisions, &decider.actions());
                let began = Instant::now();
                decider.decide(black_box(game.input()), black_box(decisions));
                if turn >= warm_up_turns {
                    times.push(began.elapsed().as_secs_f64() * 1e9 / decisions.len() as f64);
                    *changes += before.iter().zip(&*decisions).filter(|(before, now)| before != now).count();
                }
            }
        }
    }
    println!("\n{title}");
    runs.map(|(name, _, _, decisions, mut times, changes)| {
        times.sort_by(f64::total_cmp);
        let (median, changing) =
            (times[times.len() / 2], 100.0 * changes as f64 / (times.len() * decisions.len()) as f64);
        println!("  {name:46} {median:7.2} ns an agent-tick   ({changing:.2}% change action on a tick)");
        median
    })
}
