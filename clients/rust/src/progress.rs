//! How far each of a client's open worlds has come, which a save is held against.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use foldhash::HashMap;

use crate::Error;

pub(crate) struct Progress {
    pub lease: u64,
    seen_tick: AtomicU64,
    /// The final error, as soon as it is known. The game may not have been told yet.
    pub ending: OnceLock<Error>,
}

impl Progress {
    pub fn new() -> Progress {
        // The generator's seed comes from the clock and the thread, which two processes can share.
        let lease = RandomState::new().hash_one(fastrand::u64(..)).max(1);
        Progress { lease, seen_tick: AtomicU64::new(0), ending: OnceLock::new() }
    }

    /// The tick of the last answer that the game has taken.
    pub fn seen_tick(&self) -> u64 {
        self.seen_tick.load(Ordering::Acquire)
    }

    pub fn note_seen(&self, tick: u64) {
        self.seen_tick.store(tick, Ordering::Release);
    }
}

/// A world is listed for as long as its session keeps its progress.
#[derive(Default)]
pub(crate) struct OpenWorlds(Mutex<HashMap<String, Weak<Progress>>>);

impl OpenWorlds {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Weak<Progress>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, world: &str, progress: &Arc<Progress>) {
        self.supersede(world);
        let mut worlds = self.lock();
        // Swept only when the table would have to grow, so that opening many worlds stays linear.
        if worlds.len() == worlds.capacity() {
            worlds.retain(|_, progress| progress.strong_count() > 0);
        }
        worlds.insert(world.to_owned(), Arc::downgrade(progress));
    }

    pub fn find(&self, world: &str) -> Option<Arc<Progress>> {
        self.lock().get(world)?.upgrade()
    }

    /// This client has itself opened the world again, deleted it or replaced it.
    pub fn supersede(&self, world: &str) {
        if let Some(progress) = self.lock().remove(world).and_then(|progress| progress.upgrade()) {
            _ = progress
                .ending
                .set(Error::TakenOver(format!("the world {world:?} was opened again, deleted or replaced")));
        }
    }
}
