//! Which path leads where, and what stands in front of it.

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Path};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use super::problem::{Answer, Problem};
use super::{Server, auth, edge, openapi, page, routes};

pub(super) fn router(server: &Arc<Server>) -> Router {
    let routes = routes::all();
    let document = Json(openapi::document(&routes));
    let api = routes.into_iter().fold(Router::new(), |api, route| api.route(route.path, route.handler));
    let needs_token = api
        .route_service("/mcp", crate::mcp::over_http())
        // `auth` has read the body, within its own limit.
        .layer(DefaultBodyLimit::disable())
        .route_layer(from_fn_with_state(Arc::clone(server), auth::authorise));
    Router::new()
        .route("/health", get(async || Json(json!({ "status": "ok" }))))
        .route("/openapi.json", get(async || document))
        .route("/", get(async || asset("index.html")))
        .route("/assets/{name}", get(async |name: Result<Path<String>, PathRejection>| asset(&name?.0)))
        .merge(needs_token)
        .fallback(async || no_route())
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path takes another method. The Allow header lists them")
        })
        .layer(from_fn_with_state(Arc::clone(server), edge::guard))
}

fn asset(name: &str) -> Answer<impl IntoResponse + use<>> {
    page::file(name).map(|(kind, body)| ([(CONTENT_TYPE, kind)], body)).ok_or_else(no_route)
}

fn no_route() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "there is no such path. /openapi.json lists them")
}
