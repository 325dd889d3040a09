//! The store's plans, compiled and cached.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::DashMap;

use crate::engine::{SavedPlan, VersionedPlan};
use crate::plan::source::Source;
use crate::plan::{Plan, quoted};
use crate::server::host::PlansInMemory;
use crate::store::{Origin, Result, Store, StoreError, StoredPlan};

pub struct PlanCache {
    store: Store,
    max_plans: usize,
    latest: DashMap<String, u64>,
    /// The latest versions, and others for as long as a world uses them.
    compiled: DashMap<(String, u64), Arc<Plan>>,
    generation: AtomicU64,
}

fn stored(plan: &Plan, version: u64) -> StoredPlan {
    let Source { file_name, text, files } = plan.source.clone();
    StoredPlan { name: plan.name().to_owned(), version, file_name, source: text, files }
}

impl PlanCache {
    pub fn new(store: Store, max_plans: usize) -> PlanCache {
        PlanCache { store, max_plans, latest: DashMap::new(), compiled: DashMap::new(), generation: AtomicU64::new(1) }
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
            let known =
                self.store.latest_version(name).await.or_else(|error| self.latest(name).map(Some).ok_or(error))?;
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
        let Some(stored) = self.store.plan(name, version).await? else { return Ok(None) };
        let source = Source { file_name: stored.file_name, text: stored.source, files: stored.files };
        let saved = SavedPlan { name: name.to_owned(), version, source };
        let compiled = tokio::task::block_in_place(|| saved.compile());
        let compiled = compiled.map_err(|_| {
            StoreError::Damaged(format!("version {version} of the plan {} is damaged in the store", quoted(name)))
        })?;
        Ok(Some(self.keep(compiled.plan, version)))
    }

    /// As `get` for each in turn, as far as the first that there is not. Each comes with the version asked for.
    pub async fn get_each(&self, wanted: Vec<(String, u64)>) -> Result<Vec<(u64, VersionedPlan)>> {
        let mut found = Vec::new();
        for (name, version) in wanted {
            let Some(plan) = self.get(&name, version).await? else { break };
            found.push((version, plan));
        }
        Ok(found)
    }

    fn keep(&self, plan: Arc<Plan>, version: u64) -> VersionedPlan {
        VersionedPlan { plan: self.compiled.entry((plan.name().to_owned(), version)).or_insert(plan).clone(), version }
    }

    /// Returns the version that has this text, or for a built-in plan that was not needed, the latest.
    pub async fn put(&self, plan: Arc<Plan>, origin: Origin) -> Result<u64> {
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

    fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    fn latest(&self, name: &str) -> Option<u64> {
        self.latest.get(name).map(|latest| *latest)
    }
}
