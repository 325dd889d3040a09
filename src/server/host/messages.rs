//! All that goes into a host, and all that comes out.

use bytes::Bytes;
use ergo_proto::v1::{self as proto, run_response::Response};

use crate::engine::VersionedPlan;
use crate::server::allowance::Allowance;
use crate::server::error::{Result, ServerError};
use crate::store::{self, Checkpoint, OpenRequest, Saved, Start, Versions, WorldRecord};

/// One call of Run. The driver picks the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamId(pub u64);

/// One [`Call`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub u64);

#[derive(Debug)]
pub enum Event {
    /// A stream's first request. Its lease is not 0.
    Open(StreamId, proto::Open, Allowance),
    /// The open stream's next request. Only while `Host::takes_requests`.
    Request(Bytes),
    /// The open stream's client has sent its last frame, and waits for it to be durable.
    Closing,
    /// Any stream cannot go on, whether it is open or waits to be.
    Broken(StreamId, ServerError),
    Call(CallId, Call),
    /// The answer to the [`Effect::Store`] that is out.
    Stored(StoreAnswer),
    /// The answer to an [`Effect::Fetch`]: the plans that there are, each with the version that was asked for.
    Fetched(StreamId, store::Result<Vec<(u64, VersionedPlan)>>),
    /// The server has found that it is cut off from a store which others can reach.
    CutOff,
    /// The database has restarted or been replaced, and may have lost what it said was durable.
    StoreRestarted,
    /// The server is stopping.
    Drain,
}

/// What a caller with no stream can ask of a world.
#[derive(Debug)]
pub enum Call {
    /// With a lease other than 0, only under that lease.
    Delete {
        lease: u64,
    },
    Import {
        checkpoint: Checkpoint,
        replace: bool,
    },
    /// Drop the copy in memory if the store says that the world has moved on.
    Verify,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly all are replies, so a box would only add an allocation")]
pub enum Effect {
    /// A world has come into memory, or passed to a new client as if it had.
    Loaded,
    /// The world has applied this request, for which these plans were looked up. Its reply comes next.
    Ticked {
        request: Bytes,
        plans: Vec<(u64, VersionedPlan)>,
    },
    /// With its rows, as `Outbound` has them.
    Reply(StreamId, Response, Vec<u8>),
    End(StreamId, Result<()>),
    Answer(CallId, Result<()>),
    /// To be answered with [`Event::Stored`].
    Store(StoreCall),
    /// A frame waits for these plans. Look them up in order, by name and version, as far as the first that there is not.
    Fetch(StreamId, Vec<(String, u64)>, Versions),
    /// The server is stopping, and the world's last ticks could not be saved.
    LeftUnsaved(store::StoreError),
}

#[derive(Debug)]
pub enum StoreCall {
    Open(OpenRequest),
    /// It has no checksum yet.
    Save(Checkpoint),
    Delete {
        lease: u64,
    },
    Import {
        checkpoint: Checkpoint,
        replace: bool,
    },
    /// Remove an ephemeral world's record.
    Expire {
        epoch: u64,
    },
    /// Whether a checkpoint with this record would be refused.
    Verify(WorldRecord),
}

#[derive(Debug)]
pub enum StoreAnswer {
    Opened(store::Result<(WorldRecord, Start)>),
    /// With the checkpoint's buffer, for the next: a fresh one would cost a page fault for every 100 agents.
    Saved(store::Result<Saved>, Vec<u8>),
    /// For `Delete`, `Import` and `Expire`, after any of which the copy in memory is out of date.
    Replaced(store::Result<()>),
    Verified(store::Result<Saved>),
}
