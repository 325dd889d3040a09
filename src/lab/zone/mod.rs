//! The demo's game: villages with villagers, guards, wolves and a boss each. Their plans are in plans/characters.
//!
//! Invariants:
//! - It only senses, picks targets, and carries actions out. What a character does, and how fast or hard, is the plan's.
//! - It is a function of its seed and the decisions, and knows no clock.
//! - It uses nothing else of this crate, so that tests/server can include it and play it against the real binary.

mod actions;
mod character;
mod game;
mod land;
mod messages;
mod plans;
mod senses;

pub(crate) use game::Zone;
pub(crate) use plans::{PLANS, plan_file, used_files};
