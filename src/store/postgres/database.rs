//! Connecting to PostgreSQL, and bringing its tables up to date.

use std::time::Duration;

use deadpool_postgres::{Manager, Pool};
use tokio::runtime::Handle;
use tokio_postgres::NoTls;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::ClientConfig;

use super::transaction::{MIGRATION_LOCK, Postgres, down};
use crate::store::tables::{Access, Database, FORMAT, Tables};
use crate::store::{Result, Store, StoreError};

/// Applied in order, each once. The number applied is the store's format.
const MIGRATIONS: [&str; FORMAT as usize] = [include_str!("format-1.sql")];

/// It does not quote the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[error(
    "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any special character percent-encoded; for a certificate, set database_ca"
)]
pub(crate) struct BadUrl;

#[derive(Clone)]
pub(crate) struct PostgresOptions {
    config: tokio_postgres::Config,
    tls: Option<ClientConfig>,
    pool_size: usize,
    timeout: Duration,
}

impl PostgresOptions {
    pub fn asks_for_tls(url: &str) -> bool {
        url.contains("sslmode=require") || url.contains("sslmode=verify-")
    }

    pub fn new(
        url: &str,
        tls: Option<ClientConfig>,
        pool_size: usize,
        timeout: Duration,
    ) -> std::result::Result<PostgresOptions, BadUrl> {
        // With TLS the certificate and the name are always checked, so these all mean the same.
        let url = url
            .trim()
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let config = url.parse::<tokio_postgres::Config>().ok().filter(|config| !config.get_hosts().is_empty());
        let mut config = config.ok_or(BadUrl)?;
        config
            .ssl_mode(if tls.is_some() { SslMode::Require } else { SslMode::Disable })
            .connect_timeout(timeout)
            .application_name("ergo");
        Ok(PostgresOptions { config, tls, pool_size, timeout })
    }

    /// The first host and port.
    pub fn server(&self) -> Option<(String, u16)> {
        let Host::Tcp(host) = self.config.get_hosts().first()? else { return None };
        Some((host.clone(), self.config.get_ports().first().copied().unwrap_or(5432)))
    }
}

impl Store {
    pub async fn in_postgres(PostgresOptions { config, tls, pool_size, timeout }: PostgresOptions) -> Result<Store> {
        let manager = match tls {
            Some(tls) => Manager::new(config, MakeRustlsConnect::new(tls)),
            None => Manager::new(config, NoTls),
        };
        let pool = Pool::builder(manager).max_size(pool_size).build().map_err(|error| down(&error))?;
        let postgres = Postgres { pool, runtime: Handle::current(), timeout };
        let migrated = tokio::task::spawn_blocking(move || postgres.migrate().map(|()| Store::new(postgres)));
        migrated.await.map_err(|error| down(&error))?
    }
}

impl Postgres {
    /// Servers that start together take turns.
    fn migrate(&self) -> Result<()> {
        let mut transaction = self.transaction(Access::Write)?;
        transaction.query("SELECT pg_advisory_xact_lock($1, 0)", &[&MIGRATION_LOCK])?;
        transaction.script("SET LOCAL client_min_messages = warning; CREATE TABLE IF NOT EXISTS ergo_formats (format bigint PRIMARY KEY)")?;
        let format =
            transaction.column::<i64>("SELECT coalesce(max(format), 0) FROM ergo_formats", &[])?.pop().unwrap_or(0);
        if format as u64 > FORMAT {
            return Err(StoreError::Damaged(format!(
                "a later release wrote it in format {format}; this one reads format {FORMAT}"
            )));
        }
        for (next, migration) in (1i64..).zip(MIGRATIONS).skip(format as usize) {
            transaction.script(migration)?;
            transaction.query("INSERT INTO ergo_formats VALUES ($1)", &[&next])?;
        }
        Box::new(transaction).commit()
    }
}

impl Database for Postgres {
    fn begin(&self, access: Access) -> Result<Box<dyn Tables + '_>> {
        Ok(Box::new(self.transaction(access)?))
    }
}
