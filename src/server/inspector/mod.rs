//! The pages in the browser, built into the binary.
//!
//! Invariants:
//! - Each `/api` route is a gRPC call underneath, with its roles and forwarding, or is about plans' texts.
//! - It writes only within the watched folder, and never over a text that the page has not seen.
//! - Users' text is never markup, and another site can neither call nor frame the pages.

mod api;
mod caller;
mod editing;
mod plan_folder;

use std::net::IpAddr;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::transport::Service;
pub(super) use api::DemoMap;

macro_rules! files {
    ($($folder:literal: $($name:literal)*;)*) => { &[$($(($name, include_str!(concat!($folder, "/", $name))),)*)*] };
}

/// `vendor/update.sh` says where the last few come from.
const FILES: &[(&str, &str)] = files! {
    "web": "index.html" "style.css" "graph.css" "editor.css" "icon.svg" "main.js" "api.js" "dom.js" "canvas.js" "words.js"
        "worlds.js" "world.js" "shares.js" "map.js" "finder.js" "breakpoints.js"
        "agent.js" "timeline.js" "time.js" "triggers.js" "actions.js" "ramps.js" "plots.js" "state.js"
        "graph.js" "layout.js" "details.js" "reasons.js" "tests.js"
        "plan.js" "draft.js" "editor.js" "completion.js" "form.js" "foresight.js";
    "vendor": "codemirror.js" "codemirror.css" "toml.js" "show-hint.js" "show-hint.css" "dagre.min.js";
};

/// Even if a name did get into a page as markup, it could run and load nothing.
const POLICY: &str = "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

pub(super) fn routes(service: &Service, demo_map: DemoMap) -> Router<Service> {
    let pages = FILES.iter().fold(Router::new(), |router, &(name, text)| {
        let (path, kind) = match name.rsplit('.').next() {
            Some("html") => ("/".to_owned(), "text/html; charset=utf-8"),
            Some("css") => (format!("/{name}"), "text/css; charset=utf-8"),
            Some("svg") => (format!("/{name}"), "image/svg+xml"),
            _ => (format!("/{name}"), "text/javascript; charset=utf-8"),
        };
        router.route(&path, get(async move || ([(header::CONTENT_TYPE, kind)], text)))
    });
    // JSON can take six bytes for one, and a draft has each text twice.
    let body_limit = DefaultBodyLimit::max(12 * service.context.settings.max_plan_bytes.0 + 4096);
    pages
        .nest("/api", api::routes(demo_map).layer(body_limit))
        .layer(middleware::from_fn_with_state(service.clone(), refuse_other_sites))
}

/// A page of another site can send requests here, or can point its own name at this address.
async fn refuse_other_sites(State(service): State<Service>, request: Request, next: Next) -> Response {
    let (headers, uri) = (request.headers(), request.uri());
    let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    let host = text(header::HOST).or(uri.authority().map(Authority::as_str)).unwrap_or_default();
    let is_ours = host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || service.context.settings.http_hosts.0.iter().any(|ours| ours.eq_ignore_ascii_case(name))
    });
    if !is_ours {
        return (StatusCode::FORBIDDEN, "this host name is not in the setting http_hosts\n").into_response();
    }
    if text(header::ORIGIN)
        .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, origin)| !origin.eq_ignore_ascii_case(host)))
    {
        return (StatusCode::FORBIDDEN, "requests from other sites are refused\n").into_response();
    }
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, next.run(request).await).into_response()
}
