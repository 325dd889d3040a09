//! Copying what can be read of a damaged file.

use redb::{
    Database, Error, Key, ReadTransaction, ReadableDatabase, ReadableTable, ReadableTableMetadata, TableDefinition,
    Value, WriteTransaction,
};

use super::panics::survive;
use super::queries::{CHECKPOINTS, COUNTERS, PLAN_HEADS, PLANS, RETIRED_LEASES, WORLDS};
use crate::store::tables::{PlanHead, to_json};

/// What a salvage could not bring along.
pub struct Losses {
    /// Their names survived, but not their records.
    pub unreadable_worlds: Vec<String>,
    /// Not even their names survived. `None` if the count is lost too.
    pub vanished_worlds: Option<u64>,
}

/// It fails if not even the list of tables can be read, since an empty store would pass for a mended one.
pub fn salvage(old: &impl ReadableDatabase, new: &Database) -> Result<Losses, Error> {
    let (from, mut to) = (old.begin_read()?, new.begin_write()?);
    to.set_quick_repair(true);
    from.list_tables()?.count();
    copy(&from, &to, COUNTERS)?;
    copy(&from, &to, WORLDS)?;
    copy(&from, &to, CHECKPOINTS)?;
    copy(&from, &to, RETIRED_LEASES)?;
    copy(&from, &to, PLAN_HEADS)?;
    copy(&from, &to, PLANS)?;
    let losses = recover_worlds(&from, &to)?;
    recover_heads(&to)?;
    to.commit()?;
    Ok(losses)
}

fn readable<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    survive(read).flatten()
}

/// Reads from each end as far as the damage.
fn copy<K: Key, V: Value>(
    from: &ReadTransaction,
    to: &WriteTransaction,
    table: TableDefinition<K, V>,
) -> Result<(), Error> {
    let mut copy = to.open_table(table)?;
    let Some(original) = readable(|| from.open_table(table).ok()) else { return Ok(()) };
    for backwards in [false, true] {
        let Some(mut rows) = readable(|| original.iter().ok()) else { continue };
        while let Some((key, value)) = readable(|| {
            let (key, value) = if backwards { rows.next_back() } else { rows.next() }?.ok()?;
            _ = (key.value(), value.value());
            Some((key, value))
        }) {
            if copy.insert(key.value(), value.value())?.is_some() {
                break;
            }
        }
    }
    Ok(())
}

/// A world whose record is lost gets a damaged one, so that it is refused by name and not created afresh.
fn recover_worlds(from: &ReadTransaction, to: &WriteTransaction) -> Result<Losses, Error> {
    let (mut worlds, mut unreadable_worlds) = (to.open_table(WORLDS)?, Vec::new());
    for piece in to.open_table(CHECKPOINTS)?.iter()? {
        let key = piece?.0;
        let (name, _) = key.value();
        if worlds.get(name)?.is_none() {
            let record = readable(|| Some(from.open_table(WORLDS).ok()?.get(name).ok()??.value().to_vec()));
            unreadable_worlds.extend(record.is_none().then(|| name.to_owned()));
            worlds.insert(name, &record.unwrap_or_default()[..])?;
        }
    }
    let (before, after) = (readable(|| from.open_table(WORLDS).ok()?.len().ok()), worlds.len()?);
    Ok(Losses { unreadable_worlds, vanished_worlds: before.map(|before| before.saturating_sub(after)) })
}

/// A plan whose head is lost goes on from its highest version.
fn recover_heads(to: &WriteTransaction) -> Result<(), Error> {
    let mut heads = to.open_table(PLAN_HEADS)?;
    for plan in to.open_table(PLANS)?.iter()?.rev() {
        let key = plan?.0;
        let (name, version) = key.value();
        if heads.get(name)?.is_none() {
            let head = PlanHead { latest: version, highest: version, ..PlanHead::default() };
            heads.insert(name, to_json(&head).unwrap_or_default().as_bytes())?;
        }
    }
    Ok(())
}
