//! The other replicas of a shared store. A call about a world goes on to the one that has it in memory.

use std::net::{Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use dashmap::DashMap;
use ergo_proto::v1::arbiter_service_client::ArbiterServiceClient;
use ergo_proto::v1::{ListWorldsRequest, WorldInfo};
use foldhash::HashMap;
use tokio::task::JoinSet;
use tonic::metadata::MetadataValue;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::server::runtime::settings::Settings;
use crate::server::runtime::{Context, worlds};
use crate::store::{SERVER_SILENCE, StoreError, WorldRecord, server_address, server_name};

/// Marks a call that has been passed on once, and must not be again. It names the server that it is meant for.
const FORWARDED: &str = "ergo-forwarded";
/// The health service says under this name whether a replica has a steady contact with the store.
pub const STORE_HEALTH: &str = "ergo.store";
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long another replica has to say whether it is steady.
const HEALTH_WAIT: Duration = Duration::from_millis(500);
/// A replica that has been silent for this long has lost its ephemeral worlds.
const GONE: Duration = Duration::from_secs(60);

pub type Peer = ArbiterServiceClient<Channel>;

pub struct Peers {
    pub own_name: String,
    tls: RwLock<Option<ClientTlsConfig>>,
    /// The others, as the store last listed them.
    known: Mutex<Vec<String>>,
    /// By address.
    channels: DashMap<String, Channel>,
}

impl Peers {
    pub async fn new(
        settings: &Settings,
        listening: SocketAddr,
        database: Option<(String, u16)>,
        tls: Option<ClientTlsConfig>,
    ) -> anyhow::Result<Peers> {
        let own_address = match &settings.advertise {
            // Kubernetes gives a pod's address with no brackets.
            Some(address) => match address.rsplit_once(':') {
                Some((host, port)) if host.parse::<Ipv6Addr>().is_ok() => format!("[{host}]:{port}"),
                _ => address.clone(),
            },
            None if !listening.ip().is_unspecified() => listening.to_string(),
            None => {
                let found = address_towards(database, listening).await;
                found.context("cannot tell which address other replicas can reach this one at; check database_url, or set advertise")?.to_string()
            }
        };
        let own_name = server_name(&own_address, fastrand::u64(..));
        Ok(Peers { own_name, tls: RwLock::new(tls), known: Mutex::default(), channels: DashMap::new() })
    }

    pub fn replace_tls(&self, tls: Option<ClientTlsConfig>) {
        *self.tls.write().unwrap_or_else(PoisonError::into_inner) = tls;
        self.channels.clear();
    }

    pub fn note_servers(&self, servers: &[String]) {
        let others = servers.iter().filter(|server| **server != self.own_name).cloned().collect();
        *self.known.lock().unwrap_or_else(PoisonError::into_inner) = others;
    }

    pub async fn is_any_steady(&self) -> bool {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut asking =
            JoinSet::from_iter(known.iter().filter_map(|server| self.channel(server)).map(async |channel| {
                let (mut peer, service) = (HealthClient::new(channel), STORE_HEALTH.to_owned());
                let answer = tokio::time::timeout(HEALTH_WAIT, peer.check(HealthCheckRequest { service })).await;
                matches!(answer, Ok(Ok(answer)) if answer.get_ref().status() == ServingStatus::Serving)
            }));
        while let Some(answer) = asking.join_next().await {
            if answer.unwrap_or(false) {
                return true;
            }
        }
        false
    }

    /// The owner's answer, or `None` if this replica should answer: it is the owner, or the owner is not there.
    /// A call that `needs_the_owner` fails if that is running, but its address leads to another.
    pub async fn forward<T: Clone, R, F: Future<Output = Result<R, Status>>>(
        &self,
        context: &Arc<Context>,
        request: &Request<T>,
        (world, needs_the_owner): (&str, bool),
        call: impl FnOnce(Peer, Request<T>) -> F,
    ) -> Option<Result<R, Status>> {
        if let Some(meant_for) = request.metadata().get(FORWARDED) {
            return self.refuse_if_astray(context, meant_for.to_str().ok()?, needs_the_owner).await.map(Err);
        }
        let is_silent = context.hosts.contact().is_silent();
        let record = if is_silent {
            Err(StoreError::Down("it does not answer".to_owned()))
        } else {
            context.store.world(world).await
        };
        let owner = match record {
            // The store cannot say who has the world, and a copy here that no game drives may be from the past.
            Err(error @ StoreError::Down(_)) => {
                return context.worlds.info(world).is_none_or(|world| !world.connected).then(|| Err(error.into()));
            }
            record => record.ok()?.map(|record| record.owner).unwrap_or_default(),
        };
        if owner == self.own_name {
            return None;
        }
        worlds::drop_if_stale(context, world).await;
        context.store.running_servers(SERVER_SILENCE).await.ok().filter(|running| running.contains(&owner))?;
        match call(self.client(&owner)?, passed_on(request, &owner)).await {
            Err(status) if status.code() == Code::Unavailable || std::error::Error::source(&status).is_some() => {
                tracing::warn!(?world, peer = ?owner, error = ?status.message(), "cannot reach a world's replica; answering from its checkpoint");
                None
            }
            answer => Some(answer),
        }
    }

    /// For a call that another replica has passed on. One from the first release names no server.
    async fn refuse_if_astray(&self, context: &Context, meant_for: &str, needs_the_owner: bool) -> Option<Status> {
        if meant_for == self.own_name || server_address(meant_for) == meant_for {
            return None;
        }
        // If it has not been heard of since this server started, this is its successor at the address.
        let running = context.store.running_servers(SERVER_SILENCE.min(context.started.elapsed())).await;
        Some(if needs_the_owner && running.is_ok_and(|running| running.iter().any(|it| it == meant_for)) {
            Status::failed_precondition(format!(
                "the world's replica gives its address as {}, which leads to another; give each its own `advertise`",
                server_address(meant_for)
            ))
        } else {
            Status::unavailable("another replica has its address now")
        })
    }

    /// What the owners of these worlds say of them, by name.
    pub async fn worlds_elsewhere(
        &self,
        context: &Context,
        request: &Request<ListWorldsRequest>,
        records: &[WorldRecord],
    ) -> HashMap<String, WorldInfo> {
        if request.metadata().contains_key(FORWARDED) {
            return HashMap::default();
        }
        let mut asking = JoinSet::new();
        for owner in context.store.running_servers(SERVER_SILENCE).await.unwrap_or_default() {
            let is_needed = owner != self.own_name && records.iter().any(|record| record.owner == owner);
            if let Some(mut peer) = is_needed.then(|| self.client(&owner)).flatten() {
                let request = passed_on(request, &owner);
                asking.spawn(async move {
                    peer.list_worlds(request).await.map(|page| page.into_inner().worlds).unwrap_or_default()
                });
            }
        }
        let in_memory = asking.join_all().await.into_iter().flatten().filter(|world| world.pulse.is_some());
        in_memory.map(|world| (world.name.clone(), world)).collect()
    }

    /// Learns of plans put through other replicas, shows that this one is running, and clears up after those that are not.
    pub async fn keep_in_touch(self: Arc<Self>, context: Arc<Context>) {
        let (mut last_beat, mut in_touch_since) = (Instant::now(), Instant::now());
        loop {
            tokio::time::sleep(context.settings.plans_poll.0.min(HEARTBEAT)).await;
            let mut is_up = context.plans.refresh().await.is_ok();
            if is_up && last_beat.elapsed() >= HEARTBEAT {
                let noted = context.store.note_server(&self.own_name, true).await;
                // A database that answers may still take no writes, as a standby does not.
                is_up = noted.inspect_err(|error| context.store_health.note_failure(error, 3 * HEARTBEAT)).is_ok();
                last_beat = Instant::now();
            }
            // After an outage of the database, every replica looks gone until it has had time to speak.
            if is_up && in_touch_since.elapsed() < GONE {
                continue;
            }
            in_touch_since = Instant::now();
            if is_up && let Ok(running) = context.store.running_servers(GONE).await {
                self.channels.retain(|address, _| running.iter().any(|it| server_address(it) == address));
                _ = context.store.remove_orphans(|owner| running.iter().all(|server| server != owner)).await;
            }
        }
    }

    fn client(&self, server: &str) -> Option<Peer> {
        Some(ArbiterServiceClient::new(self.channel(server)?).max_decoding_message_size(usize::MAX))
    }

    fn channel(&self, server: &str) -> Option<Channel> {
        let (address, tls) = (server_address(server), self.tls.read().unwrap_or_else(PoisonError::into_inner));
        let connect = || {
            let scheme = if tls.is_some() { "https" } else { "http" };
            let endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?
                .connect_timeout(Duration::from_secs(1))
                .http2_keep_alive_interval(Duration::from_secs(1))
                .keep_alive_timeout(Duration::from_secs(2));
            tls.clone()
                .map_or(Ok(endpoint.clone()), |tls| endpoint.tls_config(tls))
                .map(|endpoint| endpoint.connect_lazy())
        };
        let channel = self.channels.entry(address.to_owned()).or_try_insert_with(connect);
        let channel =
            channel.inspect_err(|error| tracing::warn!(peer = ?address, ?error, "cannot use a replica's address"));
        Some(channel.ok()?.clone())
    }
}

/// Asks the system which of its addresses leads to the database. Nothing is sent.
async fn address_towards(database: Option<(String, u16)>, listening: SocketAddr) -> anyhow::Result<SocketAddr> {
    let socket = tokio::net::UdpSocket::bind((listening.ip(), 0)).await?;
    socket.connect(database.context("the database has no network address")?).await?;
    Ok(SocketAddr::new(socket.local_addr()?.ip().to_canonical(), listening.port()))
}

/// The same call, under the caller's own token.
fn passed_on<T: Clone>(request: &Request<T>, to: &str) -> Request<T> {
    let mut passed = Request::new(request.get_ref().clone());
    passed.metadata_mut().insert(FORWARDED, to.parse().unwrap_or(MetadataValue::from_static("1")));
    if let Some(token) = request.metadata().get("authorization") {
        passed.metadata_mut().insert("authorization", token.clone());
    }
    passed
}
