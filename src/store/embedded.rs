//! The store in one redb file, or in memory.

use std::fs::{File, TryLockError};
use std::ops::{Bound, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::{ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use super::tables::{Access, Database, FORMAT, PlanHead, Tables, from_json, to_json};
use super::{Result, Store, StoreError, StoredPlan, WorldRecord};

const COUNTERS: TableDefinition<&str, u64> = TableDefinition::new("counters");
const WORLDS: TableDefinition<&str, &[u8]> = TableDefinition::new("worlds");
/// In numbered pieces.
const CHECKPOINTS: TableDefinition<(&str, u32), &[u8]> = TableDefinition::new("checkpoints");
const RETIRED_LEASES: TableDefinition<(&str, u64), u64> = TableDefinition::new("retired_leases");
const PLAN_HEADS: TableDefinition<&str, &[u8]> = TableDefinition::new("plan_heads");
const PLANS: TableDefinition<(&str, u64), &[u8]> = TableDefinition::new("plans");

/// Checkpoints are written often and read seldom, so a larger cache would hold only dead ones.
const CACHE_BYTES: usize = 1 << 20;

/// redb rounds a value up to a power of two, and holds it whole in memory. This fills 256 KiB with its key.
const PIECE_BYTES: usize = (256 << 10) - 2048;

fn pieces_from(name: &str, first: u32) -> RangeInclusive<(&str, u32)> {
    (name, first)..=(name, u32::MAX)
}

struct Embedded {
    /// `None` after a failure to open it again.
    database: Mutex<Option<redb::Database>>,
    /// redb refuses all work after a failed write, until it is opened again.
    failed: AtomicBool,
    /// The file, and a lock that keeps the folder ours even while the file is closed.
    place: Option<(PathBuf, File)>,
}

fn down(error: impl Into<redb::Error>) -> StoreError {
    StoreError::Down(error.into().to_string())
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FolderError {
    #[error("another server is using it")]
    InUse,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Store {
    pub fn in_folder(folder: &Path) -> std::result::Result<Store, FolderError> {
        std::fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("ergo.lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => FolderError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.join("ergo.redb");
        let database = open_file(&path)?;
        Ok(Embedded::prepare(database, Some((path, lock)))?)
    }

    pub fn in_memory() -> Result<Store> {
        let database = redb::Builder::new()
            .set_cache_size(CACHE_BYTES)
            .create_with_backend(redb::backends::InMemoryBackend::new());
        Embedded::prepare(database.map_err(down)?, None)
    }
}

fn open_file(path: &Path) -> Result<redb::Database> {
    // redb panics on some kinds of damage, such as a file cut short.
    let opened = std::panic::catch_unwind(|| redb::Builder::new().set_cache_size(CACHE_BYTES).create(path));
    opened
        .map_err(|_| StoreError::Damaged("its database file is damaged; restore it from a back-up".to_owned()))?
        .map_err(down)
}

impl Embedded {
    fn prepare(database: redb::Database, place: Option<(PathBuf, File)>) -> Result<Store> {
        let embedded = Embedded { database: Mutex::new(Some(database)), failed: AtomicBool::new(false), place };
        let mut transaction = embedded.transaction(Access::Write)?;
        match transaction.run(|it| Ok(it.open_table(COUNTERS)?.get("format")?.map(|format| format.value())))? {
            None => transaction.run(|it| Ok(_ = it.open_table(COUNTERS)?.insert("format", FORMAT)?))?,
            Some(FORMAT) => transaction.access = Access::Read,
            Some(later) => {
                return Err(StoreError::Damaged(format!(
                    "a later release wrote it in format {later}; this one reads format {FORMAT}"
                )));
            }
        }
        Box::new(transaction).commit()?;
        Ok(Store::new(embedded))
    }

    /// Readers take their turn with writers: none is on a tick's path, and none can then outlive a reopening.
    fn transaction(&self, access: Access) -> Result<Transaction<'_>> {
        let mut database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((path, _)) = self.place.as_ref().filter(|_| self.failed.load(Ordering::Relaxed)) {
            *database = None;
            *database = Some(open_file(path)?);
            self.failed.store(false, Ordering::Relaxed);
        }
        let begun =
            database.as_ref().ok_or(redb::Error::DatabaseClosed).and_then(|database| Ok(database.begin_write()?));
        let mut inner = begun.map_err(|error| fail(&self.failed, error))?;
        // Costs a second sync, and spares a restart after a crash the reading of the whole file.
        inner.set_quick_repair(true);
        Ok(Transaction { inner, access, failed: &self.failed, _turn: database })
    }
}

fn fail(failed: &AtomicBool, error: impl Into<redb::Error>) -> StoreError {
    failed.store(true, Ordering::Relaxed);
    down(error)
}

impl Database for Embedded {
    fn begin(&self, access: Access) -> Result<Box<dyn Tables + '_>> {
        Ok(Box::new(self.transaction(access)?))
    }
}

struct Transaction<'a> {
    inner: WriteTransaction,
    access: Access,
    failed: &'a AtomicBool,
    _turn: MutexGuard<'a, Option<redb::Database>>,
}

impl Transaction<'_> {
    fn run<T>(&self, work: impl FnOnce(&WriteTransaction) -> std::result::Result<T, redb::Error>) -> Result<T> {
        work(&self.inner).map_err(|error| fail(self.failed, error))
    }

    fn named(&self, table: TableDefinition<&str, &[u8]>, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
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

impl Tables for Transaction<'_> {
    fn commit(self: Box<Self>) -> Result<()> {
        match self.access {
            Access::Read => self.inner.abort().map_err(|error| fail(self.failed, error)),
            Access::Write => self.inner.commit().map_err(|error| fail(self.failed, error)),
        }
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

    fn servers(&mut self, _: u32) -> Result<Vec<String>> {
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

    fn remove_plan_versions(&mut self, name: &str) -> Result<()> {
        self.run(|it| Ok(it.open_table(PLANS)?.retain_in((name, 0)..=(name, u64::MAX), |_, _| false)?))
    }
}
