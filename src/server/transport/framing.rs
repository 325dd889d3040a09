//! Cuts the body of a Run call into its requests, which stay undecoded.
//!
//! tonic would do it, but in a buffer that doubles and never shrinks: 40 MB for frames of 20.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use tonic::body::Body;
use tonic::codegen::{Body as _, Service, http};
use tonic::server::NamedService;
use tonic::{Code, Status};

use crate::protocol::ReusedBuffer;

/// Whether the message is compressed, and its length.
const PREFIX_BYTES: usize = 5;

/// Moves a Run call's body to where [`Requests::of`] finds it, and leaves tonic an empty one.
#[derive(Clone)]
pub(crate) struct KeepRunBody<S>(pub S);

/// An extension must be able to be cloned and shared.
#[derive(Clone)]
struct KeptBody(Arc<Mutex<Body>>);

impl<S: NamedService> NamedService for KeepRunBody<S> {
    const NAME: &'static str = S::NAME;
}

impl<S: Service<http::Request<Body>>> Service<http::Request<Body>> for KeepRunBody<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, mut request: http::Request<Body>) -> S::Future {
        if request.uri().path().ends_with("/Run") {
            let body = std::mem::take(request.body_mut());
            request.extensions_mut().insert(KeptBody(Arc::new(Mutex::new(body))));
        }
        self.0.call(request)
    }
}

pub(crate) struct Requests {
    body: Body,
    max_bytes: usize,
    /// What has come, and is part of no request yet.
    unread: Bytes,
    prefix: Vec<u8>,
    /// The request that the prefix announces, as far as it has come.
    request: Option<Vec<u8>>,
    buffer: ReusedBuffer,
}

impl Requests {
    pub fn of<T>(mut call: tonic::Request<T>, max_bytes: usize) -> Result<Requests, Status> {
        let body = call.extensions_mut().remove().and_then(|KeptBody(body)| Arc::into_inner(body)?.into_inner().ok());
        body.map(|body| Requests::new(body, max_bytes)).ok_or_else(|| Status::internal("the call has no body"))
    }

    fn new(body: Body, max_bytes: usize) -> Requests {
        let buffer = ReusedBuffer::default();
        Requests { body, max_bytes, unread: Bytes::new(), prefix: Vec::new(), request: None, buffer }
    }

    fn assemble(&mut self) -> Result<Option<Bytes>, Status> {
        top_up(&mut self.prefix, PREFIX_BYTES, &mut self.unread);
        let Ok([compressed, length @ ..]) = <[u8; PREFIX_BYTES]>::try_from(&self.prefix[..]) else { return Ok(None) };
        let length = u32::from_be_bytes(length) as usize;
        if compressed != 0 {
            return Err(Status::internal("a request is marked as compressed, but the call names no compression"));
        }
        if length > self.max_bytes {
            let limit = self.max_bytes;
            return Err(Status::out_of_range(format!(
                "a request is larger than the limit of {limit} bytes (max_message_bytes)"
            )));
        }
        top_up(self.request.get_or_insert_with(|| self.buffer.take(length)), length, &mut self.unread);
        let Some(request) = self.request.take_if(|request| request.len() == length) else { return Ok(None) };
        self.prefix.clear();
        Ok(Some(self.buffer.share(request)))
    }
}

/// It ends once the client has sent its last.
impl tokio_stream::Stream for Requests {
    type Item = Result<Bytes, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(request) = self.assemble().transpose() {
                return Poll::Ready(Some(request));
            }
            // Even empty, it would keep the transport from reusing its buffer.
            self.unread = Bytes::new();
            match ready!(Pin::new(&mut self.body).poll_frame(context)) {
                Some(Ok(frame)) => self.unread = frame.into_data().unwrap_or_default(),
                Some(Err(status)) if status.code() == Code::Cancelled => return Poll::Ready(None),
                Some(Err(status)) => return Poll::Ready(Some(Err(status))),
                None if self.prefix.is_empty() => return Poll::Ready(None),
                None => return Poll::Ready(Some(Err(Status::internal("the stream ended in the middle of a request")))),
            }
        }
    }
}

fn top_up(bytes: &mut Vec<u8>, length: usize, unread: &mut Bytes) {
    bytes.extend_from_slice(&unread.split_to(unread.len().min(length - bytes.len())));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The requests, and then how the stream ended.
    async fn read(bytes: &[u8], piece: usize) -> (Vec<Bytes>, Code) {
        let pieces: Vec<Result<Bytes, Status>> = bytes.chunks(piece).map(|it| Ok(it.to_vec().into())).collect();
        let mut requests = Requests::new(Body::new(axum::body::Body::from_stream(tokio_stream::iter(pieces))), 3);
        let mut read = Vec::new();
        loop {
            match tokio_stream::StreamExt::next(&mut requests).await.transpose() {
                Ok(Some(request)) => read.push(request),
                ending => return (read, ending.map_or_else(|status| status.code(), |_| Code::Ok)),
            }
        }
    }

    #[tokio::test]
    async fn requests_come_whole_however_they_were_cut_and_a_bad_one_ends_the_stream() {
        let good = b"\0\0\0\0\x03abc\0\0\0\0\0\0\0\0\0\x01d";
        for (ending, code) in [
            (&b""[..], Code::Ok),
            (b"\0\0", Code::Internal),
            (b"\0\0\0\0\x02e", Code::Internal),
            (b"\x01\0\0\0\x01e", Code::Internal),
            (b"\0\0\0\0\x04", Code::OutOfRange),
        ] {
            let bytes = [good, ending].concat();
            for piece in 1..=bytes.len() {
                assert_eq!(read(&bytes, piece).await, (["abc", "", "d"].map(Bytes::from).to_vec(), code), "{piece}");
            }
        }
    }
}
