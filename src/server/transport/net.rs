//! Listening, for both ports: plain TCP or TLS.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::gauge::Gauge;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_util::sync::CancellationToken;

use super::guarded_socket::{GuardedSocket, PREFACE_BYTES, Socket};
use crate::server::runtime::Context;
use crate::server::share::Share;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// The first byte of every TLS handshake.
const TLS_RECORD: u8 = 0x16;

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("{address} is in use; stop what is using it, or choose another address with {flag}")]
    InUse { address: SocketAddr, flag: &'static str },
    #[error("cannot listen on {0}: {1}")]
    Other(SocketAddr, io::Error),
}

pub async fn bind(address: SocketAddr, flag: &'static str) -> Result<TcpListener, BindError> {
    let bound = match TcpListener::bind(address).await {
        // So that one setting for every address serves a machine with no IPv6 too.
        Err(error) if address.ip() == Ipv6Addr::UNSPECIFIED && error.kind() != io::ErrorKind::AddrInUse => {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
        }
        bound => bound,
    };
    bound.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => BindError::InUse { address, flag },
        _ => BindError::Other(address, error),
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Grpc,
    /// A TLS port takes plain connections too, for health probes that have no certificate.
    Http,
}

/// The certificates as they are now. `None` is no TLS.
pub type PortTls = watch::Receiver<Option<ServerConfig>>;

pub struct Connection {
    pub socket: GuardedSocket,
    /// It came with no TLS to a port that has it.
    pub probes_only: bool,
}

/// Raises the process's limit on open files as far as it may.
pub fn allow_most_files() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}

/// Games must leave files for the probes, and both for the store.
fn most_connections(context: &Context, protocol: Protocol) -> usize {
    // Asking for none raises nothing, and gives the limit.
    let files = rlimit::increase_nofile_limit(0).ok().filter(|files| *files > 0).unwrap_or(u64::MAX);
    let eighth = usize::try_from(files / 8).unwrap_or(usize::MAX / 8);
    match protocol {
        Protocol::Grpc => context.settings.max_connections.0.min(6 * eighth),
        Protocol::Http => eighth,
    }
}

/// Accepts until `stop`, and then frees the port. A slow handshake holds up no other.
pub fn accept(
    context: &Context,
    (listener, protocol): (TcpListener, Protocol),
    tls: PortTls,
    stop: CancellationToken,
) -> mpsc::Receiver<Connection> {
    let (limit, patience) = (most_connections(context, protocol), context.settings.open_timeout.0);
    let open = if protocol == Protocol::Grpc { context.metrics.connections.clone() } else { Gauge::default() };
    let (refused, (sender, connections)) = (context.metrics.connections_refused.clone(), mpsc::channel(64));
    tokio::spawn(async move {
        let mut was_full = false;
        while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
            let (socket, peer) = match accepted {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let mut place = Share::new(&open, 0);
            let is_full = !place.set_within(1, limit);
            if !std::mem::replace(&mut was_full, is_full) && is_full {
                tracing::warn!(
                    limit,
                    "closing new connections: a port has its limit (max_connections, or of open files)"
                );
            }
            if is_full {
                refused.inc();
                continue;
            }
            let (sender, tls) = (sender.clone(), tls.borrow().clone());
            tokio::spawn(async move {
                let greeted = tokio::time::timeout(HANDSHAKE_TIMEOUT, greet(socket, tls, protocol)).await;
                match greeted.unwrap_or_else(|late| Err(late.into())) {
                    Ok((socket, probes_only)) => {
                        let awaited = if protocol == Protocol::Grpc { PREFACE_BYTES } else { 0 };
                        let socket = GuardedSocket::new(socket, place, awaited, patience);
                        _ = sender.send(Connection { socket, probes_only }).await;
                    }
                    Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                        tracing::info!(%peer, %error, "refused a TLS handshake")
                    }
                    Err(error) => tracing::debug!(%peer, %error, "a connection ended before it began"),
                }
            });
        }
    });
    connections
}

/// Also returns whether it came with no TLS to a port that has it.
async fn greet(
    socket: TcpStream,
    tls: Option<ServerConfig>,
    protocol: Protocol,
) -> io::Result<(Box<dyn Socket>, bool)> {
    socket.set_nodelay(true)?;
    let Some(mut tls) = tls else { return Ok((Box::new(socket), false)) };
    let mut first = [0];
    if protocol == Protocol::Http && socket.peek(&mut first).await? > 0 && first != [TLS_RECORD] {
        return Ok((Box::new(socket), true));
    }
    tls.alpn_protocols = vec![if protocol == Protocol::Grpc { "h2" } else { "http/1.1" }.into()];
    Ok((Box::new(TlsAcceptor::from(Arc::new(tls)).accept(socket).await?), false))
}
