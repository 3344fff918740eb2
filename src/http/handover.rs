//! Gives a browser its token without putting that in a command line, which every user of the machine can read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use super::auth::bearer;
use super::problem::{Answer, Problem};
use super::tokens::{generate, hash};
use super::{Server, Shared};
use crate::Result;

/// Long enough for a browser to start.
const LIFETIME: Duration = Duration::from_secs(120);

/// The codes that have not been used.
#[derive(Default)]
pub struct Handovers(Mutex<Vec<Handover>>);

struct Handover {
    code_hash: String,
    token: String,
    made: Instant,
}

impl Handovers {
    fn open(&self) -> MutexGuard<'_, Vec<Handover>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|handover| handover.made.elapsed() < LIFETIME);
        all
    }
}

impl Server {
    /// A code for the page's link, as `/#once=CODE`. The page trades it for `token`, once and within two minutes.
    pub fn hand_over(&self, token: &str) -> Result<String> {
        let code = generate()?;
        self.0.handovers.open().push(Handover {
            code_hash: hash(&code),
            token: token.to_owned(),
            made: Instant::now(),
        });
        Ok(code)
    }
}

pub(super) async fn redeem(State(server): State<Arc<Shared>>, headers: HeaderMap) -> Answer<Json<Value>> {
    let code_hash = hash(bearer(&headers)?);
    let taken = server.handovers.open().extract_if(.., |handover| handover.code_hash == code_hash).next();
    let spent =
        || Problem::new(StatusCode::UNAUTHORIZED, "this link was used, or has expired. Use the one with a token");
    taken.map(|handover| Json(json!({ "token": handover.token }))).ok_or_else(spent)
}
