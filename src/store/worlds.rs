//! Who may drive a world: leases and epochs. docs/durability.md gives the reasons.

use std::time::Duration;

use super::checkpoints::Checkpoint;
use super::tables::{Access, SERVER_SILENCE, Tables, from_json, retire};
use super::{Result, Store, StoreError, WorldRecord};
use crate::plan::quoted;

const LEASE_MEMORY: Duration = Duration::from_secs(3600);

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
    /// The epoch that the client last had the world under. 0 if it has not had it, or does not say.
    pub last_epoch: u64,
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
            let OpenRequest { wanted, mode, last_epoch, held_epoch, hands_over, max_worlds } = request.clone();
            let stored = world(tables, &wanted.name, mode == OpenMode::Fresh)?;
            let same_lease = stored.as_ref().is_some_and(|stored| stored.lease == wanted.lease);
            if !same_lease {
                check_new_lease(tables, &wanted, last_epoch, stored.as_ref())?;
                retire(tables, stored.as_ref())?;
            }
            let is_held = stored.as_ref().is_some_and(|stored| Some(stored.epoch) == held_epoch);
            // If the answer were lost, a new epoch would leave the only copy of an ephemeral world looking stale.
            if let Some(stored) = stored.as_ref().filter(|stored| stored.ephemeral && same_lease && is_held) {
                return Ok((stored.clone(), Start::Memory));
            }
            let epoch = next_epoch(tables, stored.as_ref())?;
            let (record, start) = match stored {
                // An ephemeral world exists only where it is held.
                Some(stored) if (is_held || !stored.ephemeral) && (same_lease || mode != OpenMode::Fresh) => {
                    let from_memory = is_held && (same_lease || hands_over || stored.ephemeral);
                    let start = if from_memory { Start::Memory } else { start_from_store(tables, &stored)? };
                    (WorldRecord { epoch, lease: wanted.lease, owner: wanted.owner, ..stored }, start)
                }
                Some(stored)
                    if same_lease
                        && tables.servers(SERVER_SILENCE)?.contains(&stored.owner)
                        && stored.owner != wanted.owner =>
                {
                    return Err(StoreError::Elsewhere(quoted(&wanted.name).to_string()));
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
            let record = WorldRecord { epoch: next_epoch(tables, stored.as_ref())?, ..checkpoint.record.clone() };
            tables.put_worlds(&[(&record, checkpoint.bytes.as_deref())])
        })
        .await
    }

    /// Forgets old leases, as it would once `ahead` has passed.
    pub async fn forget_leases(&self, ahead: Duration) -> Result<()> {
        self.transact(Access::Write, move |tables| {
            let before = (tables.now()? + ahead).saturating_sub(LEASE_MEMORY);
            tables.forget_leases(before.as_secs())
        })
        .await
    }
}

/// Only a client that has never had the world may bring a lease that the store does not know.
fn check_new_lease(
    tables: &mut dyn Tables,
    wanted: &WorldRecord,
    last_epoch: u64,
    stored: Option<&WorldRecord>,
) -> Result<()> {
    match stored {
        _ if tables.is_retired(&wanted.name, wanted.lease)? => Err(StoreError::superseded(&wanted.name)),
        _ if last_epoch == 0 => Ok(()),
        Some(stored) if stored.epoch > last_epoch => Err(StoreError::superseded(&wanted.name)),
        Some(_) => Err(StoreError::Damaged(format!(
            "the store has lost commits, and has an earlier world {} in place of this one",
            quoted(&wanted.name)
        ))),
        None => Err(StoreError::no_world(&wanted.name)),
    }
}

/// A world's own rise even if a clock is set back.
fn next_epoch(tables: &mut dyn Tables, stored: Option<&WorldRecord>) -> Result<u64> {
    Ok(tables.next_epoch()?.max(stored.map_or(0, |stored| stored.epoch.saturating_add(1))))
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

fn make_room(tables: &mut dyn Tables, name: &str, replacing: bool, max_worlds: usize) -> Result<()> {
    if replacing {
        tables.remove_world(name)
    } else if tables.world_count()? >= max_worlds {
        Err(StoreError::Full(format!("the server has its limit of {max_worlds} stored worlds (max_worlds)")))
    } else {
        Ok(())
    }
}
