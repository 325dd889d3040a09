//! One call of Run: its requests, its replies and how it ends.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ergo_client::proto::run_response::Response;
use ergo_client::proto::{Open, PlanInfo, PlanVersion, RunResponse};
use foldhash::HashMap;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tonic::Status;

use super::{Command, Outflow, command};
use crate::server::wire::{self, Request, Requests, ReusedBuffer};
use crate::server::{Context, shutting_down};

/// One reply on its way out and one behind it. A client that reads no further is read no further.
const QUEUED_REPLIES: usize = 2;

pub(super) struct Stream {
    requests: Requests,
    replies: mpsc::Sender<RunResponse>,
    ending: oneshot::Sender<Result<(), Status>>,
    read_timeout: Duration,
    stalled_since: Option<Instant>,
    /// The client has sent its last frame, and waits for it to be durable.
    pub closing: bool,
    pub told: Told,
}

/// What this stream asked for, and what it has been told so far.
#[derive(Default)]
pub(super) struct Told {
    pub open: Open,
    pub has_decisions: bool,
    pub plans: HashMap<String, u64>,
    /// As of this generation of the library.
    pub newer_as_of: u64,
    pub newer: Vec<PlanVersion>,
    pub newer_details: Vec<PlanInfo>,
    pub batches: ReusedBuffer,
}

pub(super) enum Event {
    Request(Bytes),
    Closing,
    Broken(Status),
}

/// Returns at once: a client may wait for the response's headers before it sends its Open.
pub(in crate::server) fn accept(context: &Arc<Context>, requests: Requests) -> Result<Outflow<RunResponse>, Status> {
    let fault = || Status::internal("the world met a fault in the server; its last checkpoint is good");
    let (replies, ending, outflow) = Outflow::new(context, QUEUED_REPLIES, fault)?;
    let mut stream = Box::new(Stream {
        requests,
        replies,
        ending,
        read_timeout: context.settings.read_timeout.0,
        stalled_since: None,
        closing: false,
        told: Told::default(),
    });
    let context = context.clone();
    context.clone().tasks.spawn(async move {
        match context
            .draining
            .run_until_cancelled(stream.await_open(&context))
            .await
            .unwrap_or_else(|| Err(shutting_down()))
        {
            Ok(Some(open)) => command(&context, &open.world.clone(), Command::Open(open, stream)),
            ending => stream.end(ending.map(|_| ())),
        }
    });
    Ok(outflow)
}

impl Stream {
    async fn await_open(&mut self, context: &Context) -> Result<Option<Open>, Status> {
        let wait = context.settings.open_timeout.0;
        let late = |_| Status::deadline_exceeded(format!("no Open came within {wait:?} (open_timeout)"));
        let bytes = match tokio::time::timeout(wait, self.next()).await.map_err(late)? {
            Event::Request(bytes) => bytes,
            Event::Closing => return Ok(None),
            Event::Broken(status) => return Err(status),
        };
        let Ok(Request::Open(open)) = wire::decode(&bytes, 0) else {
            return Err(Status::invalid_argument("a stream's first request must be an Open"));
        };
        context.check_world_name(&open.world).map(|()| Some(open))
    }

    /// Takes no request until there is room for its reply. Safe to cancel.
    pub async fn next(&mut self) -> Event {
        let gone = || Event::Broken(Status::cancelled("the client has gone"));
        if self.closing {
            self.replies.closed().await;
            return gone();
        }
        if self.replies.capacity() == 0 {
            let deadline = *self.stalled_since.get_or_insert_with(Instant::now) + self.read_timeout;
            match tokio::time::timeout_at(deadline, self.replies.reserve()).await {
                Ok(Ok(_room)) => {}
                Ok(Err(_)) => return gone(),
                Err(_) => {
                    return Event::Broken(Status::deadline_exceeded(format!(
                        "the client read no reply for {:?} (read_timeout)",
                        self.read_timeout
                    )));
                }
            }
        }
        self.stalled_since = None;
        match self.requests.next().await {
            Ok(Some(bytes)) => Event::Request(bytes),
            Ok(None) => Event::Closing,
            Err(status) => Event::Broken(status),
        }
    }

    /// A client that has gone is noticed by [`Stream::next`].
    pub fn reply(&self, response: Response) {
        _ = self.replies.try_send(RunResponse { response: Some(response) });
    }

    pub fn is_abandoned(&self) -> bool {
        self.replies.is_closed()
    }

    pub fn end(self, ending: Result<(), Status>) {
        _ = self.ending.send(ending);
    }
}
