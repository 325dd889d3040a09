//! An agent that someone is watching, traced after every tick.

use ergo_proto::v1::WatchResponse;
use tokio::sync::mpsc::{self, error::TrySendError};

use super::reply_stream::Ending;
use crate::engine::trace;
use crate::protocol::inspection;
use crate::server::error::ServerError;
use crate::server::host::HostedWorld;

pub struct Watcher {
    pub agent: u64,
    /// The samples lost since the last that was sent.
    skipped: u64,
    ending: Option<Ending>,
    samples: mpsc::Sender<WatchResponse>,
}

impl Watcher {
    /// Eight seconds at 30 Hz. A watcher that is further behind loses samples.
    pub const QUEUED_SAMPLES: usize = 256;

    pub fn new(agent: u64, samples: mpsc::Sender<WatchResponse>, ending: Ending) -> Watcher {
        Watcher { agent, skipped: 0, ending: Some(ending), samples }
    }

    /// Its agent or its reader has gone.
    pub fn has_ended(&self) -> bool {
        self.ending.is_none() || self.samples.is_closed()
    }

    pub fn send_sample(&mut self, hosted: &HostedWorld) {
        let room = match self.samples.try_reserve() {
            Ok(room) => room,
            Err(TrySendError::Full(())) => return self.skipped += 1,
            Err(TrySendError::Closed(())) => return,
        };
        if let Some(trace) = trace(&hosted.world.directory(), self.agent) {
            room.send(inspection::sample(self.agent, &trace, std::mem::take(&mut self.skipped)));
        } else if let Some(ending) = self.ending.take() {
            _ = ending.send(Err(ServerError::NoAgent { world: hosted.record.name.clone(), agent: self.agent }));
        }
    }
}
