//! Tokens and certificates, read from their files at the start and whenever those change.

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;
use tokio_rustls::rustls::ServerConfig;
use tonic::transport::ClientTlsConfig;

use super::runtime::run_long;
use super::runtime::settings::{Findings, Settings};
use super::transport::{Service, Tokens, tls};
use crate::store::{DatabaseUrl, Trust};

const POLL: Duration = Duration::from_millis(500);

/// What can be changed while the server runs.
pub(super) struct Credentials {
    pub tokens: Tokens,
    pub ports: Option<ServerConfig>,
    pub peers: Option<ClientTlsConfig>,
    pub database: Option<Trust>,
}

impl Credentials {
    /// Fit to use only if `findings` has no faults.
    pub fn read(settings: &Settings, database: Option<&DatabaseUrl>, findings: &mut Findings) -> Credentials {
        findings.warnings.extend(tls::expiry(settings).map(|fault| fault.to_string()));
        Credentials {
            tokens: Tokens::load(settings, findings),
            ports: findings.passed(tls::for_ports(settings)).flatten(),
            peers: findings.passed(tls::for_peers(settings)).flatten(),
            database: database.and_then(|url| findings.passed(tls::for_database(settings, url))),
        }
    }
}

/// The files that credentials come from, each with what it held.
#[derive(PartialEq)]
pub(super) struct Files(Vec<(PathBuf, Option<Vec<u8>>)>);

impl Files {
    pub fn read(settings: &Settings, database: Option<&DatabaseUrl>) -> Files {
        let Settings { token_file, tls_cert, tls_key, tls_client_ca, peer_ca, .. } = settings;
        let identity = database.and_then(|url| url.identity.as_ref()).into_iter().flat_map(|(one, other)| [one, other]);
        let paths = [token_file, tls_cert, tls_key, tls_client_ca, peer_ca].into_iter().flatten();
        let paths = paths.chain(database.and_then(|url| url.root_certificate.as_ref())).chain(identity);
        Files(paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect())
    }
}

/// Where new credentials go, besides the service.
pub(super) struct Reloader {
    pub in_use: Files,
    pub ports: watch::Sender<Option<ServerConfig>>,
    pub database: Option<(DatabaseUrl, watch::Sender<Trust>)>,
}

impl Reloader {
    /// A change counts once it has stood still for a poll, since a file may be half written, or a key ahead of its certificate.
    pub async fn watch(mut self, service: Service) {
        let mut changing = None;
        while !self.in_use.0.is_empty() {
            tokio::time::sleep(POLL).await;
            let url = self.database.as_ref().map(|(url, _)| url);
            let files = run_long(|| Files::read(&service.context.settings, url));
            if files != self.in_use && changing.take().as_ref() == Some(&files) {
                run_long(|| self.reload(&service));
                self.in_use = files;
            } else {
                changing = Some(files);
            }
            tokio::task::yield_now().await;
        }
    }

    fn reload(&self, service: &Service) {
        let (mut findings, url) = (Findings::default(), self.database.as_ref().map(|(url, _)| url));
        let Credentials { tokens, ports, peers, database } =
            Credentials::read(&service.context.settings, url, &mut findings);
        // At the start there is no better one to keep, so there it is only a warning.
        if let Some(fault) = tls::expiry(&service.context.settings) {
            findings.fault(fault);
        }
        service.context.metrics.faulty_credentials.set((!findings.faults.is_empty()).into());
        if !findings.faults.is_empty() {
            return tracing::error!(faults = %findings.list_faults("; "), "keeping the old tokens and certificates");
        }
        service.gate.replace(tokens);
        self.ports.send_replace(ports);
        if let Some(others) = &service.peers {
            others.replace_tls(peers);
        }
        if let Some(((_, in_use), trust)) = self.database.as_ref().zip(database) {
            in_use.send_replace(trust);
        }
        findings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        tracing::info!("read the tokens and certificates again");
    }
}
