//! What each session has been told, so that it hears nothing twice: a file of hashes of ids, and never of text.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::ZonedDateTime;
use rustc_hash::FxHashSet;

use super::Session;
use crate::error::{AtPath, Result};
use crate::types::{Cite, Memory, id_hash};
use crate::util::files;

const FOLDER: &str = "told";
/// About as long as agents keep a session that can be resumed.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

pub(super) struct Told {
    /// Locked, since a client may run two copies of a hook at once.
    file: File,
    path: PathBuf,
    before: FxHashSet<u64>,
    now: Vec<u64>,
}

impl Told {
    /// `None` while another hook of the session has it.
    pub fn open(store: &Path, session: &Session, now: &ZonedDateTime) -> Result<Option<Self>> {
        let log = || Some(session.log.as_ref()?.display().to_string());
        // Without a name, one day's work in one folder passes for a session.
        let name = session.id.clone().or_else(log).unwrap_or_else(|| format!("{} {:?}", now.date(), session.folder));
        let path = store.join(FOLDER).join(format!("{:016x}", id_hash(&name)));
        files::create_private_dir(files::folder_of(&path))?;
        let (mut file, mut bytes) = (files::open_private(&path)?, Vec::new());
        if file.try_lock().is_err() {
            return Ok(None);
        }
        file.read_to_end(&mut bytes).at(&path)?;
        let before =
            String::from_utf8_lossy(&bytes).lines().filter_map(|key| u64::from_str_radix(key, 16).ok()).collect();
        Ok(Some(Self { file, path, before, now: Vec::new() }))
    }

    fn has(&self, key: u64) -> bool {
        self.before.contains(&key) || self.now.contains(&key)
    }

    pub fn has_message(&self, cite: Cite) -> bool {
        self.has(cite.key)
    }

    pub fn has_memory(&self, memory: &Memory) -> bool {
        self.has(id_hash(&memory.id).cast_unsigned()) || memory.evidence.iter().any(|quote| self.has(quote.cite.key))
    }

    /// The messages that were quoted before this call.
    pub fn earlier(&self) -> impl Iterator<Item = Cite> {
        self.before.iter().map(|&key| Cite::new(key, 0..0))
    }

    pub fn add_message(&mut self, cite: Cite) {
        self.now.push(cite.key);
    }

    /// The messages that it rests on say the same.
    pub fn add_memory(&mut self, memory: &Memory) {
        self.now.push(id_hash(&memory.id).cast_unsigned());
        self.now.extend(memory.evidence.iter().map(|quote| quote.cite.key));
    }

    /// Without a sync to the disk: after a power cut, a repeat is no harm.
    pub fn keep(mut self) -> Result<()> {
        let new = self.now.iter().filter(|key| !self.before.contains(key));
        self.file.write_all(new.map(|key| format!("{key:x}\n")).collect::<String>().as_bytes()).at(&self.path)
    }

    pub fn remove_old(store: &Path) -> Result<()> {
        let is_old = |entry: &fs::DirEntry| {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            age.is_some_and(|age| age > KEPT_FOR)
        };
        let entries = fs::read_dir(store.join(FOLDER)).into_iter().flatten().flatten();
        entries.filter(is_old).try_for_each(|entry| files::remove(&entry.path()))
    }
}
