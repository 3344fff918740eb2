//! One pass: list the files, and read those that changed.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::{self, Listed, unreadable};
use super::places::Layout;
use super::{Plan, SyncFolder, SyncOptions, SyncReport, Syncer};
use crate::error::{AtPath, Error, Result};
use crate::import::{self, ReadOptions, Sink, Tally};
use crate::ledger::{Duty, Synced};
use crate::store::{Intake, Store};
use crate::types::{ChatHead, FILE, Transcript, id_hash};
use crate::util::files::without_waiting;
use crate::util::unless_cancelled;

/// Files are marked as read this many at a time, which is the most that an interrupted sync reads twice.
const FILES_PER_MARKING: usize = 512;

/// Passes on the chats that are not excluded, and keeps track of those in a database.
struct Sieve<'a> {
    intake: Intake<'a>,
    store: &'a Store,
    plan: &'a Plan,
    known: FxHashMap<i64, Synced>,
    /// By source and id, since a long chat arrives in pieces.
    excluded: FxHashSet<(String, String)>,
    file: Reading,
}

/// What the folders hold.
struct Survey {
    folders: Vec<SyncFolder>,
    /// The files that are new or have changed.
    changed: Vec<Listed>,
    /// The ids of the documents whose files are no more.
    gone: Vec<String>,
}

/// What is known of the file at hand.
#[derive(Default)]
struct Reading {
    key: i64,
    has_chats: bool,
    lost_chats: bool,
    /// The key and the stamp of each chat that was read from a database. It is marked like a file.
    parts: Vec<(i64, i64)>,
}

impl Sink for Sieve<'_> {
    fn chat(&mut self, mut transcript: Transcript) -> Result<()> {
        transcript.head.is_followed = true;
        let chat = (transcript.head.source.clone(), transcript.head.chat_id.clone());
        self.file.has_chats = true;
        if !self.excluded.contains(&chat) && !self.leaves_out(&transcript.head)? {
            return self.intake.chat(transcript);
        }
        self.excluded.insert(chat);
        self.file.lost_chats = true;
        Ok(())
    }

    fn stored_mail(&mut self, each: &mut import::MailVisitor<'_>) -> Result<()> {
        self.intake.stored_mail(each)
    }

    fn has_forgotten_mail(&mut self, id: i64) -> Result<bool> {
        self.intake.has_forgotten_mail(id)
    }

    fn stored(&mut self, source: &str, chat_id: &str) -> Result<Transcript> {
        self.intake.stored(source, chat_id)
    }

    fn has_read(&mut self, chat_id: &str, stamp: i64) -> bool {
        let key = id_hash(&format!("{}:{chat_id}", self.file.key));
        let then = self.known.get(&key).filter(|then| then.modified == stamp && self.plan.is_met_by(then));
        match then {
            Some(then) => self.file.lost_chats |= then.exclusions.is_some(),
            None => self.file.parts.push((key, stamp)),
        }
        then.is_some()
    }
}

impl Plan {
    fn has_read(&self, file: &Listed, then: &Synced) -> bool {
        (then.size, then.modified) == (file.size, file.modified) && self.is_met_by(then)
    }

    fn is_met_by(&self, then: &Synced) -> bool {
        (then.tools || !self.tools) && then.exclusions.is_none_or(|hash| hash == self.exclusions.hash)
    }
}

impl Syncer<'_> {
    pub fn sync(&self, options: &SyncOptions) -> Result<SyncReport> {
        self.pass(&self.plan(options)?, options)
    }

    pub(super) fn pass(&self, plan: &Plan, options: &SyncOptions) -> Result<SyncReport> {
        self.store.keep_retention();
        let mut tally = Tally::default();
        let Survey { folders, changed, gone } = self.survey(plan, &mut tally.warnings)?;
        // A moved file is read first, while its old place still has the vectors.
        let mut report = self.take_in(changed, plan, options, tally)?;
        if !options.dry_run {
            report.import.removed += self.remove_documents(&gone)?;
        }
        Ok(SyncReport { folders, gone, ..report })
    }

    /// `None` if the store is busy.
    pub fn sync_log(&self, path: &Path) -> Result<Option<SyncReport>> {
        let options = SyncOptions::default().agents(false).embed(false);
        let (plan, log) = (self.plan(&options)?, discover::named(path).at(path)?);
        unless_busy(without_waiting(|| self.take_in(Vec::from_iter(log), &plan, &options, Tally::default())))
    }

    fn take_in(
        &self,
        changed: Vec<Listed>,
        plan: &Plan,
        options: &SyncOptions,
        mut tally: Tally,
    ) -> Result<SyncReport> {
        let mut sieve = Sieve {
            intake: Intake::new(self.store, self.from, None),
            store: self.store,
            plan,
            known: FxHashMap::default(),
            excluded: FxHashSet::default(),
            file: Reading::default(),
        };
        let read = if options.dry_run || changed.is_empty() {
            changed
        } else {
            self.read_changed(changed, plan, &mut sieve, &mut tally)?
        };
        if sieve.intake.written.messages + sieve.intake.written.removed > 0 {
            self.store.indexes.keyword.keep_near(&self.store.ledger)?;
        }
        let embeds = sieve.intake.written.chunks > 0 && !options.skip_embedding;
        let embedding = if embeds { self.store.embed_all().map(drop) } else { Ok(()) };
        Ok(SyncReport {
            folders: Vec::new(),
            gone: Vec::new(),
            read: read.iter().map(|file| file.path.display().to_string()).collect(),
            excluded: sieve.excluded.len() as u64,
            dry_run: options.dry_run,
            config: self.store.config_path().display().to_string(),
            import: sieve.intake.report(tally, embedding)?,
        })
    }

    fn survey(&self, plan: &Plan, warnings: &mut Vec<String>) -> Result<Survey> {
        let known = self.store.ledger.read(|reader| reader.synced())?;
        let (mut folders, mut changed, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for root in &plan.roots {
            let (path, exists) = (root.path.display().to_string(), root.path.is_dir());
            let (source, documents) = (root.layout.source(), root.layout == Layout::Documents);
            if source.is_none() && !root.path.exists() {
                let kept =
                    if documents { ". Its documents stay in search until it is taken out of the settings" } else { "" };
                warnings.push(format!("{path}: there is no such folder. Check its spelling{kept}"));
            }
            let mut files = root.list(warnings);
            // Folders may overlap.
            files.retain(|file| seen.insert(file.key));
            let listed = files.len() as u64;
            files.retain(|file| !known.get(&file.key).is_some_and(|then| plan.has_read(file, then)));
            // In the order of their bytes, a session precedes its subagents, and a log follows the file it replaced.
            files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
            folders.push(SyncFolder { source, documents, path, exists, files: listed, changed: files.len() as u64 });
            changed.append(&mut files);
        }
        Ok(Survey { folders, changed, gone: self.gone_documents(plan, &seen, &known)? })
    }

    /// Returns the files that were read. Each is marked as it was listed, so what is appended meanwhile is a change.
    fn read_changed(
        &self,
        mut files: Vec<Listed>,
        plan: &Plan,
        sieve: &mut Sieve<'_>,
        tally: &mut Tally,
    ) -> Result<Vec<Listed>> {
        let _alone = self.store.ledger.turn(Duty::Sync)?;
        // Another sync may have read them while this one waited.
        let (known, heads) = self.store.ledger.read(|reader| Ok((reader.synced()?, reader.heads()?)))?;
        files.retain(|file| !known.get(&file.key).is_some_and(|then| plan.has_read(file, then)));
        // A file that cannot be opened stays unmarked, since mending its permissions does not change it.
        files.retain(|file| {
            File::open(&file.path).inspect_err(|error| tally.warnings.extend(unreadable(&file.path, error))).is_ok()
        });
        sieve.known = known;
        let mut quiet = FxHashSet::default();
        let epoch = (heads.text.seq > 0).then_some(heads.text.epoch);
        for group in files.chunks(FILES_PER_MARKING) {
            let mut marks = Vec::new();
            for file in group {
                unless_cancelled()?;
                marks.extend(sieve.read(file, tally)?);
                // An editor writes to its database all the time, and seldom about chats.
                quiet.extend((file.is_database() && !sieve.file.has_chats).then_some(file.key));
            }
            sieve.intake.commit()?;
            fail_point!("synced-before-marking");
            self.store.ledger.write(|writer| {
                // A restore in between may have taken the chats away again.
                let now = writer.heads()?.text.epoch;
                if epoch.is_some_and(|then| then != now) {
                    return Ok(());
                }
                marks.iter().try_for_each(|(key, mark)| writer.mark_synced(*key, mark))
            })?;
        }
        files.retain(|file| !quiet.contains(&file.key));
        Ok(files)
    }
}

fn unless_busy<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::WouldBlock => Ok(None),
        other => other.map(Some),
    }
}

impl Sieve<'_> {
    /// By the name that the log gives its project, or by the one that the store would.
    fn leaves_out(&self, head: &ChatHead) -> Result<bool> {
        let exclusions = &self.plan.exclusions;
        if head.source == FILE {
            return Ok(exclusions.cover(&ChatHead { folder: Some(head.chat_id.clone()), ..head.clone() }));
        }
        let named = head.project.as_ref().zip(head.repository.as_ref());
        let Some((name, repository)) = named.filter(|_| !exclusions.is_empty() && self.store.ledger.exists()) else {
            return Ok(exclusions.cover(head));
        };
        let project = Some(self.store.ledger.read(|reader| reader.project_of(name, repository))?);
        Ok(exclusions.cover(head) || exclusions.cover(&ChatHead { project, ..ChatHead::default() }))
    }

    /// Returns what to mark as read. A bad file is a warning, and counts as read until it changes.
    fn read(&mut self, file: &Listed, tally: &mut Tally) -> Result<Vec<(i64, Synced)>> {
        self.file = Reading { key: file.key, ..Reading::default() };
        let tools = self.plan.tools;
        let read = match file.is_document {
            true => import::read_document(&file.path, self, tally),
            false => import::read_found(&file.path, &ReadOptions { tools, ..ReadOptions::default() }, self, tally),
        };
        match read {
            Err(error @ Error::Input { .. }) => {
                tally.warn(error.to_string());
                // Its owner may only have had it locked.
                if file.is_database() {
                    return Ok(Vec::new());
                }
            }
            other => other?,
        }
        let exclusions = self.file.lost_chats.then_some(self.plan.exclusions.hash);
        let whole = Synced { size: file.size, modified: file.modified, tools, exclusions };
        let parts = self.file.parts.iter().map(|&(key, stamp)| (key, Synced { size: 0, modified: stamp, ..whole }));
        Ok(parts.chain([(file.key, whole)]).collect())
    }
}
