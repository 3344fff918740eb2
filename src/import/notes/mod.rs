//! Files of memories: ibid's own export, and what other assistants have noted. None of it becomes a chat message.

mod claude_code;
pub(crate) mod escaping;
mod list;
pub(crate) mod own;
pub(super) mod vendors;

use super::output::Output;
use crate::types::ImportedNote;

/// Memories are short, so a larger file is something else.
pub(super) const MAX_FILE_BYTES: usize = 64 << 20;

/// A kind of text file that holds memories.
#[derive(Clone, Copy)]
pub(super) enum NoteFile {
    Own,
    ClaudeCode,
    Pasted,
}

impl NoteFile {
    /// What a file that starts with `opening` is, if it holds memories.
    pub fn of(opening: &str, out: &Output) -> Option<Self> {
        match () {
            () if own::recognises(opening, out.file) => Some(Self::Own),
            () if claude_code::recognises(opening, out) => Some(Self::ClaudeCode),
            () if list::is_pasted(opening, out) => Some(Self::Pasted),
            () => None,
        }
    }

    pub fn read(self, text: &str, out: &mut Output) {
        let notes = match self {
            Self::Own => own::read(text),
            Self::ClaudeCode => claude_code::read(text, out.file),
            Self::Pasted => list::pasted(text, out),
        };
        out.memories(notes);
    }
}

/// Something that an assistant wrote down about the user.
fn noted(origin: &str, text: &str) -> ImportedNote {
    let (text, origin) = (text.trim().to_owned(), origin.into());
    ImportedNote { text, origin, by_assistant: true, ..ImportedNote::default() }
}
