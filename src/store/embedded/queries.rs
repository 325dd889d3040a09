//! The tables, in redb.

use std::ops::{Bound, RangeInclusive};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redb::{ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use crate::store::tables::{PlanHead, Tables, from_json, to_json};
use crate::store::{Result, StoreError, StoredPlan, WorldRecord};

pub const COUNTERS: TableDefinition<&str, u64> = TableDefinition::new("counters");
pub const WORLDS: TableDefinition<&str, &[u8]> = TableDefinition::new("worlds");
/// In numbered pieces.
pub const CHECKPOINTS: TableDefinition<(&str, u32), &[u8]> = TableDefinition::new("checkpoints");
pub const RETIRED_LEASES: TableDefinition<(&str, u64), u64> = TableDefinition::new("retired_leases");
pub const PLAN_HEADS: TableDefinition<&str, &[u8]> = TableDefinition::new("plan_heads");
pub const PLANS: TableDefinition<(&str, u64), &[u8]> = TableDefinition::new("plans");

/// redb rounds a value up to a power of two, and holds it whole in memory. This fills 256 KiB with its key.
const PIECE_BYTES: usize = (256 << 10) - 2048;

fn pieces_from(name: &str, first: u32) -> RangeInclusive<(&str, u32)> {
    (name, first)..=(name, u32::MAX)
}

pub struct Transaction {
    pub inner: WriteTransaction,
    /// What redb itself has refused, as against the store's rules.
    pub fault: Option<redb::Error>,
}

impl Transaction {
    pub fn run<T>(&mut self, work: impl FnOnce(&WriteTransaction) -> std::result::Result<T, redb::Error>) -> Result<T> {
        work(&self.inner).map_err(|error| StoreError::Down(self.fault.insert(error).to_string()))
    }

    fn named(
        &mut self,
        table: TableDefinition<&str, &[u8]>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<(String, String)>> {
        self.run(|it| {
            let table = it.open_table(table)?;
            let rows = table.range((Bound::Excluded(after), Bound::Unbounded))?.take(limit);
            rows.map(|row| Ok(row.map(|(name, json)| (name.value().to_owned(), text(json.value())))?)).collect()
        })
    }
}

/// Records are stored as bytes because redb panics on a `str` that damage has made invalid.
fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap_or_default()
}

impl Tables for Transaction {
    fn now(&mut self) -> Result<Duration> {
        Ok(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
    }

    /// It restarts only with its server.
    fn incarnation(&mut self) -> Result<u64> {
        Ok(0)
    }

    fn worlds(&mut self, names: &[&str]) -> Result<Vec<Option<String>>> {
        self.run(|it| {
            let worlds = it.open_table(WORLDS)?;
            names.iter().map(|name| Ok(worlds.get(*name)?.map(|json| text(json.value())))).collect()
        })
    }

    fn worlds_after(&mut self, name: &str, limit: usize) -> Result<Vec<(String, String)>> {
        self.named(WORLDS, name, limit)
    }

    fn world_count(&mut self) -> Result<usize> {
        self.run(|it| Ok(it.open_table(WORLDS)?.len()? as usize))
    }

    fn put_worlds(&mut self, worlds: &[(&WorldRecord, Option<&[u8]>)]) -> Result<()> {
        let records = worlds.iter().map(|(record, _)| to_json(record)).collect::<Result<Vec<_>>>()?;
        self.run(|it| {
            let (mut table, mut checkpoints) = (it.open_table(WORLDS)?, it.open_table(CHECKPOINTS)?);
            for ((record, bytes), json) in worlds.iter().zip(&records) {
                table.insert(record.name.as_str(), json.as_bytes())?;
                if let Some(bytes) = bytes {
                    for (number, piece) in (0..).zip(bytes.chunks(PIECE_BYTES)) {
                        checkpoints.insert((record.name.as_str(), number), piece)?;
                    }
                    checkpoints
                        .retain_in(pieces_from(&record.name, bytes.len().div_ceil(PIECE_BYTES) as u32), |_, _| false)?;
                }
            }
            Ok(())
        })
    }

    fn remove_world(&mut self, name: &str) -> Result<()> {
        self.run(|it| {
            it.open_table(WORLDS)?.remove(name)?;
            Ok(it.open_table(CHECKPOINTS)?.retain_in(pieces_from(name, 0), |_, _| false)?)
        })
    }

    fn checkpoint(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        self.run(|it| {
            let mut bytes = None::<Vec<u8>>;
            for piece in it.open_table(CHECKPOINTS)?.range(pieces_from(name, 0))? {
                bytes.get_or_insert_default().extend_from_slice(piece?.1.value());
            }
            Ok(bytes)
        })
    }

    fn next_epoch(&mut self) -> Result<u64> {
        self.run(|it| {
            let mut counters = it.open_table(COUNTERS)?;
            let epoch = counters.get("epoch")?.map_or(0, |epoch| epoch.value()) + 1;
            counters.insert("epoch", epoch)?;
            Ok(epoch)
        })
    }

    fn retire_lease(&mut self, world: &str, lease: u64, at: u64) -> Result<()> {
        self.run(|it| Ok(_ = it.open_table(RETIRED_LEASES)?.insert((world, lease), at)?))
    }

    fn is_retired(&mut self, world: &str, lease: u64) -> Result<bool> {
        self.run(|it| Ok(it.open_table(RETIRED_LEASES)?.get((world, lease))?.is_some()))
    }

    fn forget_leases(&mut self, before: u64) -> Result<()> {
        self.run(|it| Ok(it.open_table(RETIRED_LEASES)?.retain(|_, at| at >= before)?))
    }

    /// One server has the file, so there are no others to keep track of.
    fn note_server(&mut self, _: &str, _: bool) -> Result<()> {
        Ok(())
    }

    fn servers(&mut self, _: Duration) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn plan_head(&mut self, name: &str) -> Result<Option<PlanHead>> {
        let json = self.run(|it| Ok(it.open_table(PLAN_HEADS)?.get(name)?.map(|json| text(json.value()))))?;
        json.map(|json| from_json(name, &json)).transpose()
    }

    fn plan_heads(&mut self) -> Result<Vec<(String, String)>> {
        self.named(PLAN_HEADS, "", usize::MAX)
    }

    fn put_plan_head(&mut self, name: &str, head: &PlanHead) -> Result<()> {
        let json = to_json(head)?;
        self.run(|it| Ok(_ = it.open_table(PLAN_HEADS)?.insert(name, json.as_bytes())?))
    }

    fn plan(&mut self, name: &str, version: u64) -> Result<Option<StoredPlan>> {
        let json = self.run(|it| Ok(it.open_table(PLANS)?.get((name, version))?.map(|json| text(json.value()))))?;
        json.map(|json| from_json(name, &json)).transpose()
    }

    fn put_plan(&mut self, plan: &StoredPlan) -> Result<()> {
        let json = to_json(plan)?;
        self.run(|it| Ok(_ = it.open_table(PLANS)?.insert((plan.name.as_str(), plan.version), json.as_bytes())?))
    }

    fn remove_plan_versions(&mut self, name: &str, up_to: u64) -> Result<()> {
        self.run(|it| Ok(it.open_table(PLANS)?.retain_in((name, 0)..=(name, up_to), |_, _| false)?))
    }
}
