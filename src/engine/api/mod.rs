//! What a game hands to a world, and the plain values that it gets back.
//!
//! Invariants:
//! - What is `pub` here has been released: add to it, and never rename or remove.
//! - Nothing here knows how agents are stored.

mod arguments;
mod batch;
mod catalog;
mod errors;
mod explanation;
mod frame;
mod options;
mod problems;
mod signal;

pub use arguments::{Argument, Message, Value};
pub use batch::Batch;
pub(crate) use batch::{Column, Values, little_endian};
pub use catalog::Catalog;
pub(crate) use catalog::VersionedPlan;
pub use errors::{LoadError, RejectReason, Rejected};
pub use explanation::{DriveReport, Explanation, LayerReport, Verdict};
pub use frame::Frame;
pub(super) use frame::each_agent;
pub use options::Tuning;
pub(crate) use options::tick_rate_or_default;
pub use problems::{Problem, ProblemKind};
pub(super) use problems::{Problems, SignalFault, StaleResult};
pub use signal::{Signal, SignalKind};
