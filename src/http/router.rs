//! Which path leads where, and what stands in front of it.

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Extension, Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use super::auth::Caller;
use super::problem::{Answer, Problem};
use super::route::{Route, check_query};
use super::{Shared, admin, auth, edge, handover, metrics, openapi, page, ready, routes};
use crate::mcp::Handler;

pub(super) fn router(server: &Arc<Shared>) -> Router {
    let document = Json(openapi());
    let for_admins = table(admin::routes()).route_layer(from_fn_with_state(Arc::clone(server), admin::authorise));
    let needs_token = table(routes::all())
        .route("/mcp", any(mcp).with_state(Arc::clone(server)))
        // `auth` has read the body within its own limit, unless it is an upload, which has one too.
        .layer(DefaultBodyLimit::disable())
        .route_layer(from_fn_with_state(Arc::clone(server), auth::authorise));
    Router::new()
        .route("/health", get(async || Json(json!({ "status": "ok" }))))
        .route("/ready", get(ready::answer).with_state(Arc::clone(server)))
        .route("/metrics", get(metrics::serve).with_state(Arc::clone(server)))
        .route("/openapi.json", get(async || document))
        .route("/handover", post(handover::redeem).with_state(Arc::clone(server)))
        .route("/", get(async || asset("index.html")))
        .route("/assets/{name}", get(async |name: Result<Path<String>, PathRejection>| asset(&name?.0)))
        .merge(needs_token)
        .merge(for_admins)
        .fallback(async || no_route())
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path takes another method. The Allow header lists them")
        })
        .layer(from_fn_with_state(Arc::clone(server), edge::guard))
}

fn table(routes: Vec<Route>) -> Router {
    routes.into_iter().fold(Router::new(), |router, route| router.route(route.path, route.handler))
}

/// It keeps no sessions, so no request can ride on another's. `Host` and `Origin` have been checked.
async fn mcp(
    State(server): State<Arc<Shared>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Answer<impl IntoResponse> {
    check_query(request.uri(), &[])?;
    let handler =
        Handler::new(caller.ibid.assistant().read_only(caller.read_only)).remote().reword(server.config.reword);
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    Ok(StreamableHttpService::new(move || Ok(handler.clone()), sessions, config.disable_allowed_hosts())
        .handle(request)
        .await)
}

fn asset(name: &str) -> Answer<impl IntoResponse + use<>> {
    page::file(name).map(|(kind, body)| ([(CONTENT_TYPE, kind)], body)).ok_or_else(no_route)
}

fn no_route() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "there is no such path. /openapi.json lists them")
}
