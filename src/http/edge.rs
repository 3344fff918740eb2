//! What every request passes: the checks of Host and Origin, the security headers, its id, and the log.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::problem::{Answer, Problem, reworded};
use super::{Config, Shared};
use crate::{Error, Result, advice};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";
const ALWAYS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
    ("vary", "origin"),
];
const PREFLIGHT: [(&str, &str); 3] = [
    ("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE"),
    // The wildcard alone does not cover `authorization`.
    ("access-control-allow-headers", "authorization, *"),
    ("access-control-max-age", "600"),
];
const REQUEST_ID: &str = "x-request-id";

/// One answered request, for a log. It holds nothing that a user said or named.
#[derive(Debug)]
#[non_exhaustive]
pub struct Served<'a> {
    /// As the answer's `X-Request-Id` gives it.
    pub id: &'a str,
    /// The request's method, or `OTHER` for one that HTTP does not define.
    pub method: &'a Method,
    /// The route's pattern, as in `/v1/chats/{chat_id}`, if one matched.
    pub route: Option<&'a str>,
    /// The answer's status.
    pub status: StatusCode,
    /// How long it took.
    pub elapsed: Duration,
}

/// The name in a Host header or the configuration, without its port.
pub fn host_name(text: &str) -> Result<String> {
    let authority = text.parse::<Authority>().ok().filter(|_| !text.contains(['@', '*']));
    let name = authority.map(|authority| authority.host().trim_matches(['[', ']']).to_ascii_lowercase());
    name.ok_or_else(|| Error::Invalid(format!("{text:?} is not a host. Give a name alone, such as memory.example")))
}

/// An origin as a browser spells it.
pub fn origin(text: &str) -> Result<String> {
    let text = text.trim_end_matches('/');
    match text.split_once("://") {
        Some((_, host)) if host_name(host).is_ok() => Ok(text.to_ascii_lowercase()),
        _ => Err(Error::Invalid(format!(
            "{text:?} is not an origin. Give a scheme, a host and any port, such as https://app.example:8443"
        ))),
    }
}

impl Config {
    /// A page elsewhere can point a name of its own at this machine, so only known names are answered.
    fn is_own(&self, name: &str) -> bool {
        let is_bound = |ip: IpAddr| ip.is_loopback() || ip == self.bound || self.bound.is_unspecified();
        name == "localhost" || name.parse().is_ok_and(is_bound) || self.hosts.iter().any(|known| known == name)
    }

    /// Returns the request's origin, if it is another one that is allowed.
    fn check(&self, request: &Request) -> Answer<Option<HeaderValue>> {
        let headers = request.headers();
        let host = match headers.get(header::HOST) {
            Some(host) => host.to_str().unwrap_or_default(),
            // A program that mounts the router may speak HTTP/2, which has no such header.
            None => request.uri().authority().map_or("", Authority::as_str),
        };
        if !host_name(host).is_ok_and(|name| self.is_own(&name)) {
            return Err(Problem::forbidden(format!("the server does not answer to this Host. {}", advice::ALLOW_HOST)));
        }
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(None) };
        let spelled = origin.to_str().unwrap_or_default().to_ascii_lowercase();
        match spelled.split_once("://") {
            Some(("http" | "https", from)) if from.eq_ignore_ascii_case(host) => Ok(None),
            _ if self.origins.contains(&spelled) => Ok(Some(origin.clone())),
            _ => Err(Problem::forbidden(format!("the server does not answer this Origin. {}", advice::ALLOW_ORIGIN))),
        }
    }

    async fn answer(&self, request: Request, next: Next) -> Answer<Response> {
        let Some(origin) = self.check(&request)? else { return Ok(isolated(next.run(request)).await) };
        let response = match *request.method() {
            Method::OPTIONS => (StatusCode::NO_CONTENT, PREFLIGHT).into_response(),
            _ => isolated(next.run(request)).await,
        };
        let exposed = [(header::ACCESS_CONTROL_EXPOSE_HEADERS, "*")];
        Ok(([(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)], exposed, response).into_response())
    }
}

/// On a task of its own, a panic is one 500, and work keeps its place in the queue after its client has left.
async fn isolated(work: impl Future<Output = Response> + Send + 'static) -> Response {
    tokio::spawn(work).await.map_err(Problem::from).into_response()
}

/// The caller's own if it is a UUID or the like, which holds no words, and otherwise a new one.
fn request_id(request: &Request) -> String {
    let is_opaque = |id: &&str| (16..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_opaque);
    // The hasher's keys come from the system, so that two servers share no ids.
    given.map_or_else(|| format!("{:016x}", RandomState::new().hash_one(fastrand::u64(..))), str::to_owned)
}

/// A client may put any word in place of a method.
fn known_method(method: &Method) -> Method {
    match method.as_str() {
        "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | "OPTIONS" | "TRACE" | "CONNECT" => method.clone(),
        _ => Method::from_bytes(b"OTHER").unwrap_or_default(),
    }
}

pub(super) async fn guard(State(server): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let (started, method, id) = (Instant::now(), known_method(request.method()), request_id(&request));
    // The path itself may hold a chat's id or a project's name.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = (ALWAYS, [(REQUEST_ID, &*id)], server.config.answer(request, next).await).into_response();
    let (route, status) = (route.as_ref().map(MatchedPath::as_str), response.status());
    let served = Served { id: &id, method: &method, route, status, elapsed: started.elapsed() };
    server.metrics.count_answer(&served);
    (server.config.log)(&served);
    reworded(response, server.config.reword)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_a_500_that_quotes_nothing() {
        let response = isolated(async { panic!("private words") }).await;
        assert_eq!(response.status(), StatusCode::INTERNAL_SERVER_ERROR);
        let body = axum::body::to_bytes(response.into_body(), 1000).await.unwrap();
        let body = str::from_utf8(&body).unwrap();
        assert!(body.contains(r#""code":"internal""#) && !body.contains("private"), "{body}");
    }
}
