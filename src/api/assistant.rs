//! What an assistant may read and change. Every MCP tool goes through here.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::judge::Language;
use crate::ledger::Viewpoint;
use crate::request::{self, ChatList};
use crate::types::Withheld;
use crate::{
    Cite, Cited, Error, Excerpt, Ibid, Memory, MemoryStatus, Note, Origin, Pack, Query, Recall, Result, Results,
    SourceKind, Summary, advice,
};

/// While something is hidden, a search asks for so many times its hits, so that the list is still full.
const SPARE_HITS: usize = 4;

/// A store as a language model may use it, from [`Ibid::assistant`].
///
/// It obeys the user's switches, keeps what is muted or erased out of sight, leaves custom instructions alone, and erases nothing.
#[derive(Debug, Clone)]
pub struct Assistant {
    ibid: Ibid,
    read_only: bool,
}

impl Ibid {
    /// This store and viewpoint, to put behind a model's tools.
    pub fn assistant(&self) -> Assistant {
        Assistant { ibid: self.clone(), read_only: false }
    }
}

impl Assistant {
    /// With `true`, it may change nothing.
    #[must_use]
    pub fn read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Whether it may change nothing.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// As [`Ibid::within_folder`].
    pub fn within_folder(&self, folder: &Path) -> Result<Self> {
        Ok(Self { ibid: self.ibid.within_folder(folder)?, ..*self })
    }

    /// The project that it looks from.
    pub fn project(&self) -> Option<&str> {
        match &self.ibid.viewpoint {
            Viewpoint::Project(name) => Some(name),
            _ => None,
        }
    }

    /// As [`Ibid::now`].
    pub fn now(&self) -> jiff::ZonedDateTime {
        self.ibid.now()
    }

    /// As [`Ibid::search`], without what is hidden or switched off.
    pub fn search(&self, query: impl Into<Query>) -> Result<Results> {
        let (ibid, mut query) = (&self.ibid, query.into());
        let (withheld, kind) = (ibid.settings()?.withheld(), query.filter.kind);
        query.filter.withheld = withheld;
        kind.into_iter().try_for_each(|kind| self.for_kind(kind).map(drop))?;
        let (loaded, limit) = (ibid.in_sight().loaded()?, query.limit);
        let mut results =
            ibid.search(query.limit(if loaded.hidden.is_empty() { limit } else { limit.saturating_mul(SPARE_HITS) }))?;
        let cites = results.hits.iter().flat_map(|hit| [Some(hit.cite), hit.answer.as_ref().map(|answer| answer.cite)]);
        let hidden = self.hidden_among(cites.flatten())?;
        results.hits.retain(|hit| !hidden.contains(&hit.cite));
        results.hits.truncate(limit);
        for hit in &mut results.hits {
            hit.answer.take_if(|answer| hidden.contains(&answer.cite));
            hit.message.title.take_if(|title| loaded.hidden.is_in_title(title));
        }
        if results.hits.is_empty() && kind.is_none() {
            self.for_kind(SourceKind::Chat)?;
        }
        results.weak |= results.hits.is_empty();
        // A mended word may come from what is hidden.
        results.understood.take_if(|_| !loaded.hidden.is_empty() || withheld != Withheld::default());
        Ok(results)
    }

    /// As [`Ibid::list_chats`], unless that kind is switched off, and without what is hidden in a title or a record.
    pub fn list_chats(&self, which: &request::Chats) -> Result<ChatList> {
        let kind = which.filters.kind.or(which.filters.source.as_deref().map(SourceKind::of_source));
        let ibid = self.for_kind(kind.unwrap_or_default())?;
        let (mut list, loaded) = (ibid.list_chats(which)?, ibid.in_sight().loaded()?);
        let hidden =
            self.hidden_among(list.chats.iter().flat_map(|chat| chat.record.quotations()).map(|said| said.cite))?;
        list.chats.iter_mut().for_each(|chat| loaded.hidden.withhold_from(chat, &hidden));
        Ok(list)
    }

    /// As [`Ibid::show`], unless it cites what is switched off or hidden, or a memory that is not in use.
    pub fn show(&self, cite: Cite, around: u32) -> Result<Excerpt> {
        let excerpt = self.ibid.show(cite, around)?;
        self.refuse_withheld(excerpt.messages.iter().find(|cited| cited.cite == cite))?;
        // The source of a saved memory opens like a message, though it has no place in a chat.
        if let Some(Cited { message, .. }) = excerpt.messages.first().filter(|cited| cited.message.seq.is_none()) {
            let memory = self.ibid.memory(&message.message_id)?;
            let is_in_use = self.ibid.settings()?.memory && memory.status != MemoryStatus::Muted && !memory.expired;
            return if is_in_use {
                Ok(excerpt)
            } else {
                refused("that cites a memory which the user has muted or paused, or which has expired", "Leave it be")
            };
        }
        let excerpt = self.without_hidden(excerpt)?;
        match excerpt.messages.iter().any(|cited| cited.cite == cite) {
            true => Ok(excerpt),
            false => refused("that cites something which the user has asked not to be mentioned", "Leave it be"),
        }
    }

    /// As [`Ibid::show_chat`], without what is hidden or switched off.
    pub fn show_chat(&self, chat_id: &str, source: Option<&str>) -> Result<Excerpt> {
        let excerpt = self.ibid.show_chat(chat_id, source)?;
        if let Some(source) = excerpt.messages.first().and_then(|first| first.message.source.as_deref()) {
            self.for_kind(SourceKind::of_source(source))?;
        }
        self.without_hidden(excerpt)
    }

    fn refuse_withheld(&self, cited: Option<&Cited>) -> Result<()> {
        let Some(Cited { message, .. }) = cited else { return Ok(()) };
        self.for_kind(SourceKind::of_source(message.source.as_deref().unwrap_or_default()))?;
        message.kind.map_or(Ok(()), |kind| self.for_kind(SourceKind::of(Some(kind))).map(drop))
    }

    fn without_hidden(&self, mut excerpt: Excerpt) -> Result<Excerpt> {
        let (hidden, loaded) =
            (self.hidden_among(excerpt.messages.iter().map(|cited| cited.cite))?, self.ibid.in_sight().loaded()?);
        excerpt.messages.retain(|cited| !hidden.contains(&cited.cite));
        excerpt
            .messages
            .iter_mut()
            .for_each(|cited| _ = cited.message.title.take_if(|title| loaded.hidden.is_in_title(title)));
        Ok(excerpt)
    }

    /// Those whose message says, or answers, something that the user has muted, erased, switched off or asked not to hear of.
    fn hidden_among(&self, cites: impl Iterator<Item = Cite>) -> Result<FxHashSet<Cite>> {
        let memories = self.ibid.in_sight();
        let (loaded, withheld) = (memories.loaded()?, self.ibid.settings()?.withheld());
        memories.ledger.read(|reader| {
            let is_hidden = |cite| match reader.cited(memories.from, cite) {
                Err(Error::NotFound(_)) => Ok(true),
                Ok(turn) if withheld.covers_message(&turn.message) => Ok(true),
                turn => loaded.hidden.covers(reader, memories.from, &turn?),
            };
            cites.filter_map(|cite| is_hidden(cite).map(|is_hidden| is_hidden.then_some(cite)).transpose()).collect()
        })
    }

    /// As [`Ibid::recall`], which itself leaves out what is switched off or muted.
    pub fn recall(&self, request: impl Into<Recall>) -> Result<Pack> {
        self.ibid.recall(request)
    }

    /// As [`Ibid::summary`], or `None` while memory is paused. Inside a project it also has what that sees of the account.
    pub fn summary(&self) -> Result<Option<Summary>> {
        let summary = || match self.project() {
            None => self.ibid.summary(),
            Some(_) => {
                Ok(Summary::new(self.ibid.memories()?.into_iter().filter(|one| one.origin != Origin::Instructions)))
            }
        };
        self.ibid.settings()?.memory.then(summary).transpose()
    }

    /// The memories that may be mentioned: by priority, or the most relevant to `query` first.
    pub fn memories(&self, query: Option<&str>) -> Result<Vec<Memory>> {
        let ibid = self.for_memories()?;
        let mut memories = query.map_or_else(|| ibid.memories(), |query| ibid.search_memories(query))?;
        memories
            .retain(|memory| matches!(memory.status, MemoryStatus::Current | MemoryStatus::Elapsed) && !memory.expired);
        Ok(memories)
    }

    /// Saves a statement as the assistant's, so the sensitive switch and muting apply.
    pub fn remember(&self, note: impl Into<Note>) -> Result<Memory> {
        self.for_writing()?.remember(self.judgeable(note.into())?)
    }

    /// Gives a memory a new version, likewise.
    pub fn correct(&self, id: &str, note: impl Into<Note>) -> Result<Memory> {
        self.for_changing(id)?.edit_memory(id, self.judgeable(note.into())?)
    }

    /// Mutes a memory. Only the user unmutes one.
    pub fn mute(&self, id: &str) -> Result<Memory> {
        self.for_changing(id)?.mute_memory(id, true)
    }

    /// Only the model tells a sensitive statement, so none is saved while that is on its way.
    fn judgeable(&self, note: Note) -> Result<Note> {
        let (models, model) = (&self.ibid.store.models, Language::of(note.text.as_deref().unwrap_or_default()).model());
        match models.embedder(model) {
            Err(error) if models.is_downloading(model) => Err(error),
            _ => Ok(note.by_assistant()),
        }
    }

    fn for_kind(&self, kind: SourceKind) -> Result<&Ibid> {
        match (self.ibid.settings()?.withheld().covers_whole(kind), kind) {
            (false, _) => Ok(&self.ibid),
            (true, SourceKind::Chat) => refused("the user has switched chat search off", advice::ALLOW_CHAT_SEARCH),
            (true, _) => refused(&format!("the user keeps the kind `{kind}` from assistants"), "Leave it be"),
        }
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn is_memory_unavailable(&self) -> Result<bool> {
        Ok(self.ibid.settings()?.memory_unavailable)
    }

    fn for_memories(&self) -> Result<&Ibid> {
        let settings = self.ibid.settings()?;
        let (why, next) = settings.why_no_memory("the user has paused memory");
        if settings.memory { Ok(&self.ibid) } else { refused(why, next) }
    }

    fn for_writing(&self) -> Result<&Ibid> {
        match self.read_only {
            true => refused("this assistant may only read", "Ask the user to make the change"),
            false => self.for_memories(),
        }
    }

    fn for_changing(&self, id: &str) -> Result<&Ibid> {
        match self.for_writing()?.memory(id)? {
            Memory { status: MemoryStatus::Muted, .. } => refused("that memory is muted", "Leave it be"),
            Memory { status: MemoryStatus::Suggested, .. } => {
                refused("only the user reviews a suggestion", "Leave it be")
            }
            Memory { origin: Origin::Instructions, .. } => {
                refused("those are custom instructions", advice::SET_INSTRUCTIONS)
            }
            _ => Ok(&self.ibid),
        }
    }
}

fn refused<T>(why: &str, next_step: &str) -> Result<T> {
    Err(Error::Invalid(format!("{why}. {next_step}")))
}
