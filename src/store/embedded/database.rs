//! Opening the file, and opening it again after a failure.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use redb::{ReadableTable, StorageError};

use super::panics::{quieten, survive};
use super::queries::{COUNTERS, Transaction};
use super::salvage::{Losses, salvage};
use crate::store::tables::{Access, Database, FORMAT, Work};
use crate::store::{Result, Store, StoreError};

/// Checkpoints are written often and read seldom, so a larger cache would hold only dead ones.
const CACHE_BYTES: usize = 1 << 20;

struct Embedded {
    /// `None` after a failure, since redb then refuses all work until it is opened again.
    database: Mutex<Option<redb::Database>>,
    /// The file, and a lock that keeps the folder ours even while the file is closed.
    place: Option<(PathBuf, File)>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FolderError {
    #[error("another server is using it")]
    InUse,
    #[error("its database file, ergo.redb, is empty; restore it from a back-up, or remove it to begin a new store")]
    Empty,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

enum Failure {
    /// By the store's rules. The database is fine.
    Refused(StoreError),
    Down(redb::Error),
    Damaged,
}

impl<E: Into<redb::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        match error.into() {
            redb::Error::Corrupted(_) => Failure::Damaged,
            redb::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => Failure::Damaged,
            error => Failure::Down(error),
        }
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> StoreError {
        match failure {
            Failure::Refused(error) => error,
            Failure::Down(error) => StoreError::Down(error.to_string()),
            Failure::Damaged => {
                StoreError::Damaged("its database file is damaged; restore it from a back-up".to_owned())
            }
        }
    }
}

type Attempt<T> = std::result::Result<T, Failure>;

fn guarded<T>(work: impl FnOnce() -> Attempt<T>) -> Attempt<T> {
    survive(work).unwrap_or(Err(Failure::Damaged))
}

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

impl Store {
    pub fn in_folder(folder: &Path) -> std::result::Result<Store, FolderError> {
        quieten();
        std::fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("ergo.lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => FolderError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.join("ergo.redb");
        if !path.try_exists()? {
            let (new, ()) = new_file(&path, |_| Ok(())).map_err(StoreError::from)?;
            std::fs::rename(new, &path)?;
        } else if path.metadata()?.len() == 0 {
            return Err(FolderError::Empty);
        }
        let kept = path.with_extension("redb.damaged-1");
        if kept.exists() {
            tracing::warn!(
                ?kept,
                "this store was once damaged, and may lack worlds; remove that file when all is restored"
            );
        }
        let checked = match guarded(|| Ok(builder().set_check_integrity_on_open(true).open(&path)?)) {
            Err(Failure::Damaged) => rebuild(&path).map(|()| None),
            checked => checked.map(Some),
        };
        Ok(Embedded { database: Mutex::new(checked.map_err(StoreError::from)?), place: Some((path, lock)) }
            .prepare()?)
    }

    pub fn in_memory() -> Result<Store> {
        let database = builder().create_with_backend(redb::backends::InMemoryBackend::new()).map_err(Failure::from)?;
        Embedded { database: Mutex::new(Some(database)), place: None }.prepare()
    }
}

/// Makes a file beside `path`, to be renamed once it is whole.
fn new_file<T>(path: &Path, fill: impl FnOnce(&redb::Database) -> Attempt<T>) -> Attempt<(PathBuf, T)> {
    let new = path.with_extension("redb.new");
    // A crash may have left one.
    File::create(&new).map_err(StorageError::Io)?;
    let filled = guarded(|| fill(&builder().create(&new)?)).inspect_err(|_| _ = std::fs::remove_file(&new))?;
    Ok((new, filled))
}

impl Embedded {
    fn prepare(self) -> Result<Store> {
        let mut format = None;
        self.run(Access::Read, &mut |transaction| {
            format = transaction.run(|it| Ok(it.open_table(COUNTERS)?.get("format")?.map(|format| format.value())))?;
            Ok(())
        })?;
        match format {
            None => self.run(Access::Write, &mut |transaction| {
                transaction.run(|it| Ok(_ = it.open_table(COUNTERS)?.insert("format", FORMAT)?))
            })?,
            Some(FORMAT) => {}
            Some(later) => return Err(StoreError::later_format(later, FORMAT)),
        }
        Ok(Store::new(self))
    }

    /// Readers take their turn with writers: none is on a tick's path, and none can then outlive a reopening.
    fn run(&self, access: Access, work: &mut dyn FnMut(&mut Transaction) -> Result<()>) -> Result<()> {
        let mut turn = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        let mut attempt = || {
            let outcome = guarded(|| {
                if let (None, Some((path, _))) = (&*turn, &self.place) {
                    *turn = Some(builder().open(path)?);
                }
                attempt(turn.as_ref().ok_or(redb::Error::DatabaseClosed)?, access, work)
            });
            if self.place.is_some() && matches!(outcome, Err(Failure::Down(_) | Failure::Damaged)) {
                survive(|| drop(turn.take()));
            }
            outcome
        };
        match (attempt(), &self.place) {
            (Err(Failure::Damaged), Some((path, _))) => Ok(rebuild(path).and_then(|()| attempt())?),
            (outcome, _) => Ok(outcome?),
        }
    }
}

fn attempt(
    database: &redb::Database,
    access: Access,
    work: &mut dyn FnMut(&mut Transaction) -> Result<()>,
) -> Attempt<()> {
    let mut transaction = Transaction { inner: database.begin_write()?, fault: None };
    // Costs a second sync, and spares a restart after a crash the repair of the whole file.
    transaction.inner.set_quick_repair(true);
    match (work(&mut transaction), access) {
        (Err(error), _) => Err(transaction.fault.map_or(Failure::Refused(error), Failure::from)),
        (Ok(()), Access::Read) => Ok(transaction.inner.abort()?),
        (Ok(()), Access::Write) => Ok(transaction.inner.commit()?),
    }
}

/// Puts all that can be read of a damaged file in its place, and keeps the file.
fn rebuild(path: &Path) -> Attempt<()> {
    // Even opening a file writes to it.
    let copy = tempfile::NamedTempFile::new_in(path.with_file_name(".")).map_err(StorageError::Io)?.into_temp_path();
    std::fs::copy(path, &copy).map_err(StorageError::Io)?;
    // A reader needs less of the file to be sound, but only a writer can open one that was not closed.
    let (new, Losses { unreadable_worlds, vanished_worlds }) =
        new_file(path, |new| Ok(salvage(&builder().open_read_only(&copy)?, new)?))
            .or_else(|_| new_file(path, |new| Ok(salvage(&builder().open(&copy)?, new)?)))?;
    let mut names = (1..).map(|number| path.with_extension(format!("redb.damaged-{number}")));
    let kept = names.find(|name| !name.exists()).unwrap_or_default();
    // With a second name first, no crash can leave the folder with no store.
    std::fs::hard_link(path, &kept).and_then(|()| std::fs::rename(new, path)).map_err(StorageError::Io)?;
    tracing::error!(
        ?kept,
        ?unreadable_worlds,
        vanished_worlds = %vanished_worlds.map_or("unknown".to_owned(), |count| count.to_string()),
        "the store's file was damaged; it has been set aside, and what could be read is in a new one. \
         A game that opens a vanished world gets a new one, so restore those from a back-up first"
    );
    Ok(())
}

impl Database for Embedded {
    fn transact(&self, access: Access, work: Work) -> Result<()> {
        self.run(access, &mut |transaction| work(transaction))
    }
}
