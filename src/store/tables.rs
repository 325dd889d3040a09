//! What a database must offer. Records are kept as JSON, so a later release can add fields.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use crate::plan::quoted;

/// The layout of the tables and records. A store in a later one is refused.
pub(super) const FORMAT: u64 = 1;

/// A server that has not been noted for this long is sent no calls: its address may be someone else's by now.
pub(crate) const SERVER_SILENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// Durable once committed.
    Write,
}

/// One transaction's work. It may be run again, if the first run was undone.
pub(super) type Work<'a> = &'a mut dyn FnMut(&mut dyn Tables) -> Result<()>;

pub(super) trait Database: Send + Sync {
    /// Commits the work, or undoes it if it fails.
    fn transact(&self, access: Access, work: Work) -> Result<()>;

    /// Whether it waits for a disk or a network, and so needs a thread of its own.
    fn blocks(&self) -> bool {
        true
    }

    /// Makes the room of replaced checkpoints fit to use again, if the database is slow to do that by itself.
    fn reclaim(&self) -> Result<()> {
        Ok(())
    }
}

/// One transaction. With [`Access::Write`], reading a world or a plan's head keeps other writers from
/// that name until the end, whether or not it exists.
pub(super) trait Tables {
    /// Since 1970, by the database's clock, which all of its servers share.
    fn now(&mut self) -> Result<Duration>;
    /// Changes when the database restarts or another takes its place, which is when commits can be lost.
    fn incarnation(&mut self) -> Result<u64>;

    /// The JSON of each world's record.
    fn worlds(&mut self, names: &[&str]) -> Result<Vec<Option<String>>>;
    /// Names and JSON, in the order of the names' bytes.
    fn worlds_after(&mut self, name: &str, limit: usize) -> Result<Vec<(String, String)>>;
    fn world_count(&mut self) -> Result<usize>;
    /// With `None`, a world keeps the checkpoint that it has.
    fn put_worlds(&mut self, worlds: &[(&WorldRecord, Option<&[u8]>)]) -> Result<()>;
    /// With its checkpoint.
    fn remove_world(&mut self, name: &str) -> Result<()>;
    fn checkpoint(&mut self, name: &str) -> Result<Option<Vec<u8>>>;
    /// Higher than any that a running server holds, even if commits have been lost.
    fn next_epoch(&mut self) -> Result<u64>;

    fn retire_lease(&mut self, world: &str, lease: u64, at: u64) -> Result<()>;
    fn is_retired(&mut self, world: &str, lease: u64) -> Result<bool>;
    fn forget_leases(&mut self, before: u64) -> Result<()>;

    /// Notes that a server is running now, or that it has left.
    fn note_server(&mut self, server: &str, is_running: bool) -> Result<()>;
    /// The servers noted as running this recently.
    fn servers(&mut self, within: Duration) -> Result<Vec<String>>;

    fn plan_head(&mut self, name: &str) -> Result<Option<PlanHead>>;
    /// Names and JSON, by name.
    fn plan_heads(&mut self) -> Result<Vec<(String, String)>>;
    fn put_plan_head(&mut self, name: &str, head: &PlanHead) -> Result<()>;
    fn plan(&mut self, name: &str, version: u64) -> Result<Option<StoredPlan>>;
    fn put_plan(&mut self, plan: &StoredPlan) -> Result<()>;
    fn remove_plan_versions(&mut self, name: &str, up_to: u64) -> Result<()>;
}

/// All that is known of a world without reading its checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WorldRecord {
    pub name: String,
    /// It rises each time that the world is opened.
    pub epoch: u64,
    /// 0 for an imported world that nobody has opened.
    pub lease: u64,
    /// The server that last opened it, as `server_name` has it.
    pub owner: String,
    pub seed: u64,
    pub tick_rate: u32,
    pub ephemeral: bool,
    pub tick: u64,
    pub agents: u64,
    pub plans: Vec<(String, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredPlan {
    pub name: String,
    pub version: u64,
    pub file_name: String,
    pub source: String,
    /// Those that it uses, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

/// Outlives its plan, so that version numbers are never used twice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct PlanHead {
    /// 0 once the plan is deleted.
    pub latest: u64,
    pub highest: u64,
    /// The version that a watched folder gave last.
    pub from_folder: u64,
    /// Versions up to this one are deleted or pruned. They stay for a while, for frames that are sent again.
    #[serde(default)]
    pub retired: u64,
    /// When that began, in seconds since 1970. 0 once they have been removed.
    #[serde(default)]
    pub retired_at: u64,
}

pub(super) fn to_json(record: &impl Serialize) -> Result<String> {
    serde_json::to_string(record).map_err(|error| StoreError::Down(error.to_string()))
}

pub(super) fn from_json<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|_| StoreError::Damaged(format!("the store's record of {} is damaged", quoted(name))))
}

/// Remembers that a world's lease is over.
pub(super) fn retire(tables: &mut dyn Tables, record: Option<&WorldRecord>) -> Result<()> {
    let Some(record) = record.filter(|record| record.lease != 0) else { return Ok(()) };
    let now = tables.now()?.as_secs();
    tables.retire_lease(&record.name, record.lease, now)
}
