//! Every error, as JSON with a status.

use std::fmt::Display;
use std::io;
use std::ops::RangeInclusive;

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::header::{CONTENT_LENGTH, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::task::JoinError;

use crate::Error;
use crate::mcp::Reword;

pub type Answer<T> = Result<T, Problem>;

/// Each status that an error may have, with its code and its meaning.
pub const KINDS: [(StatusCode, &str, &str); 12] = [
    (StatusCode::BAD_REQUEST, "invalid", "A parameter or the body is not valid"),
    (StatusCode::UNAUTHORIZED, "unauthorized", "The token is missing, unknown or revoked"),
    (StatusCode::FORBIDDEN, "forbidden", "The token does not reach this, or the Host or Origin is foreign"),
    (StatusCode::NOT_FOUND, "not_found", "It does not exist, or cannot be seen from this viewpoint"),
    (StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "The path takes another method"),
    (StatusCode::REQUEST_TIMEOUT, "timeout", "The body took too long to arrive"),
    (
        StatusCode::CONFLICT,
        "unconfirmed",
        "It would erase something, and needs `confirm`. As `exists`, a name is taken",
    ),
    (StatusCode::PAYLOAD_TOO_LARGE, "too_large", "The body is too large"),
    (StatusCode::TOO_MANY_REQUESTS, "too_many_requests", "This user has too many requests in hand"),
    (StatusCode::INTERNAL_SERVER_ERROR, "internal", "The store or the server failed"),
    (StatusCode::SERVICE_UNAVAILABLE, "unavailable", "The server is full or stopping, or has no model or no database"),
    (StatusCode::INSUFFICIENT_STORAGE, "disk_full", "The server's disk is full"),
];

/// Why a request failed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    error: Cause,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
struct Cause {
    /// A stable word for programs, such as `not_found`.
    code: &'static str,
    /// The cause and the next step, for people.
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let code = KINDS.iter().find(|kind| kind.0 == status).map_or("invalid", |kind| kind.1);
        Self { status, error: Cause { code, message: message.into() } }
    }

    pub fn exists(message: &str) -> Self {
        Self { status: StatusCode::CONFLICT, error: Cause { code: "exists", message: message.into() } }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    /// A panic. Its own message is withheld, as it may quote stored text.
    pub fn bug() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "ibid hit a bug. Please report the line in the server's log")
    }

    pub fn malformed(why: &str) -> Self {
        Self::invalid(format!("{why}. /openapi.json describes what this route takes"))
    }
}

/// A number from a request, if it lies in `range`.
pub fn bounded<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Answer<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Problem::invalid(format!("{name} is {value}. Give a number from {} to {}", range.start(), range.end())))
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Extension(self.clone()), Json(&self)).into_response();
        let (name, value) = match self.status {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

/// If the response is a problem, passes its message through `reword`.
pub fn reworded(mut response: Response, reword: Reword) -> Response {
    if let Some(mut problem) = response.extensions_mut().remove::<Problem>() {
        problem.error.message = reword(&problem.error.message);
        response.headers_mut().remove(CONTENT_LENGTH);
        *response.body_mut() = Json(problem).into_response().into_body();
    }
    response
}

fn status_of(error: &io::Error) -> StatusCode {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => StatusCode::INSUFFICIENT_STORAGE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Invalid(_) => StatusCode::BAD_REQUEST,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Model { .. } | Error::Unavailable { .. } => StatusCode::SERVICE_UNAVAILABLE,
            Error::Io { source, .. } => status_of(source),
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.without_paths())
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::new(status_of(&error), format!("a temporary file failed: {}. Check the server's disk", error.kind()))
    }
}

impl From<JoinError> for Problem {
    fn from(_: JoinError) -> Self {
        Self::bug()
    }
}

impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Self {
        Self::malformed(&rejection.body_text())
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self::malformed(&rejection.body_text())
    }
}

impl From<JsonRejection> for Problem {
    fn from(rejection: JsonRejection) -> Self {
        Self::malformed(&rejection.body_text())
    }
}
