//! Finds out whose request it is, and gives it that user's store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{MatchedPath, Query, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Shared;
use super::acting::for_user;
use super::listen::GRACE;
use super::problem::{Answer, Problem};
use super::routes::UPLOADS;
use super::tokens::Grant;
use crate::{Error, Ibid, advice};

const MAX_BODY_MIB: usize = 4;
/// Asking a database again would take about as long as this.
const NO_WAIT: Duration = Duration::from_millis(1);
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize, JsonSchema)]
pub struct Viewpoint {
    /// Look from inside this project. A token that is fixed to a project takes no other.
    #[serde(rename = "in")]
    #[schemars(length(min = 1))]
    project: Option<String>,
    /// Look from outside any project, although the server was started inside one.
    #[serde(default)]
    account: bool,
}

/// An authorised request's view of its user's store.
#[derive(Clone)]
pub struct Caller {
    /// From the request's viewpoint.
    pub ibid: Ibid,
    /// From outside any project. It is for checks: nothing that it reads may reach the caller.
    pub owner: Ibid,
    pub project: Option<String>,
    pub fixed_project: Option<String>,
    pub read_only: bool,
    /// The server's clock, if it is not the system's.
    pub fixed_now: Option<Timestamp>,
    pub stopping: CancellationToken,
}

impl Caller {
    /// Refuses a token that is fixed to a project.
    pub fn whole_store(&self) -> Answer<&Ibid> {
        match &self.fixed_project {
            Some(project) => Err(beyond(project)),
            None => Ok(&self.ibid),
        }
    }
}

pub fn beyond(project: &str) -> Problem {
    Problem::forbidden(format!("this reaches beyond {project:?}, which the token is fixed to. Use another token"))
}

pub(super) async fn authorise(State(server): State<Arc<Shared>>, request: Request, next: Next) -> Answer<Response> {
    let (mut head, body) = request.into_parts();
    let ((grant, mut life), checked) = (for_user(&server, &head.headers).await?, Instant::now());
    let Query(Viewpoint { project, account }) = Query::try_from_uri(&head.uri)?;
    let project = match (&grant.project, project) {
        (_, Some(_)) if account => return Err(Problem::invalid("`in` and `account` are both given. Omit one")),
        (Some(fixed), None) if account => return Err(beyond(fixed)),
        (None, None) if account => None,
        (_, Some(asked)) if asked.is_empty() => {
            return Err(Problem::invalid("`in` is empty. Name a project, or omit it"));
        }
        (Some(fixed), Some(asked)) if *fixed != asked => return Err(beyond(fixed)),
        (fixed, asked) => fixed.clone().or(asked).or_else(|| server.config.viewpoint.clone()),
    };
    let ticket = server.queue.join(&grant.user)?;
    let is_upload = head.extensions.get::<MatchedPath>().is_some_and(|route| route.as_str().ends_with(UPLOADS));
    let body = if is_upload { body } else { receive(&server, body).await?.into() };
    let (fixed_now, stopping) = (server.config.now.as_ref().map(|now| now.timestamp()), server.stopping.clone());
    let _turn = ticket.turn().await;
    // The token or its user may have gone while the request waited.
    if !server.lookups.are_remote() || checked.elapsed() > NO_WAIT {
        life = for_user(&server, &head.headers).await?.1;
    }
    let owner = match server.stores.if_open(&grant.user, life) {
        Some(open) => open,
        None => spawn_blocking(move || server.stores.open(&grant.user, life)).await??,
    };
    let store = Arc::clone(&owner.store);
    let ibid = project.as_ref().map_or_else(|| owner.clone(), |project| owner.within(project));
    let (fixed_project, read_only) = (grant.project, grant.read_only);
    head.extensions.insert(Caller { ibid, owner, project, fixed_project, read_only, fixed_now, stopping });
    let response = next.run(Request::from_parts(head, body)).await;
    // Whatever came of it, that is not for a user who was deleted meanwhile.
    Ok(store.ledger.check_user().map(|()| response)?)
}

fn refused(why: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, why)
}

pub(super) fn bearer(headers: &HeaderMap) -> Answer<&str> {
    let (_, token) = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(|| refused("there is no token. Send `Authorization: Bearer TOKEN`"))?;
    Ok(token.trim())
}

/// Call it through [`look_up`](super::lookups::look_up).
pub(super) fn grant(server: &Shared, headers: &HeaderMap) -> Answer<Grant> {
    // The cause would tell a stranger where the home is.
    let grant = server.accepted.grant(bearer(headers)?).map_err(|error| match error {
        Error::Unavailable { .. } | Error::NewerFormat { .. } => error.into(),
        _ => Problem::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("the tokens cannot be read. {} to see why", advice::LIST_TOKENS),
        ),
    })?;
    grant.ok_or_else(|| refused(&format!("the token is unknown, or was revoked. {}", advice::CREATE_TOKEN)))
}

/// Waits for a body, or for the next part of an upload.
pub(super) async fn in_time<T>(stopping: &CancellationToken, arrival: impl Future<Output = T>) -> Answer<T> {
    let out_of_grace = async {
        stopping.cancelled().await;
        sleep(GRACE).await;
    };
    let received = tokio::select! {
        received = timeout(BODY_TIMEOUT, arrival) => received.ok(),
        () = out_of_grace => None,
    };
    received.ok_or_else(|| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time. Send it again"))
}

pub(super) async fn receive(server: &Shared, body: Body) -> Answer<Bytes> {
    in_time(&server.stopping, to_bytes(body, MAX_BODY_MIB << 20)).await?.map_err(
        |error| match std::error::Error::source(&error) {
            Some(cause) if cause.is::<http_body_util::LengthLimitError>() => Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the body is over {MAX_BODY_MIB} MiB. Send it in parts, or {}", advice::IMPORT),
            ),
            _ => Problem::invalid("the body broke off. Send it again"),
        },
    )
}
