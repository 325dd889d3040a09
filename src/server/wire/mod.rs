//! Between protobuf and the engine's own types.

mod buffer;
mod framing;
mod reply;
mod request;

pub(crate) use buffer::ReusedBuffer;
pub(crate) use framing::{KeepRunBody, Requests};
pub(crate) use reply::{
    batches, decision, explanation, plan_info, problem, problem_kind, rejected, sample, survey, versions, world_info,
};
pub(crate) use request::{Fault, Request, decode};

#[allow(missing_docs, clippy::all)]
mod generated {
    tonic::include_proto!("ergo.v1");
}

pub(crate) use generated::arbiter_service_server::{ArbiterService, ArbiterServiceServer};
