//! Format 1, which is frozen. It converts to and from live state, so that live state is free to change.
//!
//! Invariants:
//! - Every number and order that it stores is stated here, or is the plan compiler's, which golden files pin.
//! - State that it has no place for must fail to compile here, or fail the test in `drive`.

mod block;
mod drive;
mod last_batch;
mod masks;
mod problems;
mod world;

pub(super) use world::{FORMAT, write};
pub(crate) use world::{SavedPlan, SavedWorld};
