//! A recording's records, written and read.

use std::io::{self, Read, Seek, SeekFrom, Write};

use bytes::Bytes;
use ergo_proto::v1 as proto;
use prost::Message;

use crate::engine::{Decisions, Format, LoadError, Reader, SavedPlan, VersionedPlan, World, Writer};
use crate::protocol::buffer::ReusedBuffer;
use crate::protocol::reply;

const MAGIC: &[u8; 8] = b"ERGORECD";
/// In a tick's count of plans: they are written as format 2 has them.
const IN_FORMAT_2: u64 = 1 << 63;

#[derive(Debug, thiserror::Error)]
pub(crate) enum RecordingError {
    #[error("this is not a recording")]
    NotARecording,
    #[error("a later release recorded it in format {0}; this one reads formats 1 and 2")]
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

/// Writes a recording, in format 1 for as long as its records fit that.
pub(crate) struct RecordingWriter<W> {
    pub out: W,
    format: Format,
}

impl<W: Write + Seek> RecordingWriter<W> {
    pub fn new(mut out: W) -> io::Result<RecordingWriter<W>> {
        out.write_all(MAGIC)?;
        out.write_all(&(Format::One as u32).to_le_bytes())?;
        Ok(RecordingWriter { out, format: Format::One })
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        if record.format > self.format {
            self.out.seek(SeekFrom::Start(MAGIC.len() as u64))?;
            self.out.write_all(&(record.format as u32).to_le_bytes())?;
            self.out.seek(SeekFrom::End(0))?;
            self.format = record.format;
        }
        let mut checksum = crc32fast::Hasher::new();
        self.out.write_all(&(record.payload_bytes() as u64).to_le_bytes())?;
        for piece in &record.pieces {
            checksum.update(piece);
            self.out.write_all(piece)?;
        }
        self.out.write_all(&checksum.finalize().to_le_bytes())
    }
}

/// A record's payload, in pieces so that a frame is not copied on the tick's path.
pub(crate) struct Record {
    pieces: [Bytes; 2],
    format: Format,
}

impl Record {
    pub fn beginning(world: &World) -> Record {
        Record { pieces: [world.save().into(), Bytes::new()], format: world.format() }
    }

    /// `plans` were looked up for the frame, each with the version that it asked for. A frame that
    /// `has_newer_fields` would be misread by a release that knows only format 1.
    pub fn tick(
        (request, has_newer_fields): (Bytes, bool),
        plans: &[(u64, VersionedPlan)],
        decisions: Decisions,
    ) -> Record {
        let (mut out, format) = (Writer::default(), Format::fitting(plans.iter().map(|(_, it)| &*it.plan)));
        out.value(plans.len() as u64 | if format == Format::Two { IN_FORMAT_2 } else { 0 });
        for (asked, plan) in plans {
            out.value(*asked);
            SavedPlan::write(plan, format, &mut out);
        }
        out.bytes(&outcome(decisions).encode_to_vec());
        Record { pieces: [out.0.into(), request], format: if has_newer_fields { Format::Two } else { format } }
    }

    fn payload_bytes(&self) -> usize {
        self.pieces.iter().map(Bytes::len).sum()
    }

    /// With its length and its checksum.
    pub fn written_bytes(&self) -> usize {
        size_of::<u64>() + self.payload_bytes() + size_of::<u32>()
    }
}

/// What a recording keeps of a tick's decisions. Rows that did not change follow from those before, and exported agents
/// are no decision.
pub(crate) fn outcome(decisions: Decisions) -> proto::Decisions {
    let form = reply::Form { changes_only: true, pack_emitted: false };
    let whole = reply::decisions(decisions, form, &mut ReusedBuffer::default());
    proto::Decisions { problems: Vec::new(), exported_agents: Vec::new(), retry: false, ..whole }
}

pub(crate) struct Recording<R> {
    input: R,
    record: Vec<u8>,
    /// The file ended inside a record, as it may after a crash.
    pub cut_short: bool,
}

pub(crate) struct RecordedTick<'a> {
    /// Each with the version that the frame asked for.
    pub plans: Vec<(u64, SavedPlan)>,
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
            None | Some(0) => return Err(RecordingError::NotARecording),
            Some(number) => _ = Format::from_number(number).ok_or(RecordingError::NewerFormat(number))?,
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
    let count: u64 = input.value()?;
    let format = if count & IN_FORMAT_2 == 0 { Format::One } else { Format::Two };
    let plans = (0..count & !IN_FORMAT_2).map(|_| Ok((input.value()?, SavedPlan::read(format, &mut input)?)));
    let plans = plans.collect::<Result<_, LoadError>>()?;
    let outcome = proto::Decisions::decode(input.bytes()?).map_err(|error| LoadError::Damaged(error.to_string()))?;
    Ok(RecordedTick { plans, outcome, request: input.0 })
}
