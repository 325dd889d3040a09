//! A world between two ticks, as bytes: both a checkpoint and a saved world. See docs/formats.md.
//!
//! Invariants:
//! - A loaded world goes on exactly as the saved one would have.
//! - Reading trusts nothing: a file can be forged, checksum and all.
//! - Each format has a folder, which never changes what it reads or writes once it has been released.

mod bytes;
mod envelope;
mod v1;

#[cfg(feature = "server")]
pub(crate) use bytes::{Reader, Writer};
pub(super) use envelope::save_unsealed;
pub(crate) use envelope::{read, seal};
pub(crate) use v1::{SavedPlan, SavedWorld};
