//! The OpenAPI 3.1 document, from the routes' own types.

use axum::Json;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::auth::Viewpoint;
use super::problem::{KINDS, Problem};
use super::route::{Access, Reply, Route};

/// The OpenAPI 3.1 document of every route.
pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.for_serialize().into_generator();
    let mut paths = json!({ "/health": { "get": {
        "operationId": "health",
        "summary": "Answers while the server runs",
        "security": [],
        "responses": { "200": { "description": "It runs", "content": { "application/json": { "schema": {
            "type": "object", "properties": { "status": { "const": "ok" } }, "required": ["status"],
        } } } } },
    } } });
    for route in &super::routes::all() {
        paths[route.path][route.method.as_str().to_lowercase()] = (route.describe)(route, &mut schemas);
    }
    let content = Json::<Problem>::content(&mut schemas);
    let problems = KINDS.map(|(_, code, meaning)| (code.into(), json!({ "description": meaning, "content": content })));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "ibid", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": Map::from_iter(problems),
            "schemas": schemas.take_definitions(true),
        },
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
