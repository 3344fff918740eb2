//! What every request passes: the checks of Host and Origin, the security headers, and the log.

use std::io::{self, Write};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ibid::jiff::Timestamp;

use super::Server;
use super::problem::{Answer, Problem};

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

pub struct Edge {
    pub bound: IpAddr,
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
    pub quiet: bool,
}

/// The name in a Host header or an `--allow-host`, without its port.
pub fn host_name(text: &str) -> Result<String, &'static str> {
    let authority = text.parse::<Authority>().ok().filter(|_| !text.contains(['@', '*']));
    let name = authority.map(|authority| authority.host().trim_matches(['[', ']']).to_ascii_lowercase());
    name.ok_or("give a host name alone, such as memory.example")
}

/// An `--allow-origin`, as a browser spells it.
pub fn origin(text: &str) -> Result<String, &'static str> {
    let text = text.trim_end_matches('/');
    match text.split_once("://") {
        Some((_, host)) if host_name(host).is_ok() => Ok(text.to_ascii_lowercase()),
        _ => Err("give a scheme, a host and any port, such as https://app.example:8443"),
    }
}

impl Edge {
    /// A page elsewhere can point a name of its own at this machine, so only known names are answered.
    fn is_own(&self, name: &str) -> bool {
        let is_bound = |ip: IpAddr| ip.is_loopback() || ip == self.bound || self.bound.is_unspecified();
        name == "localhost" || name.parse().is_ok_and(is_bound) || self.hosts.iter().any(|known| known == name)
    }

    /// Returns the request's origin, if it is another one that is allowed.
    fn check(&self, headers: &HeaderMap) -> Answer<Option<HeaderValue>> {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !host_name(host).is_ok_and(|name| self.is_own(&name)) {
            return Err(Problem::forbidden("the server does not answer to this Host. --allow-host adds one"));
        }
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(None) };
        let spelled = origin.to_str().unwrap_or_default().to_ascii_lowercase();
        match spelled.split_once("://") {
            Some(("http" | "https", from)) if from.eq_ignore_ascii_case(host) => Ok(None),
            _ if self.origins.contains(&spelled) => Ok(Some(origin.clone())),
            _ => Err(Problem::forbidden("the server does not answer this Origin. --allow-origin adds one")),
        }
    }

    async fn answer(&self, request: Request, next: Next) -> Answer<Response> {
        let Some(origin) = self.check(request.headers())? else { return Ok(isolated(next.run(request)).await) };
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

pub(super) async fn guard(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    // The path itself may hold a chat's id or a project's name.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = (ALWAYS, server.edge.answer(request, next).await).into_response();
    if !server.edge.quiet || response.status().is_server_error() {
        let (route, status) = (route.as_ref().map_or("-", MatchedPath::as_str), response.status().as_u16());
        let line = format!(
            "{:.3} {method:.7} {route} {status} {}ms\n",
            Timestamp::now(),
            started.elapsed().as_millis(),
            method = method.as_str()
        );
        let _ = io::stderr().write_all(line.as_bytes());
    }
    response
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
