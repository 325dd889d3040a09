//! The ticks of a world that only its client could give back after a crash.

use super::config::Uptime;

/// A client's log counts at most this much for a frame, on top of its bytes.
const LOGGED_BYTES: usize = 512;

#[derive(Default)]
pub struct Unsaved {
    /// Those that the latest checkpoint has, which is on its way or has failed; and those after it.
    tried: Ticks,
    later: Ticks,
}

#[derive(Clone, Copy, Default)]
struct Ticks {
    since: Option<Uptime>,
    bytes: usize,
}

impl Unsaved {
    pub fn note_tick(&mut self, request_bytes: usize, now: Uptime) {
        self.doubt(now);
        self.later.bytes += request_bytes + LOGGED_BYTES;
    }

    /// Has the world count as unsaved, whatever the store has said.
    pub fn doubt(&mut self, now: Uptime) {
        self.later.since.get_or_insert(now);
    }

    pub fn begin_checkpoint(&mut self) {
        (self.tried, self.later) = (Ticks { since: self.since(), bytes: self.bytes() }, Ticks::default());
    }

    pub fn note_durable(&mut self) {
        self.tried = Ticks::default();
    }

    pub fn has_any_after_the_checkpoint(&self) -> bool {
        self.later.since.is_some()
    }

    /// When the oldest was applied.
    pub fn since(&self) -> Option<Uptime> {
        self.tried.since.or(self.later.since)
    }

    /// What they take of the client's log.
    pub fn bytes(&self) -> usize {
        self.tried.bytes + self.later.bytes
    }
}
