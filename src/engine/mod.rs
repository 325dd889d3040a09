//! Frames in, decisions out.
//!
//! Imports go one way: `world`, `snapshot`, `state`, then `inspect` or `batch`, `phases`, `steps`, `evaluate`,
//! `storage`, `api`. The tick rules themselves are in `phases`, a file for each.
//!
//! Invariants:
//! - Decisions follow from the plans, the seed, the tick rate and the frames, and never from threads, seats or the
//!   processor.
//! - A frame is checked whole before any of it is applied, and no frame or saved world makes it panic.
//! - It knows no socket, clock or file.

mod api;
mod batch;
mod evaluate;
mod inspect;
mod phases;
mod snapshot;
mod state;
mod steps;
mod storage;
mod world;

pub use api::{
    Argument, Batch, Catalog, DriveReport, Explanation, Frame, LayerReport, LoadError, Message, Problem, ProblemKind,
    RejectReason, Rejected, Signal, SignalKind, Tuning, Value, Verdict,
};
#[cfg(feature = "protocol")]
pub(crate) use api::{Column, Values, VersionedPlan, little_endian};
#[cfg(any(feature = "fuzzing", all(test, feature = "server")))]
pub(crate) use snapshot::most_agent_bytes;
pub use world::{BatchDecisions, Decision, Decisions, LayerDecisions, World};
#[cfg(feature = "protocol")]
pub(crate) use world::{Checked, Precision, SizeEstimate};
#[cfg(feature = "server")]
pub(crate) use {
    api::tick_rate_or_default,
    evaluate::{Fate, Note, Part},
    inspect::{
        BadBreakpoint, Breakpoint, CloseUp, Filter, Gauge, GaugeKind, Lookout, Ranked, Reading, Rerun, Survey, Trace,
        agents_of, are_alike, census, differing, explain, find, labelled, part_of, survey, trace,
    },
    snapshot::{Format, KeptAnswer, Reader, SavedPlan, Writer, read as read_saved_world, seal},
    storage::{Directory, DriveEvent},
    world::Camera,
};
