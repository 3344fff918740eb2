//! The user's say on what an assistant is told: suggestions, custom instructions, and what is hidden.

use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::auth::Caller;
use crate::http::problem::Answer;
use crate::http::route::Nothing;
use crate::{Cite, Memory};

pub fn accept(caller: &Caller, id: String, _: Nothing, _: Nothing) -> Answer<Json<Memory>> {
    Ok(Json(caller.ibid.accept_suggestion(&id)?))
}

pub fn dismiss(caller: &Caller, id: String, _: Nothing, _: Nothing) -> Answer<Json<Memory>> {
    Ok(Json(caller.ibid.dismiss_suggestion(&id)?))
}

#[derive(Serialize, JsonSchema)]
pub struct Instructions {
    /// Those that apply here, a project's first.
    instructions: Vec<Memory>,
}

pub fn instructions(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Instructions>> {
    Ok(Json(Instructions { instructions: caller.ibid.instructions()? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInstructions {
    /// The account's, or with `in` that project's. Blank ones erase them.
    text: String,
}

pub fn set_instructions(caller: &Caller, _: Nothing, _: Nothing, new: NewInstructions) -> Answer<Json<Instructions>> {
    caller.ibid.set_instructions(&new.text)?;
    instructions(caller, Nothing {}, Nothing {}, Nothing {})
}

#[derive(Serialize, JsonSchema)]
pub struct AllHidden {
    hidden: Vec<Hidden>,
}

#[derive(Serialize, JsonSchema)]
struct Hidden {
    /// Where it was said.
    cite: Cite,
    /// The subject or the statement. Empty where only some messages are hidden.
    words: String,
}

pub fn hidden(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<AllHidden>> {
    let hidden = caller.ibid.hidden()?.into_iter().map(|one| Hidden { cite: one.cite, words: one.words });
    Ok(Json(AllHidden { hidden: hidden.collect() }))
}

pub fn hide(caller: &Caller, cite: Cite, _: Nothing, _: Nothing) -> Answer<Json<AllHidden>> {
    caller.ibid.hide(cite)?;
    hidden(caller, Nothing {}, Nothing {}, Nothing {})
}

pub fn unhide(caller: &Caller, cite: Cite, _: Nothing, _: Nothing) -> Answer<Json<AllHidden>> {
    caller.ibid.unhide(cite)?;
    hidden(caller, Nothing {}, Nothing {}, Nothing {})
}
