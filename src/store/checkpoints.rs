//! Which checkpoints are stored, and which are refused. docs/durability.md gives the reasons.
//!
//! One that is stored can still be refused when it is loaded, if it is damaged or from a later release: that is `read`
//! in `engine/snapshot/envelope.rs`.

use std::sync::Arc;

use super::tables::{Access, WorldRecord, from_json};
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
    /// One commit for them all. A checkpoint is refused unless its world still has its epoch, and never lowers a tick.
    pub async fn save(&self, checkpoints: impl Into<Arc<Vec<Checkpoint>>>) -> Result<Vec<Saved>> {
        let checkpoints = checkpoints.into();
        self.transact(Access::Write, move |tables| {
            let names: Vec<&str> = checkpoints.iter().map(|checkpoint| checkpoint.record.name.as_str()).collect();
            let (mut writes, mut outcomes) = (Vec::new(), Vec::new());
            for (Checkpoint { record, bytes }, json) in checkpoints.iter().zip(tables.worlds(&names)?) {
                match json.and_then(|json| from_json::<WorldRecord>(&record.name, &json).ok()) {
                    Some(stored) if stored.epoch == record.epoch => {
                        if record.tick > stored.tick {
                            writes.push((record, bytes.as_deref()));
                        }
                        outcomes.push(Saved::Durable);
                    }
                    stored => outcomes.push(Saved::Fenced { lease: stored.map(|stored| stored.lease) }),
                }
            }
            tables.put_worlds(&writes).map(|()| outcomes)
        })
        .await
    }
}
