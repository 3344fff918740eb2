//! For whom a request acts: its token's own user, or the one that a service names.

use std::sync::Arc;

use axum::http::HeaderMap;
use percent_encoding::percent_decode;

use super::Shared;
use super::auth::grant;
use super::lookups::look_up;
use super::problem::{Answer, Problem};
use super::registry::{Life, no_such_user};
use super::tokens::{Grant, TokenKind};
use crate::Error;

pub const USER_HEADER: &str = "Ibid-User";

/// The grant, with the user whose store it opens, and where it had to be asked, which user of that name it is.
pub(super) async fn for_user(server: &Arc<Shared>, headers: &HeaderMap) -> Answer<(Grant, Option<Life>)> {
    let headers = headers.clone();
    look_up(server, move |server| acting(server, &headers)).await
}

fn acting(server: &Shared, headers: &HeaderMap) -> Answer<(Grant, Option<Life>)> {
    let grant = grant(server, headers)?;
    match grant.kind {
        TokenKind::User if named(headers)?.is_none_or(|user| user == grant.user) => {
            // An open store does not hear that another worker has deleted its user.
            let life = server.lookups.are_remote().then(|| server.registry.life(&grant.user)).transpose()?;
            Ok((grant, life.flatten()))
        }
        TokenKind::User => {
            Err(Problem::forbidden(format!("only a service token may name another user. Omit {USER_HEADER}")))
        }
        TokenKind::Service => {
            let unnamed = || Problem::invalid(format!("a service token acts for a user. Send `{USER_HEADER}: NAME`"));
            let user = named(headers)?.ok_or_else(unnamed)?;
            let life = server.registry.life(&user)?.ok_or_else(no_such_user)?;
            Ok((Grant { user, ..grant }, Some(life)))
        }
        TokenKind::Admin | TokenKind::Metrics => {
            Err(Problem::forbidden("this token reaches no chats or memories. Use a user's token, or a service token"))
        }
    }
}

fn named(headers: &HeaderMap) -> Answer<Option<String>> {
    let mut values = headers.get_all(USER_HEADER).iter();
    let Some(value) = values.next() else { return Ok(None) };
    // A proxy that adds the header might otherwise be overruled by its client.
    if values.next().is_some() {
        return Err(Problem::invalid(format!("{USER_HEADER} is given twice. Name one user")));
    }
    let user = percent_decode(value.as_bytes()).decode_utf8();
    let garbled = |_| Problem::invalid(format!("{USER_HEADER} is not UTF-8. Percent-encode the name's UTF-8 bytes"));
    Ok(Some(user.map_err(garbled)?.into_owned()))
}

/// Refuses a name that the header would carry as another user's, if a service sent it as it is.
pub fn check_new_name(user: &str) -> crate::Result<()> {
    match user.contains('%') || user.trim() != user {
        true => {
            Err(Error::Invalid("a user's name cannot hold `%`, or start or end with a space. Choose another".into()))
        }
        false => Ok(()),
    }
}
