//! All that can be checked before a port is bound.

use std::path::PathBuf;

use tokio_rustls::rustls::ServerConfig;
use tonic::transport::ClientTlsConfig;

use super::runtime::settings::{Findings, Settings};
use super::transport::Tokens;
use super::transport::tls::{self, TlsFault};
use crate::store::{BadUrl, PostgresOptions};

/// Settings, with the files that they name read and found good.
pub(crate) struct Prepared {
    pub settings: Settings,
    pub(super) tokens: Tokens,
    pub(super) tls: Option<ServerConfig>,
    pub(super) database: Option<PostgresOptions>,
    pub(super) peer_tls: Option<ClientTlsConfig>,
}

#[derive(Debug, thiserror::Error)]
enum StorageFault {
    #[error("record_dir: cannot use {}: {}", .0.display(), .1)]
    RecordDir(PathBuf, std::io::Error),
    #[error("in_memory and database_url cannot both be set")]
    TwoStores,
    #[error("database_url: {0}")]
    Url(#[from] BadUrl),
    #[error(transparent)]
    Tls(#[from] TlsFault),
}

impl Prepared {
    /// Fit to start only if `findings` has no faults.
    pub fn new(settings: Settings, findings: &mut Findings) -> Prepared {
        let tokens = Tokens::load(&settings, findings);
        let tls = findings.passed(tls::for_ports(&settings)).flatten();
        if let Some(folder) = &settings.record_dir
            && let Err(error) = std::fs::create_dir_all(folder)
        {
            findings.fault(StorageFault::RecordDir(folder.clone(), error));
        }
        let database = findings.passed(database(&settings)).flatten();
        let peer_tls = findings.passed(tls::for_peers(&settings)).flatten();
        Prepared { settings, tokens, tls, database, peer_tls }
    }

    /// These settings and the defaults, whatever the environment says.
    pub(super) fn with_only(settings: &[(&str, &str)]) -> anyhow::Result<Prepared> {
        let flags: Vec<_> = settings.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
        let mut findings = Findings::default();
        let settings = Settings::load(None, std::iter::empty(), &flags, &mut findings);
        match settings.map(|settings| Prepared::new(settings, &mut findings)) {
            Some(prepared) if findings.faults.is_empty() => Ok(prepared),
            _ => anyhow::bail!("{}", findings.list_faults("; ")),
        }
    }
}

fn database(settings: &Settings) -> Result<Option<PostgresOptions>, StorageFault> {
    let Some(url) = &settings.database_url else { return Ok(None) };
    if settings.in_memory {
        return Err(StorageFault::TwoStores);
    }
    let wants_tls = settings.database_ca.is_some() || PostgresOptions::asks_for_tls(&url.0);
    let tls = wants_tls.then(|| tls::for_database(settings)).transpose()?;
    Ok(Some(PostgresOptions::new(&url.0, tls, settings.database_pool.0, settings.database_timeout.0)?))
}
