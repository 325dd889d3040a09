//! An agent that someone is watching, traced after every tick.

use tokio::sync::mpsc::{self, error::TrySendError};

use super::reply_stream::Ending;
use crate::engine::{Camera, CloseUp, Trace, World, trace};
use crate::server::error::ServerError;
use crate::server::host::HostedWorld;

/// All that the world's own task does for a watcher. The watcher's call makes a message of it.
pub struct Sighting {
    pub trace: Trace,
    pub close_up: Option<CloseUp>,
    /// Those lost since the last that was sent.
    pub skipped: u64,
}

impl Sighting {
    pub fn of(world: &World, agent: u64, camera: Option<&Camera>) -> Option<Sighting> {
        let close_up = camera.and_then(|camera| camera.close_up(world, agent));
        Some(Sighting { trace: trace(&world.directory(), agent)?, close_up, skipped: 0 })
    }
}

pub struct Watcher {
    pub agent: u64,
    pub wants_close_ups: bool,
    skipped: u64,
    ending: Option<Ending>,
    sightings: mpsc::Sender<Sighting>,
}

impl Watcher {
    /// Eight seconds at 30 Hz, or two of close-ups, which are large. A watcher that is further behind loses samples.
    pub fn room(wants_close_ups: bool) -> usize {
        if wants_close_ups { 64 } else { 256 }
    }

    pub fn new(agent: u64, wants_close_ups: bool, sightings: mpsc::Sender<Sighting>, ending: Ending) -> Watcher {
        Watcher { agent, wants_close_ups, skipped: 0, ending: Some(ending), sightings }
    }

    /// Its agent or its reader has gone.
    pub fn has_ended(&self) -> bool {
        self.ending.is_none() || self.sightings.is_closed()
    }

    pub fn send_sighting(&mut self, hosted: &HostedWorld, camera: &Camera) {
        let room = match self.sightings.try_reserve() {
            Ok(room) => room,
            Err(TrySendError::Full(())) => return self.skipped += 1,
            Err(TrySendError::Closed(())) => return,
        };
        if let Some(sighting) = Sighting::of(&hosted.world, self.agent, self.wants_close_ups.then_some(camera)) {
            room.send(Sighting { skipped: std::mem::take(&mut self.skipped), ..sighting });
        } else if let Some(ending) = self.ending.take() {
            _ = ending.send(Err(ServerError::NoAgent { world: hosted.record.name.clone(), agent: self.agent }));
        }
    }
}
