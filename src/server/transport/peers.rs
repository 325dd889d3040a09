//! The other replicas of a shared store. A call about a world goes on to the one that has it in memory.

use std::net::SocketAddr;
use std::sync::Arc;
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

use crate::server::runtime::settings::Settings;
use crate::server::runtime::{Context, worlds};
use crate::store::WorldRecord;

/// Marks a call that has been passed on once, and must not be again.
const FORWARDED: &str = "ergo-forwarded";
const HEARTBEAT: Duration = Duration::from_secs(3);
/// Past this a replica is sent no calls: its address may be someone else's by now.
const SILENT_SECONDS: u32 = 10;
/// Past this its ephemeral worlds are taken to be lost.
const GONE_SECONDS: u32 = 60;

pub type Peer = ArbiterServiceClient<Channel>;

pub struct Peers {
    pub own_address: String,
    tls: Option<ClientTlsConfig>,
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
            Some(address) => address.clone(),
            None if !listening.ip().is_unspecified() => listening.to_string(),
            None => {
                let found = address_towards(database, listening).await;
                found.context("cannot tell which address other replicas can reach this one at; check database_url, or set advertise")?.to_string()
            }
        };
        Ok(Peers { own_address, tls, channels: DashMap::new() })
    }

    /// The owner's answer, or `None` if this replica should answer: it is the owner, or the owner is not there.
    pub async fn forward<T: Clone, R, F: Future<Output = Result<R, Status>>>(
        &self,
        context: &Arc<Context>,
        request: &Request<T>,
        world: &str,
        call: impl FnOnce(Peer, Request<T>) -> F,
    ) -> Option<Result<R, Status>> {
        if request.metadata().contains_key(FORWARDED) {
            return None;
        }
        let owner = context.store.world(world).await.ok()?.map(|record| record.owner).unwrap_or_default();
        if owner == self.own_address {
            return None;
        }
        worlds::drop_if_stale(context, world).await;
        context.store.servers(SILENT_SECONDS).await.ok().filter(|running| running.contains(&owner))?;
        match call(self.client(&owner)?, passed_on(request)).await {
            Err(status) if status.code() == Code::Unavailable || std::error::Error::source(&status).is_some() => {
                tracing::warn!(?world, peer = ?owner, error = ?status.message(), "cannot reach a world's replica; answering from its checkpoint");
                None
            }
            answer => Some(answer),
        }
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
        for owner in context.store.servers(SILENT_SECONDS).await.unwrap_or_default() {
            let is_needed = owner != self.own_address && records.iter().any(|record| record.owner == owner);
            if let Some(mut peer) = is_needed.then(|| self.client(&owner)).flatten() {
                let request = passed_on(request);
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
                is_up = context.store.note_server(&self.own_address, true).await.is_ok();
                last_beat = Instant::now();
            }
            // After an outage of the database, every replica looks gone until it has had time to speak.
            if is_up && in_touch_since.elapsed().as_secs() < GONE_SECONDS.into() {
                continue;
            }
            in_touch_since = Instant::now();
            if is_up && let Ok(running) = context.store.servers(GONE_SECONDS).await {
                self.channels.retain(|address, _| running.contains(address));
                _ = context.store.remove_orphans(|owner| running.iter().all(|address| address != owner)).await;
            }
        }
    }

    fn client(&self, address: &str) -> Option<Peer> {
        let connect = || {
            let scheme = if self.tls.is_some() { "https" } else { "http" };
            let endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?
                .connect_timeout(Duration::from_secs(1))
                .http2_keep_alive_interval(Duration::from_secs(1))
                .keep_alive_timeout(Duration::from_secs(2));
            self.tls
                .clone()
                .map_or(Ok(endpoint.clone()), |tls| endpoint.tls_config(tls))
                .map(|endpoint| endpoint.connect_lazy())
        };
        let channel = self.channels.entry(address.to_owned()).or_try_insert_with(connect);
        let channel = channel
            .inspect_err(|error| tracing::warn!(peer = ?address, ?error, "cannot use a replica's address"))
            .ok()?
            .clone();
        Some(ArbiterServiceClient::new(channel).max_decoding_message_size(usize::MAX))
    }
}

/// Asks the system which of its addresses leads to the database. Nothing is sent.
async fn address_towards(database: Option<(String, u16)>, listening: SocketAddr) -> anyhow::Result<SocketAddr> {
    let socket = tokio::net::UdpSocket::bind((listening.ip(), 0)).await?;
    socket.connect(database.context("the database has no network address")?).await?;
    Ok(SocketAddr::new(socket.local_addr()?.ip().to_canonical(), listening.port()))
}

/// The same call, under the caller's own token.
fn passed_on<T: Clone>(request: &Request<T>) -> Request<T> {
    let mut passed = Request::new(request.get_ref().clone());
    passed.metadata_mut().insert(FORWARDED, MetadataValue::from_static("1"));
    if let Some(token) = request.metadata().get("authorization") {
        passed.metadata_mut().insert("authorization", token.clone());
    }
    passed
}
