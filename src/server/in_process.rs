//! The server inside a game's process, with no gRPC port: for a watched plans folder, and for the inspector.

use std::cell::OnceCell;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, mpsc as blocking};

use anyhow::{Context as _, bail};
use bytes::Bytes;
use ergo_proto::in_process::{self, Run, floats_in};
use ergo_proto::outbound::Outbound;
use ergo_proto::refusal::Refusal;
use ergo_proto::server::arbiter_service_server::ArbiterService;
use ergo_proto::v1::{self as proto, RunRequest, RunResponse, run_request, run_response::Response};
use prost::Message;
use tokio::sync::{mpsc, watch};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status};
use tracing_subscriber::fmt::writer::MakeWriterExt;

use super::allowance::Allowance;
use super::inspector::{self, DemoMap};
use super::lifecycle::start_service;
use super::prepare::Prepared;
use super::runtime::{chores, keep_long_work_here, transfer, worlds};
use super::transport::net::{self, Protocol};
use super::transport::{Service, http};
use crate::store::Store;

pub(crate) struct InProcess {
    threads: Arc<Threads>,
    service: Service,
}

/// They stop without being waited for, so that a game may drop this anywhere.
struct Threads {
    handle: tokio::runtime::Handle,
    runtime: Option<tokio::runtime::Runtime>,
    stopping: CancellationToken,
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.stopping.cancel();
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Threads {
    fn start() -> std::io::Result<Threads> {
        let (mut builder, stopping) = (tokio::runtime::Builder::new_multi_thread(), CancellationToken::new());
        let quiet = stopping.clone();
        builder.worker_threads(4).thread_name("ergo").on_thread_start(move || {
            keep_long_work_here();
            log_warnings_until(quiet.clone());
        });
        let runtime = builder.enable_all().build()?;
        Ok(Threads { handle: runtime.handle().clone(), runtime: Some(runtime), stopping })
    }

    /// Unlike `block_on`, it works on a thread of another runtime too. `None` means that the work panicked.
    fn wait_for<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let (done, outcome) = blocking::channel();
        self.handle.spawn(async move { _ = done.send(work.await) });
        outcome.recv().ok()
    }
}

/// A designer must hear of a mistake in a watched plan. This leaves alone whatever logging the game has.
/// Work that is cut short by stopping would be logged as a fault.
fn log_warnings_until(stopping: CancellationToken) {
    thread_local!(static LOGGING: OnceCell<tracing::subscriber::DefaultGuard> = const { OnceCell::new() });
    let writer = std::io::stderr.with_filter(move |_| !stopping.is_cancelled());
    let warnings = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN).with_writer(writer);
    LOGGING.with(|logging| {
        _ = logging.set(tracing::subscriber::set_default(warnings.with_ansi(false).without_time().finish()))
    });
}

impl InProcess {
    /// Also returns the inspector's URL.
    pub fn start(
        plans: Option<PathBuf>,
        inspector: Option<String>,
        max_agents: usize,
    ) -> anyhow::Result<(InProcess, Option<String>)> {
        let threads = Arc::new(Threads::start()?);
        let (service, url) = threads.wait_for(serve(plans, inspector, max_agents)).context(FAULT)??;
        Ok((InProcess { threads, service }, url))
    }
}

const FAULT: &str = "there was a fault in ERGO";

async fn serve(
    plans: Option<PathBuf>,
    inspector: Option<String>,
    max_agents: usize,
) -> anyhow::Result<(Service, Option<String>)> {
    let (plans, max_agents) = (plans.as_deref().map(|folder| folder.to_string_lossy()), max_agents.to_string());
    // Its store is only memory, so checkpoints gain nothing while a world runs.
    let mut settings = vec![("max_agents", &max_agents[..]), ("checkpoint_interval", "1h")];
    settings.push(("history", if inspector.is_some() { "1min" } else { "0" }));
    settings.extend(plans.as_deref().map(|folder| ("plans", folder)));
    let Prepared { settings, credentials, .. } = Prepared::with_only(&settings)?;
    let (service, folder) = start_service(settings, Store::in_memory()?, credentials.tokens, None).await?;
    tokio::spawn(chores::sweep(service.context.clone()));
    if let Some(folder) = folder {
        tokio::spawn(folder.watch(service.context.clone()));
    }
    let Some(address) = inspector else { return Ok((service, None)) };
    let address = match address.replace("localhost:", "127.0.0.1:").parse::<SocketAddr>() {
        Ok(address) if address.ip().is_loopback() => address,
        _ => bail!(
            "the inspector asks for no token, so it needs a loopback address such as 127.0.0.1:50052, not {address:?}"
        ),
    };
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot serve the inspector on {address}"))?;
    let url = format!("http://{}", listener.local_addr()?);
    let (_, no_tls) = watch::channel(None);
    let connections = net::accept(&service.context, (listener, Protocol::Http), no_tls, CancellationToken::new());
    tokio::spawn(http::serve(service.clone(), inspector::routes(&service, DemoMap::default()), connections));
    Ok((service, Some(url)))
}

impl in_process::Service for InProcess {
    fn call(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        let call = call(self.service.clone(), method.to_owned(), Bytes::copy_from_slice(request));
        self.threads.wait_for(call).unwrap_or_else(|| Err(Status::internal(FAULT))).map_err(refusal)
    }

    fn run(&self) -> Result<Box<dyn Run>, Refusal> {
        let ((requests, inbox), (outbox, replies)) = (mpsc::unbounded_channel(), blocking::channel());
        let _within_the_runtime = self.threads.handle.enter();
        let inbox = Box::pin(UnboundedReceiverStream::new(inbox).map(Ok));
        let mut stream = worlds::run(&self.service.context, inbox, Allowance::default()).map_err(refusal)?;
        self.threads.handle.spawn(async move {
            while let Some(reply) = stream.next().await {
                let whole = |reply: Outbound| reply.into_message().map_err(|_| refusal(Status::internal(FAULT)));
                _ = outbox.send(reply.map_err(refusal).and_then(whole));
            }
        });
        Ok(Box::new(ServedRun { requests, replies: Mutex::new(replies), _threads: self.threads.clone() }))
    }
}

async fn call(service: Service, method: String, request: Bytes) -> Result<Vec<u8>, Status> {
    fn read<T: Message + Default>(service: &Service, request: Bytes) -> Result<Request<T>, Status> {
        let message = T::decode(request).map_err(|error| Status::invalid_argument(error.to_string()))?;
        Ok(service.gate.admit(Request::new(()))?.map(|()| message))
    }

    Ok(match &method[..] {
        "PutPlan" => service.put_plan(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "GetPlan" => service.get_plan(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "ListPlans" => service.list_plans(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "DeletePlan" => service.delete_plan(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "Explain" => service.explain(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "ListWorlds" => service.list_worlds(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "DeleteWorld" => service.delete_world(read(&service, request)?).await?.get_ref().encode_to_vec(),
        "ExportWorld" => {
            let mut parts = service.export_world(read(&service, request)?).await?.into_inner();
            let (mut saved, mut next_tick) = (Vec::new(), 0);
            while let Some(part) = parts.try_next().await? {
                saved.extend_from_slice(&part.chunk);
                next_tick = part.next_tick;
            }
            proto::ExportWorldResponse { chunk: saved.into(), next_tick }.encode_to_vec()
        }
        "ImportWorld" => {
            let whole = tokio_stream::once(Ok(read(&service, request)?.into_inner()));
            let world = transfer::import(&service.context, whole, &Allowance::default(), true).await?;
            proto::ImportWorldResponse { world: Some(world) }.encode_to_vec()
        }
        _ => return Err(Status::unimplemented(format!("there is no call {method:?} in-process"))),
    })
}

struct ServedRun {
    requests: mpsc::UnboundedSender<Bytes>,
    replies: Mutex<blocking::Receiver<Result<RunResponse, Refusal>>>,
    _threads: Arc<Threads>,
}

/// It goes to another thread, so it can borrow nothing.
fn whole_request(request: &[u8], lent: &[&[u8]]) -> Bytes {
    let decoded = (!lent.is_empty()).then(|| RunRequest::decode(request).ok()?.request).flatten();
    let Some(run_request::Request::Frame(mut frame)) = decoded else { return Bytes::copy_from_slice(request) };
    for (floats, lent) in floats_in(&mut frame).filter(|floats| floats.is_empty()).zip(lent) {
        *floats = Bytes::copy_from_slice(lent);
    }
    RunRequest { request: Some(run_request::Request::Frame(frame)) }.encode_to_vec().into()
}

impl Run for ServedRun {
    fn answer(&mut self, request: &[u8], lent: &[&[u8]]) -> Result<RunResponse, Refusal> {
        // A stream that has ended has left its reason among the replies.
        _ = self.requests.send(whole_request(request, lent));
        let reply = self.replies.get_mut().unwrap_or_else(PoisonError::into_inner).recv();
        let mut reply = reply.map_err(|_| Refusal::new(Refusal::ABORTED, "the stream has ended"))??;
        // Nothing here outlives the game.
        match &mut reply.response {
            Some(Response::Opened(opened)) => (opened.ephemeral, opened.durable_tick) = (true, 0),
            Some(Response::Decisions(decisions)) => decisions.durable_tick = 0,
            _ => {}
        }
        Ok(reply)
    }
}

fn refusal(error: impl Into<Status>) -> Refusal {
    let status = error.into();
    Refusal::new(status.code().into(), status.message())
}
