//! The store's plans, compiled and cached.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dashmap::DashMap;
use tokio::time::timeout;

use super::long_work::run_long;
use crate::engine::{SavedPlan, VersionedPlan};
use crate::plan::source::Source;
use crate::plan::{Plan, quoted};
use crate::server::host::PlansInMemory;
use crate::store::{Origin, Result, Store, StoreError, StoredPlan, Versions};

/// How long a tick waits to hear of a later version than the latest in memory.
const LATEST_WAIT: Duration = Duration::from_millis(200);

pub struct PlanCache {
    store: Store,
    max_plans: usize,
    latest: DashMap<String, u64>,
    /// The latest versions, and others for as long as a world uses them.
    compiled: DashMap<(String, u64), Arc<Plan>>,
    /// Versions that the store has had, and may have lost. By name, version and digest.
    doubted: Mutex<Doubted>,
    generation: AtomicU64,
}

type Doubted = BTreeMap<(String, u64, u64), Arc<Plan>>;

fn stored(plan: &Plan, version: u64) -> StoredPlan {
    let Source { file_name, text, files } = plan.source.clone();
    StoredPlan { name: plan.name().to_owned(), version, file_name, source: text, files }
}

fn compile(StoredPlan { name, version, file_name, source, files }: StoredPlan) -> Result<VersionedPlan> {
    let saved = SavedPlan { name, version, source: Source { file_name, text: source, files } };
    run_long(|| saved.compile()).map_err(|_| {
        StoreError::Damaged(format!("version {version} of the plan {} is damaged in the store", quoted(&saved.name)))
    })
}

impl PlanCache {
    pub fn new(store: Store, max_plans: usize) -> PlanCache {
        let (latest, compiled, doubted) = Default::default();
        PlanCache { store, max_plans, latest, compiled, doubted, generation: AtomicU64::new(1) }
    }

    /// Loads the version first, so that worlds can be told of it at once. Versions only rise, so an answer that was slow
    /// to arrive undoes nothing.
    async fn note_latest(&self, name: &str, version: u64) -> Result<()> {
        // Holding it keeps a refresh from letting it go. A damaged one is reported to whoever asks for it.
        let _loaded = match self.load(name, version).await {
            Err(StoreError::Damaged(_)) => None,
            loaded => loaded?,
        };
        let mut latest = self.latest.entry(name.to_owned()).or_default();
        if version > *latest {
            *latest = version;
            self.generation.fetch_add(1, Ordering::Release);
        }
        Ok(())
    }

    /// Reads the latest versions, which another server may have changed, and lets go of unused ones.
    pub async fn refresh(&self) -> Result<Vec<(String, u64)>> {
        self.put_back().await?;
        let before: Vec<(String, u64)> =
            self.latest.iter().map(|entry| (entry.key().clone(), *entry.value())).collect();
        let versions = self.store.latest_versions().await?;
        for (name, version) in
            before.iter().filter(|(name, _)| versions.binary_search_by(|(other, _)| other.cmp(name)).is_err())
        {
            self.latest.remove_if(name, |_, latest| latest == version);
        }
        for (name, version) in &versions {
            self.note_latest(name, *version).await?;
        }
        self.compiled.retain(|(name, version), plan| {
            self.latest(name).is_some_and(|latest| latest == *version || Arc::strong_count(plan) > 1)
        });
        Ok(versions)
    }

    /// Version 0 means the latest. The store is read before the answer is `None`.
    pub async fn get(&self, name: &str, mut version: u64) -> Result<Option<VersionedPlan>> {
        // No plan has such a name, and PostgreSQL could not be asked about it.
        if name.contains('\0') {
            return Ok(None);
        }
        if version == 0 {
            let asking = self.store.latest_version(name);
            let known = match self.latest(name) {
                Some(known) => timeout(LATEST_WAIT, asking).await.ok().and_then(Result::ok).unwrap_or(Some(known)),
                None => asking.await?,
            };
            let Some(latest) = known else { return Ok(None) };
            self.note_latest(name, latest).await?;
            version = latest;
        }
        self.load(name, version).await
    }

    async fn load(&self, name: &str, version: u64) -> Result<Option<VersionedPlan>> {
        if let Some(plan) = self.cached(name, version) {
            return Ok(Some(plan));
        }
        let stored = self.store.plan(name, version).await?;
        Ok(stored.map(compile).transpose()?.map(|plan| self.keep(plan.plan, version)))
    }

    /// As `get` for each in turn, as far as the first that there is not. Each comes with the version asked for.
    pub async fn get_each(&self, wanted: Vec<(String, u64)>, versions: Versions) -> Result<Vec<(u64, VersionedPlan)>> {
        let mut found = Vec::new();
        for (name, version) in wanted {
            let mut plan = self.get(&name, version).await?;
            if plan.is_none() && versions == Versions::RetiredToo && !name.contains('\0') {
                plan = self.store.plan_for_replay(&name, version).await?.map(compile).transpose()?;
            }
            let Some(plan) = plan else { break };
            found.push((version, plan));
        }
        Ok(found)
    }

    /// For what the store has just said, which overrules what it said before it lost commits.
    fn keep(&self, plan: Arc<Plan>, version: u64) -> VersionedPlan {
        let mut kept = self.compiled.entry((plan.name().to_owned(), version)).or_insert(plan.clone());
        if !kept.source.has_texts_of(&plan.source) {
            *kept = plan;
        }
        VersionedPlan { plan: kept.clone(), version }
    }

    fn doubted(&self) -> MutexGuard<'_, Doubted> {
        self.doubted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the next refresh make sure of the versions in memory, of one plan or of all.
    pub fn doubt(&self, only: Option<&str>) {
        for entry in self.compiled.iter().filter(|entry| only.is_none_or(|name| name == entry.key().0)) {
            self.vouch_for(&VersionedPlan { plan: entry.value().clone(), version: entry.key().1 });
        }
    }

    /// Gives the store those that it has lost, and forgets those whose numbers it has given to other texts.
    async fn put_back(&self) -> Result<()> {
        let doubted = self.doubted().clone();
        for (key, plan) in doubted {
            let (name, version) = (key.0.clone(), key.1);
            match self.store.put_plan_back(stored(&plan, version), self.latest(&name) == Some(version)).await {
                // A damaged one must hold up no other plan.
                Ok(true) | Err(StoreError::Damaged(_)) => {}
                Ok(false) => {
                    _ = self.compiled.remove_if(&(name, version), |_, kept| kept.source.has_texts_of(&plan.source))
                }
                Err(error) => return Err(error),
            }
            self.doubted().remove(&key);
        }
        Ok(())
    }

    /// Returns the version that has this text, or for a built-in plan that was not needed, the latest.
    pub async fn put(&self, plan: Arc<Plan>, origin: Origin) -> Result<u64> {
        // This server may not yet have noticed that the store has lost a version, whose number it would give out again.
        self.doubt(Some(plan.name()));
        self.put_back().await?;
        let put = self.store.put_plan(stored(&plan, 0), origin, self.max_plans).await?;
        if put.is_new {
            tracing::info!(plan = ?plan.name(), version = put.version, ?origin, "stored a plan");
        }
        if let Some(version) = put.version {
            self.keep(plan.clone(), version);
        }
        self.note_latest(plan.name(), put.latest).await?;
        Ok(put.version.unwrap_or(put.latest))
    }

    /// The stored version that has the same text, if there is one.
    pub async fn find_text(&self, plan: &VersionedPlan) -> Result<Option<VersionedPlan>> {
        let version = self.store.find_text(stored(&plan.plan, plan.version)).await?;
        Ok(version.map(|version| self.keep(plan.plan.clone(), version)))
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        self.store.delete_plan(name).await?;
        self.latest.remove(name);
        self.compiled.retain(|(plan, _), _| plan != name);
        self.generation.fetch_add(1, Ordering::Release);
        Ok(())
    }
}

impl PlansInMemory for PlanCache {
    fn cached(&self, name: &str, version: u64) -> Option<VersionedPlan> {
        self.compiled.get(&(name.to_owned(), version)).map(|plan| VersionedPlan { plan: plan.clone(), version })
    }

    fn vouch_for(&self, VersionedPlan { plan, version }: &VersionedPlan) {
        self.doubted().insert((plan.name().to_owned(), *version, plan.source.digest()), plan.clone());
    }

    fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    fn latest(&self, name: &str) -> Option<u64> {
        self.latest.get(name).map(|latest| *latest)
    }
}
