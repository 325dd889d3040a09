//! The store in PostgreSQL, shared by any number of servers.
//!
//! Invariants:
//! - No call waits for the database for longer than `database_timeout`.
//! - A connection that has failed never goes back to the pool.

mod database;
mod queries;
mod transaction;

pub(crate) use database::{BadUrl, PostgresOptions};
