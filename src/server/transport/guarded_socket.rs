//! A socket that holds a place among the port's connections, and that cannot keep it by saying nothing.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::Sleep;

use crate::server::share::Share;

/// That of HTTP/2. Once it has come, the transport's own pings take over.
pub const PREFACE_BYTES: usize = 24;

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub struct GuardedSocket {
    socket: Box<dyn Socket>,
    /// How many bytes must still come, and by when.
    awaited: usize,
    deadline: Pin<Box<Sleep>>,
    _place: Share,
}

impl GuardedSocket {
    pub fn new(socket: Box<dyn Socket>, place: Share, awaited: usize, within: Duration) -> GuardedSocket {
        GuardedSocket { socket, awaited, deadline: Box::pin(tokio::time::sleep(within)), _place: place }
    }
}

impl tonic::transport::server::Connected for GuardedSocket {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for GuardedSocket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = Pin::new(&mut self.socket).poll_read(context, buffer);
        self.awaited = self.awaited.saturating_sub(buffer.filled().len() - before);
        if self.awaited > 0 && read.is_pending() && self.deadline.as_mut().poll(context).is_ready() {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        read
    }
}

impl AsyncWrite for GuardedSocket {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
