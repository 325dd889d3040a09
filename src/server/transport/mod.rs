//! How calls reach the runtime: sockets, TLS, tokens, gRPC, HTTP, and calls passed on to other replicas.
//!
//! Invariants:
//! - A token is checked before a request's body is read, and a role before a call does anything.
//! - No message or log line quotes a token.
//! - A call is passed on to another replica once at most.

mod auth;
mod framing;
mod grant;
mod grpc;
mod guarded_socket;
pub(super) mod http;
pub(super) mod net;
mod peers;
pub(super) mod readiness;
mod service;
mod status;
pub(super) mod tls;
mod tokens;

pub(super) use auth::{Gate, require};
pub(super) use grant::Role;
pub(crate) use grpc::grpc_builder;
pub(super) use grpc::grpc_routes;
pub(super) use peers::Peers;
pub(super) use service::Service;
pub(super) use tokens::Tokens;
