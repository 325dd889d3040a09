//! Plays scenarios on the engine.
//!
//! Invariants:
//! - A test sees only what a game could: decisions, messages and explanations.
//! - One seed always goes the same way.

mod awaited;
mod player;
mod stage;

pub(crate) use player::{Failure, Outcome, Player};
