//! Carrying out what a host asks of the store.

use crate::server::host::{HostConfig, StoreAnswer, StoreCall};
use crate::store::{Checkpoint, Result, Saved, Store};

/// `save` writes a checkpoint, and gives its buffer back.
pub async fn call_store<F: Future<Output = (Result<Saved>, Vec<u8>)>>(
    store: &Store,
    config: &HostConfig,
    world: &str,
    call: StoreCall,
    save: impl FnOnce(Checkpoint) -> F,
) -> StoreAnswer {
    match call {
        StoreCall::Open(request) => StoreAnswer::Opened(store.open_world(request).await),
        StoreCall::Save(checkpoint) => {
            let (outcome, buffer) = save(checkpoint).await;
            StoreAnswer::Saved(outcome, buffer)
        }
        StoreCall::Delete { lease } => StoreAnswer::Replaced(store.delete_world(world, lease).await),
        StoreCall::Import { checkpoint, replace } => {
            StoreAnswer::Replaced(store.import_world(checkpoint, replace, config.max_worlds).await)
        }
        StoreCall::Expire { epoch } => StoreAnswer::Replaced(store.expire_world(world, epoch).await),
        StoreCall::Verify(record) => StoreAnswer::Verified(store.verify(record).await),
    }
}
