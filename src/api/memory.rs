//! The public methods for memories, recall and their controls.

use std::path::Path;

use crate::recall::Recaller;
use crate::{
    Cite, HiddenWords, Ibid, Loss, Memory, MemoryExport, MemoryStatus, MemoryVersion, Note, Origin, Pack, Pin, Recall,
    Result, Settings, Summary,
};

/// These see the account's memories, and [`within`](Ibid::within) a project its own too.
impl Ibid {
    /// One pack for a prompt, within a budget: instructions, memories, passages and the chat's last turns.
    pub fn recall(&self, request: impl Into<Recall>) -> Result<Pack> {
        Recaller { memories: self.in_sight() }.recall(&request.into())
    }

    /// Saves a statement. A repeat joins the memory that it repeats, and a change supersedes the old one,
    /// which [`Memory::replaced`] then names.
    pub fn remember(&self, note: impl Into<Note>) -> Result<Memory> {
        self.settled()?.in_sight().remember(note.into(), self.workplace.is_some())
    }

    /// Every memory, whatever its status: the current ones first, by priority.
    pub fn memories(&self) -> Result<Vec<Memory>> {
        Ok(self.in_sight().all()?.into_iter().map(|one| one.memory).collect())
    }

    /// Memories of any status, the most relevant first.
    pub fn search_memories(&self, query: &str) -> Result<Vec<Memory>> {
        self.in_sight().search(query)
    }

    /// The ids of the hundred of these memories that are nearest to `query`, the best first, with scores from 0 to 1.
    ///
    /// This serves the Python package's `mem0` module, and is not part of the stable API.
    #[doc(hidden)]
    pub fn score_memories(&self, query: &str, ids: &[String]) -> Result<Vec<(String, f32)>> {
        self.in_sight().scores(query, ids)
    }

    /// One memory, by its id.
    pub fn memory(&self, id: &str) -> Result<Memory> {
        let memories = self.in_sight();
        Ok(memories.ledger.read(|reader| memories.find(reader, id))?.memory)
    }

    /// What is known of the user, or [`within`](Ibid::within) a project of that project, under topic headings.
    pub fn summary(&self) -> Result<Summary> {
        let memories = self.in_sight();
        memories.ledger.read(|reader| memories.summary(reader))
    }

    /// Writes Markdown to a folder, or to a zip if `path` ends in `.zip`. [`import`](Ibid::import) reads it back.
    ///
    /// From outside any project it covers them all. It replaces an earlier export at `path`, and nothing else, and
    /// fails if that has edits which were not imported.
    pub fn export_memories(&self, path: impl AsRef<Path>) -> Result<MemoryExport> {
        self.in_sight().export_memories(path.as_ref())
    }

    /// Changes what `note` sets, as a new version. No dream changes the memory after that.
    pub fn edit_memory(&self, id: &str, note: impl Into<Note>) -> Result<Memory> {
        self.in_sight().edit_memory(id, &note.into())
    }

    /// An assistant is handed neither a muted memory nor a message that repeats it. The user can still search them.
    pub fn mute_memory(&self, id: &str, muted: bool) -> Result<Memory> {
        match muted {
            true => self.in_sight().mute(id, "muted"),
            false => self.in_sight().unmute(id),
        }
    }

    /// What is likely but not sure, and so not in force. The likeliest first.
    pub fn suggestions(&self) -> Result<Vec<Memory>> {
        Ok(self.memories()?.into_iter().filter(|memory| memory.status == MemoryStatus::Suggested).collect())
    }

    /// Brings a suggestion into force, as the user's own.
    pub fn accept_suggestion(&self, id: &str) -> Result<Memory> {
        self.in_sight().review(id, true)
    }

    /// Drops a suggestion. The same words are not suggested again.
    pub fn dismiss_suggestion(&self, id: &str) -> Result<Memory> {
        self.in_sight().review(id, false)
    }

    /// The subjects that the user has asked not to hear of, and the sources of erased memories.
    pub fn hidden(&self) -> Result<Vec<HiddenWords>> {
        self.in_sight().hidden_words()
    }

    /// Lets an assistant be handed again what one of [`hidden`](Self::hidden) kept from it.
    pub fn unhide(&self, cite: Cite) -> Result<()> {
        self.in_sight().unhide(cite)
    }

    /// Overrides a memory's priority, or with [`Pin::Auto`] stops doing so.
    pub fn pin_memory(&self, id: &str, pin: Pin) -> Result<Memory> {
        self.in_sight().pin(id, pin)
    }

    /// A memory's versions, the oldest first.
    pub fn memory_history(&self, id: &str) -> Result<Vec<MemoryVersion>> {
        self.in_sight().memory_history(id)
    }

    /// Makes an earlier version the latest again: by default, the last that differs. The pin and mute stay.
    pub fn restore_memory(&self, id: &str, version: Option<u32>) -> Result<Memory> {
        self.in_sight().restore_memory(id, version)
    }

    /// Erases a memory from every file, and keeps its words from being learned again. Its chats stay.
    pub fn forget_memory(&self, id: &str) -> Result<Memory> {
        self.purged(self.in_sight().forget_memory(id)?)
    }

    /// Erases every memory, or [`within`](Ibid::within) a project only its own. Custom instructions stay. Returns how many.
    pub fn reset_memory(&self) -> Result<u64> {
        self.purged(self.in_sight().reset()?)
    }

    /// The custom instructions that apply here, a project's first.
    pub fn instructions(&self) -> Result<Vec<Memory>> {
        let mut instructions = self.memories()?;
        instructions.retain(|memory| memory.origin == Origin::Instructions);
        instructions.sort_by_key(|memory| memory.project.is_none());
        Ok(instructions)
    }

    /// Sets the account's custom instructions, or the project's. They are never rewritten. Blank ones erase them.
    pub fn set_instructions(&self, text: &str) -> Result<()> {
        self.purged(self.settled()?.in_sight().set_instructions(text)?)
    }

    /// Says whether a cited message was of use, which counts in later ranking. Returns its votes, from -3 to 3.
    pub fn feedback(&self, cite: Cite, relevant: bool) -> Result<i32> {
        self.in_sight().feedback(cite, relevant)
    }

    /// The user's switches.
    pub fn settings(&self) -> Result<Settings> {
        self.store.ledger.read(|reader| reader.settings())
    }

    /// What [`configure`](Self::configure) would erase at once, in the whole store.
    pub fn preview_configure(&self, key: &str, value: &str) -> Result<Loss> {
        self.store.preview_configure(key, value)
    }

    /// Sets one, as in `configure("sensitive", "on")` or `configure("keep-chats", "365")`, and returns them all.
    ///
    /// It erases what the new value does not allow, without a question.
    pub fn configure(&self, key: &str, value: &str) -> Result<Settings> {
        self.store.configure(key, value, self.now().timestamp())
    }

    /// Clears the files of what was just deleted.
    fn purged<T>(&self, deleted: T) -> Result<T> {
        self.store.purge_or_say_so().map(|()| deleted)
    }
}
