//! Each call by its name. One that has an HTTP route has the name of that operation, and gives the same JSON.

use std::fs::File as Output;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ibid::request::{self, clock};
use ibid::{Chat, Hit, Ibid, Memory, Results};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::failure::Failure;
use crate::requests::*;

type Answer<T = String> = Result<T, Failure>;

fn with<Q: DeserializeOwned, R: Serialize>(request: &str, work: impl FnOnce(Q) -> ibid::Result<R>) -> Answer {
    give(work(serde_json::from_str(request)?))
}

fn give(value: ibid::Result<impl Serialize>) -> Answer {
    Ok(serde_json::to_string(&value?)?)
}

fn under(key: &str, value: ibid::Result<impl Serialize>) -> ibid::Result<serde_json::Value> {
    Ok(json!({ key: value? }))
}

pub fn answer(ibid: &Ibid, name: &str, request: &str) -> Answer {
    let projects = || under("projects", ibid.projects());
    match name {
        "add_messages" => with(request, |turns| ibid.add_turns(turns)),
        "search" => with(request, |asked: request::Search| ibid.search(asked.resolve(&ibid.now())?).map(Found::from)),
        "recall" => {
            with(request, |asked: request::Recall| ibid.at(clock(asked.now.as_deref(), &ibid.now())?).recall(asked))
        }
        "feedback" => with(request, |Verdict { cite, relevant }| under("votes", ibid.feedback(cite, relevant))),

        "open_citation" => with(request, |Citation { cite, around }| ibid.show(cite, around)),
        "list_chats" => with(request, |which| ibid.list_chats(&which)),
        "read_chat" => with(request, |WhichChat { chat_id, source }| ibid.show_chat(&chat_id, source.as_deref())),
        "change_chat" => with(request, |change| change_chat(ibid, change)),
        "list_projects" => give(projects()),
        "set_project" => with(request, |NewMode { name, mode }| ibid.set_project_mode(&name, mode)),

        "list_memories" => with(request, |which| ibid.list_memories(&which)),
        "score_memories" => with(request, |Scoring { query, ids }| ibid.score_memories(&query, &ids)),
        "is_statement" => with(request, |Text { text }| Ok(ibid::is_statement(&text))),
        "remember" => with(request, |said: request::Remember| ibid.remember(said)),
        "read_memory" => with(request, |Id { id }| ibid.memory(&id)),
        "change_memory" => with(request, |change| change_memory(ibid, change)),
        "forget_memory" => with(request, |Id { id }| ibid.forget_memory(&id)),
        "memory_history" => with(request, |Id { id }| under("versions", ibid.memory_history(&id))),
        "restore_memory" => with(request, |Version { id, version }| ibid.restore_memory(&id, version)),
        "accept" => with(request, |Id { id }| ibid.accept_suggestion(&id)),
        "dismiss" => with(request, |Id { id }| ibid.dismiss_suggestion(&id)),
        "instructions" => give(under("instructions", ibid.instructions())),
        "set_instructions" => with(request, |Text { text }| ibid.set_instructions(&text)),
        "list_hidden" => give(under("hidden", ibid.hidden())),
        "unhide" => with(request, |Citation { cite, .. }| ibid.unhide(cite)),
        "summary" => give(ibid.summary()),
        "reset_memory" => give(ibid.reset_memory()),

        "list_dreams" => with(request, |which| ibid.list_dreams(&which)),
        "dream" => with(request, |how: Dreaming| ibid.dream(&how.into())),
        "undo_dream" => with(request, |WhichDream { id }| ibid.undo_dream(Some(id))),

        "import" => with(request, |how: Import| ibid.import_with([&how.path], &how.options()?)),
        "sync" => with(request, |how: Syncing| ibid.sync(&how.into())),
        "embed" => give(ibid.embed()),
        "fetch_model" => give(ibid.fetch_model()),
        "export_messages" => export(ibid, &serde_json::from_str::<File>(request)?.path),
        "export_memories" => with(request, |File { path }| ibid.export_memories(path)),

        "status" => give(ibid.status()),
        "settings" => give(ibid.settings()),
        "configure" => configure(ibid, serde_json::from_str(request)?),
        "forget" => with(request, |Erasure { what, confirm }| {
            let what = what.resolve(&ibid.now())?;
            if confirm { ibid.forget(&what) } else { ibid.preview_forget(&what) }
        }),
        "lift" => with(request, |what: request::Forget| under("lifted", ibid.lift(&what.resolve(&ibid.now())?))),
        "scrub" => with(request, |Confirmed { confirm }| if confirm { ibid.scrub() } else { ibid.preview_scrub() }),
        "doctor" => with(request, |Confirmed { confirm }| if confirm { ibid.repair() } else { ibid.doctor() }),
        "backup" => with(request, |File { path }| ibid.backup(path)),
        "restore" => with(request, |File { path }| ibid.restore(path)),
        _ => Err(Failure { code: "bug", message: format!("ibid has no call {name:?}. Install the package again") }),
    }
}

/// The results, with the `matches` that HTTP adds to each hit.
#[derive(Serialize)]
struct Found {
    hits: Vec<Marked>,
    pending: u64,
    weak: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    understood: Option<ibid::Understood>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Marked {
    #[serde(flatten)]
    hit: Hit,
    matches: Vec<[usize; 2]>,
}

impl From<Results> for Found {
    fn from(Results { hits, pending, weak, understood, warnings, .. }: Results) -> Self {
        let marked = |hit: Hit| Marked { matches: hit.matches.iter().map(|at| [at.start, at.end]).collect(), hit };
        Self { hits: hits.into_iter().map(marked).collect(), pending, weak, understood, warnings }
    }
}

fn change_chat(ibid: &Ibid, ChatChange { chat_id, source, project, mode }: ChatChange) -> ibid::Result<Chat> {
    let source = source.as_deref();
    // The move comes last, since it may take the chat out of sight.
    let chat = mode.map_or_else(|| ibid.chat(&chat_id, source), |mode| ibid.set_chat_mode(&chat_id, source, mode))?;
    project.map_or(Ok(chat), |name| ibid.move_chat(&chat_id, source, Some(&*name).filter(|name| !name.is_empty())))
}

fn change_memory(ibid: &Ibid, MemoryChange { id, text, labels, pin, muted }: MemoryChange) -> ibid::Result<Memory> {
    let is_edit =
        [&text, &labels.kind, &labels.topic, &labels.subject, &labels.expires].iter().any(|new| new.is_some())
            || labels.metadata.is_some();
    // The edit comes first, so that a refused one changes nothing.
    let memory = if is_edit { ibid.edit_memory(&id, labels.note(text)) } else { ibid.memory(&id) }?;
    let memory = pin.map_or(Ok(memory), |pin| ibid.pin_memory(&id, pin))?;
    muted.map_or(Ok(memory), |muted| ibid.mute_memory(&id, muted))
}

fn configure(ibid: &Ibid, Setting { key, value, confirm }: Setting) -> Answer {
    let loss = ibid.preview_configure(&key, &value)?;
    if !loss.is_empty() && !confirm {
        let message = format!("this would erase {loss}. Nothing was changed: pass confirm=True to go ahead");
        return Err(Failure { code: "unconfirmed", message });
    }
    give(ibid.configure(&key, &value))
}

fn export(ibid: &Ibid, path: &Path) -> Answer {
    let failed = |error: io::Error| Failure {
        code: "internal",
        message: format!("the export cannot be written: {error}. Check the folder and its free space"),
    };
    let mut file = BufWriter::new(Output::create(path).map_err(failed)?);
    ibid.export(|message| writeln!(file, "{}", serde_json::to_string(&message)?).map_err(failed))?;
    file.flush().map_err(failed)?;
    give(Ok(()))
}
