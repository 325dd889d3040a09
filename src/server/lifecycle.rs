//! Starting the server, running it, and stopping it in order.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context as _, bail};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;

use super::credentials::{Credentials, Reloader};
use super::inspector::{self, DemoMap};
use super::prepare::Prepared;
use super::runtime::settings::Settings;
use super::runtime::{Context, Folder, Recorded, chores};
use super::transport::net::{self, Protocol};
use super::transport::readiness::{self, HEALTH_NAMES};
use super::transport::{Gate, Peers, Service, Tokens, grpc_routes, http};
use crate::plan::source::Source;
use crate::plan::{EXAMPLE_PLANS, Plan, PlanLimits};
use crate::store::{Origin, PostgresOptions, Store};

/// How long clients get to read their streams' endings.
const FAREWELL: Duration = Duration::from_millis(500);

/// A server that has its ports and its plans, and has yet to answer.
pub(crate) struct Server {
    pub grpc_address: SocketAddr,
    pub http_address: SocketAddr,
    pub demo_map: DemoMap,
    pub(super) service: Service,
    grpc: TcpListener,
    http: TcpListener,
    reloader: Reloader,
    folder: Option<Folder>,
}

impl Server {
    pub async fn start(Prepared { settings, database, files, credentials }: Prepared) -> anyhow::Result<Server> {
        let Credentials { tokens, ports, peers: peer_tls, database: trust } = credentials;
        net::allow_most_files();
        let grpc = net::bind(settings.listen.0, "--listen").await?;
        let http = net::bind(settings.http.0, "--http").await?;
        let (grpc_address, http_address) = (grpc.local_addr()?, http.local_addr()?);
        let peers = match &database {
            Some(database) => Some(Arc::new(Peers::new(&settings, grpc_address, database.server(), peer_tls).await?)),
            None => None,
        };
        let database = database.zip(trust.map(watch::Sender::new));
        let store = match &database {
            Some((url, trust)) => {
                let (trust, pool_size, timeout) =
                    (trust.subscribe(), settings.database_pool.0, settings.database_timeout.0);
                let options = PostgresOptions { url: url.clone(), trust, pool_size, timeout };
                Store::in_postgres(options).await.context("cannot use the database")?
            }
            None if settings.in_memory => Store::in_memory()?,
            None => Store::in_folder(&settings.data_dir)
                .with_context(|| format!("cannot use the data folder {}", settings.data_dir.display()))?,
        };
        let (service, folder) = start_service(settings, store, tokens, peers).await?;
        let reloader = Reloader { in_use: files, ports: watch::Sender::new(ports), database };
        Ok(Server { grpc_address, http_address, demo_map: DemoMap::default(), service, grpc, http, reloader, folder })
    }

    /// A server with these settings and the defaults, whatever the environment says.
    pub async fn with_only(settings: &[(&str, &str)]) -> anyhow::Result<Server> {
        Server::start(Prepared::with_only(settings)?).await
    }

    pub fn http_url(&self) -> String {
        format!(
            "{}://{}",
            if self.reloader.ports.borrow().is_some() { "https" } else { "http" },
            from_here(self.http_address)
        )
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

    /// Has the inspector take a world's past from the file that is being played as it.
    pub fn offer_recording(&self, recorded: Recorded) {
        _ = self.service.context.holds.recording.set(recorded);
    }

    /// How a client in this process reaches the gRPC port, and the best token that there is.
    pub fn own_access(&self) -> (SocketAddr, Option<String>) {
        (from_here(self.grpc_address), self.service.gate.strongest_token())
    }

    /// Serves until `shutdown` is ready, and then checkpoints every world.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
        let Server { service, demo_map, grpc, http, reloader, folder, .. } = self;
        let (context, settings) = (&service.context, &service.context.settings);
        let exiting = CancellationToken::new();
        let _stop_http = exiting.clone().drop_guard();
        let (mut health, health_service) = tonic_health::server::health_reporter();
        readiness::report(&service, &health).await;
        let (mut chores, tls, pages) =
            (JoinSet::new(), reloader.ports.subscribe(), inspector::routes(&service, demo_map));
        let connections = net::accept(context, (http, Protocol::Http), tls.clone(), exiting);
        chores.spawn(http::serve(service.clone(), pages, connections));
        chores.spawn(chores::sweep(context.clone()));
        chores.spawn(reloader.watch(service.clone()));
        let peers = service.peers.clone();
        chores
            .spawn(chores::probe(context.clone(), move |servers| peers.iter().for_each(|it| it.note_servers(servers))));
        if let Some(peers) = &service.peers {
            chores.spawn(peers.clone().keep_in_touch(context.clone()));
            chores.spawn(readiness::follow_contact(service.clone(), health.clone()));
            chores.spawn(chores::reclaim(context.clone()));
        }
        if let Some(folder) = folder {
            chores.spawn(folder.watch(context.clone()));
        }

        let connections = net::accept(context, (grpc, Protocol::Grpc), tls, context.draining.clone());
        let connections = ReceiverStream::new(connections).map(|connection| Ok::<_, std::io::Error>(connection.socket));
        let grpc = grpc_routes(&service)?
            .add_service(health_service)
            .serve_with_incoming_shutdown(connections, context.draining.clone().cancelled_owned());
        let mut grpc = tokio::spawn(grpc);
        tokio::select! {
            () = shutdown => tracing::info!("shutting down"),
            ended = &mut grpc => bail!("the gRPC server stopped: {ended:?}"),
        }

        context.unready.cancel();
        readiness::report(&service, &health).await;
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
            _ = tokio::time::timeout(FAREWELL, context.store.note_server(&context.hosts.own_name, false)).await;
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
    let own_name = peers.as_ref().map(|peers| peers.own_name.clone()).unwrap_or_default();
    let context = Arc::new(Context::new(settings, store, own_name));
    let incarnation = context.store.join(&context.hosts.own_name).await?;
    context.hosts.contact().note_incarnation(incarnation);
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
    let gate = Arc::new(Gate::new(tokens, context.metrics.refused_tokens.clone()));
    Ok((Service { context, gate, peers }, folder))
}

/// How this machine reaches an address that is being listened on.
fn from_here(address: SocketAddr) -> SocketAddr {
    let loopback: IpAddr = if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    if address.ip().is_unspecified() { SocketAddr::new(loopback, address.port()) } else { address }
}
