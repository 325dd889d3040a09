//! A block in format 1, which is frozen. It converts to and from live state, so that live state is free to change.
//!
//! Invariants:
//! - Every number and order that it stores is stated here, or is the plan compiler's, which golden files pin.
//! - It is given only plans that fit format 1. Their state that it has no place for must fail to compile here, or fail
//!   the test in `drive`.

mod block;
mod drive;

pub(super) use block::{read_block, write_block};
