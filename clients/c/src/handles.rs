//! All that the caller owns.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;

use crate::error::{ErgoCode, Failure, Outcome, guarded};

/// A client, a world, a run, or the memory of a result. Give each to ergo_release(). None is 0.
pub type ErgoHandle = u64;

type Owned = Arc<dyn Any + Send + Sync>;

static OWNED: LazyLock<DashMap<u64, Owned, foldhash::fast::FixedState>> = LazyLock::new(DashMap::default);
static LAST_HANDLE: AtomicU64 = AtomicU64::new(0);

pub(crate) fn add(owned: impl Any + Send + Sync) -> ErgoHandle {
    let handle = LAST_HANDLE.fetch_add(1, Ordering::Relaxed) + 1;
    OWNED.insert(handle, Arc::new(owned));
    handle
}

/// It stays alive through the call, even if another thread releases it.
pub(crate) fn find<T: Any + Send + Sync>(handle: ErgoHandle, kind: &str) -> Outcome<Arc<T>> {
    let owned = OWNED.get(&handle).map(|owned| owned.clone()).ok_or_else(|| not_held(handle))?;
    owned.downcast().map_err(|_| Failure::Misuse(format!("the handle {handle} is not {kind}")))
}

fn not_held(handle: ErgoHandle) -> Failure {
    Failure::Misuse(format!("the handle {handle} has been released, or never was one"))
}

/// Frees what a handle holds, and waits for nothing. A world may outlive its client. For 0, it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_release(handle: ErgoHandle) -> ErgoCode {
    guarded(|| if handle == 0 || OWNED.remove(&handle).is_some() { Ok(()) } else { Err(not_held(handle)) })
}
