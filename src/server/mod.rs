//! The service around the engine: two ports, the worlds in memory, and an orderly end.
//!
//! Imports go one way: `in_process`, `lifecycle`, `inspector`, `transport`, `inquiry`, `runtime`, `host`, and then the
//! files here.
//!
//! Invariants:
//! - No tick waits for the store, but for a frame that names a plan version which is not in memory.
//! - An error is a `ServerError` until `transport` turns it into a gRPC status.
//! - Every bad setting is reported before a port is bound.

mod allowance;
mod credentials;
mod error;
pub(crate) mod files;
mod host;
mod in_process;
mod inquiry;
mod inspector;
pub(crate) mod json;
mod lifecycle;
mod prepare;
mod runtime;
mod share;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod transport;

pub(crate) use in_process::InProcess;
pub(crate) use lifecycle::Server;
pub(crate) use prepare::Prepared;
pub(crate) use runtime::settings::{self, Findings, Settings};
pub(crate) use runtime::{Recorded, usage};
pub(crate) use transport::grpc_builder;
