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
    versions: HashMap<String, Vec<Arc<Plan>>>,
}

impl Catalog {
    /// A catalog with no plans.
    pub fn new() -> Catalog {
        Catalog::default()
    }

    /// Adds a plan and returns its version, which counts from 1. The latest texts again keep their version.
    pub fn add(&mut self, plan: Plan) -> u64 {
        let versions = self.versions.entry(plan.name().to_owned()).or_default();
        if versions.last().is_none_or(|latest| !latest.source.has_texts_of(&plan.source)) {
            versions.push(Arc::new(plan));
        }
        versions.len() as u64
    }

    /// Version 0 means the latest.
    pub(crate) fn find(&self, name: &str, version: u64) -> Option<VersionedPlan> {
        let versions = self.versions.get(name)?;
        let version = if version == 0 { versions.len() as u64 } else { version };
        let plan = versions.get(usize::try_from(version - 1).ok()?)?;
        Some(VersionedPlan { plan: plan.clone(), version })
    }
}
