//! What every part of a running server shares.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::Status;

use super::Settings;
use super::auth::Tokens;
use super::library::Library;
use super::metrics::{Metrics, Share};
use super::peers::Peers;
use super::worlds::{Checkpointer, Registry};
use crate::engine::VersionedPlan;
use crate::plan::{PlanError, PlanLimits, name_fault, no_such_plan};
use crate::store::Store;

pub(super) struct Context {
    pub settings: Settings,
    pub tokens: Tokens,
    pub store: Store,
    pub library: Library,
    pub worlds: Registry,
    pub checkpointer: Checkpointer,
    pub metrics: Arc<Metrics>,
    /// The other servers of a shared store.
    pub peers: Option<Peers>,
    /// What the demo's game last drew, as JSON.
    pub demo_map: Arc<Mutex<String>>,
    /// Cancelled first, so that balancers send nothing more.
    pub unready: CancellationToken,
    /// Cancelled next: worlds checkpoint and end their streams.
    pub draining: CancellationToken,
    /// What must finish before the process exits.
    pub tasks: TaskTracker,
    unsaved_worlds: AtomicUsize,
}

impl Context {
    pub fn new(settings: Settings, tokens: Tokens, store: Store, peers: Option<Peers>) -> Context {
        let metrics = Arc::new(Metrics::new(settings.max_memory_bytes.0));
        Context {
            library: Library::new(store.clone(), settings.max_plans.0),
            worlds: Registry::default(),
            checkpointer: Checkpointer::start(store.clone(), metrics.clone(), settings.checkpoint_interval.0),
            unready: CancellationToken::new(),
            draining: CancellationToken::new(),
            tasks: TaskTracker::new(),
            unsaved_worlds: AtomicUsize::new(0),
            settings,
            tokens,
            store,
            metrics,
            peers,
            demo_map: Arc::default(),
        }
    }

    /// How the store names this server as a world's owner.
    pub fn own_address(&self) -> &str {
        self.peers.as_ref().map_or("", |peers| &peers.own_address)
    }

    pub async fn plan(&self, name: &str, version: u64) -> Result<VersionedPlan, Status> {
        self.library.get(name, version).await?.ok_or_else(|| Status::not_found(no_such_plan(name, version)))
    }

    /// For a name that a world is to be given.
    pub fn check_world_name(&self, name: &str) -> Result<(), Status> {
        name_fault("world", name, self.settings.max_name_bytes.0)
            .map_or(Ok(()), |fault| Err(Status::invalid_argument(fault)))
    }

    /// For a name that a world may have been given under a higher limit.
    pub fn check_stored_name(&self, name: &str) -> Result<(), Status> {
        name_fault("world", name, PlanLimits::HIGHEST.name_bytes).map_or(Ok(()), |_| self.check_world_name(name))
    }

    /// Sets a share of the memory budget.
    pub fn reserve(&self, share: &mut Share, bytes: usize) -> Result<(), Status> {
        if share.set_within(bytes, self.settings.max_memory_bytes.0) { Ok(()) } else { Err(self.out_of_memory()) }
    }

    pub fn out_of_memory(&self) -> Status {
        Status::resource_exhausted(format!(
            "the server's memory budget of {} bytes has no room for this (max_memory_bytes)",
            self.settings.max_memory_bytes.0
        ))
    }

    pub fn note_unsaved_world(&self) {
        self.unsaved_worlds.fetch_add(1, Ordering::Relaxed);
    }

    pub fn unsaved_worlds(&self) -> usize {
        self.unsaved_worlds.load(Ordering::Relaxed)
    }
}

pub(super) fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down")
}

/// A plan's mistakes, as many as fit in a header: most gRPC clients drop a call whose headers pass 8 KiB.
pub(super) fn plan_refusal(error: &PlanError) -> Status {
    const HEADER_BYTES: usize = 7000;
    // tonic writes spaces and most punctuation as three bytes each.
    let encoded_length =
        |text: &str| text.bytes().map(|byte| if byte.is_ascii_alphanumeric() { 1 } else { 3 }).sum::<usize>();
    let mut diagnostics: Vec<_> = error.diagnostics().iter().collect();
    let whole = error.to_string();
    if encoded_length(&whole) <= HEADER_BYTES {
        return Status::invalid_argument(whole);
    }
    diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error);
    let (mut text, mut shown) = (String::new(), 0);
    for headline in diagnostics.iter().map(|diagnostic| diagnostic.headline()) {
        if encoded_length(&text) + encoded_length(&headline) > HEADER_BYTES {
            text += &format!("and {} more, which `ergo check` lists", diagnostics.len() - shown);
            break;
        }
        (text, shown) = (text + &headline + "\n", shown + 1);
    }
    Status::invalid_argument(text)
}
