//! Frames in, decisions out. Nothing here knows a socket, a clock or a file.

mod apply;
mod cache;
mod catalog;
mod check;
mod decisions;
mod directory;
mod drive;
mod explain;
mod forecast;
mod frame;
mod index;
mod kernels;
mod lanes;
mod matching;
mod migrate;
mod population;
mod problems;
mod reseat;
mod roster;
mod search;
mod select;
mod shard;
mod snapshot;
mod stamps;
mod step;
mod survey;
mod trace;
mod truths;
mod work;
mod world;

pub use catalog::Catalog;
pub use decisions::{BatchDecisions, Decision, Decisions, RejectReason, Rejected};
pub use explain::{DriveReport, Explanation, Verdict};
pub use frame::{Batch, Frame, Signal, SignalKind};
pub use problems::{Problem, ProblemKind};
pub use snapshot::LoadError;
pub use world::{Tuning, World};
#[cfg(feature = "server")]
pub(crate) use {
    catalog::VersionedPlan,
    check::Checked,
    directory::Directory,
    forecast::{Forecast, Precision},
    frame::little_endian,
    snapshot::{Reader, SavedPlan, SavedWorld, Writer},
    survey::{Ranked, Survey},
    trace::{Event, Trace},
    world::tick_rate_or_default,
};
