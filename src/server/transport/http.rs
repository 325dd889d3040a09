//! The HTTP port: health probes, metrics and the inspector.

use std::collections::HashMap;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::mpsc;

use super::net::Connection;
use super::service::Service;
use crate::server::error::ServerError;

/// Marks a request that came with no TLS to a port that has it.
#[derive(Clone, Copy)]
struct ProbesOnly;

/// `pages` are put behind the same guards as the metrics.
pub async fn serve(service: Service, pages: Router<Service>, mut connections: mpsc::Receiver<Connection>) {
    let mut http = hyper::server::conn::http1::Builder::new();
    // Also between two requests, so that no silent connection is kept.
    http.timer(TokioTimer::new()).header_read_timeout(service.context.settings.open_timeout.0);
    let guarded =
        pages.route("/metrics", get(metrics)).layer(middleware::from_fn_with_state(service.clone(), require_token));
    let routes = guarded
        .layer(middleware::from_fn(require_tls))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .with_state(service);
    let probes = routes.clone().layer(Extension(ProbesOnly));
    while let Some(Connection { socket, probes_only }) = connections.recv().await {
        let routes = TowerToHyperService::new(if probes_only { probes.clone() } else { routes.clone() });
        tokio::spawn(http.serve_connection(TokioIo::new(socket), routes));
    }
}

/// HAProxy leaves a server's connections alone if it fails with 404, and can end them for any other failure.
async fn readiness(
    State(service): State<Service>,
    Query(asked): Query<HashMap<String, String>>,
) -> (StatusCode, String) {
    let is_404_asked = asked.get("unready").is_some_and(|status| status == "404");
    let failure = if is_404_asked { StatusCode::NOT_FOUND } else { StatusCode::SERVICE_UNAVAILABLE };
    match service.context.unready_because() {
        None => (StatusCode::OK, "ready\n".to_owned()),
        Some(ServerError::ShuttingDown) => (failure, "shutting down\n".to_owned()),
        Some(cause) => (failure, format!("{cause}\n")),
    }
}

async fn metrics(State(service): State<Service>) -> impl IntoResponse {
    (
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        service.context.render_metrics(),
    )
}

async fn require_tls(request: Request, next: Next) -> Response {
    if request.extensions().get::<ProbesOnly>().is_some() {
        (StatusCode::FORBIDDEN, "use https: only /healthz and /readyz answer without it\n").into_response()
    } else {
        next.run(request).await
    }
}

async fn require_token(State(service): State<Service>, mut request: Request, next: Next) -> Response {
    if let Some(bearer) = request.headers().get(header::AUTHORIZATION).and_then(basic_as_bearer) {
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
    }
    match service.gate.pass(request.headers().get(header::AUTHORIZATION).map(|header| header.as_bytes())) {
        Ok(pass) => {
            request.extensions_mut().insert(pass);
            next.run(request).await
        }
        Err(status) => (
            StatusCode::UNAUTHORIZED,
            [(header::WWW_AUTHENTICATE, "Basic realm=\"ERGO: give a token as the password\"")],
            status.message().to_owned(),
        )
            .into_response(),
    }
}

/// A browser can ask for a password, but not for a bearer token.
fn basic_as_bearer(header: &HeaderValue) -> Option<HeaderValue> {
    let pair = String::from_utf8(BASE64_STANDARD.decode(header.to_str().ok()?.strip_prefix("Basic ")?).ok()?).ok()?;
    HeaderValue::from_str(&format!("Bearer {}", pair.split_once(':')?.1)).ok()
}
