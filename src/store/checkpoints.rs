//! Which checkpoints are stored, and which are refused. docs/durability.md gives the reasons.
//!
//! One that is stored can still be refused when it is loaded, if it is damaged or from a later release: that is `read`
//! in `engine/snapshot/envelope.rs`.

use std::sync::Arc;

use super::tables::{Access, Tables, WorldRecord, from_json, retire};
use super::{Result, Store};

#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub record: WorldRecord,
    /// `None` for an ephemeral world, of which only the record is kept.
    pub bytes: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saved {
    /// The store has this tick, or a later one of the same epoch.
    Durable,
    /// Refused, because the world has been opened again since. `lease` is the one that it is under now, or `None` if
    /// the world is gone or its record is damaged.
    Fenced { lease: Option<u64> },
}

impl Store {
    /// One commit for them all. A checkpoint is refused if its world has a later epoch, and never lowers a tick.
    pub async fn save(&self, checkpoints: impl Into<Arc<Vec<Checkpoint>>>) -> Result<Vec<Saved>> {
        let checkpoints = checkpoints.into();
        self.transact(Access::Write, move |tables| {
            let names: Vec<&str> = checkpoints.iter().map(|checkpoint| checkpoint.record.name.as_str()).collect();
            let (mut writes, mut outcomes) = (Vec::new(), Vec::new());
            for (Checkpoint { record, bytes }, json) in checkpoints.iter().zip(tables.worlds(&names)?) {
                let stored = read(record, json);
                let outcome = judge(tables, record, &stored)?;
                match stored.ok().flatten() {
                    _ if outcome != Saved::Durable => {}
                    Some(stored) if stored.epoch == record.epoch => {
                        writes.extend((record.tick > stored.tick).then_some((record, bytes.as_deref())));
                    }
                    earlier => {
                        retire(tables, earlier.as_ref().filter(|earlier| earlier.lease != record.lease))?;
                        tables.remove_world(&record.name)?;
                        writes.push((record, bytes.as_deref()));
                    }
                }
                outcomes.push(outcome);
            }
            tables.put_worlds(&writes).map(|()| outcomes)
        })
        .await
    }

    /// How a checkpoint with this record would fare.
    pub async fn verify(&self, record: WorldRecord) -> Result<Saved> {
        self.transact(Access::Read, move |tables| {
            let json = tables.worlds(&[&record.name])?.pop().flatten();
            judge(tables, &record, &read(&record, json))
        })
        .await
    }
}

fn read(record: &WorldRecord, json: Option<String>) -> Result<Option<WorldRecord>> {
    json.map(|json| from_json(&record.name, &json)).transpose()
}

fn judge(tables: &mut dyn Tables, record: &WorldRecord, stored: &Result<Option<WorldRecord>>) -> Result<Saved> {
    let Ok(stored) = stored else { return Ok(Saved::Fenced { lease: None }) };
    let is_taken = match stored {
        Some(stored) if stored.epoch >= record.epoch => stored.epoch == record.epoch && stored.lease == record.lease,
        // Its client may have been told that this is durable.
        Some(stored) if stored.lease == record.lease && stored.tick > record.tick => false,
        // If nobody has ended the lease, the store has lost the commit that opened the world.
        _ => !tables.is_retired(&record.name, record.lease)?,
    };
    Ok(if is_taken { Saved::Durable } else { Saved::Fenced { lease: stored.as_ref().map(|stored| stored.lease) } })
}
