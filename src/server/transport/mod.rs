//! How calls reach the runtime: sockets, TLS, tokens, gRPC, HTTP, and calls passed on to other replicas.
//!
//! Invariants:
//! - A token is checked before a request's body is read, and a role before a call does anything.
//! - No message or log line quotes a token.
//! - A call is passed on to another replica once at most.

mod auth;
mod framing;
mod grpc;
pub(super) mod http;
pub(super) mod net;
mod peers;
mod service;
mod status;
pub(super) mod tls;

pub(super) use auth::Tokens;
pub(crate) use grpc::grpc_builder;
pub(super) use grpc::grpc_routes;
pub(super) use peers::Peers;
pub(super) use service::Service;
