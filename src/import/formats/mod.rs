//! The known formats. A new one is a file here, and a row of [`FORMATS`], [`TEXTS`] or [`DATABASES`].

mod ai_studio;
mod aider;
mod chatgpt;
mod claude_ai;
mod claude_code;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod deep_research;
mod deepseek;
mod gemini_cli;
mod gemini_takeout;
mod grok;
mod lists;
mod lm_studio;
mod native;
mod open_webui;
mod openai;
mod opencode;
mod sharegpt;
pub(super) mod transcript;

use super::database::Database;
use super::json::Json;
use super::notes::vendors;
use super::output::Output;
use crate::error::Result;
use transcript::exporter;

/// How many messages back an agent's second record of a message is looked for.
const PAIRING_WINDOW: usize = 256;

pub(super) struct Format {
    pub name: &'static str,
    /// Whether a record is this format's. It sees content only, never a file's name.
    pub recognises: fn(&Json) -> bool,
    pub layout: Layout,
}

pub(super) enum Layout {
    /// Each record is a whole chat.
    Chats(fn(&Json, &mut Output) -> Result<()>),
    /// Chats are built up from records. The first one recognised opens a reader, which takes the rest of the file.
    Log(fn() -> Box<dyn Log>),
}

pub(super) trait Log {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()>;

    /// Called where an array of records closes. A file may hold several, one after another.
    fn end_of_array(&mut self, _: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Called at the end of the file, even one that is cut short.
    fn finish(self: Box<Self>, out: &mut Output) -> Result<()>;

    /// Whether a program may still be writing the file, so that an unfinished last line is no fault.
    fn may_be_growing(&self) -> bool {
        false
    }
}

/// A format that is not JSON, and is read whole.
pub(super) struct TextFormat {
    pub name: &'static str,
    /// Whether a file of this name, which starts like this, is the format's.
    pub may_start: fn(&str, &str) -> bool,
    pub read: fn(&str, &mut Output) -> Result<()>,
}

pub(super) struct DatabaseFormat {
    pub name: &'static str,
    pub recognises: fn(&Database) -> Result<bool>,
    pub read: fn(&Database, &mut Output) -> Result<()>,
}

pub(super) const TEXTS: &[TextFormat] = &[
    TextFormat { name: "a Cursor transcript", may_start: cursor::plain::may_start, read: cursor::plain::read },
    TextFormat { name: "Aider's history", may_start: aider::may_start, read: aider::read },
];

pub(super) const DATABASES: &[DatabaseFormat] = &[
    DatabaseFormat {
        name: "OpenCode's database",
        recognises: opencode::database::recognises,
        read: opencode::database::read,
    },
    DatabaseFormat {
        name: "an editor's database",
        recognises: cursor::database::recognises,
        read: cursor::database::read,
    },
];

/// The format of a file in which `record` is the first to be understood.
pub(super) fn of(record: &Json, file: &str) -> Option<&'static Format> {
    if cline::is_history(file) && record.has("role") {
        return Some(&CLINE);
    }
    FORMATS.iter().find(|format| (format.recognises)(record))
}

const CLINE: Format =
    Format { name: "a Cline or Roo Code task", recognises: cline::recognises, layout: Layout::Log(cline::open) };

/// The first row that recognises a record wins.
const FORMATS: &[Format] = &[
    Format { name: "a DeepSeek export", recognises: deepseek::recognises, layout: Layout::Chats(deepseek::read) },
    Format { name: "a ChatGPT export", recognises: chatgpt::recognises, layout: Layout::Chats(chatgpt::read) },
    Format { name: "a Claude.ai export", recognises: claude_ai::recognises, layout: Layout::Chats(claude_ai::read) },
    Format {
        name: "Claude.ai's memories",
        recognises: vendors::is_claude_ai,
        layout: Layout::Chats(vendors::read_claude_ai),
    },
    Format { name: "a Grok export", recognises: grok::recognises, layout: Layout::Chats(grok::read) },
    Format { name: "an AI Studio chat", recognises: ai_studio::recognises, layout: Layout::Chats(ai_studio::read) },
    Format { name: "an LM Studio chat", recognises: lm_studio::recognises, layout: Layout::Chats(lm_studio::read) },
    Format { name: "an exporter's JSON", recognises: exporter::recognises, layout: Layout::Chats(exporter::read) },
    Format { name: "ibid's JSON Lines", recognises: native::recognises, layout: Layout::Log(native::open) },
    CLINE,
    Format { name: "a Cursor transcript", recognises: cursor::recognises, layout: Layout::Log(cursor::open) },
    Format { name: "a Copilot CLI log", recognises: copilot::cli::recognises, layout: Layout::Log(copilot::cli::open) },
    Format {
        name: "a Copilot session",
        recognises: copilot::editor::recognises,
        layout: Layout::Log(copilot::editor::open),
    },
    Format { name: "an OpenCode session", recognises: opencode::recognises, layout: Layout::Chats(opencode::read) },
    Format { name: "a Gemini CLI session", recognises: gemini_cli::recognises, layout: Layout::Log(gemini_cli::open) },
    Format { name: "a Claude Code log", recognises: claude_code::recognises, layout: Layout::Log(claude_code::open) },
    Format { name: "a Codex rollout", recognises: codex::recognises, layout: Layout::Log(codex::open) },
    Format {
        name: "an Open WebUI export",
        recognises: open_webui::recognises,
        layout: Layout::Chats(open_webui::read),
    },
    Format {
        name: "Google Takeout activity",
        recognises: gemini_takeout::recognises,
        layout: Layout::Log(gemini_takeout::open),
    },
    Format { name: "OpenAI-style messages", recognises: openai::recognises, layout: Layout::Log(lists::open) },
    Format { name: "ShareGPT", recognises: sharegpt::recognises, layout: Layout::Log(lists::open) },
];
