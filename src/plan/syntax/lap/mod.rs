//! POSH plan files, as jyPOSH, POSH-sharp and ABODE write them. See docs/lap.md.
//!
//! Invariants:
//! - The draft uses only what a TOML plan can say, so `ergo convert` loses nothing.

mod forms;
mod lists;
mod reader;
mod senses;

pub(super) use reader::read;
