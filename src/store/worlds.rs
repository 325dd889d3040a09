//! Who may drive a world: leases and epochs. docs/durability.md gives the reasons.

use std::time::{SystemTime, UNIX_EPOCH};

use super::checkpoints::Checkpoint;
use super::tables::{Access, Tables, from_json};
use super::{Result, Store, StoreError, WorldRecord};
use crate::plan::quoted;

const LEASE_MEMORY_SECONDS: u64 = 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpenMode {
    ResumeOrCreate,
    Resume,
    Fresh,
}

#[derive(Clone, Debug)]
pub(crate) struct OpenRequest {
    /// The name, lease and owner, and how to create the world if it comes to that.
    pub wanted: WorldRecord,
    pub mode: OpenMode,
    /// The epoch of the copy that the caller has in memory.
    pub held_epoch: Option<u64>,
    /// That copy may be ahead of its checkpoint, and a new lease may go on from it, since the caller will checkpoint it
    /// before it answers.
    pub hands_over: bool,
    pub max_worlds: usize,
}

/// What an opened world goes on from.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Empty,
    Memory,
    Checkpoint(Vec<u8>),
}

impl Store {
    /// Checks the lease, raises the epoch, and loads or creates the world, all in one transaction.
    pub async fn open_world(&self, request: OpenRequest) -> Result<(WorldRecord, Start)> {
        self.transact(Access::Write, move |tables| {
            let OpenRequest { wanted, mode, held_epoch, hands_over, max_worlds } = request;
            let stored = world(tables, &wanted.name, mode == OpenMode::Fresh)?;
            let same_lease = stored.as_ref().is_some_and(|stored| stored.lease == wanted.lease);
            if !same_lease && tables.is_retired(&wanted.name, wanted.lease)? {
                return Err(StoreError::superseded(&wanted.name));
            }
            if !same_lease {
                retire(tables, stored.as_ref())?;
            }
            let is_held = stored.as_ref().is_some_and(|stored| Some(stored.epoch) == held_epoch);
            let epoch = tables.next_epoch()?;
            let (record, start) = match stored {
                // An ephemeral world exists only where it is held.
                Some(stored) if (is_held || !stored.ephemeral) && (same_lease || mode != OpenMode::Fresh) => {
                    let from_memory = is_held && (same_lease || hands_over || stored.ephemeral);
                    let start = if from_memory { Start::Memory } else { start_from_store(tables, &stored)? };
                    (WorldRecord { epoch, lease: wanted.lease, owner: wanted.owner, ..stored }, start)
                }
                _ if mode == OpenMode::Resume => return Err(StoreError::no_world(&wanted.name)),
                discarded => {
                    make_room(tables, &wanted.name, discarded.is_some(), max_worlds)?;
                    (WorldRecord { epoch, ..wanted }, Start::Empty)
                }
            };
            tables.put_worlds(&[(&record, None)])?;
            Ok((record, start))
        })
        .await
    }

    pub async fn world(&self, name: &str) -> Result<Option<WorldRecord>> {
        let name = name.to_owned();
        self.transact(Access::Read, move |tables| world(tables, &name, false)).await
    }

    /// A world as of its last checkpoint, without opening it.
    pub async fn peek(&self, name: &str) -> Result<(WorldRecord, Start)> {
        let name = name.to_owned();
        self.transact(Access::Read, move |tables| {
            let record =
                world(tables, &name, false)?.filter(|it| !it.ephemeral).ok_or_else(|| StoreError::no_world(&name))?;
            start_from_store(tables, &record).map(|start| (record, start))
        })
        .await
    }

    /// A world whose record is damaged is listed by its name alone.
    pub async fn worlds_after(&self, name: &str, limit: usize) -> Result<Vec<WorldRecord>> {
        let name = name.to_owned();
        let rows = self.transact(Access::Read, move |tables| tables.worlds_after(&name, limit)).await?;
        Ok(rows
            .into_iter()
            .map(|(name, json)| from_json(&name, &json).unwrap_or(WorldRecord { name, ..WorldRecord::default() }))
            .collect())
    }

    /// With a lease other than 0, only under that lease.
    pub async fn delete_world(&self, name: &str, lease: u64) -> Result<()> {
        let name = name.to_owned();
        self.transact(Access::Write, move |tables| {
            let stored = world(tables, &name, true)?.ok_or_else(|| StoreError::no_world(&name))?;
            if lease != 0 && lease != stored.lease {
                return Err(StoreError::Superseded(format!(
                    "the world {} is under another lease, and was not deleted",
                    quoted(&name)
                )));
            }
            retire(tables, Some(&stored))?;
            tables.remove_world(&name)
        })
        .await
    }

    /// Removes an ephemeral world, unless it has been opened again.
    pub async fn expire_world(&self, name: &str, epoch: u64) -> Result<()> {
        let name = name.to_owned();
        self.transact(Access::Write, move |tables| match world(tables, &name, false)? {
            Some(stored) if stored.epoch == epoch => tables.remove_world(&name),
            _ => Ok(()),
        })
        .await
    }

    pub async fn import_world(&self, checkpoint: Checkpoint, replace: bool, max_worlds: usize) -> Result<()> {
        self.transact(Access::Write, move |tables| {
            let name = &checkpoint.record.name;
            let stored = world(tables, name, replace)?;
            if stored.is_some() && !replace {
                return Err(StoreError::world_exists(name));
            }
            retire(tables, stored.as_ref())?;
            make_room(tables, name, stored.is_some(), max_worlds)?;
            let record = WorldRecord { epoch: tables.next_epoch()?, ..checkpoint.record.clone() };
            tables.put_worlds(&[(&record, checkpoint.bytes.as_deref())])
        })
        .await
    }

    /// Forgets old leases.
    pub async fn sweep(&self) -> Result<()> {
        self.sweep_at(now()).await
    }

    pub(super) async fn sweep_at(&self, time: u64) -> Result<()> {
        self.transact(Access::Write, move |tables| tables.forget_leases(time.saturating_sub(LEASE_MEMORY_SECONDS)))
            .await
    }

    /// Removes the records of ephemeral worlds whose server has gone.
    pub async fn remove_orphans(&self, is_gone: impl Fn(&str) -> bool) -> Result<()> {
        for record in
            self.worlds_after("", usize::MAX).await?.iter().filter(|record| record.ephemeral && is_gone(&record.owner))
        {
            self.expire_world(&record.name, record.epoch).await?;
        }
        Ok(())
    }
}

/// A caller that is `discarding` the world is not stopped by a damaged record.
fn world(tables: &mut dyn Tables, name: &str, discarding: bool) -> Result<Option<WorldRecord>> {
    let json = tables.worlds(&[name])?.pop().flatten();
    json.map(|json| {
        from_json(name, &json).or_else(|error| if discarding { Ok(WorldRecord::default()) } else { Err(error) })
    })
    .transpose()
}

fn start_from_store(tables: &mut dyn Tables, record: &WorldRecord) -> Result<Start> {
    match tables.checkpoint(&record.name)? {
        Some(bytes) => Ok(Start::Checkpoint(bytes)),
        None if record.tick == 0 => Ok(Start::Empty),
        None => Err(StoreError::Damaged(format!("the checkpoint of the world {} is missing", quoted(&record.name)))),
    }
}

fn retire(tables: &mut dyn Tables, record: Option<&WorldRecord>) -> Result<()> {
    record
        .filter(|record| record.lease != 0)
        .map_or(Ok(()), |record| tables.retire_lease(&record.name, record.lease, now()))
}

fn make_room(tables: &mut dyn Tables, name: &str, replacing: bool, max_worlds: usize) -> Result<()> {
    if replacing {
        tables.remove_world(name)
    } else if tables.world_count()? >= max_worlds {
        Err(StoreError::Full(format!("the server has its limit of {max_worlds} stored worlds (max_worlds)")))
    } else {
        Ok(())
    }
}

/// Seconds since 1970.
pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
