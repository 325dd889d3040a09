//! Where a world's agents are. Other threads may look one up while the world ticks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use dashmap::DashMap;
use foldhash::fast::RandomState;

use super::index::Index;
use super::shard::Shard;

/// One task writes and a few read, so more buckets would only cost each small world memory.
const BUCKETS: usize = 4;

#[derive(Debug)]
pub(super) struct SharedShard(Mutex<Shard>);

impl SharedShard {
    pub fn lock(&self) -> MutexGuard<'_, Shard> {
        // A world that panicked is thrown away; until then a reader may see half a tick.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug)]
pub(crate) struct Directory {
    pub(super) shard_seats: usize,
    index: RwLock<Index>,
    /// By population and number.
    shards: DashMap<(u32, usize), Arc<SharedShard>, RandomState>,
}

impl Directory {
    pub(super) fn new(shard_seats: usize) -> Directory {
        Directory {
            shard_seats,
            index: RwLock::default(),
            shards: DashMap::with_hasher_and_shard_amount(RandomState::default(), BUCKETS),
        }
    }

    /// Only the world's owner writes, so it may hold this for long without keeping a reader waiting.
    pub(super) fn index(&self) -> RwLockReadGuard<'_, Index> {
        self.index.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Readers wait for this, so hold it for a few agents at a time, unless the table must change size.
    pub(super) fn index_mut(&self) -> RwLockWriteGuard<'_, Index> {
        self.index.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn shard(&self, population: u32, number: usize) -> Option<Arc<SharedShard>> {
        self.shards.get(&(population, number)).map(|shard| shard.clone())
    }

    /// By population, and then by number.
    pub(super) fn all_shards(&self) -> Vec<Arc<SharedShard>> {
        let mut shards: Vec<_> = self.shards.iter().map(|entry| (*entry.key(), entry.value().clone())).collect();
        shards.sort_unstable_by_key(|(key, _)| *key);
        shards.into_iter().map(|(_, shard)| shard).collect()
    }

    pub(super) fn add_shard(&self, population: u32, number: usize, shard: Shard) -> Arc<SharedShard> {
        let shard = Arc::new(SharedShard(Mutex::new(shard)));
        self.shards.insert((population, number), shard.clone());
        shard
    }

    pub(super) fn remove_shard(&self, population: u32, number: usize) {
        self.shards.remove(&(population, number));
    }
}
