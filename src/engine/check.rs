//! Whether a frame can be applied, decided before any of it is.

use foldhash::{HashMap, HashSet};

use super::catalog::VersionedPlan;
use super::frame::Values;
use super::{Batch, Frame, RejectReason, Rejected, World};
use crate::plan::{no_such_plan, quoted};

/// Proof that a frame passed, with what was looked up for it.
#[derive(Debug, Default)]
pub(crate) struct Checked {
    pub retry: bool,
    /// The plans that the world takes up or changes version of, one entry each.
    pub adopt: Vec<VersionedPlan>,
}

impl World {
    /// The plans, by name and version, that checking this frame may ask for.
    pub(crate) fn plans_wanted<'a>(&self, frame: &Frame<'a>) -> impl Iterator<Item = (&'a str, u64)> {
        let named: HashSet<&str> = frame.plans.iter().map(|(name, _)| *name).collect();
        let changing = frame.plans.iter().copied().filter(|(name, version)| self.in_use(name, *version).is_none());
        let first_used = frame.plans_run().filter(move |name| self.population(name).is_none() && !named.contains(name));
        changing.chain(first_used.map(|name| (name, 0)))
    }

    fn in_use(&self, name: &str, version: u64) -> Option<&VersionedPlan> {
        self.population(name).map(|population| &population.plan).filter(|plan| plan.version == version)
    }

    /// A retry is answered whatever else its frame holds.
    pub(crate) fn is_retry(&self, tick: u64) -> bool {
        tick != 0 && tick == self.tick
    }

    pub(crate) fn check(
        &self,
        frame: &Frame,
        find: impl Fn(&str, u64) -> Option<VersionedPlan>,
    ) -> Result<Checked, Rejected> {
        if self.is_retry(frame.tick) {
            return Ok(Checked { retry: true, adopt: Vec::new() });
        }
        if frame.tick != 0 && frame.tick != self.tick + 1 {
            let message =
                format!("the frame is for tick {}, but the world's next tick is {}", frame.tick, self.tick + 1);
            return Err(Rejected::new(RejectReason::WrongTick, message));
        }
        let adopt = self.find_plans(frame, find)?;
        let mut batched = HashSet::default();
        for batch in &frame.batches {
            let repeated = frame.batches.len() > 1 && !batched.insert(batch.plan);
            let fault = if repeated { Some("is the second for that plan".to_owned()) } else { self.batch_fault(batch) };
            if let Some(fault) = fault {
                return Err(Rejected::new(
                    RejectReason::Malformed,
                    format!("the batch for {} {fault}", quoted(batch.plan)),
                ));
            }
        }
        Ok(Checked { retry: false, adopt })
    }

    fn find_plans(
        &self,
        frame: &Frame,
        find: impl Fn(&str, u64) -> Option<VersionedPlan>,
    ) -> Result<Vec<VersionedPlan>, Rejected> {
        let find = |name, version| {
            let found = self.in_use(name, version).cloned().or_else(|| find(name, version));
            found.ok_or_else(|| Rejected::new(RejectReason::NoSuchPlan, no_such_plan(name, version)))
        };
        let mut adopt = Vec::new();
        let mut places = HashMap::default();
        for &(name, version) in &frame.plans {
            let plan = find(name, version)?;
            let place = *places.entry(name).or_insert(adopt.len());
            match adopt.get_mut(place) {
                Some(earlier) => *earlier = plan,
                None => adopt.push(plan),
            }
        }
        for name in frame.plans_run() {
            if self.population(name).is_none() && !places.contains_key(name) {
                places.insert(name, adopt.len());
                adopt.push(find(name, 0)?);
            }
        }
        adopt.retain(|plan| self.in_use(plan.plan.name(), plan.version).is_none());
        Ok(adopt)
    }

    /// The ids that a batch names, if it has any or can take them from the last.
    pub(super) fn batch_ids<'a>(&'a self, batch: &'a Batch) -> Option<&'a [[u8; 8]]> {
        match &batch.agents {
            Some(bytes) => Some(bytes.as_chunks().0),
            None => self.population(batch.plan)?.roster.ids(),
        }
    }

    fn batch_fault(&self, batch: &Batch) -> Option<String> {
        if let Some(bytes) = batch.agents.as_ref().filter(|bytes| bytes.len() % 8 != 0) {
            return Some(format!("has {} bytes of ids, which is not 8 for each agent", bytes.len()));
        }
        let Some(agents) = self.batch_ids(batch).map(<[_]>::len) else {
            return Some("says same_agents, but the world has had no batch for that plan".to_owned());
        };
        batch.columns.iter().find_map(|(sense, values)| {
            let (kind, bytes, wanted) = match values {
                Values::Floats(bytes) => ("floats", bytes.len(), agents * 4),
                Values::Bools(bytes) => ("bools", bytes.len(), agents),
            };
            (bytes != wanted).then(|| {
                format!("has {bytes} bytes of {kind} for {}, but its {agents} agents need {wanted}", quoted(sense))
            })
        })
    }
}
