//! An axum program with a route of its own, and ibid's API and MCP tools under `/memory`.
//!
//! Run it with `cargo run --release --example mounted -- HOME`.

use std::path::Path;

use axum::Router;
use axum::routing::get;
use ibid::Ibid;
use ibid::http::{Config, Grant, Server};

/// The whole program's routes, and the token that ibid's accept. `Server::new` would take the home's stored tokens.
pub fn app(home: &Path) -> ibid::Result<(Router, String)> {
    let (memory, token) = Server::for_one(Grant::new("default"), Ibid::options().home(home), Config::default())?;
    let app = Router::new().route("/", get(async || "A program of my own")).nest("/memory", memory.router());
    Ok((app, token))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let home = std::env::args_os().nth(1).ok_or("name a folder for the memory")?;
    let (app, token) = app(home.as_ref())?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("curl -H 'Authorization: Bearer {token}' http://{}/memory/v1/status", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
