//! A world's frames and decisions as a sequence of records, and running them again. See docs/formats.md.
//!
//! Invariants:
//! - A recording needs no server or store: it holds the world that it begins with, and every plan that it uses.
//! - A frame is kept as the bytes that came.

mod format;
mod renumber;
mod replay;

pub(crate) use format::{Record, Recording, RecordingWriter, outcome};
pub(crate) use renumber::renumber_values;
pub(crate) use replay::Replay;
