//! The pages' own JSON calls, which are no stable interface. Each is a gRPC call underneath, with its roles and forwarding.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Body;
use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use ergo_proto::server::arbiter_service_server::ArbiterService;
use ergo_proto::v1 as proto;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_stream::StreamExt;
use tonic::metadata::MetadataMap;
use tonic::{Code, Status};

use super::outline;
use crate::engine::VersionedPlan;
use crate::plan::source::{Source, UsedFiles};
use crate::plan::{Plan, PlanError, no_such_plan};
use crate::server::json;
use crate::server::runtime::run_long;
use crate::server::transport::{Role, Service, require};

/// Where a game in this process leaves what it last drew, as JSON.
pub type DemoMap = Arc<Mutex<String>>;

pub(super) fn routes(demo_map: DemoMap) -> Router<Service> {
    Router::new()
        .route("/home", get(home))
        .route("/survey", get(survey))
        .route("/watch", get(watch))
        .route("/map", get(async move || map(&demo_map)))
        .route("/plan", get(plan).post(put_plan))
        .route("/check", post(check))
}

/// The service, and who is calling it.
struct Caller {
    service: Service,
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
    async fn plan(&self, name: &str, version: u64) -> Result<Option<VersionedPlan>, Status> {
        require(&self.request(()), Role::Read)?.grant.allowance.check_plan(name)?;
        Ok(self.service.context.plans.get(name, version).await?)
    }

    fn request<T>(&self, message: T) -> tonic::Request<T> {
        tonic::Request::from_parts(
            MetadataMap::from_headers(self.parts.headers.clone()),
            self.parts.extensions.clone(),
            message,
        )
    }
}

struct Failure(Status);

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
            Code::Aborted => StatusCode::CONFLICT,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        (code, self.0.message().to_owned()).into_response()
    }
}

type Answer = Result<Json<Value>, Failure>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    name: String,
    agent: u64,
    version: u64,
}

/// `name` is where the page of worlds begins.
async fn home(caller: Caller, Query(asked): Query<Asked>) -> Answer {
    let worlds = caller
        .service
        .list_worlds(caller.request(proto::ListWorldsRequest { page_size: 100, page_token: asked.name }))
        .await?
        .into_inner();
    let plans = caller.service.list_plans(caller.request(proto::ListPlansRequest {})).await?.into_inner().plans;
    Ok(Json(json!({
        "worlds": worlds.worlds.iter().map(json::world).collect::<Value>(),
        "next": worlds.next_page_token,
        "plans": plans.iter().map(|plan| json!({ "name": plan.name, "version": plan.version })).collect::<Value>(),
    })))
}

async fn survey(caller: Caller, Query(asked): Query<Asked>) -> Answer {
    Ok(Json(json::survey(
        caller.service.survey(caller.request(proto::SurveyRequest { world: asked.name })).await?.get_ref(),
    )))
}

/// A line of JSON for each sample, and one for the ending.
async fn watch(caller: Caller, Query(asked): Query<Asked>) -> Result<Response, Failure> {
    let samples = caller
        .service
        .watch(caller.request(proto::WatchRequest { world: asked.name, agent: asked.agent }))
        .await?
        .into_inner();
    let lines = samples.map(|sample| {
        sample.map_or_else(|status| json!({ "ended": status.message() }), |sample| json::sample(&sample))
    });
    let body = Body::from_stream(lines.map(|line| Ok::<_, Infallible>(format!("{line}\n"))));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], body).into_response())
}

fn map(demo_map: &DemoMap) -> impl IntoResponse + use<> {
    let map = demo_map.lock().unwrap_or_else(PoisonError::into_inner).clone();
    ([(header::CONTENT_TYPE, "application/json")], if map.is_empty() { "null".to_owned() } else { map })
}

async fn plan(caller: Caller, Query(asked): Query<Asked>) -> Answer {
    let found = caller.plan(&asked.name, asked.version).await?;
    let found = found.ok_or_else(|| Status::not_found(no_such_plan(&asked.name, asked.version)))?;
    let plan = &found.plan;
    let outline = run_long(|| outline::of(plan));
    Ok(Json(
        json!({ "name": plan.name(), "version": found.version, "file_name": plan.file_name(), "source": plan.source(), "files": plan.source.files, "outline": outline }),
    ))
}

#[derive(Deserialize)]
struct Edit {
    source: String,
    file_name: String,
    #[serde(default)]
    files: UsedFiles,
    /// The plan and version that the editor began with.
    name: String,
    version: u64,
}

async fn check(caller: Caller, Json(edit): Json<Edit>) -> Answer {
    let source = Source { file_name: edit.file_name, text: edit.source, files: edit.files };
    let parsed = run_long(|| Plan::from_source(&source, &caller.service.context.settings.plan_limits()));
    let diagnostics = parsed.as_ref().map_or_else(PlanError::diagnostics, Plan::warnings);
    Ok(Json(
        json!({ "diagnostics": diagnostics.iter().map(json::diagnostic).collect::<Value>(), "outline": parsed.as_ref().ok().map(outline::of) }),
    ))
}

async fn put_plan(caller: Caller, Json(edit): Json<Edit>) -> Answer {
    let latest = caller.plan(&edit.name, 0).await?.map_or(edit.version, |latest| latest.version);
    if latest != edit.version {
        return Err(Status::aborted(format!(
            "version {latest} has appeared since this page was opened; copy your text, and load the page again"
        ))
        .into());
    }
    let put = caller
        .service
        .put_plan(caller.request(proto::PutPlanRequest {
            source: edit.source,
            file_name: edit.file_name,
            files: edit.files,
        }))
        .await?;
    let plan = put.into_inner().plan.unwrap_or_default();
    Ok(Json(json!({ "name": plan.name, "version": plan.version })))
}
