//! Whether the store is working, for `ergo_store_up` and the log.

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::metrics::gauge::Gauge;

/// One success proves little: a disk that is nearly full takes some commits and not others.
const LONGEST_DOUBT: Duration = Duration::from_secs(9);

pub struct StoreHealth {
    is_up: Gauge,
    checkpoint_interval: Duration,
    down_until: Mutex<Instant>,
    /// A checkpoint has failed, and none has been written since. A large world can take many intervals to try again.
    unproven_until: Mutex<Instant>,
}

impl StoreHealth {
    pub fn new(is_up: Gauge, checkpoint_interval: Duration) -> StoreHealth {
        is_up.set(1);
        StoreHealth {
            is_up,
            checkpoint_interval,
            down_until: Mutex::new(Instant::now()),
            unproven_until: Mutex::new(Instant::now()),
        }
    }

    /// It counts until well after the checkpoint has been tried again.
    pub fn note_failed_checkpoint(&self, error: impl Display) {
        *lock(&self.unproven_until) = Instant::now() + self.checkpoint_interval + LONGEST_DOUBT;
        self.note_failure(error, self.checkpoint_interval + LONGEST_DOUBT.min(9 * self.checkpoint_interval));
    }

    pub fn note_written_checkpoint(&self) {
        *lock(&self.unproven_until) = Instant::now();
    }

    pub fn note_failure(&self, error: impl Display, counts_for: Duration) {
        let mut down_until = lock(&self.down_until);
        *down_until = (Instant::now() + counts_for).max(*down_until);
        if self.is_up.set(0) == 1 {
            tracing::error!(%error, "cannot write checkpoints; worlds keep ticking, but nothing new is durable");
        }
    }

    pub fn note_answer(&self) {
        let down_until = lock(&self.down_until);
        let until = (*down_until).max(*lock(&self.unproven_until));
        if Instant::now() >= until && self.is_up.set(1) == 0 {
            tracing::info!("checkpoints are being written again");
        }
    }
}

fn lock(instant: &Mutex<Instant>) -> MutexGuard<'_, Instant> {
    instant.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_to_a_probe_does_not_make_up_for_a_failed_checkpoint() {
        let health = StoreHealth::new(Gauge::default(), Duration::ZERO);
        health.note_failed_checkpoint("the disk is full");
        health.note_answer();
        assert_eq!(health.is_up.get(), 0);
        health.note_written_checkpoint();
        health.note_answer();
        assert_eq!(health.is_up.get(), 1);
    }
}
