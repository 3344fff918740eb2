//! The opening turns of a thread that Codex made from another agent's session.
//!
//! They go to the original's chat, under ids by which the ledger knows them for a copy.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::import::agent::side_json;
use crate::import::formats::{claude_code, cursor};
use crate::import::ids::CopyNamer;
use crate::import::workspace;
use crate::types::{ChatHead, ImportedMessage, Role, Transcript};

pub(super) const TURN_PREFIX: &str = "external-import-turn-";
const IMPORTS: &str = "external_agent_session_imports.json";

/// A copied prompt, less what its own agent added.
pub(super) fn typed(text: &str) -> String {
    let text = spoken(text);
    claude_code::prompt::unwrapped(if text.contains("<user_query>") { cursor::typed(&text) } else { &text })
}

/// A copied message, less the tool calls and results that Codex has written out in it.
pub(super) fn spoken(text: &str) -> Cow<'_, str> {
    static TOOLS: LazyLock<Regex> = LazyLock::new(|| {
        // Early versions did not close these.
        let tools = r"^\[external[_ ](?:agent_)?tool[_ ](?:call|result).*?(?:^\[/external_agent_tool_\w+\]|\z)";
        Regex::new(&format!(r"(?ms)\s*(?:{tools}|^\[external unsupported block[^\]]*\]|^<EXTERNAL SESSION IMPORTED>$)"))
            .expect("the pattern is valid")
    });
    TOOLS.replace_all(text, "")
}

/// The source and the id of the session that the thread was made from, by the list above Codex's sessions.
pub(super) fn original(file: &Path, thread: &str) -> Option<(&'static str, String)> {
    let list = file.ancestors().skip(1).take(5).map(|folder| folder.join(IMPORTS)).find(|list| list.is_file())?;
    let list = side_json(&list);
    let record = list["records"].items().iter().rfind(|record| record["imported_thread_id"].text() == thread)?;
    let path = record["source_path"].text().replace('\\', "/");
    let source = if path.contains(cursor::TRANSCRIPTS) { cursor::SOURCE } else { claude_code::SOURCE };
    Some((source, cursor::chat_id(Path::new(&path)).filter(|id| !id.is_empty())?))
}

pub(super) fn transcript(
    (source, chat_id): (&str, String),
    thread: &ChatHead,
    mut turns: Vec<ImportedMessage>,
) -> Transcript {
    let mut namer = CopyNamer::default();
    turns.retain(|turn| turn.role != Role::Tool);
    turns.iter_mut().for_each(|turn| turn.message_id = namer.next(turn));
    let head = workspace::yielding(ChatHead { source: source.to_owned(), chat_id, ..thread.clone() });
    Transcript { head, turns }
}
