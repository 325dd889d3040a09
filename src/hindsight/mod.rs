//! Works out a world's past from a key frame and the frames since: what an agent did and why, when a breakpoint was hit,
//! and what another plan would have done.
//!
//! Invariants:
//! - All is done on copies. Nothing here touches a world that a game drives.
//! - It knows no tokio, tonic, clock or file. A long job asks on each tick whether it is still wanted.

mod comparison;
mod error;
mod explain;
mod hunt;
mod narrator;
mod outline;
mod playback;
mod scenario;
mod sentences;
mod stretch;
mod tape;

pub(crate) use comparison::{Comparison, call, describe};
pub(crate) use error::HindsightError;
pub(crate) use explain::{agent_labelled, explain_at, explain_now};
pub(crate) use hunt::{Hit, Hunt};
pub(crate) use narrator::Narrator;
pub(crate) use outline::Outline;
pub(crate) use playback::{IsWanted, Playback};
pub(crate) use scenario::make_test;
pub(crate) use stretch::Stretch;
pub(crate) use tape::SpareBlocks;
