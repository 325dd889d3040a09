//! What a game hands to a world, and the plain values that it gets back.
//!
//! Invariants:
//! - What is `pub` here has been released: add to it, and never rename or remove.
//! - Nothing here knows how agents are stored.

mod catalog;
mod errors;
mod explanation;
mod frame;
mod options;
mod problems;

pub use catalog::Catalog;
pub(crate) use catalog::VersionedPlan;
pub use errors::{LoadError, RejectReason, Rejected};
pub use explanation::{DriveReport, Explanation, Verdict};
pub(super) use frame::Values;
pub(crate) use frame::little_endian;
pub use frame::{Batch, Frame, Signal, SignalKind};
pub use options::Tuning;
pub(crate) use options::tick_rate_or_default;
pub use problems::{Problem, ProblemKind};
pub(super) use problems::{Problems, SignalFault, StaleResult};
