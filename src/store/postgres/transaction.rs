//! One transaction on a pooled connection, run from a blocking thread.

use std::time::Duration;

use deadpool_postgres::{Object, Pool};
use tokio::runtime::Handle;
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use crate::store::tables::Access;
use crate::store::{Result, StoreError};

/// The first halves of our advisory locks' keys: "ERG" and a digit.
pub const MIGRATION_LOCK: i32 = 0x4552_4730;
pub const WORLD_LOCK: i32 = 0x4552_4731;
pub const PLAN_LOCK: i32 = 0x4552_4732;

pub struct Postgres {
    pub pool: Pool,
    pub runtime: Handle,
    pub timeout: Duration,
}

pub fn down(error: &dyn std::error::Error) -> StoreError {
    error.source().map_or_else(|| StoreError::Down(error.to_string()), down)
}

impl Postgres {
    fn wait<T, E: std::error::Error>(&self, work: impl Future<Output = std::result::Result<T, E>>) -> Result<T> {
        match self.runtime.block_on(async { tokio::time::timeout(self.timeout, work).await }) {
            Ok(outcome) => outcome.map_err(|error| down(&error)),
            Err(_) => Err(StoreError::Down(format!(
                "the database did not answer within {:?} (database_timeout)",
                self.timeout
            ))),
        }
    }

    pub fn transaction(&self, access: Access) -> Result<Transaction<'_>> {
        let mut transaction = Transaction { postgres: self, access, connection: Some(self.wait(self.pool.get())?) };
        let mode = if access == Access::Read { "REPEATABLE READ READ ONLY" } else { "READ COMMITTED" };
        // A server that is cut off in the middle of a transaction must not keep its locks.
        let millis = self.timeout.as_millis();
        transaction.script(&format!(
            "BEGIN ISOLATION LEVEL {mode}; SET LOCAL idle_in_transaction_session_timeout = {millis}; SET LOCAL statement_timeout = {millis}"
        ))?;
        Ok(transaction)
    }
}

pub struct Transaction<'a> {
    postgres: &'a Postgres,
    pub access: Access,
    /// `None` once it has been given back, or has failed.
    connection: Option<Object>,
}

pub type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

impl Transaction<'_> {
    /// A connection that fails is in an unknown state, and does not go back to the pool.
    fn with<T>(
        &mut self,
        work: impl AsyncFnOnce(&Object) -> std::result::Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let connection =
            self.connection.as_ref().ok_or_else(|| StoreError::Down("the transaction has ended".to_owned()))?;
        self.postgres.wait(work(connection)).inspect_err(|_| drop(self.connection.take().map(Object::take)))
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.with(async |connection| connection.batch_execute(sql).await)
    }

    pub fn query(&mut self, sql: &str, parameters: Parameters) -> Result<Vec<Row>> {
        self.with(async |connection| connection.query(&connection.prepare_cached(sql).await?, parameters).await)
    }

    pub fn column<T: for<'a> tokio_postgres::types::FromSql<'a>>(
        &mut self,
        sql: &str,
        parameters: Parameters,
    ) -> Result<Vec<T>> {
        self.query(sql, parameters)?.iter().map(|row| row.try_get(0).map_err(|error| down(&error))).collect()
    }

    pub fn pairs(&mut self, sql: &str, parameters: Parameters) -> Result<Vec<(String, String)>> {
        let pair = |row: &Row| Ok((row.try_get(0)?, row.try_get(1)?));
        self.query(sql, parameters)?
            .iter()
            .map(|row| pair(row).map_err(|error: tokio_postgres::Error| down(&error)))
            .collect()
    }

    pub fn finish(&mut self, command: &str) -> Result<()> {
        self.script(command).map(|()| self.connection = None)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        _ = self.finish("ROLLBACK");
    }
}
