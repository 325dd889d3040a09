//! Compresses records, and writes them.

use std::io::{self, Write};

use prost::Message;

use super::arrays::{DECISIONS, RUN_REQUEST};
use super::prediction::History;
use super::record::Record;
use super::{FORMAT, KEY_FRAME, MAGIC, TICK};
use crate::engine::Writer;

/// Of ten. The higher ones take several times as long, for little.
const EFFORT: u8 = 3;

pub(crate) struct RecordingWriter<W> {
    out: W,
    bytes_left: usize,
    history: History,
}

impl<W: Write> RecordingWriter<W> {
    pub fn new(mut out: W, max_bytes: usize) -> io::Result<RecordingWriter<W>> {
        out.write_all(MAGIC)?;
        out.write_all(&FORMAT.to_le_bytes())?;
        Ok(RecordingWriter { out, bytes_left: max_bytes, history: History::default() })
    }

    /// Returns false if the record does not fit. Nothing may be added after that.
    pub fn add(&mut self, record: Record) -> io::Result<bool> {
        let (kind, tick, content) = match record {
            Record::KeyFrame { tick, saved } => {
                self.history = History::default();
                (KEY_FRAME, tick, saved)
            }
            Record::Tick { plans, outcome, request } => {
                (TICK, outcome.tick, self.predicted(plans, &outcome.encode_to_vec(), &request))
            }
        };
        let mut payload = Writer(vec![kind]);
        payload.value(tick);
        payload.0.extend(miniz_oxide::deflate::compress_to_vec(&content, EFFORT));
        let mut whole = Writer::default();
        whole.bytes(&payload.0);
        whole.value(crc32fast::hash(&payload.0));
        let Some(left) = self.bytes_left.checked_sub(whole.0.len()) else { return Ok(false) };
        self.bytes_left = left;
        self.out.write_all(&whole.0).map(|()| true)
    }

    fn predicted(&mut self, plans: Vec<u8>, outcome: &[u8], request: &[u8]) -> Vec<u8> {
        let (mut tick, mut arrays, mut out) = (Writer(plans), Vec::new(), Writer::default());
        tick.bytes(outcome);
        let end = tick.0.len();
        tick.0.extend_from_slice(request);
        DECISIONS.find(&tick.0[end - outcome.len()..end], 0, &mut arrays);
        RUN_REQUEST.find(&tick.0[end..], 1, &mut arrays);
        self.history.write(&tick.0, &arrays, &mut out);
        out.0
    }
}
