//! Writes a world's recording to a file, in the background.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use wildmatch::WildMatch;

use super::context::Context;
use super::long_work::run_long;
use crate::engine::World;
use crate::protocol::recording::{PastTick, Record, RecordingWriter};
use crate::server::host::HostedWorld;

/// How far the writer may fall behind before the recording stops, rather than the world.
const QUEUED_BYTES: usize = 256 << 20;
/// Of the game's time.
const SECONDS_BETWEEN_KEY_FRAMES: u64 = 10;

/// Each record holds its share of the queue's room.
type Queued = (Record, OwnedSemaphorePermit);

pub struct Recorder {
    path: PathBuf,
    records: mpsc::UnboundedSender<Queued>,
    room: Arc<Semaphore>,
}

impl Recorder {
    /// Begins a file with the world as it stands, if the settings ask for that.
    pub fn start(context: &Context, hosted: &HostedWorld) -> Option<Recorder> {
        let name = &hosted.record.name;
        let wanted = |pattern: &String| WildMatch::new(pattern).matches(name);
        let folder =
            context.settings.record_dir.as_ref().filter(|_| context.settings.record_worlds.0.iter().any(wanted))?;
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let stem: String = name.chars().map(plain).take(100).collect();
        // Epochs start again with a new store, so the name may be taken.
        let mut paths = (hosted.record.epoch..).map(|number| folder.join(format!("{stem}-{number}.ergorec")));
        let path = paths.find(|path| !path.exists())?;

        let (records, queue) = mpsc::unbounded_channel();
        tracing::info!(world = ?name, file = ?path, "recording");
        let (file, max_bytes) = (path.clone(), context.settings.max_recording_bytes.0);
        context.tasks.spawn(async move {
            if let Err(error) = write(&file, max_bytes, queue).await {
                tracing::error!(?file, %error, "cannot write a recording; the world goes on");
            }
        });
        let recorder = Recorder { path, records, room: Arc::new(Semaphore::new(QUEUED_BYTES)) };
        recorder.add(context.hosts.run(hosted.is_large(), || Record::key_frame(&hosted.world))).then_some(recorder)
    }

    /// False ends the recording.
    pub fn note_tick(&self, world: &World, tick: &PastTick) -> bool {
        let is_due = world.latest_tick().is_multiple_of(SECONDS_BETWEEN_KEY_FRAMES * u64::from(world.tick_rate()));
        self.add(Record::tick(tick, world.latest_decisions())) && (!is_due || self.add(Record::key_frame(world)))
    }

    fn add(&self, record: Record) -> bool {
        // However large they are, a tick and its key frame fit.
        let Ok(share) = self.room.clone().try_acquire_many_owned(record.bytes().min(QUEUED_BYTES / 4) as u32) else {
            tracing::warn!(file = ?self.path, "the disk or the processor cannot keep up with a recording, which ends here");
            return false;
        };
        self.records.send((record, share)).is_ok()
    }
}

async fn write(path: &Path, max_bytes: usize, mut queue: mpsc::UnboundedReceiver<Queued>) -> io::Result<()> {
    let file = tokio::fs::File::create_new(path).await?.into_std().await;
    let mut recording = RecordingWriter::new(file, max_bytes)?;
    while let Some((record, _share)) = queue.recv().await {
        if !run_long(|| recording.add(record))? {
            tracing::warn!(file = ?path, "a recording has reached max_recording_bytes, and ends here");
            break;
        }
    }
    Ok(())
}
