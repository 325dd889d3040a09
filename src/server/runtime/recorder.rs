//! Writes a world's recording to a file, in the background.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tokio::sync::mpsc;
use wildmatch::WildMatch;

use super::context::Context;
use super::long_work::run_long;
use crate::protocol::recording::{Record, RecordingWriter};
use crate::server::host::HostedWorld;

/// How many ticks the disk may fall behind before the recording stops, rather than the world.
const QUEUED_RECORDS: usize = 4096;

pub struct Recorder {
    path: PathBuf,
    records: mpsc::Sender<Record>,
    bytes_left: usize,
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

        let (records, queue) = mpsc::channel(QUEUED_RECORDS);
        tracing::info!(world = ?name, file = ?path, "recording");
        let file = path.clone();
        context.tasks.spawn(async move {
            if let Err(error) = write(&file, queue).await {
                tracing::error!(?file, %error, "cannot write a recording; the world goes on");
            }
        });
        let mut recorder = Recorder { path, records, bytes_left: context.settings.max_recording_bytes.0 };
        recorder.add(context.hosts.run(hosted.is_large(), || Record::beginning(&hosted.world))).then_some(recorder)
    }

    /// False ends the recording.
    pub fn add(&mut self, record: Record) -> bool {
        let Some(left) = self.bytes_left.checked_sub(record.written_bytes()) else {
            tracing::warn!(file = ?self.path, "a recording has reached max_recording_bytes, and ends here");
            return false;
        };
        self.bytes_left = left;
        let sent = self.records.try_send(record);
        if let Err(mpsc::error::TrySendError::Full(_)) = sent {
            tracing::warn!(file = ?self.path, "the disk cannot keep up with a recording, which ends here");
        }
        sent.is_ok()
    }
}

async fn write(path: &Path, mut queue: mpsc::Receiver<Record>) -> io::Result<()> {
    let file = io::BufWriter::new(tokio::fs::File::create_new(path).await?.into_std().await);
    let mut recording = RecordingWriter::new(file)?;
    let mut records = Vec::new();
    while queue.recv_many(&mut records, QUEUED_RECORDS).await > 0 {
        run_long(|| {
            for record in records.drain(..) {
                recording.add(&record)?;
            }
            recording.out.flush()
        })?;
    }
    Ok(())
}
