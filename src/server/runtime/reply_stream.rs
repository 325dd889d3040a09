//! The server's side of a long call: a bounded queue of messages, and then an ending.

use std::pin::Pin;
use std::task::{self, Poll, ready};

use tokio::sync::{mpsc, oneshot};

use crate::server::error::{Result, ServerError};
use crate::server::share::Share;

/// Sent before the queue's sender is dropped. It needs no room in the queue.
pub type Ending = oneshot::Sender<Result<()>>;

pub(crate) struct ReplyStream<T> {
    queue: mpsc::Receiver<T>,
    /// With the ending to give if none was sent.
    ending: Option<(oneshot::Receiver<Result<()>>, ServerError)>,
    _slot: Share,
}

impl<T> ReplyStream<T> {
    pub(in crate::server) fn new(
        slot: Share,
        room: usize,
        otherwise: ServerError,
    ) -> (mpsc::Sender<T>, Ending, ReplyStream<T>) {
        let ((messages, queue), (ending, end)) = (mpsc::channel(room), oneshot::channel());
        (messages, ending, ReplyStream { queue, ending: Some((end, otherwise)), _slot: slot })
    }
}

impl<T> tokio_stream::Stream for ReplyStream<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut task::Context) -> Poll<Option<Self::Item>> {
        if let Some(message) = ready!(self.queue.poll_recv(context)) {
            return Poll::Ready(Some(Ok(message)));
        }
        let ending = self.ending.take().map(|(mut ending, otherwise)| ending.try_recv().unwrap_or(Err(otherwise)));
        Poll::Ready(ending.and_then(Result::err).map(Err))
    }
}
