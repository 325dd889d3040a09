//! The pages' own JSON calls, which are no stable interface.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Body;
use axum::extract::Query;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use ergo_proto::server::arbiter_service_server::ArbiterService;
use ergo_proto::v1 as proto;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_stream::StreamExt;

use super::caller::{Answer, Caller, Failure};
use super::editing;
use crate::server::json;
use crate::server::transport::Service;

/// Where a game in this process leaves what it last drew, as JSON.
pub type DemoMap = Arc<Mutex<String>>;

pub(super) fn routes(demo_map: DemoMap) -> Router<Service> {
    Router::new()
        .route("/home", get(home))
        .route("/survey", get(survey))
        .route("/ask", post(ask))
        .route("/map", get(async move || map(&demo_map)))
        .route("/schema", get(async || include_str!("../../../schema/plan.schema.json")))
        .route("/plan", get(editing::open).post(editing::apply))
        .route("/check", post(editing::check))
        .route("/save", post(editing::save))
        .route("/test", post(editing::make_test))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    name: String,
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

/// A line of JSON for each part of the answer, and one for an error that ends it.
async fn ask(caller: Caller, Query(asked): Query<Asked>, question: String) -> Result<Response, Failure> {
    let lines = caller.ask(asked.name, question).await?.map(|line| {
        let line = line.map_or_else(|status| json!({ "ended": status.message() }).to_string(), |line| line.answer);
        Ok::<_, Infallible>(line + "\n")
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}

fn map(demo_map: &DemoMap) -> impl IntoResponse + use<> {
    let map = demo_map.lock().unwrap_or_else(PoisonError::into_inner).clone();
    ([(header::CONTENT_TYPE, "application/json")], if map.is_empty() { "null".to_owned() } else { map })
}
