//! The public methods that close off, erase and safeguard what a store holds.

use std::path::Path;

use crate::ledger::Writer;
use crate::{
    Chat, ChatMode, Diagnosis, Error, Forget, ForgetReport, Ibid, Project, ProjectMode, RestoreReport, Result,
    ScrubReport,
};

/// From outside any project these reach every chat. [`within`](Ibid::within) one, they reach only what it sees.
impl Ibid {
    /// Lists the projects by name.
    pub fn projects(&self) -> Result<Vec<Project>> {
        self.retained().ledger.read(|reader| reader.projects(self.viewpoint.as_owner()))
    }

    /// Whether a chat, a memory or a mode has this project's name. Any other name reads as a new, open project.
    pub fn has_project(&self, name: &str) -> Result<bool> {
        self.store.ledger.read(|reader| reader.has_project(name))
    }

    /// Opens a project or closes it off, at once. It need not have chats yet.
    pub fn set_project_mode(&self, project: &str, mode: ProjectMode) -> Result<()> {
        self.store.ledger.write(|writer| writer.set_project_mode(named(project)?, mode))
    }

    /// Describes one chat. `source` is needed only where two sources use the id.
    pub fn chat(&self, chat_id: &str, source: Option<&str>) -> Result<Chat> {
        let from = self.viewpoint.as_owner();
        let chat = self.retained().ledger.read(|reader| reader.chat(reader.find_chat(from, chat_id, source)?))?;
        chat.ok_or_else(|| just_forgotten(chat_id))
    }

    /// Moves a chat to a project, or with `None` out of any. No later import undoes it.
    pub fn move_chat(&self, chat_id: &str, source: Option<&str>, project: Option<&str>) -> Result<Chat> {
        self.change_chat(chat_id, source, |writer, chat| writer.set_chat_project(chat, project.map(named).transpose()?))
    }

    /// Sets whether a chat takes part in memory. No later import undoes it.
    pub fn set_chat_mode(&self, chat_id: &str, source: Option<&str>, mode: ChatMode) -> Result<Chat> {
        self.change_chat(chat_id, source, |writer, chat| writer.set_chat_mode(chat, mode))
    }

    fn change_chat(
        &self,
        chat_id: &str,
        source: Option<&str>,
        change: impl FnOnce(&Writer<'_>, i64) -> Result<()>,
    ) -> Result<Chat> {
        // Looking first keeps a mistyped home from being created.
        let chat =
            self.retained().ledger.read(|reader| reader.find_chat(self.viewpoint.as_owner(), chat_id, source))?;
        let changed = self.store.ledger.write(|writer| change(writer, chat).and_then(|()| writer.chat(chat)))?;
        changed.ok_or_else(|| just_forgotten(chat_id))
    }

    /// What [`forget`](Self::forget) would erase.
    pub fn preview_forget(&self, what: &Forget) -> Result<ForgetReport> {
        self.retained().preview_forget(self.viewpoint.as_owner(), what)
    }

    /// Erases `what` from every file of the store, with its copies in forked chats, and keeps imports from bringing
    /// it back. This writes the ledger and the indexes anew, so it takes longer the larger the store.
    pub fn forget(&self, what: &Forget) -> Result<ForgetReport> {
        self.store.forget(self.viewpoint.as_owner(), what)
    }

    /// Allows what was forgotten to be imported again. Returns how many messages that is.
    pub fn lift(&self, what: &Forget) -> Result<u64> {
        self.store.lift(&self.viewpoint, what)
    }

    /// What [`scrub`](Self::scrub) would mask.
    pub fn preview_scrub(&self) -> Result<ScrubReport> {
        self.retained().preview_scrub(self.viewpoint.as_owner())
    }

    /// Masks the secrets that today's rules find in stored chats, and clears them from every file.
    pub fn scrub(&self) -> Result<ScrubReport> {
        self.store.scrub(self.viewpoint.as_owner())
    }
}

/// These act on the whole store, from any viewpoint.
impl Ibid {
    /// Reads the ledger, both indexes and the model's files in full, and changes nothing.
    pub fn doctor(&self) -> Result<Diagnosis> {
        self.store.doctor(false)
    }

    /// Mends what [`doctor`](Self::doctor) finds, except a damaged ledger, which needs a backup.
    pub fn repair(&self) -> Result<Diagnosis> {
        self.store.doctor(true)
    }

    /// What `config.toml` and `blocks.toml` set, under keys such as `sync.tools`, `llm.url` and `blocks`.
    ///
    /// With [`settings`](Self::settings), these are all that there are.
    pub fn file_settings(&self) -> Result<serde_json::Map<String, serde_json::Value>> {
        self.store.file_settings()
    }

    /// Makes a file named `config.toml` or `blocks.toml` the store's, once it has proved sound.
    pub fn load_settings(&self, file: impl AsRef<Path>) -> Result<()> {
        self.store.load_settings(file.as_ref())
    }

    /// Writes the store, with its vectors and settings, to one file. Others may write meanwhile. Only a backup is overwritten.
    pub fn backup(&self, file: impl AsRef<Path>) -> Result<()> {
        self.retained().back_up(file.as_ref())
    }

    /// Replaces the store with a backup, less what this store has forgotten since.
    pub fn restore(&self, file: impl AsRef<Path>) -> Result<RestoreReport> {
        let report = self.store.restore(file.as_ref())?;
        self.store.apply_retention_or_say_so();
        Ok(report)
    }
}

fn just_forgotten(chat_id: &str) -> Error {
    Error::NotFound(format!("the chat {chat_id:?} has just been forgotten"))
}

fn named(project: &str) -> Result<&str> {
    if project.trim().is_empty() { Err(Error::Invalid("a project's name cannot be blank".into())) } else { Ok(project) }
}
