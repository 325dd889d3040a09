//! A world's frames and decisions as a sequence of records, and running them again. See docs/formats.md.
//!
//! Invariants:
//! - A recording needs no server or store: it holds the world that it begins with, and every plan that it uses.
//! - A frame is read back as the bytes that came.
//! - What follows a key frame can be read without what went before.

mod arrays;
mod prediction;
mod reader;
mod record;
mod renumber;
mod replay;
mod writer;

pub(crate) use record::{PastTick, Record, outcome};
pub(crate) use renumber::renumber_values;
pub(crate) use replay::{Override, Replay, ReplayError, Substitute, open_at};
pub(crate) use writer::RecordingWriter;

const MAGIC: &[u8; 8] = b"ERGORECD";
/// The one that is written. Formats 1 and 2 have no key frames, and nothing compressed.
const FORMAT: u32 = 3;
/// The first byte of a record's payload.
const TICK: u8 = 0;
const KEY_FRAME: u8 = 1;
