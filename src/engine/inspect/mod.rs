//! Looking at agents: Explain, Watch's trace, Survey, and all that the inspector asks.
//!
//! Invariants:
//! - Nothing here changes a world.
//! - It locks one shard at a time, so it can run on another thread while the world ticks.
//! - The reasons for a step are notes that the tick's own code makes, and never a second reading of the rules.

#[cfg(feature = "server")]
mod close_up;
#[cfg(feature = "server")]
mod compare;
mod explain;
#[cfg(feature = "server")]
mod find;
#[cfg(feature = "server")]
mod lookout;
#[cfg(feature = "server")]
mod path;
#[cfg(feature = "server")]
mod question;
#[cfg(feature = "server")]
mod rerun;
#[cfg(feature = "server")]
mod survey;
#[cfg(feature = "server")]
mod trace;

pub(crate) use explain::explain;
#[cfg(feature = "server")]
pub(crate) use {
    close_up::{Before, CloseUp, Gauge, GaugeKind, Queue},
    compare::{agents_of, are_alike, census, differing},
    find::{Filter, find, labelled},
    lookout::{BadBreakpoint, Breakpoint, Lookout, part_of},
    rerun::{Reading, Rerun},
    survey::{Ranked, Survey, survey},
    trace::{Trace, trace},
};
