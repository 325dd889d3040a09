//! Starting the server, running it, and stopping it in order.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context as _, bail};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::rustls::ServerConfig;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;

use super::inspector::{self, DemoMap};
use super::prepare::Prepared;
use super::runtime::settings::Settings;
use super::runtime::{Context, Folder};
use super::transport::net::{self, Protocol};
use super::transport::{Peers, Service, Tokens, grpc_routes, http};
use crate::plan::source::Source;
use crate::plan::{EXAMPLE_PLANS, Plan, PlanLimits};
use crate::store::{Origin, Store};

/// The whole server, and its one service, as the health service names them.
const HEALTH_NAMES: [&str; 2] = ["", "ergo.v1.ArbiterService"];
/// How long clients get to read their streams' endings.
const FAREWELL: Duration = Duration::from_millis(500);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// A server that has its ports and its plans, and has yet to answer.
pub(crate) struct Server {
    pub grpc_address: SocketAddr,
    pub http_address: SocketAddr,
    pub demo_map: DemoMap,
    pub(super) service: Service,
    grpc: TcpListener,
    http: TcpListener,
    tls: Option<ServerConfig>,
    folder: Option<Folder>,
}

impl Server {
    pub async fn start(Prepared { settings, tokens, tls, database, peer_tls }: Prepared) -> anyhow::Result<Server> {
        let grpc = net::bind(settings.listen.0, "--listen").await?;
        let http = net::bind(settings.http.0, "--http").await?;
        let (grpc_address, http_address) = (grpc.local_addr()?, http.local_addr()?);
        let peers = match &database {
            Some(database) => Some(Arc::new(Peers::new(&settings, grpc_address, database.server(), peer_tls).await?)),
            None => None,
        };
        let store = match database {
            Some(options) => Store::in_postgres(options).await.context("cannot use the database")?,
            None if settings.in_memory => Store::in_memory()?,
            None => Store::in_folder(&settings.data_dir)
                .with_context(|| format!("cannot use the data folder {}", settings.data_dir.display()))?,
        };
        let (service, folder) = start_service(settings, store, tokens, peers).await?;
        Ok(Server { grpc_address, http_address, demo_map: DemoMap::default(), service, grpc, http, tls, folder })
    }

    /// A server with these settings and the defaults, whatever the environment says.
    pub async fn with_only(settings: &[(&str, &str)]) -> anyhow::Result<Server> {
        Server::start(Prepared::with_only(settings)?).await
    }

    pub fn http_url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, from_here(self.http_address))
    }

    /// Stores those whose names are free, as it does the built-in plans, so that a designer's edits are left alone.
    pub async fn offer_plans(&self, sources: &[Source]) -> anyhow::Result<()> {
        let plans = &self.service.context.plans;
        for source in sources {
            let plan = Arc::new(Plan::from_source(source, &PlanLimits::default())?);
            if plans.get(plan.name(), 0).await?.is_none() {
                plans.put(plan, Origin::BuiltIn).await?;
            }
        }
        Ok(())
    }

    /// How a client in this process reaches the gRPC port, and the best token that there is.
    pub fn own_access(&self) -> (SocketAddr, Option<String>) {
        (from_here(self.grpc_address), self.service.tokens.strongest().map(str::to_owned))
    }

    /// Serves until `shutdown` is ready, and then checkpoints every world.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
        let Server { service, demo_map, grpc, http, tls, folder, .. } = self;
        let (context, settings) = (&service.context, &service.context.settings);
        let exiting = CancellationToken::new();
        let _stop_http = exiting.clone().drop_guard();
        let mut chores = JoinSet::new();
        let pages = inspector::routes(&service, demo_map);
        chores.spawn(http::serve(service.clone(), pages, net::accept(http, tls.clone(), Protocol::Http, exiting)));
        chores.spawn(sweep(context.clone()));
        if let Some(peers) = &service.peers {
            chores.spawn(peers.clone().keep_in_touch(context.clone()));
        }
        if let Some(folder) = folder {
            chores.spawn(folder.watch(context.clone()));
        }

        let (mut health, health_service) = tonic_health::server::health_reporter();
        for name in HEALTH_NAMES {
            health.set_service_status(name, ServingStatus::Serving).await;
        }
        let connections = ReceiverStream::new(net::accept(grpc, tls, Protocol::Grpc, context.draining.clone()))
            .map(|connection| Ok::<_, std::io::Error>(connection.socket));
        let grpc = grpc_routes(&service)?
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
        if service.peers.is_some() {
            _ = tokio::time::timeout(FAREWELL, context.store.note_server(&context.hosts.own_address, false)).await;
        }
        drained
            .ok()
            .context("not every world was saved within shutdown_timeout; their clients will replay what is missing")?;
        match context.unsaved_worlds.load(Ordering::Relaxed) {
            0 => Ok(()),
            count => bail!("{count} worlds could not be saved; their clients will replay what is missing"),
        }
    }
}

/// All of a server but its ports, with its plans loaded.
pub(super) async fn start_service(
    settings: Settings,
    store: Store,
    tokens: Tokens,
    peers: Option<Arc<Peers>>,
) -> anyhow::Result<(Service, Option<Folder>)> {
    let own_address = peers.as_ref().map(|peers| peers.own_address.clone()).unwrap_or_default();
    let context = Arc::new(Context::new(settings, store, own_address));
    context.store.remove_orphans(|owner| owner == context.hosts.own_address).await?;
    context.store.note_server(&context.hosts.own_address, true).await?;
    let stored = context.plans.refresh().await?;
    let folder = match context.settings.plans.clone() {
        Some(path) => Some(Folder::open(path, &stored, &context).await),
        None => None,
    };
    for (file_name, source) in EXAMPLE_PLANS.iter().filter(|_| context.settings.builtin_plans) {
        let plan = Arc::new(Plan::parse(source, file_name)?);
        if stored.iter().all(|(name, _)| name != plan.name())
            && let Err(error) = context.plans.put(plan, Origin::BuiltIn).await
        {
            tracing::warn!(file_name, %error, "cannot add a built-in plan");
        }
    }
    Ok((Service { context, tokens: Arc::new(tokens), peers }, folder))
}

/// How this machine reaches an address that is being listened on.
fn from_here(address: SocketAddr) -> SocketAddr {
    let loopback: IpAddr = if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    if address.ip().is_unspecified() { SocketAddr::new(loopback, address.port()) } else { address }
}

pub(super) async fn sweep(context: Arc<Context>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        if let Err(error) = context.store.sweep().await.and(context.plans.refresh().await) {
            tracing::warn!(%error, "cannot tidy the store");
        }
    }
}
