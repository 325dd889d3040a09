//! Connecting to PostgreSQL, and bringing its tables up to date.

use std::time::Duration;

use deadpool::managed::Pool;
use tokio::runtime::Handle;

use super::connector::Connector;
use super::tls::TrustSource;
use super::transaction::{MIGRATION_LOCK, Postgres, down};
use super::url::DatabaseUrl;
use crate::store::tables::{Access, Database, FORMAT, Work};
use crate::store::{Result, Store, StoreError};

/// Applied in order, each once. The number applied is the store's format.
const MIGRATIONS: [&str; FORMAT as usize] = [include_str!("format-1.sql")];

#[derive(Clone)]
pub(crate) struct PostgresOptions {
    pub url: DatabaseUrl,
    pub trust: TrustSource,
    pub pool_size: usize,
    pub timeout: Duration,
}

impl Store {
    pub async fn in_postgres(PostgresOptions { url, trust, pool_size, timeout }: PostgresOptions) -> Result<Store> {
        let pool = Pool::builder(Connector::new(url, trust, timeout)).max_size(pool_size);
        let pool = pool.build().map_err(|error| down(&error))?;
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
        // Even IF NOT EXISTS needs the right to create.
        if transaction.column::<bool>("SELECT to_regclass('ergo_formats') IS NULL", &[])? == [true] {
            transaction.script("CREATE TABLE ergo_formats (format bigint PRIMARY KEY)")?;
        }
        let format =
            transaction.column::<i64>("SELECT coalesce(max(format), 0) FROM ergo_formats", &[])?.pop().unwrap_or(0);
        if format as u64 > FORMAT {
            return Err(StoreError::later_format(format as u64, FORMAT));
        }
        for (next, migration) in (1i64..).zip(MIGRATIONS).skip(format as usize) {
            transaction.script(migration)?;
            transaction.query("INSERT INTO ergo_formats VALUES ($1)", &[&next])?;
        }
        transaction.finish("COMMIT")
    }
}

impl Database for Postgres {
    fn transact(&self, access: Access, work: Work) -> Result<()> {
        let mut transaction = self.transaction(access)?;
        work(&mut transaction)?;
        transaction.finish("COMMIT")
    }

    /// Autovacuum comes once a minute, by which time the table is sixty times its live size. Truncating would lock it.
    fn reclaim(&self) -> Result<()> {
        self.connection(Access::Write)?.finish("VACUUM (SKIP_LOCKED, TRUNCATE false) ergo_worlds")
    }
}
