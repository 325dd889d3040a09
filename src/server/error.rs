//! Why a call fails or a stream ends. `transport/status.rs` gives each its gRPC code.

use std::time::Duration;

use crate::engine::LoadError;
use crate::hindsight::HindsightError;
use crate::plan::tools::BadQuestion;
use crate::plan::{NameFault, PlanError, no_such_plan, quoted};
use crate::protocol::StreamError;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Protocol(#[from] StreamError),
    #[error(transparent)]
    BadName(#[from] NameFault),
    #[error(transparent)]
    BadPlan(#[from] PlanError),
    #[error(transparent)]
    Hindsight(#[from] HindsightError),
    /// What the transport said when a request could not be read.
    #[error(transparent)]
    Transport(Box<dyn std::error::Error + Send + Sync>),

    #[error("the server is shutting down")]
    ShuttingDown,
    #[error("this replica cannot reach the store, and another can")]
    CutOff,
    #[error("the world was opened again under the same lease")]
    Reopened,
    #[error("the client has gone")]
    ClientGone,
    #[error("the world's task ended; try again")]
    TaskEnded,
    #[error("the world is not running on this server")]
    NotRunning,
    #[error("the world met a fault in the server; its last checkpoint is good")]
    Panicked,

    #[error("no Open came within {0:?} (open_timeout)")]
    OpenTimeout(Duration),
    #[error("the client read no reply for {0:?} (read_timeout)")]
    ReplyTimeout(Duration),
    #[error("no chunk came for {0:?} (read_timeout)")]
    ChunkTimeout(Duration),

    #[error("the server's memory budget of {0} bytes has no room for this (max_memory_bytes)")]
    OutOfMemory(usize),
    #[error("the server has its limit of {0} open streams (max_streams)")]
    TooManyStreams(usize),
    #[error("the world has its limit of {0} watchers (max_watchers)")]
    TooManyWatchers(usize),

    #[error("the token's worlds would have more than its quota of {0} agents on this server")]
    TooManyAgents(usize),
    /// A kind of thing, and its name.
    #[error("the token may not use the {} {}", .0, quoted(.1))]
    NotAllowed(&'static str, String),

    #[error("the world {} has no agent {agent}", quoted(world))]
    NoAgent { world: String, agent: u64 },
    #[error("{}", no_such_plan(name, *version))]
    NoPlan { name: String, version: u64 },
    #[error("the checkpoint of the world {} cannot be loaded, and is left as it is: {error}", quoted(world))]
    UnusableCheckpoint { world: String, error: LoadError },

    #[error("this server keeps no history; start it with --set history=1min")]
    HistoryIsOff,
    #[error("the world has no history, since it has not ticked on this server lately")]
    NoHistoryYet,
    #[error("the world's frames are too large for its share of max_history_bytes, so it keeps no history")]
    HistoryDoesNotFit,
    #[error("that stretch of history is no longer held: it went unused, or newer ones took all of max_history_bytes")]
    NoLongerHeld,
    #[error("the recording cannot be read: {0}")]
    RecordingGone(std::io::Error),
    #[error("the question cannot be read: {0}")]
    UnreadableQuestion(serde_json::Error),
    #[error(transparent)]
    BadCondition(#[from] BadQuestion),
    /// A sense, and what was given for it.
    #[error("{} cannot be overridden with {}: give a sense of the plan, and a number, true, false, one of its named values, or an id", quoted(.0), quoted(.1))]
    BadOverride(String, String),

    #[error("the saved world cannot be loaded: {0}")]
    UnusableSave(LoadError),
    #[error("the saved world has more plans than the limit of {0} (max_plans)")]
    SaveHasTooManyPlans(usize),
    #[error("the saved world has more agents than the limit of {0} (max_agents)")]
    SaveHasTooManyAgents(usize),
    #[error("the saved world brings a version of {} that the server lacks, which needs a manage token", quoted(.0))]
    SaveBringsPlan(String),
}

pub(crate) type Result<T> = std::result::Result<T, ServerError>;
