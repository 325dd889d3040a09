//! Listening, for both ports: plain TCP or TLS.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_util::sync::CancellationToken;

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
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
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

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

impl tonic::transport::server::Connected for Box<dyn Socket> {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

pub struct Connection {
    pub socket: Box<dyn Socket>,
    /// It came with no TLS to a port that has it.
    pub probes_only: bool,
}

/// Accepts until `stop`, and then frees the port. A slow handshake holds up no other.
pub fn accept(
    listener: TcpListener,
    tls: Option<ServerConfig>,
    protocol: Protocol,
    stop: CancellationToken,
) -> mpsc::Receiver<Connection> {
    let acceptor = tls.map(|mut config| {
        config.alpn_protocols = vec![if protocol == Protocol::Grpc { "h2" } else { "http/1.1" }.into()];
        TlsAcceptor::from(Arc::new(config))
    });
    let (sender, connections) = mpsc::channel(64);
    tokio::spawn(async move {
        while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
            let (socket, peer) = match accepted {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let (sender, acceptor) = (sender.clone(), acceptor.clone());
            tokio::spawn(async move {
                match tokio::time::timeout(HANDSHAKE_TIMEOUT, greet(socket, acceptor, protocol))
                    .await
                    .unwrap_or_else(|late| Err(late.into()))
                {
                    Ok(connection) => _ = sender.send(connection).await,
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

async fn greet(socket: TcpStream, acceptor: Option<TlsAcceptor>, protocol: Protocol) -> io::Result<Connection> {
    socket.set_nodelay(true)?;
    let Some(acceptor) = acceptor else { return Ok(Connection { socket: Box::new(socket), probes_only: false }) };
    let mut first = [0];
    if protocol == Protocol::Http && socket.peek(&mut first).await? > 0 && first != [TLS_RECORD] {
        return Ok(Connection { socket: Box::new(socket), probes_only: true });
    }
    Ok(Connection { socket: Box::new(acceptor.accept(socket).await?), probes_only: false })
}
