//! The HTTP port: health probes, metrics and the inspector.

use axum::Router;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::{IncomingStream, Listener};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::mpsc;

use super::net::{Connection, Socket};
use super::service::Service;

/// `pages` are put behind the same guards as the metrics.
pub async fn serve(service: Service, pages: Router<Service>, connections: mpsc::Receiver<Connection>) {
    let guarded =
        pages.route("/metrics", get(metrics)).layer(middleware::from_fn_with_state(service.clone(), require_token));
    let routes = guarded
        .layer(middleware::from_fn(require_tls))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .with_state(service);
    _ = axum::serve(Accepted(connections), routes.into_make_service_with_connect_info::<Peer>()).await;
}

async fn readiness(State(service): State<Service>) -> (StatusCode, &'static str) {
    if service.context.unready.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n")
    } else {
        (StatusCode::OK, "ready\n")
    }
}

async fn metrics(State(service): State<Service>) -> impl IntoResponse {
    (
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        service.context.metrics.render(),
    )
}

async fn require_tls(ConnectInfo(peer): ConnectInfo<Peer>, request: Request, next: Next) -> Response {
    if peer.probes_only {
        (StatusCode::FORBIDDEN, "use https: only /healthz and /readyz answer without it\n").into_response()
    } else {
        next.run(request).await
    }
}

async fn require_token(State(service): State<Service>, mut request: Request, next: Next) -> Response {
    if let Some(bearer) = request.headers().get(header::AUTHORIZATION).and_then(basic_as_bearer) {
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
    }
    match service.tokens.role(request.headers().get(header::AUTHORIZATION).map(|header| header.as_bytes())) {
        Ok(role) => {
            request.extensions_mut().insert(role);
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

struct Accepted(mpsc::Receiver<Connection>);

impl Listener for Accepted {
    type Io = Box<dyn Socket>;
    type Addr = Peer;

    async fn accept(&mut self) -> (Box<dyn Socket>, Peer) {
        match self.0.recv().await {
            Some(Connection { socket, probes_only }) => (socket, Peer { probes_only }),
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> std::io::Result<Peer> {
        Ok(Peer { probes_only: false })
    }
}

#[derive(Clone, Copy, Debug)]
struct Peer {
    probes_only: bool,
}

impl Connected<IncomingStream<'_, Accepted>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Accepted>) -> Peer {
        *stream.remote_addr()
    }
}
