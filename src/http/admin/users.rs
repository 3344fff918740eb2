//! Users and their tokens.

use std::sync::Arc;

use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Admin;
use crate::Error;
use crate::http::acting::check_new_name;
use crate::http::problem::{Answer, Problem, bounded};
use crate::http::registry::no_such_user;
use crate::http::route::Nothing;
use crate::http::tokens::{Grant, Token, TokenKind, Tokens, oldest_first};

const MAX_PAGE: u32 = 1000;
const DEFAULT_PAGE: u32 = 100;
const LONGEST_LABEL: usize = 4096;

#[derive(Serialize, JsonSchema)]
pub struct User {
    name: String,
    /// Why the server's upkeep of this store fails, if it does, as a word such as `damaged` or `model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    failing: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichUsers {
    /// Leave out this many of the first.
    #[serde(default)]
    offset: u32,
    /// How many users. By default 100.
    #[schemars(range(min = 1, max = MAX_PAGE))]
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Users {
    users: Vec<User>,
    /// More follow.
    more: bool,
}

pub fn list(Admin { server, .. }: &Admin, _: Nothing, asked: WhichUsers, _: Nothing) -> Answer<Json<Users>> {
    let limit = bounded("limit", asked.limit.unwrap_or(DEFAULT_PAGE), 1..=MAX_PAGE)?;
    let mut names = server.registry.users(asked.offset, limit + 1)?;
    let more = names.len() > limit as usize;
    names.truncate(limit as usize);
    let users = server.agenda.failures(&names)?.into_iter().zip(names).map(|(failing, name)| User { name, failing });
    Ok(Json(Users { users: users.collect(), more }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    /// 1 to 80 bytes, with no slash, `%` or leading dot.
    #[schemars(length(min = 1, max = 80))]
    name: String,
}

pub fn create(Admin { server, .. }: &Admin, _: Nothing, _: Nothing, NewUser { name }: NewUser) -> Answer<Json<User>> {
    check_new_name(&name)?;
    // Otherwise two people who sign up under one name would share a store.
    if !server.registry.create_user(&name)? {
        return Err(Problem::exists("there is such a user already. Choose another name"));
    }

    Ok(Json(User { name, failing: None }))
}

#[derive(Serialize, JsonSchema)]
pub struct DeletedUser {
    deleted: String,
    /// How many tokens went too.
    tokens: usize,
    /// The names of folders outside the home in which a restore left an old ledger of theirs. These stay.
    set_aside: Vec<String>,
}

pub fn delete(Admin { server, .. }: &Admin, user: String, _: Nothing, _: Nothing) -> Answer<Json<DeletedUser>> {
    let (tokens, folders) = server.registry.delete_user(&user, &|| server.stores.close(&user))?;
    let set_aside = folders.iter().filter_map(|folder| Some(folder.file_name()?.to_string_lossy().into())).collect();
    Ok(Json(DeletedUser { deleted: user, tokens, set_aside }))
}

#[derive(Serialize, JsonSchema)]
pub struct TokenList {
    /// The oldest first.
    tokens: Vec<Token>,
}

pub fn tokens(Admin { server, .. }: &Admin, user: String, _: Nothing, _: Nothing) -> Answer<Json<TokenList>> {
    let tokens = oldest_first(server.registry.tokens_of(&user)?);
    if server.registry.life(&user)?.is_none() && tokens.is_empty() {
        return Err(no_such_user().into());
    }
    Ok(Json(TokenList { tokens }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// What it is for.
    name: Option<String>,
    /// The viewpoint that no request may leave.
    project: Option<String>,
    /// It may change nothing.
    #[serde(default)]
    read_only: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CreatedToken {
    /// It is given only this once.
    token: String,
    #[serde(flatten)]
    record: Token,
}

pub fn create_token(
    Admin { server, .. }: &Admin,
    user: String,
    _: Nothing,
    new: NewToken,
) -> Answer<Json<CreatedToken>> {
    let NewToken { name, project, read_only } = new;
    if name.iter().chain(&project).any(|label| label.trim().is_empty() || label.len() > LONGEST_LABEL) {
        return Err(Problem::invalid("`name` or `project` is blank, or over 4 KiB. Give a short one, or omit it"));
    }

    let grant = Grant { project, read_only, ..Grant::new(user) };
    let (token, record) = Tokens(Arc::clone(&server.registry)).store(grant, name, false)?;
    Ok(Json(CreatedToken { token, record }))
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked {
    revoked: String,
}

/// The other kinds are made and ended only on the server itself.
pub fn revoke(Admin { server, .. }: &Admin, id: String, _: Nothing, _: Nothing) -> Answer<Json<Revoked>> {
    if !server.registry.tokens(&id)?.iter().any(|token| token.id == id && token.grant.kind == TokenKind::User) {
        return Err(Error::NotFound("no user has such a token. /admin/users/NAME/tokens has their ids".into()).into());
    }
    Ok(Json(Revoked { revoked: Tokens(Arc::clone(&server.registry)).revoke(&id)? }))
}
