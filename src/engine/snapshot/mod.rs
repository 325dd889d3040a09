//! A world between two ticks, as bytes: both a checkpoint and a saved world. `agent` does the same for one
//! exported agent. See docs/formats.md.
//!
//! The formats differ in how they hold a block of agents, and each has a folder for that. The rest is shared.
//!
//! Invariants:
//! - A loaded world goes on exactly as the saved one would have.
//! - Reading trusts nothing: a file can be forged, checksum and all.
//! - What a released format reads or writes never changes, and golden files pin it.
//! - A world that fits format 1 is written in it, so that an upgrade can be rolled back.

mod agent;
mod answers;
mod block;
mod bytes;
mod envelope;
mod extras;
mod format;
mod last_batch;
mod masks;
mod plans;
mod problems;
mod v1;
mod v2;
mod world;

#[cfg(feature = "protocol")]
pub(crate) use agent::most_agent_bytes;
pub(super) use agent::{agent_heading, read_agent, write_agent};
pub(super) use envelope::save_unsealed;
pub(crate) use envelope::{read, seal};
pub(crate) use plans::SavedPlan;
pub(crate) use world::SavedWorld;
#[cfg(feature = "server")]
pub(crate) use {
    answers::KeptAnswer,
    bytes::{Reader, Writer},
    format::Format,
};
