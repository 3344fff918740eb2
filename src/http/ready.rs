//! Tells a load balancer whether to send requests. It needs no token, so its reasons name nothing.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::Shared;
use super::lookups::look_up;
use super::problem::{Answer, Problem};

pub(super) async fn answer(State(server): State<Arc<Shared>>) -> Answer<Json<Value>> {
    let why_not = match server.stopping.is_cancelled() {
        true => Some("the server is stopping. Try again shortly"),
        false => look_up(&server, |server| Ok(server.registry.why_unready())).await?,
    };
    why_not
        .map_or(Ok(Json(json!({ "status": "ready" }))), |why| Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, why)))
}
