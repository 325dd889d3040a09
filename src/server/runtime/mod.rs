//! What gives the hosts their tasks, their clock and their store; and the settings, metrics and plans that they share.
//!
//! Invariants:
//! - One task owns each world's host, and alone ticks and snapshots that world. It awaits nothing but its next event.
//! - A world's published status changes before any client hears of the change.
//! - Nothing here knows gRPC.

mod back_room;
mod checkpoints;
pub(super) mod chores;
mod context;
mod folder;
mod history;
mod holds;
mod long_work;
mod metrics;
mod onlookers;
pub(super) mod past;
mod plan_cache;
mod pulse;
mod recorder;
mod registry;
mod reply_stream;
mod run_stream;
pub(crate) mod settings;
mod store_calls;
mod store_health;
mod task;
mod timetable;
pub(super) mod transfer;
mod watch;
pub(super) mod worlds;

pub(super) use context::Context;
pub(super) use folder::Folder;
pub(crate) use holds::Recorded;
pub(super) use long_work::{keep_long_work_here, run_long};
pub(crate) use metrics::usage;
pub(super) use reply_stream::ReplyStream;
pub(super) use watch::Sighting;
#[cfg(test)]
pub(super) use {plan_cache::PlanCache, store_calls::call_store};
