//! The memories inside ChatGPT's and Claude.ai's exports.

use super::claude_code::FrontMatter;
use super::list::items;
use super::noted;
use crate::error::Result;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::time;
use crate::text::sentences;
use crate::types::ImportedNote;

/// What a ChatGPT message saved to memory, or the saved memories that it was shown.
pub(in crate::import) fn of_chatgpt(message: &Json, project: Option<&str>) -> Vec<ImportedNote> {
    let content = &message["content"];
    let is_write = message["recipient"].text() == "bio" && message["author"]["role"].text() == "assistant";
    let (texts, project) = match is_write {
        true => (content["parts"].items().iter().chain([&content["text"]]).collect(), project),
        false => (vec![&content["model_set_context"]], None),
    };
    // The same tool takes requests to forget, and an import never erases.
    let statements = texts
        .into_iter()
        .flat_map(|text| items(text.text()))
        .filter(|item| !item.text.split(' ').next().is_some_and(|word| word.eq_ignore_ascii_case("forget")));
    let notes = statements.map(|item| ImportedNote {
        said: item.date.or_else(|| time::parse(&message["create_time"])),
        project: project.map(str::to_owned),
        ..noted("chatgpt", &item.text)
    });
    notes.collect()
}

pub(in crate::import) fn is_claude_ai(record: &Json) -> bool {
    ["conversations_memory", "project_memories", "memory_files"].iter().any(|key| record.has(key))
}

/// Claude.ai's `memories.json`. Its prose is cut into sentences, so that each can be corrected by itself.
pub(in crate::import) fn read_claude_ai(record: &Json, out: &mut Output) -> Result<()> {
    let of_projects = record["project_memories"].fields().iter().map(|(id, text)| (Some(id.as_ref()), text));
    let files = record["memory_files"].items().iter().map(|file| {
        let below_projects = file["path"].text().trim_start_matches('/').strip_prefix("projects/");
        (below_projects.and_then(|path| Some(path.split_once('/')?.0)), &file["content"])
    });
    for (project, text) in [(None, &record["conversations_memory"])].into_iter().chain(of_projects).chain(files) {
        let mut notes = Vec::new();
        for item in items(FrontMatter::of(text.text()).1) {
            let project = project.filter(|id| !id.is_empty()).map(str::to_owned);
            let note = |text| ImportedNote { project: project.clone(), said: item.date, ..noted("claude-ai", text) };
            match item.is_listed {
                true => notes.push(note(&item.text)),
                false => notes.extend(sentences(&item.text).map(|bytes| note(&item.text[bytes]))),
            }
        }
        out.memories(notes);
    }
    Ok(())
}
