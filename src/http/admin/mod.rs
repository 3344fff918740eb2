//! The administrator's routes. None of them hands out a word of a chat or a memory.

mod policy;
mod users;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;

use super::Shared;
use super::auth::{grant, receive};
use super::lookups::look_up;
use super::problem::{Answer, Problem};
use super::route::Access::{Reads, Writes};
use super::route::{Asker, Route, route};
use super::tokens::TokenKind;

/// The administrators' share of the queue, under a name that no user can have.
const LANE: &str = "/admin";

/// A request that an administrator's token has authorised.
#[derive(Clone)]
pub struct Admin {
    server: Arc<Shared>,
    read_only: bool,
}

impl Asker for Admin {
    fn is_read_only(&self) -> bool {
        self.read_only
    }
}

#[rustfmt::skip]
pub fn routes() -> Vec<Route> {
    let [get, post, patch, delete] = [Method::GET, Method::POST, Method::PATCH, Method::DELETE]
        .map(|method| move |path: &'static str| (method.clone(), path));
    vec![
        route(get("/admin/users"), "list_users", Reads, users::list, "List the users by name: 100, or up to 1000"),
        route(post("/admin/users"), "create_user", Writes, users::create, "Create a user"),
        route(delete("/admin/users/{user}"), "delete_user", Writes, users::delete, "Erase a user's store and tokens"),
        route(get("/admin/users/{user}/tokens"), "list_tokens", Reads, users::tokens, "List a user's tokens"),
        route(post("/admin/users/{user}/tokens"), "create_token", Writes, users::create_token, "Give a user a token"),
        route(delete("/admin/tokens/{id}"), "revoke_token", Writes, users::revoke, "End a user's token"),
        route(get("/admin/policy"), "policy", Reads, policy::read, "Read the organisation's policy"),
        route(patch("/admin/policy"), "change_policy", Writes, policy::change, "Change the policy, for every user"),
        route(post("/admin/policy/preview"), "preview_policy", Reads, policy::preview, "Count what a change would erase"),
    ]
}

pub(super) async fn authorise(State(server): State<Arc<Shared>>, request: Request, next: Next) -> Answer<Response> {
    let (mut head, body) = request.into_parts();
    let headers = head.headers.clone();
    let grant = look_up(&server, move |server| grant(server, &headers)).await?;
    if grant.kind != TokenKind::Admin {
        return Err(Problem::forbidden("this needs an administrator's token. The server's operator makes those"));
    }
    let ticket = server.queue.join(LANE)?;
    let body = receive(&server, body).await?;
    let _turn = ticket.turn().await;
    head.extensions.insert(Admin { server, read_only: grant.read_only });
    Ok(next.run(Request::from_parts(head, body.into())).await)
}
