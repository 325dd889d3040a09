//! What every part of a running server shares.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::checkpoints::Checkpointer;
use super::metrics::Metrics;
use super::plan_cache::PlanCache;
use super::registry::Registry;
use super::settings::Settings;
use crate::engine::VersionedPlan;
use crate::plan::{PlanLimits, check_name};
use crate::server::error::{Result, ServerError};
use crate::server::host::HostConfig;
use crate::server::share::{MemoryBudget, Share};
use crate::store::Store;

pub struct Context {
    pub settings: Settings,
    pub store: Store,
    pub plans: Arc<PlanCache>,
    pub hosts: Arc<HostConfig>,
    pub worlds: Registry,
    pub checkpointer: Checkpointer,
    pub metrics: Arc<Metrics>,
    /// The hosts' time counts from this.
    pub started: Instant,
    /// Cancelled first, so that balancers send nothing more.
    pub unready: CancellationToken,
    /// Cancelled next: worlds checkpoint and end their streams.
    pub draining: CancellationToken,
    /// What must finish before the process exits.
    pub tasks: TaskTracker,
    /// The worlds whose last checkpoint failed.
    pub unsaved_worlds: AtomicUsize,
}

impl Context {
    /// `own_address` is how other servers of the same store reach this one.
    pub fn new(settings: Settings, store: Store, own_address: String) -> Context {
        let metrics = Arc::new(Metrics::new(settings.max_memory_bytes.0));
        let plans = Arc::new(PlanCache::new(store.clone(), settings.max_plans.0));
        let hosts = HostConfig {
            limits: settings.frame_limits(),
            checkpoint_interval: settings.checkpoint_interval.0,
            idle_timeout: settings.idle_timeout.0,
            max_worlds: settings.max_worlds.0,
            own_address,
            memory: MemoryBudget { reserved: metrics.memory_reserved.clone(), limit: settings.max_memory_bytes.0 },
            plans: plans.clone(),
            run_long: |work| tokio::task::block_in_place(work),
        };
        Context {
            hosts: Arc::new(hosts),
            worlds: Registry::default(),
            checkpointer: Checkpointer::start(store.clone(), metrics.clone()),
            started: Instant::now(),
            unready: CancellationToken::new(),
            draining: CancellationToken::new(),
            tasks: TaskTracker::new(),
            unsaved_worlds: AtomicUsize::new(0),
            settings,
            store,
            plans,
            metrics,
        }
    }

    pub async fn plan(&self, name: &str, version: u64) -> Result<VersionedPlan> {
        self.plans.get(name, version).await?.ok_or_else(|| ServerError::NoPlan { name: name.to_owned(), version })
    }

    /// For a name that a world is to be given.
    pub fn check_world_name(&self, name: &str) -> Result<()> {
        Ok(check_name("world", name, self.settings.max_name_bytes.0)?)
    }

    /// For a name that a world may have been given under a higher limit.
    pub fn check_stored_name(&self, name: &str) -> Result<()> {
        check_name("world", name, PlanLimits::HIGHEST.name_bytes).or_else(|_| self.check_world_name(name))
    }

    /// A place among `max_streams`, for as long as it is kept.
    pub fn stream_slot(&self) -> Result<Share> {
        let (mut slot, limit) = (Share::new(&self.metrics.streams, 0), self.settings.max_streams.0);
        if slot.set_within(1, limit) { Ok(slot) } else { Err(ServerError::TooManyStreams(limit)) }
    }
}
