//! The store in PostgreSQL, shared by any number of servers.
//!
//! Invariants:
//! - No call waits for the database for longer than `database_timeout`.
//! - A connection that has failed never goes back to the pool.
//! - Nothing outlives a transaction on its connection, so a pooler may give the next one another.

mod connector;
mod database;
mod queries;
mod tls;
mod transaction;
mod url;

pub(crate) use database::PostgresOptions;
pub(crate) use tls::Trust;
pub(crate) use url::{BadUrl, DatabaseUrl};
