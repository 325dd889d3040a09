//! A world's frames and decisions in a file. See docs/formats.md.

mod renumber;
mod replay;

use std::io::{self, Read, Write};
use std::path::PathBuf;

use bytes::Bytes;
use ergo_client::proto;
use prost::Message;
pub(crate) use renumber::renumber_values;
pub(crate) use replay::Replay;
use tokio::sync::mpsc;

use super::{Context, wire};
use crate::engine::{Decisions, LoadError, Reader, SavedPlan, VersionedPlan, World, Writer};
use crate::store::WorldRecord;

const MAGIC: &[u8; 8] = b"ERGORECD";
const FORMAT: u32 = 1;
/// How many ticks the disk may fall behind before the recording stops, rather than the world.
const QUEUED_RECORDS: usize = 4096;

/// A record's payload, in pieces so that a frame is not copied on the tick's path.
type Pieces = [Bytes; 2];

pub(super) struct Recorder {
    path: PathBuf,
    records: mpsc::Sender<Pieces>,
    bytes_left: usize,
}

impl Recorder {
    /// Begins a file with the world as it stands, if the settings ask for that.
    pub fn start(context: &Context, record: &WorldRecord, world: &World) -> Option<Recorder> {
        let wanted = |pattern: &String| {
            pattern.strip_suffix('*').map_or(*pattern == record.name, |start| record.name.starts_with(start))
        };
        let folder =
            context.settings.record_dir.as_ref().filter(|_| context.settings.record_worlds.0.iter().any(wanted))?;
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let stem: String = record.name.chars().map(plain).take(100).collect();
        // Epochs start again with a new store, so the name may be taken.
        let mut paths = (record.epoch..).map(|number| folder.join(format!("{stem}-{number}.ergorec")));
        let path = paths.find(|path| !path.exists())?;

        let (records, queue) = mpsc::channel(QUEUED_RECORDS);
        tracing::info!(world = ?record.name, file = ?path, "recording");
        let file = path.clone();
        context.tasks.spawn(async move {
            if let Err(error) = write(&file, queue).await {
                tracing::error!(?file, %error, "cannot write a recording; the world goes on");
            }
        });
        let mut recorder = Recorder { path, records, bytes_left: context.settings.max_recording_bytes.0 };
        recorder.queue([world.save().into(), Bytes::new()]).then_some(recorder)
    }

    /// `plans` were looked up for the frame, each with the version that it asked for. False ends the recording.
    pub fn tick<'a>(
        &mut self,
        request: &Bytes,
        plans: impl ExactSizeIterator<Item = (u64, &'a VersionedPlan)>,
        decisions: Decisions,
    ) -> bool {
        let mut out = Writer::default();
        out.count(plans.len());
        for (asked, plan) in plans {
            out.value(asked);
            SavedPlan::write(plan, &mut out);
        }
        out.bytes(&outcome(decisions).encode_to_vec());
        self.queue([out.0.into(), request.clone()])
    }

    fn queue(&mut self, pieces: Pieces) -> bool {
        let Some(left) = self.bytes_left.checked_sub(pieces.iter().map(Bytes::len).sum::<usize>() + 12) else {
            tracing::warn!(file = ?self.path, "a recording has reached max_recording_bytes, and ends here");
            return false;
        };
        self.bytes_left = left;
        let sent = self.records.try_send(pieces);
        if let Err(mpsc::error::TrySendError::Full(_)) = sent {
            tracing::warn!(file = ?self.path, "the disk cannot keep up with a recording, which ends here");
        }
        sent.is_ok()
    }
}

/// What a recording keeps of a tick's decisions. Rows that did not change follow from those before.
pub(crate) fn outcome(decisions: Decisions) -> proto::Decisions {
    proto::Decisions {
        tick: decisions.tick(),
        batches: wire::batches(decisions, &mut wire::ReusedBuffer::default()),
        agents: decisions.changes().iter().map(wire::decision).collect(),
        problem_count: decisions.problem_count(),
        ..proto::Decisions::default()
    }
}

async fn write(path: &std::path::Path, mut queue: mpsc::Receiver<Pieces>) -> io::Result<()> {
    let mut file = io::BufWriter::new(tokio::fs::File::create_new(path).await?.into_std().await);
    file.write_all(MAGIC)?;
    file.write_all(&FORMAT.to_le_bytes())?;
    let mut records = Vec::new();
    while queue.recv_many(&mut records, QUEUED_RECORDS).await > 0 {
        tokio::task::block_in_place(|| {
            for pieces in records.drain(..) {
                let mut checksum = crc32fast::Hasher::new();
                file.write_all(&pieces.iter().map(|piece| piece.len() as u64).sum::<u64>().to_le_bytes())?;
                pieces.iter().inspect(|piece| checksum.update(piece)).try_for_each(|piece| file.write_all(piece))?;
                file.write_all(&checksum.finalize().to_le_bytes())?;
            }
            file.flush()
        })?;
    }
    Ok(())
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
    pub fn open(mut input: R) -> Result<(Recording<R>, Vec<u8>), String> {
        let mut heading = [0; 12];
        let format = input
            .read_exact(&mut heading)
            .ok()
            .and_then(|()| heading.strip_prefix(MAGIC)?.try_into().ok())
            .map(u32::from_le_bytes);
        match format {
            Some(FORMAT) => {}
            Some(later) if later > FORMAT => {
                return Err(format!("a later release recorded it in format {later}; this one reads format {FORMAT}"));
            }
            _ => return Err("this is not a recording".to_owned()),
        }
        let mut recording = Recording { input, record: Vec::new(), cut_short: false };
        let saved = recording.next_record()?.ok_or("it ends before its first record")?.to_vec();
        Ok((recording, saved))
    }

    fn next_record(&mut self) -> Result<Option<&[u8]>, String> {
        let mut read = |length: u64, bytes: &mut Vec<u8>| {
            bytes.clear();
            self.input
                .by_ref()
                .take(length)
                .read_to_end(bytes)
                .map(|count| count as u64 == length)
                .map_err(|error| error.to_string())
        };
        if !read(8, &mut self.record)? {
            self.cut_short = !self.record.is_empty();
            return Ok(None);
        }
        let length: u64 = Reader(&self.record).value().map_err(|error| error.to_string())?;
        self.cut_short = !read(length.saturating_add(4), &mut self.record)?;
        match self.record.split_last_chunk().filter(|_| !self.cut_short) {
            Some((payload, checksum)) if crc32fast::hash(payload) == u32::from_le_bytes(*checksum) => Ok(Some(payload)),
            Some(_) => Err("it is damaged: a record's checksum does not match".to_owned()),
            None => Ok(None),
        }
    }

    pub fn next_tick(&mut self) -> Result<Option<RecordedTick<'_>>, String> {
        self.next_record()?.map(|payload| read_tick(Reader(payload)).map_err(|error| error.to_string())).transpose()
    }
}

fn read_tick(mut input: Reader<'_>) -> Result<RecordedTick<'_>, LoadError> {
    let plans =
        (0..input.count()?).map(|_| Ok((input.value()?, SavedPlan::read(&mut input)?))).collect::<Result<_, _>>()?;
    let outcome = proto::Decisions::decode(input.bytes()?).map_err(|error| LoadError::Damaged(error.to_string()))?;
    Ok(RecordedTick { plans, outcome, request: input.0 })
}
