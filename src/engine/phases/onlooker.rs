//! Someone who is shown a tick from within. It cannot change what is decided.

use std::fmt::Debug;

use crate::engine::evaluate::Witness;
use crate::engine::storage::{BlockId, Shard, ShardSignal};

pub trait Onlooker: Debug + Send + Sync {
    /// A shard that has the frame's senses, and has yet to be stepped.
    fn before(&self, _shard: &Shard, _signals: &[ShardSignal]) {}

    /// One for each block. With it, every agent is searched for, steady or not.
    fn witness(&self) -> Option<Witness> {
        None
    }

    /// A block that has been stepped with that witness. Its events have not yet gone back to false.
    fn after(&self, _shard: &Shard, _block: BlockId, _witness: Witness) {}
}
