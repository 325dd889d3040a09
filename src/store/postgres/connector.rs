//! Making a connection: which host, and whether with TLS.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};
use tokio_postgres::config::{Host, LoadBalanceHosts, SslMode as Tls};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use super::tls::{TrustSource, client_config};
use super::url::{DatabaseUrl, SslMode};

pub struct Connector {
    url: DatabaseUrl,
    trust: TrustSource,
    /// For all the hosts together.
    timeout: Duration,
    /// The host to try first: the one that last answered.
    favourite: AtomicUsize,
    has_warned: Once,
}

pub struct Connection {
    pub client: Client,
    /// Without this, one that is given up would wait for its silent host for ever.
    _socket: AbortOnDropHandle<()>,
}

/// Why each host could not be used.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("; "))]
pub struct NoHost(Vec<String>);

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl Connector {
    pub fn new(url: DatabaseUrl, trust: TrustSource, timeout: Duration) -> Connector {
        let is_spread = url.hosts[0].get_load_balance_hosts() == LoadBalanceHosts::Random;
        let favourite = AtomicUsize::new(if is_spread { fastrand::usize(..url.hosts.len()) } else { 0 });
        Connector { url, trust, timeout, favourite, has_warned: Once::new() }
    }

    /// As libpq does, `allow` and `prefer` try the other way if the first is refused.
    async fn connect(&self, host: &Config, tls: &MakeRustlsConnect) -> Result<Connection, tokio_postgres::Error> {
        let connect = async |mode| {
            let (client, socket) = host.clone().ssl_mode(mode).connect(tls.clone()).await?;
            Ok(Connection { client, _socket: AbortOnDropHandle::new(tokio::spawn(async { _ = socket.await })) })
        };
        let (first, second) = match self.url.mode {
            _ if !matches!(host.get_hosts(), [Host::Tcp(_)]) => (Tls::Disable, None),
            SslMode::Disable => (Tls::Disable, None),
            SslMode::Allow => (Tls::Disable, Some(Tls::Require)),
            SslMode::Prefer => (Tls::Prefer, Some(Tls::Disable)),
            SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => (Tls::Require, None),
        };
        match (connect(first).await, second) {
            (Err(error), Some(second)) => {
                let note =
                    || tracing::warn!(cause = root_cause(&error), "TLS to the database failed, so there is none");
                let connection = connect(second).await;
                if connection.is_ok() && second == Tls::Disable {
                    self.has_warned.call_once(note);
                }
                connection.or(Err(error))
            }
            (outcome, _) => outcome,
        }
    }
}

impl Manager for Connector {
    type Type = Connection;
    type Error = NoHost;

    async fn create(&self) -> Result<Connection, NoHost> {
        let trust = self.trust.borrow().clone();
        let tls = client_config(&self.url, trust).map_err(|error| NoHost(vec![error.to_string()]))?;
        let (tls, hosts, mut faults) = (MakeRustlsConnect::new(tls), &self.url.hosts, Vec::new());
        // Each has a share of the time, so that a silent one leaves some for the next.
        let share = self.timeout.mul_f64(0.9 / hosts.len() as f64);
        let each = hosts.iter().enumerate().cycle().skip(self.favourite.load(Ordering::Relaxed)).take(hosts.len());
        for (number, host) in each {
            let patience = host.get_connect_timeout().map_or(share, |limit| share.min(*limit));
            let mut fault = match tokio::time::timeout(patience, self.connect(host, &tls)).await {
                Ok(Ok(connection)) => {
                    self.favourite.store(number, Ordering::Relaxed);
                    return Ok(connection);
                }
                Ok(Err(error)) => root_cause(&error),
                Err(_) => "the database did not answer in time (database_timeout)".to_owned(),
            };
            if fault.starts_with("invalid peer certificate") {
                fault += match self.url.root_certificate {
                    None => "; to trust the database's own certificate, name its file with sslrootcert",
                    Some(_) => "; sslrootcert must hold the database's certificate, or the one that signed it",
                };
            }
            faults.push(if hosts.len() > 1 { format!("host {}: {fault}", number + 1) } else { fault });
        }
        Err(NoHost(faults))
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<NoHost> {
        if connection.client.is_closed() { Err(RecycleError::message("it has closed")) } else { Ok(()) }
    }
}
