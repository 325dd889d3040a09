//! All that a world is between two ticks: what `world` acts on, and `snapshot` saves.
//!
//! Invariants:
//! - There is one population for each plan name in use, and a population is never removed.
//! - The directory's index has exactly the agents that have seats.
//! - The agents that have a `Pause` are exactly those that their blocks mark as paused.

mod pause;
mod population;
mod world_state;

pub(super) use pause::Pause;
pub(super) use population::Population;
pub(super) use world_state::WorldState;
