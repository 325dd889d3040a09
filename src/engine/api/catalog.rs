//! The plans that a world may use.

use std::sync::Arc;

use foldhash::HashMap;

use crate::plan::Plan;

#[derive(Clone, Debug)]
pub(crate) struct VersionedPlan {
    pub plan: Arc<Plan>,
    pub version: u64,
}

impl VersionedPlan {
    /// A number alone does not tell: a saved world's versions come from another catalog, which may have had other texts.
    pub fn is_same(&self, other: &VersionedPlan) -> bool {
        self.version == other.version && self.has_text_of(other)
    }

    pub fn has_text_of(&self, other: &VersionedPlan) -> bool {
        Arc::ptr_eq(&self.plan, &other.plan) || self.plan.source.has_texts_of(&other.plan.source)
    }
}

/// Every version of every plan. One catalog can serve many worlds.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    plans: HashMap<String, Versions>,
}

#[derive(Clone, Debug, Default)]
struct Versions {
    /// From version 1. A removed one leaves a gap, so that no number is used twice.
    all: Vec<Option<Arc<Plan>>>,
    /// 0 if there is none.
    latest: u64,
}

impl Versions {
    fn push(&mut self, plan: Arc<Plan>) -> u64 {
        self.all.push(Some(plan));
        self.all.len() as u64
    }

    fn get(&self, version: u64) -> Option<&Arc<Plan>> {
        self.all.get(usize::try_from(version.checked_sub(1)?).ok()?)?.as_ref()
    }

    fn has_text(&self, version: u64, plan: &Plan) -> bool {
        self.get(version).is_some_and(|it| it.source.has_texts_of(&plan.source))
    }
}

impl Catalog {
    /// A catalog with no plans.
    pub fn new() -> Catalog {
        Catalog::default()
    }

    /// Adds a plan and returns its version, which counts from 1. The latest texts again keep their version.
    pub fn add(&mut self, plan: Plan) -> u64 {
        let versions = self.plans.entry(plan.name().to_owned()).or_default();
        if !versions.has_text(versions.latest, &plan) {
            versions.latest = versions.push(Arc::new(plan));
        }
        versions.latest
    }

    /// Version 0 means the latest.
    pub(crate) fn find(&self, name: &str, version: u64) -> Option<VersionedPlan> {
        let versions = self.plans.get(name)?;
        let version = if version == 0 { versions.latest } else { version };
        Some(VersionedPlan { plan: versions.get(version)?.clone(), version })
    }
}

#[cfg(feature = "protocol")]
impl Catalog {
    /// The version that has a saved world's text, as a store would number it. A new one is the latest only if it is the first.
    pub(crate) fn add_saved(&mut self, VersionedPlan { plan, version }: &VersionedPlan) -> u64 {
        let versions = self.plans.entry(plan.name().to_owned()).or_default();
        let mut likeliest_first = [*version, versions.latest].into_iter().chain((1..=versions.all.len() as u64).rev());
        let found = likeliest_first.find(|version| versions.has_text(*version, plan));
        let version = found.unwrap_or_else(|| versions.push(plan.clone()));
        if versions.latest == 0 {
            versions.latest = version;
        }
        version
    }

    /// By name.
    pub(crate) fn latest_versions(&self) -> Vec<(String, u64)> {
        let present = self.plans.iter().filter(|(_, versions)| versions.latest != 0);
        let mut latest: Vec<_> = present.map(|(name, versions)| (name.clone(), versions.latest)).collect();
        latest.sort();
        latest
    }

    pub(crate) fn remove(&mut self, name: &str) {
        if let Some(versions) = self.plans.get_mut(name) {
            versions.all.fill(None);
            versions.latest = 0;
        }
    }
}
