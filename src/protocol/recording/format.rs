//! A recording's records, written and read.

use std::io::{self, Read, Write};

use bytes::Bytes;
use ergo_proto::v1 as proto;
use prost::Message;

use crate::engine::{Decisions, LoadError, Reader, SavedPlan, VersionedPlan, World, Writer};
use crate::protocol::buffer::ReusedBuffer;
use crate::protocol::reply;

const MAGIC: &[u8; 8] = b"ERGORECD";
const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub(crate) enum RecordingError {
    #[error("this is not a recording")]
    NotARecording,
    #[error("a later release recorded it in format {0}; this one reads format {FORMAT}")]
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

pub(crate) fn write_heading(out: &mut impl Write) -> io::Result<()> {
    out.write_all(MAGIC)?;
    out.write_all(&FORMAT.to_le_bytes())
}

/// A record's payload, in pieces so that a frame is not copied on the tick's path.
pub(crate) struct Record([Bytes; 2]);

impl Record {
    pub fn beginning(world: &World) -> Record {
        Record([world.save().into(), Bytes::new()])
    }

    /// `plans` were looked up for the frame, each with the version that it asked for.
    pub fn tick(request: Bytes, plans: &[(u64, VersionedPlan)], decisions: Decisions) -> Record {
        let mut out = Writer::default();
        out.count(plans.len());
        for (asked, plan) in plans {
            out.value(*asked);
            SavedPlan::write(plan, &mut out);
        }
        out.bytes(&outcome(decisions).encode_to_vec());
        Record([out.0.into(), request])
    }

    fn payload_bytes(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }

    /// With its length and its checksum.
    pub fn written_bytes(&self) -> usize {
        size_of::<u64>() + self.payload_bytes() + size_of::<u32>()
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut checksum = crc32fast::Hasher::new();
        out.write_all(&(self.payload_bytes() as u64).to_le_bytes())?;
        for piece in &self.0 {
            checksum.update(piece);
            out.write_all(piece)?;
        }
        out.write_all(&checksum.finalize().to_le_bytes())
    }
}

/// What a recording keeps of a tick's decisions. Rows that did not change follow from those before.
pub(crate) fn outcome(decisions: Decisions) -> proto::Decisions {
    proto::Decisions {
        tick: decisions.tick(),
        batches: reply::batches(decisions, &mut ReusedBuffer::default()),
        agents: decisions.changes().iter().map(reply::decision).collect(),
        problem_count: decisions.problem_count(),
        ..proto::Decisions::default()
    }
}

pub(crate) struct Recording<R> {
    input: R,
    record: Vec<u8>,
    /// The file ended inside a record, as it may after a crash.
    pub cut_short: bool,
}

pub(crate) struct RecordedTick<'a> {
    /// Each with the version that the frame asked for.
    pub plans: Vec<(u64, SavedPlan<'a>)>,
    pub outcome: proto::Decisions,
    pub request: &'a [u8],
}

impl<R: Read> Recording<R> {
    /// Returns the world as it was when the recording began, saved.
    pub fn open(mut input: R) -> Result<(Recording<R>, Vec<u8>), RecordingError> {
        let mut heading = [0; 12];
        let format = input
            .read_exact(&mut heading)
            .ok()
            .and_then(|()| heading.strip_prefix(MAGIC)?.try_into().ok())
            .map(u32::from_le_bytes);
        match format {
            Some(FORMAT) => {}
            Some(later) if later > FORMAT => return Err(RecordingError::NewerFormat(later)),
            _ => return Err(RecordingError::NotARecording),
        }
        let mut recording = Recording { input, record: Vec::new(), cut_short: false };
        let saved = recording.next_record()?.ok_or(RecordingError::Empty)?.to_vec();
        Ok((recording, saved))
    }

    fn next_record(&mut self) -> Result<Option<&[u8]>, RecordingError> {
        let mut read = |length: u64, bytes: &mut Vec<u8>| {
            bytes.clear();
            self.input.by_ref().take(length).read_to_end(bytes).map(|count| count as u64 == length)
        };
        if !read(8, &mut self.record)? {
            self.cut_short = !self.record.is_empty();
            return Ok(None);
        }
        let length: u64 = Reader(&self.record).value()?;
        self.cut_short = !read(length.saturating_add(4), &mut self.record)?;
        match self.record.split_last_chunk().filter(|_| !self.cut_short) {
            Some((payload, checksum)) if crc32fast::hash(payload) == u32::from_le_bytes(*checksum) => Ok(Some(payload)),
            Some(_) => Err(RecordingError::BadChecksum),
            None => Ok(None),
        }
    }

    pub fn next_tick(&mut self) -> Result<Option<RecordedTick<'_>>, RecordingError> {
        self.next_record()?.map(|payload| Ok(read_tick(Reader(payload))?)).transpose()
    }
}

fn read_tick(mut input: Reader<'_>) -> Result<RecordedTick<'_>, LoadError> {
    let plans =
        (0..input.count()?).map(|_| Ok((input.value()?, SavedPlan::read(&mut input)?))).collect::<Result<_, _>>()?;
    let outcome = proto::Decisions::decode(input.bytes()?).map_err(|error| LoadError::Damaged(error.to_string()))?;
    Ok(RecordedTick { plans, outcome, request: input.0 })
}
