//! Who makes one of the pages' calls, and how a call fails.

use std::convert::Infallible;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use ergo_proto::server::arbiter_service_server::ArbiterService;
use ergo_proto::v1 as proto;
use serde_json::Value;
use tonic::codegen::BoxStream;
use tonic::metadata::MetadataMap;
use tonic::{Code, Status};

use crate::engine::VersionedPlan;
use crate::server::transport::{Role, Service, require};

/// The service, and who is calling it.
pub struct Caller {
    pub service: Service,
    parts: Parts,
}

impl FromRequestParts<Service> for Caller {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Caller, Infallible> {
        Ok(Caller { service: service.clone(), parts: parts.clone() })
    }
}

impl Caller {
    /// Version 0 is the latest.
    pub async fn plan(&self, name: &str, version: u64) -> Result<Option<VersionedPlan>, Status> {
        require(&self.request(()), Role::Read)?.grant.allowance.check_plan(name)?;
        Ok(self.service.context.plans.get(name, version).await?)
    }

    /// Whether it may change any plan. A file can be part of several, so only such a caller may write one.
    pub fn may_write_files(&self) -> Result<(), Status> {
        match require(&self.request(()), Role::Manage)?.grant.allowance.plans.0 {
            None => Ok(()),
            Some(_) => Err(Status::permission_denied("a token that is limited to some plans cannot write files")),
        }
    }

    pub async fn ask(&self, world: String, question: String) -> Result<BoxStream<proto::InspectResponse>, Status> {
        Ok(self.service.inspect(self.request(proto::InspectRequest { world, question })).await?.into_inner())
    }

    pub fn request<T>(&self, message: T) -> tonic::Request<T> {
        tonic::Request::from_parts(
            MetadataMap::from_headers(self.parts.headers.clone()),
            self.parts.extensions.clone(),
            message,
        )
    }
}

pub struct Failure(Status);

impl From<Status> for Failure {
    fn from(status: Status) -> Failure {
        Failure(status)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let code = match self.0.code() {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::InvalidArgument => StatusCode::BAD_REQUEST,
            Code::Aborted | Code::FailedPrecondition => StatusCode::CONFLICT,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        (code, self.0.message().to_owned()).into_response()
    }
}

pub type Answer = Result<Json<Value>, Failure>;
