//! One world's life in the server, as a state machine: opening, ticking, checkpoints, takeovers and leaving memory.
//!
//! A [`Host`] takes [`Event`]s and the time, and returns [`Effect`]s. `runtime/task.rs` carries those out, and the
//! tests here drive it with no socket, thread or clock. docs/durability.md gives the reasons for its rules.
//!
//! Invariants:
//! - It waits for nothing. Frames are answered while a store call is out, whoever that call is for.
//! - One store call is out at a time, so a checkpoint never races with the `Open` that changes its epoch.
//! - A checkpoint that the store refuses (`Saved::Fenced`, from `store/checkpoints.rs`) ends the world in memory. One that
//!   cannot be loaded is refused in `hosted_world.rs`, and left as it is.
//! - A stream is sent elsewhere only while its client still has every frame that is not durable.
//! - A new lease is never told of a tick that is not durable, since its client could not replay that.

#[cfg(test)]
mod bench;
mod config;
mod contact;
mod errands;
mod hosted_world;
mod kept_answers;
mod machine;
mod messages;
mod open_stream;
mod pending_frame;
mod state;
#[cfg(test)]
mod tests;
mod unsaved;

pub(super) use config::{HostConfig, PlansInMemory, Uptime};
pub(super) use contact::Contact;
pub(super) use hosted_world::{HostedWorld, describe, restore, stored_world_info};
pub(super) use messages::{Call, CallId, Effect, Event, StoreAnswer, StoreCall, StreamId};
pub(super) use state::Host;
