//! The known formats. A new one is a file here, and a row of [`FORMATS`] if it is JSON.

mod chatgpt;
mod claude_ai;
mod claude_code;
mod codex;
mod gemini_cli;
mod gemini_takeout;
mod lists;
mod native;
mod open_webui;
mod openai;
mod sharegpt;
pub(super) mod transcript;

use super::json::Json;
use super::notes::vendors;
use super::output::Output;
use crate::error::Result;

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

/// The first row that recognises a record wins.
pub(super) const FORMATS: &[Format] = &[
    Format { name: "a ChatGPT export", recognises: chatgpt::recognises, layout: Layout::Chats(chatgpt::read) },
    Format { name: "a Claude.ai export", recognises: claude_ai::recognises, layout: Layout::Chats(claude_ai::read) },
    Format {
        name: "Claude.ai's memories",
        recognises: vendors::is_claude_ai,
        layout: Layout::Chats(vendors::read_claude_ai),
    },
    Format { name: "ibid's JSON Lines", recognises: native::recognises, layout: Layout::Log(native::open) },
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
