//! The games behind `serve --demo`, played through the real port with the real client.
//!
//! Invariants:
//! - A demo's world is ephemeral, and a demo that fails leaves the server running.

mod game;
mod map;
mod play;
mod survival;
mod villages;

pub(crate) use play::{Demo, play};
