//! One transaction on a pooled connection, run from a blocking thread.

use std::time::Duration;

use deadpool::managed::{Object, Pool};
use tokio::runtime::Handle;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::connector::{Connector, root_cause};
use crate::store::tables::Access;
use crate::store::{Result, StoreError};

/// The first halves of our advisory locks' keys: "ERG" and a digit.
pub const MIGRATION_LOCK: i32 = 0x4552_4730;
pub const WORLD_LOCK: i32 = 0x4552_4731;
pub const PLAN_LOCK: i32 = 0x4552_4732;

/// A server that is frozen or cut off in the middle of a transaction keeps its locks for this long, and its worlds cannot
/// open elsewhere. A long `database_timeout` is for large commits, which need longer between statements too.
const LONGEST_IDLE: Duration = Duration::from_millis(1500);

pub struct Postgres {
    pub pool: Pool<Connector>,
    pub runtime: Handle,
    pub timeout: Duration,
}

pub fn down(error: &dyn std::error::Error) -> StoreError {
    StoreError::Down(root_cause(error))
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

    /// A connection on which no transaction has begun.
    pub fn connection(&self, access: Access) -> Result<Transaction<'_>> {
        Ok(Transaction { postgres: self, access, connection: Some(self.wait(self.pool.get())?) })
    }

    pub fn transaction(&self, access: Access) -> Result<Transaction<'_>> {
        let mut transaction = self.connection(access)?;
        let mode = if access == Access::Read { "REPEATABLE READ READ ONLY" } else { "READ COMMITTED" };
        let (millis, idle) = (self.timeout.as_millis(), LONGEST_IDLE.clamp(self.timeout / 4, self.timeout).as_millis());
        transaction.script(&format!(
            "BEGIN ISOLATION LEVEL {mode}; SET LOCAL idle_in_transaction_session_timeout = {idle}; SET LOCAL statement_timeout = {millis}"
        ))?;
        Ok(transaction)
    }
}

pub struct Transaction<'a> {
    postgres: &'a Postgres,
    pub access: Access,
    /// `None` once it has been given back, or has failed.
    connection: Option<Object<Connector>>,
}

/// A value that names its type, so that no statement need be prepared. PgBouncer would lose one between transactions.
pub trait Parameter: ToSql + Sync {
    fn sql_type(&self) -> Type;
}

macro_rules! parameters {
    ($($rust:ty => $sql:ident),*) => {$(
        impl Parameter for $rust {
            fn sql_type(&self) -> Type {
                Type::$sql
            }
        }
    )*};
}

parameters! {
    i32 => INT4, i64 => INT8, f64 => FLOAT8, &str => TEXT, String => TEXT,
    &[&str] => TEXT_ARRAY, Vec<&str> => TEXT_ARRAY, Vec<String> => TEXT_ARRAY, Vec<Option<&[u8]>> => BYTEA_ARRAY
}

pub type Parameters<'a> = &'a [&'a dyn Parameter];

impl Transaction<'_> {
    /// A connection that fails is in an unknown state, and does not go back to the pool.
    fn with<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> std::result::Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let connection =
            self.connection.as_ref().ok_or_else(|| StoreError::Down("the transaction has ended".to_owned()))?;
        self.postgres.wait(work(&connection.client)).inspect_err(|_| {
            drop(self.connection.take().map(Object::take));
            // After a failover the idle ones are as dead, and each would cost another call its whole timeout.
            self.postgres.pool.retain(|_, _| false);
        })
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.with(async |connection| connection.batch_execute(sql).await)
    }

    pub fn query(&mut self, sql: &str, parameters: Parameters) -> Result<Vec<Row>> {
        let typed = Vec::from_iter(parameters.iter().map(|it| (*it as &(dyn ToSql + Sync), it.sql_type())));
        self.with(async |connection| connection.query_typed(sql, &typed).await)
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
