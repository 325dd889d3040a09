//! All that a world is between two ticks: what `world` acts on, and `snapshot` saves.
//!
//! Invariants:
//! - There is one population for each plan name in use, and a population is never removed.
//! - The directory's index has exactly the agents that have seats.

mod population;
mod world_state;

pub(super) use population::Population;
pub(super) use world_state::WorldState;
