//! Changes to a plan's TOML by the names of its parts, as the inspector's graph asks for them.
//!
//! Invariants:
//! - All that a change does not touch stays as it is written, comments included.
//! - A change goes to the file in which what it changes is written.

mod files;
mod lists;
mod tables;

pub(crate) use files::{Address, Change, Files, Owner};
