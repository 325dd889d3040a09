//! Plans and checkpoints at rest. The rules stand once, in `worlds`, `checkpoints` and `plans`, over the `tables` of
//! any database.
//!
//! Invariants:
//! - Each call is one transaction, and is durable when it answers.
//! - A world's epochs only rise. A plan version is never given out twice, unless the database loses commits.
//! - A checkpoint is refused if its world has a later epoch, or its lease has ended: `Store::save` in `checkpoints.rs`.

mod checkpoints;
mod embedded;
mod error;
mod handle;
mod plans;
mod postgres;
mod servers;
#[cfg(test)]
pub(crate) mod simulated;
#[cfg(test)]
mod suite;
mod tables;
mod worlds;

pub(crate) use checkpoints::{Checkpoint, Saved};
pub(crate) use error::{Result, StoreError};
pub(crate) use handle::Store;
pub(crate) use plans::{Origin, Versions};
pub(crate) use postgres::{BadUrl, DatabaseUrl, PostgresOptions, Trust};
pub(crate) use servers::{server_address, server_name};
pub(crate) use tables::{SERVER_SILENCE, StoredPlan, WorldRecord};
pub(crate) use worlds::{OpenMode, OpenRequest, Start};
