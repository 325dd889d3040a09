//! Plans and checkpoints at rest. The rules stand once, in `worlds`, `checkpoints` and `plans`, over the `tables` of
//! any database.
//!
//! Invariants:
//! - Each call is one transaction, and is durable when it answers.
//! - An epoch or a plan version is never given out twice.
//! - A checkpoint is refused unless its world still has the same epoch: `Store::save` in `checkpoints.rs`.

mod checkpoints;
mod embedded;
mod error;
mod handle;
mod plans;
mod postgres;
#[cfg(test)]
mod suite;
mod tables;
mod worlds;

pub(crate) use checkpoints::{Checkpoint, Saved};
pub(crate) use error::{Result, StoreError};
pub(crate) use handle::Store;
pub(crate) use plans::Origin;
pub(crate) use postgres::{BadUrl, PostgresOptions};
pub(crate) use tables::{StoredPlan, WorldRecord};
pub(crate) use worlds::{OpenMode, OpenRequest, Start};
