//! A block in format 2: the drives' flags, and then every register that the plan declares.
//!
//! Invariants:
//! - Registers, and the parts of a plan that their values stand for, are known by name. So the compiler is free to
//!   number them anew, and a later release may declare more: one that a save lacks begins at its start.
//! - Equal state gives equal bytes, however it came about.

mod block;
mod columns;
mod names;

pub(super) use block::{read_block, write_block};
pub(super) use names::{KINDS, read_names, write_names};
