//! Plans and their versions.

use super::tables::{Access, PlanHead, Tables, from_json};
use super::{Result, Store, StoreError, StoredPlan, WorldRecord};
use crate::plan::no_such_plan;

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
        self.transact(Access::Read, move |tables| tables.plan(&name, version)).await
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
            for (world, json) in tables.worlds_after("", usize::MAX)? {
                if from_json::<WorldRecord>(&world, &json)
                    .is_ok_and(|record| record.plans.iter().any(|(plan, _)| *plan == name))
                {
                    return Err(StoreError::plan_in_use(&name, &world));
                }
            }
            tables.remove_plan_versions(&name)?;
            tables.put_plan_head(&name, &PlanHead { highest: head.highest, ..PlanHead::default() })
        })
        .await
    }
}

/// Prefers the plan's own number, so that a world loaded where it was saved keeps its versions.
fn version_with_text(tables: &mut dyn Tables, plan: &StoredPlan, head: &PlanHead) -> Result<Option<u64>> {
    first_with_text(tables, plan, [plan.version, head.latest].into_iter().chain((1..=head.highest).rev()))
}

fn first_with_text(
    tables: &mut dyn Tables,
    plan: &StoredPlan,
    versions: impl IntoIterator<Item = u64>,
) -> Result<Option<u64>> {
    for version in versions {
        if tables
            .plan(&plan.name, version)?
            .is_some_and(|stored| stored.source == plan.source && stored.files == plan.files)
        {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

/// Leaves out a plan whose head is damaged, so that it stops no other.
fn latest_versions(tables: &mut dyn Tables) -> Result<Vec<(String, u64)>> {
    let heads = tables
        .plan_heads()?
        .into_iter()
        .filter_map(|(name, json)| from_json::<PlanHead>(&name, &json).ok().map(|head| (name, head.latest)));
    Ok(heads.filter(|(_, latest)| *latest != 0).collect())
}
