//! Brings chats into the store: the ledger first, then the keyword index, then vectors.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Store;
use crate::advice;
use crate::error::{Error, Result};
use crate::import::{self, ReadOptions, Sink, Tally};
use crate::ledger::{Authority, Viewpoint, Written};
use crate::memory::Memories;
use crate::progress::Progress;
use crate::types::{CALENDAR, ImportedNote, MAIL, MemoryChange, Message, SourceKind, Transcript};
use crate::util::{beside, unless_cancelled};

/// A transaction holds about this much, so that other writers soon get their turn.
const BATCH_BYTES: usize = 4 << 20;
/// What a message weighs in a batch besides its text.
const TURN_BYTES: usize = 512;
/// The keyword index follows after this many batches, which bounds the tail that a search covers by itself.
const BATCHES_PER_INDEXING: u32 = 4;

/// How to import.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ImportOptions {
    project: Option<String>,
    skip_embedding: bool,
    read: ReadOptions,
}

impl ImportOptions {
    /// Puts every imported chat in this project.
    pub fn project(mut self, project: impl Into<String>) -> Self {
        self.project = Some(project.into());
        self
    }

    /// With `false`, stores and indexes the text, and leaves vectors to [`Ibid::embed`](crate::Ibid::embed).
    pub fn embed(mut self, embed: bool) -> Self {
        self.skip_embedding = !embed;
        self
    }

    /// With `true`, also stores tool calls and their output.
    pub fn tools(mut self, tools: bool) -> Self {
        self.read.tools = tools;
        self
    }

    /// With `true`, also reads the documents in a folder or an archive. One that is named is always read.
    pub fn documents(mut self, documents: bool) -> Self {
        self.read.documents = documents;
        self
    }

    /// When the file that a stream holds last changed, which dates it if it is a document.
    pub fn changed(mut self, time: Timestamp) -> Self {
        self.read.changed = Some(time);
        self
    }

    /// The encoding of files that are neither UTF-8 nor UTF-16, such as `cp949` or `gbk`. Without it they are refused.
    pub fn encoding(mut self, name: &str) -> Result<Self> {
        self.read.encoding = Some(import::encoding_named(name)?);
        Ok(self)
    }
}

/// What an import did.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ImportReport {
    /// Chats read.
    pub chats: u64,
    /// Messages read, whether new or already stored.
    pub messages: u64,
    /// Messages, and revisions of messages, that were new.
    pub added: u64,
    /// Of those added, how many are a new text for a stored message.
    pub revised: u64,
    /// Sections and events that their files no longer hold. They are not found, but their citations open.
    pub removed: u64,
    /// `chats` and `messages` by kind, since a document, a thread of mail or an event is kept as a chat.
    pub kinds: BTreeMap<SourceKind, Amount>,
    /// Records that could not be stored.
    pub skipped: u64,
    /// The same, by reason.
    pub skipped_because: BTreeMap<String, u64>,
    /// Messages in which a secret was masked.
    pub masked: u64,
    /// Chunks that are not embedded yet.
    pub pending: u64,
    /// Memories read from files, whether new or already stored.
    pub memories: u64,
    /// The chats that live turns went to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chat_ids: Vec<String>,
    /// What a live turn, or a file of memories, did to memory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<MemoryChange>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// How much of one kind of source was read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Amount {
    /// Chats, documents, threads or events.
    pub chats: u64,
    /// Their messages, sections, mails or occurrences.
    pub messages: u64,
}

pub(crate) enum Input<'a> {
    Path(&'a Path),
    Stream(&'a str, &'a mut dyn Read),
}

/// Gathers transcripts into transactions.
pub(crate) struct Intake<'a> {
    store: &'a Store,
    from: &'a Viewpoint,
    project: Option<&'a str>,
    /// Set for live turns, which are stored all or none. It is the time of one that has none.
    present: Option<Timestamp>,
    /// A live turn with an empty id is given one, and not refused.
    names_turns: bool,
    batch: Vec<Transcript>,
    batch_bytes: usize,
    batches: u32,
    notes: Vec<ImportedNote>,
    /// ChatGPT repeats its saved memories in every chat.
    noted: FxHashSet<(String, Option<String>, Option<String>)>,
    pub written: Written,
}

impl Sink for Intake<'_> {
    fn stored_mail(&mut self, each: &mut import::MailVisitor<'_>) -> Result<()> {
        self.store.ledger.read(|reader| reader.each_mail(each))
    }

    fn has_forgotten_mail(&mut self, id: i64) -> Result<bool> {
        self.store.ledger.read(|reader| reader.has_forgotten_mail(id))
    }

    fn stored(&mut self, source: &str, chat_id: &str) -> Result<Transcript> {
        let ledger = &self.store.ledger;
        if ledger.exists() { ledger.read(|reader| reader.thread(source, chat_id)) } else { Ok(Transcript::default()) }
    }

    fn note(&mut self, mut note: ImportedNote) {
        if let Some(project) = self.project {
            (note.project, note.repository) = (Some(project.to_owned()), None);
        }
        let place = note.repository.as_ref().and_then(|repository| repository.root.clone()).or(note.project.clone());
        if self.noted.insert((note.text.clone(), place, note.note_id.clone())) {
            self.notes.push(note);
        }
    }

    fn chat(&mut self, mut transcript: Transcript) -> Result<()> {
        unless_cancelled()?;
        transcript.head.repository.take_if(|_| transcript.head.project.is_none());
        if let Some(project) = self.project {
            (transcript.head.project, transcript.head.repository) = (Some(project.to_owned()), None);
        } else if let Viewpoint::Project(project) = self.from {
            if !self.is_out_of_sight(project, &transcript)? {
                transcript.head.project.get_or_insert_with(|| project.clone());
            } else if self.present.is_some() {
                return Err(Error::Invalid(format!(
                    "nothing was added, as the chat {:.80} is out of this project's sight. Use another chat",
                    transcript.head.chat_id
                )));
            }
        }
        self.batch_bytes +=
            TURN_BYTES + transcript.turns.iter().map(|turn| turn.text.len() + TURN_BYTES).sum::<usize>();
        self.batch.push(transcript);
        if self.batch_bytes >= BATCH_BYTES && self.present.is_none() {
            self.commit()?;
            self.batches += 1;
            if self.batches.is_multiple_of(BATCHES_PER_INDEXING) {
                self.store.indexes.keyword.keep_up(&self.store.ledger)?;
            }
        }
        Ok(())
    }
}

impl<'a> Intake<'a> {
    pub fn new(store: &'a Store, from: &'a Viewpoint, project: Option<&'a str>) -> Self {
        Self {
            store,
            from,
            project,
            present: None,
            names_turns: false,
            batch: Vec::new(),
            batch_bytes: 0,
            batches: 0,
            notes: Vec::new(),
            noted: FxHashSet::default(),
            written: Written::default(),
        }
    }

    /// Whether its id is that of a stored chat which a closed `project` does not see, and so must not take over.
    fn is_out_of_sight(&self, project: &String, Transcript { head, .. }: &Transcript) -> Result<bool> {
        self.store.ledger.read(|reader| match reader.find_chat(&Viewpoint::Owner, &head.chat_id, Some(&head.source)) {
            Err(Error::NotFound(_)) => Ok(false),
            chat => Ok(reader.closed_projects()?.contains(project) && !reader.is_in_sight(self.from, chat?)?),
        })
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        self.store.prepare_for_writing()?;
        let project_by = if self.project.is_some() { Authority::ImportFlag } else { Authority::Source };
        self.batch_bytes = 0;
        let has_mail_or_events = self.batch.iter().any(|chat| [MAIL, CALENDAR].contains(&chat.head.source.as_str()));
        let mut batch = self.batch.drain(..);
        self.store.ledger.write(|writer| {
            batch.try_for_each(|mut chat| {
                let Some(now) = self.present else { return writer.put(chat, project_by, &mut self.written) };
                if self.names_turns {
                    writer.name_new_turns(&mut chat)?;
                }
                writer.date_new_turns(&mut chat, now)?;
                let chat_id = chat.head.chat_id.clone();
                writer.put(chat, project_by, &mut self.written)?;
                self.written.skipped.keys().next().map_or(Ok(()), |why| {
                    Err(Error::Invalid(format!(
                        "nothing was added, as a turn of the chat {chat_id:.80} cannot be stored ({why}). \
                         Leave that turn out, or use another chat"
                    )))
                })
            })?;
            if has_mail_or_events { writer.place_invitations() } else { Ok(()) }
        })?;
        fail_point!("ledger-after-commit");
        (self.store.models.observer)(Progress::Import { messages: self.written.messages });
        Ok(())
    }

    /// The memories that were read, each in the project of its repository.
    fn take_notes(&mut self) -> Result<Vec<ImportedNote>> {
        let mut notes = std::mem::take(&mut self.notes);
        if notes.iter().any(|note| note.repository.is_some()) {
            self.store.ledger.write(|writer| {
                for note in &mut notes {
                    if let Some((name, repository)) = note.project.as_mut().zip(note.repository.take()) {
                        *name = writer.settle(name, &repository)?.project;
                    }
                }
                Ok(())
            })?;
        }
        Ok(notes)
    }

    /// A missing model is a warning, since the text is safe and can be found by its words.
    pub fn report(self, mut tally: Tally, embedding: Result<()>) -> Result<ImportReport> {
        match embedding {
            Err(error @ Error::Model { .. }) => tally.warnings.push(not_embedded(&error)),
            other => other?,
        }
        let pending = self.store.ledger.read(|reader| reader.pending())?;
        Ok(self.summed(tally, pending))
    }

    fn summed(self, mut tally: Tally, pending: u64) -> ImportReport {
        let Written { chats, kinds, messages, added, revised, removed, masked, skipped, held, closed, .. } =
            self.written;
        if !held.is_empty() {
            let (count, advice) = (held.len(), advice::MOVE_CHAT);
            tally
                .warnings
                .push(format!("Chats that came with another project stay in their closed one ({count}). {advice}"));
        }
        tally.warnings.extend(closed.iter().map(|project| {
            format!(
                "The new project {project:?} is closed, as it may be the same as a closed one. {}",
                advice::OPEN_PROJECT
            )
        }));
        skipped.into_iter().for_each(|(reason, count)| *tally.skipped.entry(reason).or_default() += count);
        ImportReport {
            chats: chats.len() as u64,
            messages,
            added,
            revised,
            removed,
            kinds: kinds.into_iter().map(|(kind, [chats, messages])| (kind, Amount { chats, messages })).collect(),
            skipped: tally.skipped.values().sum(),
            skipped_because: tally.skipped,
            masked,
            pending,
            memories: 0,
            chat_ids: Vec::new(),
            memory: Vec::new(),
            warnings: tally.warnings,
        }
    }
}

fn not_embedded(error: &Error) -> String {
    format!("Nothing more was embedded, so search goes by keyword: {error}. {} after that", advice::EMBED)
}

impl Store {
    pub fn import(
        &self,
        memories: &Memories<'_>,
        inputs: Vec<Input<'_>>,
        options: &ImportOptions,
    ) -> Result<ImportReport> {
        if !options.skip_embedding {
            self.check_requested_model()?;
        }
        let (mut intake, mut tally) = (Intake::new(self, memories.from, options.project.as_deref()), Tally::default());
        let (mut bad_input, mut bad_documents, mut sound) = (None, Vec::new(), 0);
        let named = inputs.len();
        for input in inputs {
            let read = match input {
                Input::Path(path) => import::read_path(path, &options.read, &mut intake, &mut tally),
                Input::Stream(name, stream) => {
                    import::read_stream(name, stream, &options.read, &mut intake, &mut tally)
                }
            };
            sound += usize::from(read.is_ok());
            match read {
                Err(error) if tally.is_bad_document(&error) => bad_documents.push(error),
                Err(error @ Error::Input { .. }) if bad_input.is_none() => bad_input = Some(error),
                Err(error @ Error::Input { .. }) => self.notice(&error.to_string()),
                other => other?,
            }
        }
        if tally.spare_parts.len() == named {
            bad_input = tally.spare_parts.pop();
        }
        for error in bad_documents {
            match bad_input {
                None if sound > tally.spare_parts.len() => tally.warn(error.to_string()),
                None => bad_input = Some(error),
                Some(_) => self.notice(&error.to_string()),
            }
        }
        import::finish(&memories.now, &mut intake, &mut tally)?;
        intake.commit()?;
        let (notes, memory) = memories.import_notes(intake.take_notes()?, !options.skip_embedding)?;
        if self.ledger.exists() {
            self.apply_retention()?;
        }
        let index = || if self.ledger.exists() { self.indexes.keyword.catch_up(&self.ledger) } else { Ok(()) };
        if let Some(error) = bad_input {
            index()?;
            if intake.written.added > 0 {
                self.notice(&format!("{} new messages were stored in spite of the error.", intake.written.added));
            }
            return Err(error);
        }
        let (embedding, indexing) =
            beside(|| if options.skip_embedding { Ok(()) } else { self.embed_all().map(drop) }, index);
        indexing?;
        if options.skip_embedding || embedding.is_err() {
            self.note_requested_model()?;
        }
        Ok(ImportReport { memories: notes, memory, ..intake.report(tally, embedding)? })
    }

    pub fn add(
        &self,
        memories: &Memories<'_>,
        messages: impl IntoIterator<Item = Message>,
        names_turns: bool,
    ) -> Result<ImportReport> {
        let mut intake = Intake::new(self, memories.from, None);
        (intake.present, intake.names_turns) = (Some(memories.now.timestamp()), names_turns);
        intake.written.new_rows = Some(Default::default());
        let mut open: Option<Transcript> = None;
        let (messages, blank): (Vec<_>, Vec<_>) = messages.into_iter().partition(|turn| !turn.text.trim().is_empty());
        let (mut tally, mut seen) = (Tally::default(), FxHashSet::default());
        let chat_ids = messages.iter().map(|turn| turn.chat_id.clone()).filter(|id| seen.insert(id.clone())).collect();
        tally.skipped.extend((!blank.is_empty()).then(|| ("blank message".to_owned(), blank.len() as u64)));
        for next in messages.into_iter().map(Transcript::from) {
            let other_chat = match &mut open {
                Some(open) => open.absorb(next),
                None => Some(next),
            };
            if let Some(finished) = other_chat.and_then(|other| open.replace(other)) {
                intake.chat(finished)?;
            }
        }
        open.map_or(Ok(()), |last| intake.chat(last))?;
        intake.commit()?;
        // The turns are stored. An error from here on would have the caller add them again.
        let new = intake.written.new_rows.take().unwrap_or_default();
        let indexing = self.indexes.keyword.keep_near(&self.ledger);
        let embedding = if new.chunks.is_empty() { Ok(()) } else { self.embed_live(&new.chunks) };
        let learning = memories.learn_live(&new.messages, new.has_edits);
        let pending = self.ledger.read(|reader| reader.pending()).unwrap_or(intake.written.chunks);
        let warnings = &mut tally.warnings;
        warnings.extend(indexing.err().map(|error| format!("The turns are stored, but not indexed yet: {error}")));
        warnings.extend(embedding.as_ref().err().map(not_embedded));
        let memory = learning.unwrap_or_else(|error| {
            warnings.push(format!("The turns are stored, but what they ask of memory was not all done: {error}"));
            Vec::new()
        });
        Ok(ImportReport { memory, chat_ids, ..intake.summed(tally, pending) })
    }

    /// A new store gets empty indexes before its first message, so that a missing index always means damage.
    fn prepare_for_writing(&self) -> Result<()> {
        if !self.is_in_a_database() && self.ledger.read(|reader| reader.heads())?.text.seq == 0 {
            self.ledger.write(|_| Ok(()))?;
            self.indexes.keyword.catch_up(&self.ledger)?;
            self.indexes.vector.catch_up(&self.ledger)?;
        }
        Ok(())
    }
}
