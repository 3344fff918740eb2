//! Reads and changes the organisation's policy. The ledger is what enforces it.

use std::io;
use std::num::NonZero;

use axum::Json;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::Admin;
use crate::http::Shared;
use crate::http::problem::{Answer, Problem};
use crate::http::route::Nothing;
use crate::store::Store;
use crate::types::Policy;

use crate::{Error, Loss, Result};

pub fn read(Admin { server, .. }: &Admin, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Policy>> {
    Ok(Json(server.registry.policy()?))
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyChange {
    /// Switching it off erases every user's memories.
    memory_available: Option<bool>,
    /// For users who have stored nothing yet.
    memory_starts_on: Option<bool>,
    /// The most days that a message is kept for, or null for no limit. A shorter one erases chats.
    #[serde(default, deserialize_with = "given")]
    #[schemars(with = "Option<NonZero<u16>>")]
    longest_retention: Option<Option<NonZero<u16>>>,
    /// Needed to switch memory off, or to shorten retention. Without it, the answer is then 409, and says how much goes.
    #[serde(default)]
    confirm: bool,
}

/// Tells a null from a field that is left out.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

impl PolicyChange {
    fn applied_to(&self, old: Policy) -> Policy {
        Policy {
            memory_available: self.memory_available.unwrap_or(old.memory_available),
            memory_starts_on: self.memory_starts_on.unwrap_or(old.memory_starts_on),
            longest_retention: self.longest_retention.unwrap_or(old.longest_retention),
        }
    }
}

/// Whether going from `old` to `new` may erase something.
fn is_stricter(new: Policy, old: Policy) -> bool {
    let is_shorter = new.longest_retention.is_some_and(|new| old.longest_retention.is_none_or(|old| new < old));
    is_shorter || (old.memory_available && !new.memory_available)
}

/// What a policy erases, over all users.
#[derive(Serialize, JsonSchema)]
pub struct PolicyEffect {
    policy: Policy,
    #[serde(flatten)]
    loss: Loss,
    /// How many users lose something.
    users: u64,
    /// The users whose stores failed, and are not counted. The policy binds them once they work.
    failed: Vec<String>,
}

pub fn preview(
    Admin { server, .. }: &Admin,
    _: Nothing,
    _: Nothing,
    change: PolicyChange,
) -> Answer<Json<PolicyEffect>> {
    Ok(Json(effect(server, change.applied_to(server.registry.policy()?))?))
}

pub fn change(
    Admin { server, .. }: &Admin,
    _: Nothing,
    _: Nothing,
    change: PolicyChange,
) -> Answer<Json<PolicyEffect>> {
    let _one_at_a_time = server.registry.turn_at_policy()?;
    let old = server.registry.policy()?;
    let new = change.applied_to(old);
    let mut effect = match is_stricter(new, old) {
        true => effect(server, new)?,
        false => PolicyEffect::none(new),
    };
    if is_stricter(new, old) && !change.confirm {
        return Err(effect.unconfirmed());
    }
    // An erasure that was confirmed, and then interrupted, is not called off.
    if is_stricter(old, new) {
        each_store(server, Store::apply_retention)?;
    }
    server.registry.set_policy(&serde_json::to_string_pretty(&new).map_err(io::Error::from)?)?;
    if is_stricter(new, old) {
        effect.failed = each_store(server, Store::apply_retention)?;
    }
    Ok(Json(effect))
}

fn effect(server: &Shared, policy: Policy) -> Result<PolicyEffect> {
    let mut effect = PolicyEffect::none(policy);
    let failed = each_store(server, |store| store.preview_policy(policy).map(|loss| effect.add(loss)))?;
    Ok(PolicyEffect { failed, ..effect })
}

/// Returns the users for whom it failed. One damaged store holds up no other.
fn each_store(server: &Shared, mut visit: impl FnMut(&Store) -> Result<()>) -> Result<Vec<String>> {
    let mut failed = Vec::new();
    for user in server.agenda.everyone()? {
        match server.stores.borrow(&user).and_then(|ibid| visit(&ibid.store)) {
            Err(error @ Error::Unavailable { .. }) => return Err(error),
            Err(_) if server.registry.life(&user)?.is_some() => failed.push(user),
            _ => {}
        }
    }
    Ok(failed)
}

impl PolicyEffect {
    fn none(policy: Policy) -> Self {
        Self { policy, loss: Loss::default(), users: 0, failed: Vec::new() }
    }

    fn add(&mut self, loss: Loss) {
        self.users += u64::from(!loss.is_empty());
        self.loss.chats += loss.chats;
        self.loss.messages += loss.messages;
        self.loss.memories += loss.memories;
    }

    fn unconfirmed(&self) -> Problem {
        let whose = match self.users {
            0 => " today".to_owned(),
            1 => " of 1 user".to_owned(),
            users => format!(" of {users} users"),
        };
        let unread = if self.failed.is_empty() { "" } else { ", and more in stores that could not be read" };
        let next = r#"Nothing was changed: send "confirm": true to go ahead"#;
        Problem::new(StatusCode::CONFLICT, format!("this would erase {}{whose}{unread}. {next}", self.loss))
    }
}
