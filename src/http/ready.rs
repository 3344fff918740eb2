//! Tells a load balancer whether to send requests. It needs no token, so its reasons name nothing.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::Shared;
use super::problem::{Answer, Problem};
use crate::types::Policy;
use crate::util::files;

/// It works in place, so that a request without a token never takes a worker.
pub(super) async fn answer(State(server): State<Arc<Shared>>) -> Answer<Json<Value>> {
    let home = &server.users.home;
    let why_not = match () {
        () if server.stopping.is_cancelled() => "the server is stopping. Try again shortly",
        () if Policy::of(home).is_err() => "the organisation's policy cannot be read. Check policy.json in the home",
        () if home.exists() && files::draft_for(&home.join("ready")).is_err() => {
            "the home cannot be written to. Check its owner, and the disk"
        }
        () => return Ok(Json(json!({ "status": "ready" }))),
    };
    Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, why_not))
}
