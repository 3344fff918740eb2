//! The OpenAPI 3.1 document, from the routes' own types.

use axum::Json;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::acting::USER_HEADER;
use super::auth::Viewpoint;
use super::problem::{KINDS, Problem};
use super::route::{Access, Nothing, Reply, Route};

/// The OpenAPI 3.1 document of every route.
pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.for_serialize().into_generator();
    let mut paths = probes();
    for route in super::routes::all().iter().chain(&super::admin::routes()) {
        let mut operation = (route.describe)(route, &mut schemas);
        match operation["parameters"].as_array_mut() {
            Some(parameters) if route.path.starts_with("/admin/") => {
                parameters.retain(|parameter| in_query::<Viewpoint>().all(|viewpoint| viewpoint != *parameter));
                operation["security"] = json!([{ "admin": [] }]);
            }
            Some(parameters) => parameters.push(json!({
                "name": USER_HEADER, "in": "header", "schema": { "type": "string" },
                "description": "The user whom a service token acts for, percent-encoded.",
            })),
            None => {}
        }
        paths[route.path][route.method.as_str().to_lowercase()] = operation;
    }
    let bearer = |whose: &str| json!({ "type": "http", "scheme": "bearer", "description": whose });
    let content = Json::<Problem>::content(&mut schemas);
    let problems = KINDS.map(|(_, code, meaning)| (code.into(), json!({ "description": meaning, "content": content })));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "ibid", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": bearer("A user's token, or a service token"),
                "admin": bearer("An administrator's token"),
                "metrics": bearer("A metrics token"),
            },
            "responses": Map::from_iter(problems),
            "schemas": schemas.take_definitions(true),
        },
    })
}

/// The paths that are in neither table.
fn probes() -> Value {
    let saying = |status: &str| {
        let schema =
            json!({ "type": "object", "properties": { "status": { "const": status } }, "required": ["status"] });
        json!({ "description": "It does", "content": { "application/json": { "schema": schema } } })
    };
    let problem = |code: &str| json!({ "$ref": format!("#/components/responses/{code}") });
    json!({
        "/health": { "get": {
            "operationId": "health", "summary": "Answers while the server runs", "security": [],
            "responses": { "200": saying("ok") },
        } },
        "/ready": { "get": {
            "operationId": "ready", "summary": "Answers while the server can take requests", "security": [],
            "responses": { "200": saying("ready"), "503": problem("unavailable") },
        } },
        "/metrics": { "get": {
            "operationId": "metrics", "summary": "Counts for Prometheus",
            "security": [{ "metrics": [] }, { "admin": [] }],
            "responses": {
                "200": { "description": "Done", "content": { "text/plain": {} } },
                "401": problem("unauthorized"), "403": problem("forbidden"),
            },
        } },
    })
}

pub fn operation<P: JsonSchema, Q: JsonSchema, B: JsonSchema, R: Reply>(
    route: &Route,
    schemas: &mut SchemaGenerator,
) -> Value {
    let in_path = route.path.split(['{', '}']).nth(1);
    let in_path = in_path.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": input::<P>() }));
    let parameters: Vec<Value> = in_path.into_iter().chain(in_query::<Q>()).chain(in_query::<Viewpoint>()).collect();
    let mut responses = json!({ "200": { "description": "Done", "content": R::content(schemas) } });
    for (status, code, _) in KINDS {
        responses[status.as_str()] = json!({ "$ref": format!("#/components/responses/{code}") });
    }
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "tags": [if route.access == Access::Writes { "writes" } else { "reads" }],
        "parameters": parameters,
        "responses": responses,
    });
    let body = input::<B>();
    if body.get("properties").is_some() {
        let required = body.get("required").is_some();
        operation["requestBody"] =
            json!({ "required": required, "content": { "application/json": { "schema": body } } });
    }
    operation
}

pub fn upload<Q: JsonSchema, R: Reply>(route: &Route, schemas: &mut SchemaGenerator) -> Value {
    let mut operation = operation::<Nothing, Q, Nothing, R>(route, schemas);
    operation["requestBody"] = json!({ "required": true, "content": { "application/octet-stream": {} } });
    operation
}

/// Written in place, since a type as it is read differs from its namesake as it is written.
fn input<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().subschema_for::<T>().to_value()
}

pub fn fields<T: JsonSchema>() -> Map<String, Value> {
    input::<T>()["properties"].as_object().cloned().unwrap_or_default()
}

fn in_query<T: JsonSchema>() -> impl Iterator<Item = Value> {
    fields::<T>().into_iter().map(|(name, mut schema)| {
        // A query has no null: the parameter is left out.
        if let Some(kind) = schema["type"].get(0).cloned() {
            schema["type"] = kind;
        }
        json!({ "name": name, "in": "query", "description": schema["description"], "schema": schema })
    })
}
