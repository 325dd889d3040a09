//! gRPC calls as bare bytes, for a client in another language that has the protocol but no HTTP/2.

use std::convert::Infallible;
use std::future::poll_fn;
use std::mem::MaybeUninit;
use std::sync::{LazyLock, Mutex, mpsc as blocking};
use std::time::Duration;

use ergo_client::Error;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::body::Body;
use tonic::codegen::{Bytes, Service, http};
use tonic::metadata::{Ascii, MetadataValue};
use tonic::transport::Channel;
use tonic::{Code, Status};

use crate::arena::ErgoText;
use crate::error::{ErgoCode, Failure, Outcome, guarded};
use crate::handles::{self, ErgoHandle};
use crate::input::{self, list, output, text};
use crate::options::ErgoConnectOptions;
use crate::records::ErgoBytes;
use crate::sigpipe::shielded;

struct OwnedChannel {
    address: String,
    channel: Channel,
    authorization: Option<MetadataValue<Ascii>>,
}

/// A part of a response. The last is empty, or an error.
type Part = Result<Bytes, Error>;

struct OwnedStream {
    requests: Mutex<Option<mpsc::UnboundedSender<Bytes>>>,
    /// With the latest, which the caller is reading.
    responses: Mutex<(blocking::Receiver<Part>, Bytes)>,
    task: AbortHandle,
}

impl Drop for OwnedStream {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn runtime() -> Outcome<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        shielded(|| Builder::new_multi_thread().worker_threads(1).thread_name("ergo").enable_all().build())
    });
    RUNTIME.as_ref().map_err(|error| Error::Ended(format!("cannot start the client's thread: {error}")).into())
}

/// For bindings that encode the protocol themselves: one connection to a server, made when it is first needed and again
/// after it breaks. It takes what ergo_connect() does, and has no deadline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_channel_open(
    address: ErgoText,
    options: *const ErgoConnectOptions,
    channel: Option<&mut MaybeUninit<ErgoHandle>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for a struct that begins with its size.
        let options = unsafe { input::options(options) }?.read()?;
        let (handle, address) = (output(channel, "channel")?, text(&address, "address")?.to_owned());
        let (endpoint, authorization) = options.endpoint(&address)?;
        let _within_the_runtime = runtime()?.enter();
        handle.write(handles::add(OwnedChannel { address, channel: endpoint.connect_lazy(), authorization }));
        Ok(())
    })
}

/// Begins a call on a channel, by its path, such as "/ergo.v1.ArbiterService/Run". Releasing the stream cancels it.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_stream_begin(
    channel: ErgoHandle,
    path: ErgoText,
    stream: Option<&mut MaybeUninit<ErgoHandle>>,
) -> ErgoCode {
    guarded(|| {
        let (channel, stream) = (handles::find::<OwnedChannel>(channel, "a channel")?, output(stream, "stream")?);
        let ((requests, outgoing), (parts, responses)) = (mpsc::unbounded_channel(), blocking::channel());
        let frames = UnboundedReceiverStream::new(outgoing).map(|bytes| Ok::<_, Infallible>(Frame::data(bytes)));
        let mut request = http::Request::post(text(&path, "path")?).version(http::Version::HTTP_2);
        request = request.header("content-type", "application/grpc").header("te", "trailers");
        if let Some(value) = &channel.authorization {
            request = request.header("authorization", value.as_encoded_bytes());
        }
        let request = request.body(Body::new(StreamBody::new(frames)));
        let request = request.map_err(|error| Failure::Misuse(format!("`path` cannot be used: {error}")))?;
        let task = runtime()?.spawn(async move {
            let end = carry(&channel, request, &parts).await;
            _ = parts.send(end.map(|()| Bytes::new()));
        });
        let (requests, responses) = (Mutex::new(Some(requests)), Mutex::new((responses, Bytes::new())));
        stream.write(handles::add(OwnedStream { requests, responses, task: task.abort_handle() }));
        Ok(())
    })
}

async fn carry(to: &OwnedChannel, request: http::Request<Body>, parts: &blocking::Sender<Part>) -> Result<(), Error> {
    let broken = |error: &dyn std::error::Error| {
        let cause = std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error).to_string();
        Error::Unreachable { address: to.address.clone(), cause }
    };
    let mut channel = to.channel.clone();
    poll_fn(|context| channel.poll_ready(context)).await.map_err(|error| broken(&error))?;
    let (head, mut body) = channel.call(request).await.map_err(|error| broken(&error))?.into_parts();
    let mut status = Status::from_header_map(&head.headers);
    while status.is_none() && head.status.is_success() {
        let Some(frame) = body.frame().await else { break };
        match frame.map_err(|error| broken(&error))?.into_data() {
            Ok(bytes) if bytes.is_empty() => {}
            Ok(bytes) => _ = parts.send(Ok(bytes)),
            Err(frame) => status = frame.trailers_ref().and_then(Status::from_header_map),
        }
    }
    match status {
        Some(status) if status.code() == Code::Ok => Ok(()),
        Some(status) => Err(status.into()),
        None => Err(broken(&std::io::Error::other(format!("the answer, HTTP {}, has no gRPC status", head.status)))),
    }
}

/// Sends messages with their gRPC prefixes, or any part of them, and never waits. With a length of 0, it ends the request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_stream_send(stream: ErgoHandle, bytes: *const u8, length: usize) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for `length` of them.
        let bytes = unsafe { list(bytes, length, "bytes") }?;
        let stream = handles::find::<OwnedStream>(stream, "a stream")?;
        let mut requests = stream.requests.lock()?;
        match &*requests {
            None => return Err(Failure::Misuse("the request has been ended".to_owned())),
            Some(_) if bytes.is_empty() => *requests = None,
            // If the call has broken, receiving says why.
            Some(requests) => _ = requests.send(Bytes::copy_from_slice(bytes)),
        }
        Ok(())
    })
}

/// Waits for the next bytes of the response, which last until the next call of this; their `memory` is 0. A length of 0
/// means that the call has ended well. Otherwise it ends with ERGO_REFUSED or ERGO_UNREACHABLE. `has_come` is false, with no
/// error, if `wait_ms` has passed.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_stream_receive(
    stream: ErgoHandle,
    wait_ms: u64,
    has_come: Option<&mut MaybeUninit<bool>>,
    bytes: Option<&mut MaybeUninit<ErgoBytes>>,
) -> ErgoCode {
    guarded(|| {
        let (has_come, bytes) = (output(has_come, "has_come")?, output(bytes, "bytes")?);
        let stream = handles::find::<OwnedStream>(stream, "a stream")?;
        let (responses, latest) = &mut *stream.responses.lock()?;
        let part = match responses.recv_timeout(Duration::from_millis(wait_ms)) {
            Err(blocking::RecvTimeoutError::Disconnected) => Err(Error::Ended("the call has ended".to_owned()))?,
            part => part.ok().transpose()?,
        };
        has_come.write(part.is_some());
        *latest = part.unwrap_or_default();
        bytes.write(ErgoBytes { data: latest.as_ptr(), length: latest.len(), memory: 0 });
        Ok(())
    })
}
