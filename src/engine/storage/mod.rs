//! Where agents' state lives. Nothing here knows the tick rules' order.
//!
//! An agent has a *seat* in its plan's population. Sixty-four seats make a *block*, in which each agent has a *lane*,
//! and some blocks make a *shard*. A yes or no about a block is an [`AgentMask`]. All other state is in the registers
//! that the plan declares, a column for each.
//!
//! Invariants:
//! - A free seat has no mask bit set, and no value in any register that can be without one.
//! - A shard changes only under its own lock, and a tick holds that lock for all of the shard's work.
//! - Only the world's owner writes. Other threads may read through the [`Directory`].

mod cells;
mod columns;
mod decided;
mod directory;
mod drive_state;
mod heritage;
mod id_index;
mod ids;
pub(super) mod kernels;
mod labels;
mod mask;
mod migrate;
mod numbers;
mod prefetch;
mod record;
mod registers;
mod seats;
mod shard;
mod sparse;
mod stamps;
mod tidy;

pub(super) use cells::Cell;
pub(super) use columns::{Column, Dense, Optional};
pub(super) use decided::{LayerFlags, add_argument, kept_arguments};
pub(crate) use directory::Directory;
pub(super) use directory::SharedShard;
pub(super) use drive_state::{DriveFlags, DriveState, DriveStateMut};
pub(super) use heritage::DriveOutline;
pub(super) use id_index::{Address, IdIndex, WARMED_AT_ONCE};
pub(super) use ids::{BlockId, Seat, ShardSeat};
#[cfg(feature = "protocol")]
pub(super) use labels::Labels;
pub(super) use mask::{AgentMask, BLOCK};
pub(super) use migrate::Version;
pub(super) use numbers::Numbers;
pub(super) use prefetch::{BLOCKS_AHEAD, stream_in};
pub(super) use record::{AgentClock, AgentRecord, Held};
pub(super) use registers::{Registers, Stored, with_kind};
pub(super) use seats::{Orders, Seats, ShardSignal};
pub(crate) use shard::DriveEvent;
pub(super) use shard::{BlockEvent, BlockFlags, Shard};
pub(super) use sparse::Sparse;
pub(super) use stamps::{SWEEP_EVERY, Stamps};
