//! One route: a plain function, whose types give both its axum handler and its OpenAPI operation.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::rejection::PathRejection;
use axum::extract::{Extension, Path, Query};
use axum::http::{Method, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::auth::Caller;
use super::openapi;
use super::problem::{Answer, Problem};
use super::upload::Upload;

/// In place of a path parameter, a query or a body that a route does not take.
#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

pub trait Input: DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for T {}

pub trait Reply: IntoResponse + 'static {
    /// The `content` of its OpenAPI response.
    fn content(schemas: &mut SchemaGenerator) -> Value;
}

impl<T: Serialize + JsonSchema + 'static> Reply for Json<T> {
    fn content(schemas: &mut SchemaGenerator) -> Value {
        json!({ "application/json": { "schema": schemas.subschema_for::<T>() } })
    }
}

/// Takes the path's parameter, the query and the body. It may block.
type Work<C, P, Q, B, R> = fn(&C, P, Q, B) -> Answer<R>;

/// Whom the check in front of a route has let through.
pub trait Asker: Clone + Send + Sync + 'static {
    fn is_read_only(&self) -> bool;
}

impl Asker for Caller {
    fn is_read_only(&self) -> bool {
        self.read_only
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Reads,
    Writes,
}

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    pub access: Access,
    pub describe: fn(&Self, &mut SchemaGenerator) -> Value,
    pub handler: MethodRouter,
}

pub fn route<C: Asker, P: Input, Q: Input, B: Input, R: Reply>(
    (method, path): (Method, &'static str),
    name: &'static str,
    access: Access,
    work: Work<C, P, Q, B, R>,
    summary: &'static str,
) -> Route {
    let parameters: Arc<[String]> = openapi::fields::<Q>().into_iter().map(|(name, _)| name).collect();
    // Every other body refuses an unknown field by itself.
    let takes_body = !openapi::fields::<B>().is_empty();
    let handle = move |Extension(caller): Extension<C>, path: Result<Path<P>, PathRejection>, uri: Uri, body: Bytes| async move {
        check_access(&caller, access)?;
        check_query(&uri, &parameters)?;
        if !takes_body && let Some((name, _)) = parse::<BTreeMap<String, IgnoredAny>>(&body)?.pop_first() {
            return Err(Problem::malformed(&format!("unknown field `{name:.80}`: this route takes no body")));
        }
        let (Path(path), Query(query)) = (path?, Query::try_from_uri(&uri)?);
        let answer = move || Ok(work(&caller, path, query, parse(&body)?)?.into_response());
        tokio::task::spawn_blocking(answer).await?
    };
    let (describe, handler) = (openapi::operation::<P, Q, B, R>, on(filter(&method), handle));
    Route { method, path, name, summary, access, describe, handler }
}

/// A route that writes, and whose body is a file.
pub fn upload<Q: Input, R: Reply>(
    (method, path): (Method, &'static str),
    name: &'static str,
    work: fn(&Caller, Q, &mut Upload) -> Answer<R>,
    summary: &'static str,
) -> Route {
    let parameters: Arc<[String]> = openapi::fields::<Q>().into_iter().map(|(name, _)| name).collect();
    let handle = move |Extension(caller): Extension<Caller>, uri: Uri, body: Body| async move {
        let (mut file, (answered, answer)) =
            (Upload::new(body, caller.stopping.clone())?, tokio::sync::oneshot::channel());
        // Not one of the pool's threads, which slow senders could take all of.
        std::thread::Builder::new()
            .spawn(move || {
                let checked = check_access(&caller, Access::Writes).and_then(|()| check_query(&uri, &parameters));
                let reply = checked.and_then(|()| work(&caller, Query::try_from_uri(&uri)?.0, &mut file));
                let _ = answered.send(file.finish().and(reply).into_response());
            })
            .map_err(|_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the server is full. Try again shortly"))?;
        answer.await.map_err(|_| Problem::bug())
    };
    let describe = openapi::upload::<Q, R>;
    let handler = on(filter(&method), handle);
    Route { method, path, name, summary, access: Access::Writes, describe, handler }
}

fn filter(method: &Method) -> MethodFilter {
    MethodFilter::try_from(method.clone()).expect("the table holds only standard methods")
}

fn check_access(caller: &impl Asker, access: Access) -> Answer<()> {
    match caller.is_read_only() && access == Access::Writes {
        true => Err(Problem::forbidden("the token is read-only. Use one that may write")),
        false => Ok(()),
    }
}

/// A mistyped filter would otherwise widen the answer. Every route takes `in` and `account`.
pub fn check_query(uri: &Uri, known: &[String]) -> Answer<()> {
    let Query(given) = Query::<Vec<(String, String)>>::try_from_uri(uri)?;
    match given.iter().find(|(name, _)| name != "in" && name != "account" && !known.contains(name)) {
        Some((name, _)) => Err(Problem::malformed(&format!("unknown parameter `{name:.80}`"))),
        None => Ok(()),
    }
}

/// No body counts as `{}`. The content type is not checked: the token is what keeps other sites' forms out.
fn parse<B: DeserializeOwned>(body: &[u8]) -> Answer<B> {
    match body.trim_ascii_start().first() {
        None => Ok(Json::from_bytes(b"{}")?.0),
        Some(b'{') => Ok(Json::from_bytes(body)?.0),
        // serde would fill a struct's fields from an array, in order.
        Some(_) => Err(Problem::invalid("the body is not a JSON object. /openapi.json describes it")),
    }
}
