//! Plans and their versions.

use std::time::Duration;

use foldhash::HashMap;

use super::tables::{Access, PlanHead, Tables, from_json};
use super::{Result, Store, StoreError, StoredPlan, WorldRecord};
use crate::plan::no_such_plan;

/// How long a deleted or pruned version stays for the frames that have named it and are not durable.
const KEPT_FOR_REPLAYS: Duration = Duration::from_secs(3600);

/// Which versions a look-up finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Versions {
    Present,
    /// For a frame that may have been applied before its plan was deleted or pruned.
    RetiredToo,
}

/// Where a plan's text comes from, which decides whether it becomes the latest version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It does.
    Call,
    /// Only if there is no plan of that name.
    BuiltIn,
    /// Only if the file has changed, so that a restart does not undo a later call.
    Folder,
    /// Only if there is no plan of that name: loading an old save must not roll every world back.
    SavedWorld,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Put {
    /// The version that has this text, unless it was built in and not needed.
    pub version: Option<u64>,
    pub latest: u64,
    pub is_new: bool,
}

impl Store {
    /// `plan.version` is ignored.
    pub async fn put_plan(&self, plan: StoredPlan, origin: Origin, max_plans: usize) -> Result<Put> {
        self.transact(Access::Write, move |tables| {
            let mut head = tables.plan_head(&plan.name)?.unwrap_or_default();
            let same_text = match origin {
                Origin::Call | Origin::BuiltIn => first_with_text(tables, &plan, [head.latest])?,
                Origin::Folder => first_with_text(tables, &plan, [head.latest, head.from_folder])?,
                Origin::SavedWorld => version_with_text(tables, &plan, &head)?,
            };
            let is_new = same_text.is_none() && (origin != Origin::BuiltIn || head.latest == 0);
            if is_new {
                if head.latest == 0 && latest_versions(tables)?.len() >= max_plans {
                    return Err(StoreError::Full(format!("the server has its limit of {max_plans} plans (max_plans)")));
                }
                head.highest += 1;
                tables.put_plan(&StoredPlan { version: head.highest, ..plan.clone() })?;
                if origin != Origin::SavedWorld || head.latest == 0 {
                    head.latest = head.highest;
                }
            }
            let version = same_text.or(is_new.then_some(head.highest));
            if origin == Origin::Folder {
                head.from_folder = version.unwrap_or(0);
            }
            tables.put_plan_head(&plan.name, &head)?;
            Ok(Put { version, latest: head.latest, is_new })
        })
        .await
    }

    /// Any version that has this plan's text.
    pub async fn find_text(&self, plan: StoredPlan) -> Result<Option<u64>> {
        self.transact(Access::Read, move |tables| match tables.plan_head(&plan.name)? {
            Some(head) => version_with_text(tables, &plan, &head),
            None => Ok(None),
        })
        .await
    }

    pub async fn plan(&self, name: &str, version: u64) -> Result<Option<StoredPlan>> {
        let name = name.to_owned();
        self.transact(Access::Read, move |tables| match tables.plan_head(&name)? {
            Some(head) if version > head.retired => tables.plan(&name, version),
            _ => Ok(None),
        })
        .await
    }

    /// Also finds one that has lately been deleted or pruned.
    pub async fn plan_for_replay(&self, name: &str, version: u64) -> Result<Option<StoredPlan>> {
        let name = name.to_owned();
        self.transact(Access::Read, move |tables| tables.plan(&name, version)).await
    }

    /// For a version that the store has had, and may have lost. Returns false if the number is not this text's any more.
    pub async fn put_plan_back(&self, plan: StoredPlan, is_latest: bool) -> Result<bool> {
        self.transact(Access::Write, move |tables| {
            let mut head = tables.plan_head(&plan.name)?.unwrap_or_default();
            let stored = tables.plan(&plan.name, plan.version)?;
            match &stored {
                _ if plan.version <= head.retired => return Ok(false),
                Some(stored) if has_texts_of(stored, &plan) => return Ok(true),
                Some(_) if head.latest > plan.version => return Ok(false),
                // Worlds may be running either text under this number. A higher one brings them together again.
                Some(_) => {
                    let Some(latest) = tables.plan(&plan.name, head.latest)? else { return Ok(false) };
                    head.highest += 1;
                    head.latest = head.highest;
                    tables.put_plan(&StoredPlan { version: head.latest, ..latest })?;
                }
                None => {
                    tables.put_plan(&plan)?;
                    head.highest = head.highest.max(plan.version);
                    head.latest = if is_latest { head.latest.max(plan.version) } else { head.latest };
                }
            }
            tables.put_plan_head(&plan.name, &head).map(|()| stored.is_none())
        })
        .await
    }

    pub async fn latest_version(&self, name: &str) -> Result<Option<u64>> {
        let name = name.to_owned();
        self.transact(Access::Read, move |tables| {
            Ok(tables.plan_head(&name)?.map(|head| head.latest).filter(|latest| *latest != 0))
        })
        .await
    }

    /// By name.
    pub async fn latest_versions(&self) -> Result<Vec<(String, u64)>> {
        self.transact(Access::Read, latest_versions).await
    }

    pub async fn delete_plan(&self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.transact(Access::Write, move |tables| {
            let head = tables.plan_head(&name)?.filter(|head| head.latest != 0);
            let head = head.ok_or_else(|| StoreError::NotFound(no_such_plan(&name, 0)))?;
            if let Some((_, world)) = oldest_in_use(tables)?.get(&name) {
                return Err(StoreError::plan_in_use(&name, world));
            }
            let (highest, retired_at) = (head.highest, tables.now()?.as_secs());
            tables.put_plan_head(&name, &PlanHead { highest, retired: highest, retired_at, ..PlanHead::default() })
        })
        .await
    }

    /// Removes the versions that were retired long enough ago, as it would once `ahead` has passed. With `keep`, it retires
    /// all but that many of each plan's, as far as the first that is in use.
    pub async fn prune_plans(&self, keep: Option<u64>, ahead: Duration) -> Result<()> {
        let is_due = move |head: &PlanHead, now: Duration| match head.retired_at {
            0 => keep.is_some_and(|keep| head.highest > head.retired.saturating_add(keep)),
            at => now + ahead >= Duration::from_secs(at) + KEPT_FOR_REPLAYS,
        };
        self.transact(Access::Write, move |tables| {
            let now = tables.now()?;
            let due = Vec::from_iter(heads(tables)?.filter(|(_, head)| is_due(head, now)));
            let in_use = if due.is_empty() { HashMap::default() } else { oldest_in_use(tables)? };
            for (name, _) in due {
                // Reading it again locks it.
                let Some(mut head) = tables.plan_head(&name)?.filter(|head| is_due(head, now)) else { continue };
                if std::mem::take(&mut head.retired_at) != 0 {
                    tables.remove_plan_versions(&name, head.retired)?;
                } else if let Some(keep) = keep {
                    let needed = [head.latest, head.from_folder, in_use.get(&name).map_or(0, |(version, _)| *version)];
                    let last =
                        needed.into_iter().filter_map(|it| it.checked_sub(1)).fold(head.highest - keep, u64::min);
                    if last <= head.retired {
                        continue;
                    }
                    (head.retired, head.retired_at) = (last, now.as_secs());
                }
                tables.put_plan_head(&name, &head)?;
            }
            Ok(())
        })
        .await
    }
}

/// By plan: the lowest version that a stored world uses, and the first world that does.
fn oldest_in_use(tables: &mut dyn Tables) -> Result<HashMap<String, (u64, String)>> {
    let mut oldest = HashMap::<String, (u64, String)>::default();
    for (world, json) in tables.worlds_after("", usize::MAX)? {
        for (plan, version) in from_json::<WorldRecord>(&world, &json).unwrap_or_default().plans {
            if oldest.get(&plan).is_none_or(|(lowest, _)| version < *lowest) {
                oldest.insert(plan, (version, world.clone()));
            }
        }
    }
    Ok(oldest)
}

/// Prefers the plan's own number, so that a world loaded where it was saved keeps its versions.
fn version_with_text(tables: &mut dyn Tables, plan: &StoredPlan, head: &PlanHead) -> Result<Option<u64>> {
    let preferred = [plan.version, head.latest].into_iter().filter(|version| *version > head.retired);
    first_with_text(tables, plan, preferred.chain((head.retired + 1..=head.highest).rev()))
}

fn first_with_text(
    tables: &mut dyn Tables,
    plan: &StoredPlan,
    versions: impl IntoIterator<Item = u64>,
) -> Result<Option<u64>> {
    for version in versions {
        if tables.plan(&plan.name, version)?.is_some_and(|stored| has_texts_of(&stored, plan)) {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

fn has_texts_of(one: &StoredPlan, other: &StoredPlan) -> bool {
    one.source == other.source && one.files == other.files
}

/// Leaves out a plan whose head is damaged, so that it stops no other.
fn heads(tables: &mut dyn Tables) -> Result<impl Iterator<Item = (String, PlanHead)> + use<>> {
    Ok(tables
        .plan_heads()?
        .into_iter()
        .filter_map(|(name, json)| from_json(&name, &json).ok().map(|head| (name, head))))
}

fn latest_versions(tables: &mut dyn Tables) -> Result<Vec<(String, u64)>> {
    Ok(heads(tables)?.map(|(name, head)| (name, head.latest)).filter(|(_, latest)| *latest != 0).collect())
}
