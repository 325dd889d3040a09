//! The service around the engine: two ports, the worlds in memory, and an orderly end.

mod auth;
mod context;
mod folder;
mod http;
mod inspector;
pub(crate) mod json;
mod library;
mod metrics;
mod net;
mod peers;
pub(crate) mod recording;
mod service;
pub(crate) mod settings;
#[cfg(test)]
mod tests;
pub(crate) mod wire;
mod worlds;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use ergo_client::{Client, ConnectOptions};
pub(crate) use folder::read_plan_file;
pub(crate) use metrics::usage;
pub(crate) use settings::{Findings, Settings};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::rustls::ServerConfig;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::service::interceptor::InterceptedService;
use tonic_health::ServingStatus;

use crate::plan::{EXAMPLE_PLANS, Plan};
use crate::store::{Origin, PostgresOptions, Store};
use auth::Tokens;
use context::{Context, plan_refusal, shutting_down};
use folder::Folder;
use net::Protocol;
use peers::Peers;
use service::Service;
use tonic::transport::ClientTlsConfig;
use wire::{ArbiterServiceServer, KeepRunBody};

/// The whole server, and its one service, as the health service names them.
const HEALTH_NAMES: [&str; 2] = ["", "ergo.v1.ArbiterService"];
/// How long clients get to read their streams' endings.
const FAREWELL: Duration = Duration::from_millis(500);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Settings, with the files that they name read and found good.
pub(crate) struct Prepared {
    pub settings: Settings,
    tokens: Tokens,
    tls: Option<ServerConfig>,
    database: Option<PostgresOptions>,
    peer_tls: Option<ClientTlsConfig>,
}

impl Prepared {
    /// Fit to start only if `findings` has no faults.
    pub fn new(settings: Settings, findings: &mut Findings) -> Prepared {
        let tokens = Tokens::load(&settings, findings);
        let tls = net::tls_config(&settings).map_err(|fault| findings.faults.push(fault)).ok().flatten();
        if let Some((folder, Err(error))) =
            settings.record_dir.as_ref().map(|folder| (folder, std::fs::create_dir_all(folder)))
        {
            findings.faults.push(format!("record_dir: cannot use {}: {error}", folder.display()));
        }
        let database = database(&settings).map_err(|fault| findings.faults.push(fault)).ok().flatten();
        let peer_tls = peers::tls(&settings).map_err(|fault| findings.faults.push(fault)).ok().flatten();
        Prepared { settings, tokens, tls, database, peer_tls }
    }
}

fn database(settings: &Settings) -> Result<Option<PostgresOptions>, String> {
    let Some(url) = &settings.database_url else { return Ok(None) };
    if settings.in_memory {
        return Err("in_memory and database_url cannot both be set".to_owned());
    }
    let wants_tls = settings.database_ca.is_some() || PostgresOptions::asks_for_tls(&url.0);
    let tls = wants_tls
        .then(|| net::tls_client(settings.database_ca.as_deref()))
        .transpose()
        .map_err(|fault| format!("database_ca: {fault}"))?;
    PostgresOptions::new(&url.0, tls, settings.database_pool.0, settings.database_timeout.0)
        .map(Some)
        .map_err(|fault| format!("database_url: {fault}"))
}

/// A server that has its ports and its plans, and has yet to answer.
pub(crate) struct Server {
    pub grpc_address: SocketAddr,
    pub http_address: SocketAddr,
    context: Arc<Context>,
    grpc: TcpListener,
    http: TcpListener,
    tls: Option<ServerConfig>,
    folder: Option<Folder>,
}

/// The transport's settings, which the load test's bare server shares.
pub(crate) fn transport() -> tonic::transport::Server {
    // A connection's window is well above a stream's, so that one slow stream cannot use it up. Each thread's
    // allocator comes to keep a stream's window of memory, and this one still carries 2 GB a second over 1 ms.
    tonic::transport::Server::builder()
        .initial_stream_window_size(2 << 20)
        .initial_connection_window_size(64 << 20)
        .max_frame_size(256 << 10)
}

impl Server {
    pub async fn start(Prepared { settings, tokens, tls, database, peer_tls }: Prepared) -> anyhow::Result<Server> {
        let grpc = net::bind(settings.listen.0, "--listen").await.map_err(|fault| anyhow!(fault))?;
        let http = net::bind(settings.http.0, "--http").await.map_err(|fault| anyhow!(fault))?;
        let (grpc_address, http_address) = (grpc.local_addr()?, http.local_addr()?);
        let peers = match &database {
            Some(database) => Some(Peers::new(&settings, grpc_address, database.server(), peer_tls).await?),
            None => None,
        };
        let store = match database {
            Some(options) => Store::in_postgres(options).await.context("cannot use the database")?,
            None if settings.in_memory => Store::in_memory()?,
            None => Store::in_folder(&settings.data_dir).map_err(|fault| anyhow!(fault))?,
        };
        let context = Arc::new(Context::new(settings, tokens, store, peers));
        context.store.remove_orphans(|owner| owner == context.own_address()).await?;
        context.store.note_server(context.own_address(), true).await?;
        let stored = context.library.refresh().await?;
        let folder = match context.settings.plans.clone() {
            Some(path) => Some(Folder::open(path, &stored, &context).await),
            None => None,
        };
        for (file_name, source) in EXAMPLE_PLANS.iter().filter(|_| context.settings.builtin_plans) {
            let plan = Arc::new(Plan::parse(source, file_name)?);
            if stored.iter().all(|(name, _)| name != plan.name())
                && let Err(error) = context.library.put(plan, Origin::BuiltIn).await
            {
                tracing::warn!(file_name, %error, "cannot add a built-in plan");
            }
        }
        Ok(Server { grpc_address, http_address, context, grpc, http, tls, folder })
    }

    /// A server with these settings and the defaults, whatever the environment says.
    pub async fn with_only(settings: &[(&str, &str)]) -> anyhow::Result<Server> {
        let flags: Vec<_> = settings.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
        let mut findings = Findings::default();
        match Settings::load(None, std::iter::empty(), &flags, &mut findings)
            .map(|settings| Prepared::new(settings, &mut findings))
        {
            Some(prepared) if findings.faults.is_empty() => Server::start(prepared).await,
            _ => bail!("{}", findings.faults.join("; ")),
        }
    }

    pub fn http_url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, from_here(self.http_address))
    }

    /// Where a game in this process leaves its map for the inspector, as JSON.
    pub fn demo_map(&self) -> Arc<std::sync::Mutex<String>> {
        self.context.demo_map.clone()
    }

    /// A client of this server, with the best token that there is.
    pub fn own_client(&self) -> impl Future<Output = Result<Client, ergo_client::Error>> + use<> {
        let options = self
            .context
            .tokens
            .strongest()
            .map_or_else(ConnectOptions::new, |token| ConnectOptions::new().token(token));
        let address = from_here(self.grpc_address).to_string();
        async move { Client::connect_with(&address, options).await }
    }

    /// Serves until `shutdown` is ready, and then checkpoints every world.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
        let Server { context, grpc, http, tls, folder, .. } = self;
        let settings = &context.settings;
        let exiting = CancellationToken::new();
        let _stop_http = exiting.clone().drop_guard();
        let mut chores = JoinSet::new();
        chores.spawn(http::serve(context.clone(), net::accept(http, tls.clone(), Protocol::Http, exiting)));
        chores.spawn(sweep(context.clone()));
        chores.spawn(peers::keep_in_touch(context.clone()));
        folder.map(|folder| chores.spawn(folder.watch(context.clone())));

        let (mut health, health_service) = tonic_health::server::health_reporter();
        for name in HEALTH_NAMES {
            health.set_service_status(name, ServingStatus::Serving).await;
        }
        let connections = ReceiverStream::new(net::accept(grpc, tls, Protocol::Grpc, context.draining.clone()))
            .map(Ok::<_, std::io::Error>);
        let grpc = routes(&context)?
            .add_service(health_service)
            .serve_with_incoming_shutdown(connections, context.draining.clone().cancelled_owned());
        let mut grpc = tokio::spawn(grpc);
        tokio::select! {
            () = shutdown => tracing::info!("shutting down"),
            ended = &mut grpc => bail!("the gRPC server stopped: {ended:?}"),
        }

        context.unready.cancel();
        for name in HEALTH_NAMES {
            health.set_service_status(name, ServingStatus::NotServing).await;
        }
        tokio::time::sleep(settings.shutdown_delay.0).await;
        context.draining.cancel();
        context.tasks.close();
        let drained = tokio::time::timeout(settings.shutdown_timeout.0, context.tasks.wait()).await;
        for name in HEALTH_NAMES {
            health.clear_service_status(name).await;
        }
        _ = tokio::time::timeout(FAREWELL, &mut grpc).await;
        grpc.abort();
        chores.shutdown().await;
        if context.peers.is_some() {
            _ = tokio::time::timeout(FAREWELL, context.store.note_server(context.own_address(), false)).await;
        }
        drained
            .ok()
            .context("not every world was saved within shutdown_timeout; their clients will replay what is missing")?;
        match context.unsaved_worlds() {
            0 => Ok(()),
            count => bail!("{count} worlds could not be saved; their clients will replay what is missing"),
        }
    }
}

/// How this machine reaches an address that is being listened on.
fn from_here(address: SocketAddr) -> SocketAddr {
    let loopback: IpAddr = if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    if address.ip().is_unspecified() { SocketAddr::new(loopback, address.port()) } else { address }
}

fn routes(context: &Arc<Context>) -> anyhow::Result<tonic::transport::server::Router> {
    let settings = &context.settings;
    let shared = context.clone();
    let admit = move |request| shared.tokens.admit(request);
    let arbiter =
        ArbiterServiceServer::new(Service(context.clone())).max_decoding_message_size(settings.max_message_bytes.0);
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(ergo_client::proto::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    Ok(transport()
        .http2_keepalive_interval(Some(settings.keepalive.0))
        .http2_keepalive_timeout(Some(2 * settings.keepalive.0))
        // Above our own limit, so that a client is told of it and not left waiting.
        .max_concurrent_streams(settings.max_streams.0 as u32 + 128)
        .add_service(InterceptedService::new(KeepRunBody(arbiter), admit.clone()))
        .add_service(InterceptedService::new(reflection().build_v1()?, admit.clone()))
        .add_service(InterceptedService::new(reflection().build_v1alpha()?, admit)))
}

async fn sweep(context: Arc<Context>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        if let Err(error) = context.store.sweep().await.and(context.library.refresh().await) {
            tracing::warn!(%error, "cannot tidy the store");
        }
    }
}
