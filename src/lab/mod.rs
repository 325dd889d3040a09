//! Things that play the game's part: the demo, the experiment, the tuner, scenarios and the load test.
//!
//! Invariants:
//! - They reach a server only as any client does.
//! - Results go back to `cli`, which alone writes to standard output.

pub(crate) mod charts;
pub(crate) mod demo;
pub(crate) mod experiment;
pub(crate) mod habitat;
pub(crate) mod load;
pub(crate) mod rerun;
pub(crate) mod scenario;
pub(crate) mod trials;
pub(crate) mod tune;
mod upload;
mod zone;

pub(crate) use upload::put_source;
