//! Searches a plan's numbers with a particle swarm, which needs no gradient and copes with plateaus.
//!
//! Invariants:
//! - Only the numbers being searched change. The rest of the text, comments included, stays as it is.

mod knobs;

use argmin::core::{CostFunction, Executor, State};
use argmin::solver::particleswarm::ParticleSwarm;
pub(crate) use knobs::{Knobs, NamedRange};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;

pub(crate) const SWARM: usize = 20;

struct Problem<'a, F> {
    knobs: &'a Knobs,
    merit: F,
}

impl<F: Fn(&str) -> anyhow::Result<f64>> CostFunction for Problem<'_, F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, turns: &Vec<f64>) -> anyhow::Result<f64> {
        Ok(-(self.merit)(&self.knobs.turned(turns)?)?)
    }
}

/// The best text found in `budget` calls of `merit`, and its merit. Higher is better.
pub(crate) fn search(
    knobs: &Knobs,
    budget: usize,
    seed: u64,
    merit: impl Fn(&str) -> anyhow::Result<f64> + Sync,
) -> anyhow::Result<(String, f64)> {
    let fly = |particles: usize, rounds: usize, seed: u64| {
        let bounds = (vec![0.0; knobs.len()], vec![1.0; knobs.len()]);
        let swarm = ParticleSwarm::new(bounds, particles).with_rng_generator(Xoshiro256PlusPlus::seed_from_u64(seed));
        let flight = Executor::new(Problem { knobs, merit: &merit }, swarm);
        let outcome = flight.configure(|state| state.max_iters(rounds as u64 - 1)).run()?;
        let best = outcome.state().get_best_param().ok_or_else(|| anyhow::anyhow!("the search found nothing"))?;
        anyhow::Ok((knobs.turned(&best.position)?, -best.cost))
    };
    let best = fly(SWARM, budget / SWARM, seed)?;
    // Tries that do not make up a round are spent on fresh guesses.
    let guessed = Some(budget % SWARM).filter(|&left| left > 0).map(|left| fly(left, 1, !seed)).transpose()?;
    Ok(guessed.filter(|guessed| guessed.1 > best.1).unwrap_or(best))
}
