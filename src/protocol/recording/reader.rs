//! Reads a recording of any format.

use std::io::{self, Read, Seek, SeekFrom};

use super::prediction::History;
use super::record::{RecordedTick, read_tick};
use super::{FORMAT, KEY_FRAME, MAGIC};
use crate::engine::{LoadError, Reader};

#[derive(Debug, thiserror::Error)]
pub(crate) enum RecordingError {
    #[error("this is not a recording")]
    NotARecording,
    #[error("a later release recorded it in format {0}; this one reads formats 1 to {FORMAT}")]
    NewerFormat(u32),
    #[error("it ends before its first record")]
    Empty,
    #[error("it is damaged: a record's checksum does not match")]
    BadChecksum,
    #[error(transparent)]
    BadRecord(#[from] LoadError),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

pub(crate) struct Recording<R> {
    input: R,
    /// `None` in the formats that compress nothing.
    history: Option<History>,
    record: Vec<u8>,
    /// The file ended inside a record, as it may after a crash.
    pub cut_short: bool,
}

impl<R: Read + Seek> Recording<R> {
    /// Goes to the last key frame before tick `from`, or else to the first. Returns its world, saved.
    pub fn open(mut input: R, from: u64) -> Result<(Recording<R>, Vec<u8>), RecordingError> {
        let mut heading = [0; 12];
        let format = input
            .read_exact(&mut heading)
            .ok()
            .and_then(|()| heading.strip_prefix(MAGIC)?.try_into().ok())
            .map(u32::from_le_bytes);
        let history = match format {
            None | Some(0) => return Err(RecordingError::NotARecording),
            Some(1 | 2) => None,
            Some(FORMAT) => Some(History::default()),
            Some(number) => return Err(RecordingError::NewerFormat(number)),
        };
        let mut recording = Recording { input, history, record: Vec::new(), cut_short: false };
        let is_compressed = recording.history.is_some();
        if is_compressed && from > 0 {
            recording.seek(from)?;
        }
        if !recording.next_record()? {
            return Err(RecordingError::Empty);
        }
        let saved = if is_compressed { inflate(&recording.record)? } else { std::mem::take(&mut recording.record) };
        Ok((recording, saved))
    }

    /// Reads only the records' first bytes.
    fn seek(&mut self, from: u64) -> Result<(), RecordingError> {
        let (mut at, end) = (self.input.stream_position()?, self.input.seek(SeekFrom::End(0))?);
        let (mut key_frame, mut heading) = (at, [0; 8 + 1 + 8]);
        while at + heading.len() as u64 <= end {
            self.input.seek(SeekFrom::Start(at))?;
            self.input.read_exact(&mut heading)?;
            let mut heading = Reader(&heading);
            let (length, kind, tick): (u64, u8, u64) = (heading.value()?, heading.value()?, heading.value()?);
            let next = length.saturating_add(at + 8 + 4);
            if tick >= from || next > end {
                break;
            }
            (key_frame, at) = (if kind == KEY_FRAME { at } else { key_frame }, next);
        }
        Ok(self.input.seek(SeekFrom::Start(key_frame)).map(drop)?)
    }

    /// Leaves the payload in `record`, if there is another whole one.
    fn next_record(&mut self) -> Result<bool, RecordingError> {
        let mut read = |length: u64, bytes: &mut Vec<u8>| {
            bytes.clear();
            self.input.by_ref().take(length).read_to_end(bytes).map(|count| count as u64 == length)
        };
        if !read(8, &mut self.record)? {
            self.cut_short = !self.record.is_empty();
            return Ok(false);
        }
        let length: u64 = Reader(&self.record).value()?;
        self.cut_short = !read(length.saturating_add(4), &mut self.record)?;
        match self.record.split_last_chunk().filter(|_| !self.cut_short) {
            Some((payload, checksum)) if crc32fast::hash(payload) == u32::from_le_bytes(*checksum) => {
                self.record.truncate(payload.len());
                Ok(true)
            }
            Some(_) => Err(RecordingError::BadChecksum),
            None => Ok(false),
        }
    }

    pub fn next_tick(&mut self) -> Result<Option<RecordedTick>, RecordingError> {
        while self.next_record()? {
            match &mut self.history {
                Some(history) if self.record.first() == Some(&KEY_FRAME) => {
                    *history = History::default();
                    continue;
                }
                Some(history) => self.record = history.read(Reader(&inflate(&self.record)?))?,
                None => {}
            }
            return Ok(Some(read_tick(Reader(&self.record))?));
        }
        Ok(None)
    }
}

/// What follows a payload's kind and tick.
fn inflate(payload: &[u8]) -> Result<Vec<u8>, LoadError> {
    let compressed = payload.get(1 + 8..).unwrap_or_default();
    miniz_oxide::inflate::decompress_to_vec(compressed).map_err(|error| LoadError::Damaged(error.to_string()))
}
