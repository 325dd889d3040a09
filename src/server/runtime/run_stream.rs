//! One call of Run: its requests, its replies and how it ends.

use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use ergo_proto::outbound::Outbound;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_stream::{Stream, StreamExt};

use super::reply_stream::{Ending, ReplyStream};
use crate::server::error::{Result, ServerError};
use crate::server::share::Share;

/// One reply on its way out and one behind it. A client that reads no further is read no further.
const QUEUED_REPLIES: usize = 2;

/// Not yet decoded.
pub type Requests = Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>;

pub struct RunStream {
    requests: Requests,
    replies: mpsc::Sender<Outbound>,
    ending: Ending,
    read_timeout: Duration,
    stalled_since: Option<Instant>,
}

impl RunStream {
    pub fn new(requests: Requests, slot: Share, read_timeout: Duration) -> (RunStream, ReplyStream<Outbound>) {
        let (replies, ending, reply_stream) = ReplyStream::new(slot, QUEUED_REPLIES, ServerError::Panicked);
        (RunStream { requests, replies, ending, read_timeout, stalled_since: None }, reply_stream)
    }

    /// `None` once the client has sent its last. It takes no request until there is room for the reply. Safe to cancel.
    pub async fn next_request(&mut self) -> Result<Option<Bytes>> {
        if self.replies.capacity() == 0 {
            let deadline = *self.stalled_since.get_or_insert_with(Instant::now) + self.read_timeout;
            let room = tokio::time::timeout_at(deadline, self.replies.reserve()).await;
            drop(room.map_err(|_| ServerError::ReplyTimeout(self.read_timeout))?.map_err(|_| ServerError::ClientGone)?);
        }
        self.stalled_since = None;
        self.requests.next().await.transpose()
    }

    /// A client that has gone is noticed by the next read.
    pub fn reply(&self, reply: Outbound) {
        _ = self.replies.try_send(reply);
    }

    pub fn is_abandoned(&self) -> bool {
        self.replies.is_closed()
    }

    pub async fn abandoned(&mut self) {
        self.replies.closed().await;
    }

    pub fn end(self, ending: Result<()>) {
        _ = self.ending.send(ending);
    }
}
