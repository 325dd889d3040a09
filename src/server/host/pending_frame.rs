//! A request, and the plans that have been gathered for it so far.

use bytes::Bytes;
use foldhash::HashMap;

use super::config::HostConfig;
use crate::engine::VersionedPlan;

/// A frame can name millions of plans that do not exist, and is rejected at the first. So few are asked for at a time.
const MOST_FETCHED_AT_ONCE: usize = 64;

pub struct PendingFrame {
    pub request: Bytes,
    /// By name, and by the version that the frame asks for.
    plans: HashMap<(String, u64), VersionedPlan>,
    being_fetched: usize,
    names_a_missing_plan: bool,
}

impl PendingFrame {
    pub fn new(request: Bytes) -> PendingFrame {
        PendingFrame { request, plans: HashMap::default(), being_fetched: 0, names_a_missing_plan: false }
    }

    /// Takes what it can from memory, and returns what to fetch next. With nothing, the frame can be answered.
    pub fn gather<'a>(
        &mut self,
        wanted: impl Iterator<Item = (&'a str, u64)>,
        config: &HostConfig,
    ) -> Vec<(String, u64)> {
        let mut to_fetch = Vec::new();
        for (name, version) in wanted {
            if self.names_a_missing_plan || to_fetch.len() == MOST_FETCHED_AT_ONCE {
                break;
            }
            let key = (name.to_owned(), version);
            if self.plans.contains_key(&key) || to_fetch.contains(&key) {
                continue;
            }
            // Only the store knows which version is the latest, since another server may have put one.
            match (version != 0).then(|| config.plans.cached(name, version)).flatten() {
                Some(plan) => _ = self.plans.insert(key, plan),
                None => to_fetch.push(key),
            }
        }
        self.being_fetched = to_fetch.len();
        to_fetch
    }

    pub fn with_fetched(mut self, plans: Vec<(u64, VersionedPlan)>) -> PendingFrame {
        self.names_a_missing_plan = plans.len() < self.being_fetched;
        self.plans.extend(plans.into_iter().map(|(asked, plan)| ((plan.plan.name().to_owned(), asked), plan)));
        self
    }

    pub fn find(&self, name: &str, version: u64) -> Option<VersionedPlan> {
        self.plans.get(&(name.to_owned(), version)).cloned()
    }

    /// Each with the version that the frame asked for.
    pub fn into_plans(self) -> Vec<(u64, VersionedPlan)> {
        self.plans.into_iter().map(|((_, asked), plan)| (asked, plan)).collect()
    }
}
