//! The table of routes, from which both the router and the OpenAPI document are made.

mod account;
mod chats;
mod guidance;
mod importing;
mod matches;
mod memories;
mod turns;

use axum::http::Method;

pub use self::importing::PATH as UPLOADS;
use super::route::Access::{Reads, Writes};
use super::route::{Route, route, upload};

#[rustfmt::skip]
pub fn all() -> Vec<Route> {
    let [get, post, put, patch, delete] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE]
        .map(|method| move |path: &'static str| (method.clone(), path));
    vec![
        route(post("/v1/messages"), "add_messages", Writes, turns::add, "Add live turns"),
        route(post("/v1/search"), "search", Reads, turns::search, "Find up to 500 passages by words or meaning"),
        route(post("/v1/matches"), "list_matches", Reads, matches::list, "Page through all that a search finds"),
        route(post("/v1/recall"), "recall", Reads, turns::recall, "Gather one cited pack for a prompt"),
        route(post("/v1/feedback"), "feedback", Writes, turns::feedback, "Say whether a cited message was of use"),

        upload(post(UPLOADS), "import", importing::import, "Import an export or a document, without embedding it"),
        route(post("/v1/embed"), "embed", Writes, importing::embed, "Embed some of what is pending"),

        route(get("/v1/citations/{cite}"), "open_citation", Reads, chats::cited, "Open a citation"),
        route(get("/v1/chats"), "list_chats", Reads, chats::list, "List chats, latest first: 100, or up to 1000"),
        route(get("/v1/chats/{chat_id}"), "read_chat", Reads, chats::read, "Read a page of a chat"),
        route(patch("/v1/chats/{chat_id}"), "change_chat", Writes, chats::change, "Move a chat, or set its mode"),

        route(get("/v1/memories"), "list_memories", Reads, memories::list, "List or search the memories"),
        route(post("/v1/memories"), "remember", Writes, memories::save, "Save a memory"),
        route(get("/v1/memories/{id}"), "read_memory", Reads, memories::read, "Read a memory, with its evidence"),
        route(patch("/v1/memories/{id}"), "change_memory", Writes, memories::change, "Edit, pin or mute a memory"),
        route(delete("/v1/memories/{id}"), "forget_memory", Writes, memories::erase, "Erase a memory for good"),
        route(get("/v1/memories/{id}/history"), "memory_history", Reads, memories::history, "List its versions"),
        route(post("/v1/memories/{id}/restore"), "restore_memory", Writes, memories::restore, "Go back to a version"),
        route(post("/v1/memories/{id}/accept"), "accept", Writes, guidance::accept, "Bring a suggestion into force"),
        route(post("/v1/memories/{id}/dismiss"), "dismiss", Writes, guidance::dismiss, "Drop a suggestion"),
        route(get("/v1/instructions"), "instructions", Reads, guidance::instructions, "Read the custom instructions"),
        route(put("/v1/instructions"), "set_instructions", Writes, guidance::set_instructions, "Set or erase them"),
        route(get("/v1/hidden"), "list_hidden", Reads, guidance::hidden, "List what assistants are not handed"),
        route(put("/v1/hidden/{cite}"), "hide", Writes, guidance::hide, "Keep a message from assistants"),
        route(delete("/v1/hidden/{cite}"), "unhide", Writes, guidance::unhide, "Lift one of that list"),
        route(get("/v1/summary"), "summary", Reads, memories::summary, "What is known, under topic headings"),
        route(get("/v1/dreams"), "list_dreams", Reads, memories::dreams, "List the dreams, the latest first"),
        route(post("/v1/dreams"), "dream", Writes, memories::dream, "Learn from new chats"),
        route(get("/v1/dreams/rebuild"), "preview_rebuild", Reads, memories::rebuild, "Count what a rebuild withdraws"),
        route(post("/v1/dreams/{id}/undo"), "undo_dream", Writes, memories::undo_dream, "Take a dream back"),

        route(get("/v1/session"), "session", Reads, account::session, "Say from where a request looks"),
        route(get("/v1/status"), "status", Reads, account::status, "Count what the store holds"),
        route(post("/v1/forget"), "forget", Writes, account::forget, "Preview an erasure, or confirm it"),
        route(post("/v1/forget/lift"), "lift", Writes, account::lift, "Let what was forgotten be added again"),
        route(get("/v1/settings"), "settings", Reads, account::settings, "Read the switches"),
        route(put("/v1/settings/{key}"), "configure", Writes, account::configure, "Set a switch"),
        route(get("/v1/settings/{key}/loss"), "preview_setting", Reads, account::loss, "Count what a value would erase"),
        route(get("/v1/projects"), "list_projects", Reads, account::projects, "List the projects"),
        route(put("/v1/projects/{name}"), "set_project", Writes, account::set_project, "Open or close a project"),
        route(get("/v1/export"), "preview_export", Reads, account::holdings, "Count what an export would hold"),
        route(get("/v1/export/messages"), "export_messages", Reads, account::export_messages, "Export every message"),
        route(get("/v1/export/memories"), "export_memories", Reads, account::export_memories, "Export the memories"),
    ]
}
