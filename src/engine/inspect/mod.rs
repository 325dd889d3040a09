//! Looking at agents between two ticks: Explain, Watch's trace, and Survey.
//!
//! Invariants:
//! - Nothing here changes a world.
//! - It locks one shard at a time, so it can run on another thread while the world ticks.

mod explain;
#[cfg(feature = "server")]
mod path;
#[cfg(feature = "server")]
mod survey;
#[cfg(feature = "server")]
mod trace;

pub(crate) use explain::explain;
#[cfg(feature = "server")]
pub(crate) use {
    survey::{Ranked, Survey, survey},
    trace::{Trace, trace},
};
