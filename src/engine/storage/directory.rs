//! Where a world's agents are. Other threads may look one up while the world ticks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use dashmap::DashMap;
use foldhash::fast::RandomState;

use super::id_index::IdIndex;
use super::ids::ShardSeat;
use super::labels::Labels;
use super::shard::Shard;

/// One task writes and a few read, so more buckets would only cost each small world memory.
const BUCKETS: usize = 4;

#[derive(Debug)]
pub struct SharedShard(Mutex<Shard>);

impl SharedShard {
    pub fn lock(&self) -> MutexGuard<'_, Shard> {
        // A world that panicked is thrown away; until then a reader may see half a tick.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug)]
pub struct Directory {
    pub shard_seats: usize,
    /// The world's, for those who work out an agent's way again.
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only Watch reads this"))]
    pub seed_and_tick_rate: (u64, u32),
    index: RwLock<IdIndex>,
    labels: RwLock<Labels>,
    /// By population and number.
    shards: DashMap<(u32, usize), Arc<SharedShard>, RandomState>,
}

impl Directory {
    pub fn new(shard_seats: usize, seed: u64, tick_rate: u32) -> Directory {
        Directory {
            shard_seats,
            seed_and_tick_rate: (seed, tick_rate),
            index: RwLock::default(),
            labels: RwLock::default(),
            shards: DashMap::with_hasher_and_shard_amount(RandomState::default(), BUCKETS),
        }
    }

    /// Only the world's owner writes, so it may hold this for long without keeping a reader waiting.
    pub fn index(&self) -> RwLockReadGuard<'_, IdIndex> {
        self.index.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Readers wait for this, so hold it for a few agents at a time, unless the table must change size.
    pub fn index_mut(&self) -> RwLockWriteGuard<'_, IdIndex> {
        self.index.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The world waits for this, so a reader on another thread holds it briefly.
    pub fn labels(&self) -> RwLockReadGuard<'_, Labels> {
        self.labels.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn labels_mut(&self) -> RwLockWriteGuard<'_, Labels> {
        self.labels.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives `look` an agent's shard and seat, and locks that shard alone.
    /// While the world ticks, an agent that the frame spawns or moves may not be found yet.
    pub fn look_at<T>(&self, agent: u64, look: impl FnOnce(&Shard, ShardSeat) -> T) -> Option<T> {
        let address = self.index().get(agent)?;
        let (number, seat) = address.seat.in_shard(self.shard_seats);
        let shard = self.shards.get(&(address.population, number))?.clone();
        let shard = shard.lock();
        shard.has(agent, seat).then(|| look(&shard, seat))
    }

    /// By population, and then by number.
    #[cfg(feature = "server")]
    pub fn all_shards(&self) -> Vec<Arc<SharedShard>> {
        let mut shards: Vec<_> = self.shards.iter().map(|entry| (*entry.key(), entry.value().clone())).collect();
        shards.sort_unstable_by_key(|(key, _)| *key);
        shards.into_iter().map(|(_, shard)| shard).collect()
    }

    pub fn add_shard(&self, population: u32, number: usize, shard: Shard) -> Arc<SharedShard> {
        let shard = Arc::new(SharedShard(Mutex::new(shard)));
        self.shards.insert((population, number), shard.clone());
        shard
    }

    pub fn remove_shard(&self, population: u32, number: usize) {
        self.shards.remove(&(population, number));
    }
}
