//! What every host of one server is given.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::contact::Contact;
use crate::engine::VersionedPlan;
use crate::protocol::FrameLimits;
use crate::server::share::MemoryBudget;

/// The time, as how long the server has been running.
pub type Uptime = Duration;

/// The plans that can be had without asking the store.
pub trait PlansInMemory: Send + Sync {
    /// For an exact version, not 0.
    fn cached(&self, name: &str, version: u64) -> Option<VersionedPlan>;
    /// The latest version that has been heard of. It is in memory, unless it is damaged.
    fn latest(&self, name: &str) -> Option<u64>;
    /// Has a version that a world uses put back, if the store turns out to have lost it.
    fn vouch_for(&self, plan: &VersionedPlan);
    /// Changes whenever `latest` does for any plan, so that a tick need only compare one number.
    fn generation(&self) -> u64;
}

pub struct HostConfig {
    pub limits: FrameLimits,
    pub checkpoint_interval: Duration,
    pub idle_timeout: Duration,
    pub max_worlds: usize,
    /// How the store names this server as a world's owner.
    pub own_name: String,
    pub contact: Mutex<Contact>,
    pub memory: MemoryBudget,
    pub plans: Arc<dyn PlansInMemory>,
    /// Calls a piece of long work, once, where it holds up no other world.
    pub run_long: fn(&mut dyn FnMut()),
}

impl HostConfig {
    /// A tick or a snapshot of fewer agents takes under about 200 µs.
    pub const LARGE_WORLD: usize = 20_000;

    pub fn contact(&self) -> MutexGuard<'_, Contact> {
        self.contact.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Short work is done where it is, since handing it over costs about 20 µs.
    pub fn run<T>(&self, is_long: bool, work: impl FnOnce() -> T) -> T {
        if !is_long {
            return work();
        }
        let (mut work, mut outcome) = (Some(work), None);
        (self.run_long)(&mut || outcome = work.take().map(|work| work()));
        outcome.expect("`run_long` calls its work once")
    }

    /// The same moments for every world, so that their checkpoints share commits.
    pub fn next_checkpoint(&self, now: Uptime) -> Uptime {
        let into_interval = now.as_nanos() % self.checkpoint_interval.as_nanos();
        now + self.checkpoint_interval - Duration::from_nanos(into_interval as u64)
    }

    /// A snapshot is best taken just after a reply, while the game is busy. This is how long one waits for that.
    pub fn wait_for_a_frame(&self) -> Duration {
        Duration::from_millis(100).min(self.checkpoint_interval)
    }
}
