//! What every part of a running server shares.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::back_room::BackRoom;
use super::checkpoints::Checkpointer;
use super::holds::Holds;
use super::long_work::run_long;
use super::metrics::Metrics;
use super::plan_cache::PlanCache;
use super::registry::Registry;
use super::settings::Settings;
use super::store_health::StoreHealth;
use crate::engine::VersionedPlan;
use crate::plan::{PlanLimits, check_name};
use crate::server::error::{Result, ServerError};
use crate::server::host::{Contact, HostConfig};
use crate::server::share::{MemoryBudget, Share};
use crate::store::Store;

pub struct Context {
    pub settings: Settings,
    pub store: Store,
    pub store_health: Arc<StoreHealth>,
    pub plans: Arc<PlanCache>,
    pub hosts: Arc<HostConfig>,
    pub worlds: Registry,
    pub checkpointer: Checkpointer,
    pub holds: Holds,
    pub back_room: BackRoom,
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
    /// `own_name` is what the store calls this server.
    pub fn new(settings: Settings, store: Store, own_name: String) -> Context {
        let metrics = Arc::new(Metrics::new(settings.max_memory_bytes.0));
        let plans = Arc::new(PlanCache::new(store.clone(), settings.max_plans.0));
        let hosts = HostConfig {
            limits: settings.frame_limits(),
            checkpoint_interval: settings.checkpoint_interval.0,
            idle_timeout: settings.idle_timeout.0,
            max_worlds: settings.max_worlds.0,
            own_name,
            contact: Mutex::new(Contact::new(settings.database_timeout.0)),
            memory: MemoryBudget { reserved: metrics.memory_reserved.clone(), limit: settings.max_memory_bytes.0 },
            plans: plans.clone(),
            run_long: |work| run_long(work),
        };
        let store_health = Arc::new(StoreHealth::new(metrics.store_up.clone(), settings.checkpoint_interval.0));
        Context {
            hosts: Arc::new(hosts),
            worlds: Registry::default(),
            holds: Holds::default(),
            back_room: BackRoom::default(),
            checkpointer: Checkpointer::start(store.clone(), metrics.clone(), store_health.clone()),
            store_health,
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

    /// Why no new game should come to this server, if that is so.
    pub fn unready_because(&self) -> Option<ServerError> {
        let is_cut_off = self.hosts.contact().is_cut_off();
        self.unready.is_cancelled().then_some(ServerError::ShuttingDown).or(is_cut_off.then_some(ServerError::CutOff))
    }

    pub fn render_metrics(&self) -> String {
        let unsaved_for = self.worlds.unsaved_since().map(|since| self.started.elapsed().saturating_sub(since));
        self.metrics.oldest_unsaved_tick.set(unsaved_for.unwrap_or_default().as_secs_f64());
        self.metrics.render()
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
