//! Writes memories to a folder or a zip. It replaces an earlier export that holds no new edit, and nothing else.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::Memories;
use super::markdown::{Page, linked, pages};
use crate::advice;
use crate::error::{AtPath, Error, Result};
use crate::import::own::{self, INDEX, INDEX_MARK, MARK};
use crate::memory::VisibleMemory;
use crate::types::MemoryStatus;
use crate::util::files;

/// An import reads no more of one file.
const MAX_PAGE_BYTES: u64 = 64 << 20;

/// What an export of memories wrote.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MemoryExport {
    /// The folder or the zip.
    #[serde(serialize_with = "lossily")]
    pub path: PathBuf,
    /// How many memories, custom instructions included.
    pub memories: u64,
    /// The names of its files.
    pub files: Vec<String>,
}

fn lossily<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Memories<'_> {
    pub fn export_memories(&self, path: &Path) -> Result<MemoryExport> {
        let mut memories = Memories { from: self.from.as_owner(), ..self.clone() }.all()?;
        // The owner also sees what rests on `no-memory` chats alone, which an import would bring back into use.
        memories.retain(|one| one.record.evidence.iter().any(|evidence| !evidence.scope.is_barred));
        // An import would bring a suggestion into force.
        memories.retain(|one| one.memory.status != MemoryStatus::Suggested);
        let is_zip = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip")) && !path.is_dir();
        let check = |file: &Path, bytes: &[u8]| self.refuse_if_edited(file, &String::from_utf8_lossy(bytes));
        let written = if is_zip { to_zip(&memories, path, check) } else { to_folder(&memories, path, check) }?;
        let files = written.into_iter().rev().map(|page| page.name).collect();
        Ok(MemoryExport { path: path.to_owned(), memories: memories.len() as u64, files })
    }

    fn refuse_if_edited(&self, file: &Path, page: &str) -> Result<()> {
        let page = page.trim_start_matches('\u{FEFF}');
        // An import reads only an index's bullets.
        let is_prose = |line: &str| !line.trim().is_empty() && !line.starts_with(['#', '-', '*', '+', ' ']);
        let has_prose = page.starts_with(INDEX_MARK) && page.lines().skip(1).any(is_prose);
        if own::is_untouched(page) || !has_prose && self.has_imported(own::read(page))? {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "{} has edits that were not imported, so nothing was written. {}. To drop the edits, or any that an \
             import leaves out, delete the file",
            file.display(),
            advice::IMPORT_EDITS
        )))
    }
}

/// Fails if a file of an earlier export, with these contents, must not be replaced.
trait Check: Fn(&Path, &[u8]) -> Result<()> {}

impl<F: Fn(&Path, &[u8]) -> Result<()>> Check for F {}

fn in_the_way(path: &Path) -> Error {
    Error::Invalid(format!(
        "{} exists and is not an export of ibid's, so it was left alone. Give another path",
        path.display()
    ))
}

fn is_marked(file: impl Read) -> bool {
    // An editor may have put a byte order mark first.
    let mut start = Vec::new();
    file.take(MARK.len() as u64 + 3).read_to_end(&mut start).is_ok() && String::from_utf8_lossy(&start).contains(MARK)
}

/// Something is there that no export wrote.
fn is_foreign(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !(found.is_file() && File::open(path).is_ok_and(is_marked)))
}

fn to_folder(memories: &[VisibleMemory], folder: &Path, check: impl Check) -> Result<Vec<Page>> {
    if folder.exists() && !folder.is_dir() {
        return Err(in_the_way(folder));
    }
    if is_foreign(&folder.join(INDEX)) {
        return Err(in_the_way(&folder.join(INDEX)));
    }
    files::create_private_dir(folder)?;
    let links_of = |name: &str| -> Vec<String> {
        let path = folder.join(name);
        let text = if is_foreign(&path) { String::new() } else { fs::read_to_string(path).unwrap_or_default() };
        let is_index = text.trim_start_matches('\u{FEFF}').starts_with(INDEX_MARK);
        linked(&text).filter(|_| is_index).map(str::to_owned).collect()
    };
    let mut earlier = links_of(INDEX);
    earlier.extend(earlier.iter().flat_map(|name| links_of(name)).collect::<Vec<_>>());
    let pages = pages(memories, |name| is_foreign(&folder.join(name)));
    let at_stake = pages.iter().map(|page| &page.name).chain(&earlier).map(|name| folder.join(name));
    for path in at_stake.filter(|path| path.is_file() && !is_foreign(path)) {
        check(&path, &fs::read(&path).at(&path)?)?;
    }
    let (topics, index) = pages.split_at(pages.len() - 1);
    let write = |page: &Page| files::replace(&folder.join(&page.name), page.text.as_bytes());
    topics.iter().try_for_each(write)?;
    // The old index goes last, so that an export that was cut short is still cleaned up by the next.
    let stale = earlier.iter().filter(|name| pages.iter().all(|page| !page.name.eq_ignore_ascii_case(name)));
    stale.map(|name| folder.join(name)).filter(|path| !is_foreign(path)).try_for_each(|path| files::remove(&path))?;
    index.iter().try_for_each(write)?;
    Ok(pages)
}

fn to_zip(memories: &[VisibleMemory], path: &Path, check: impl Check) -> Result<Vec<Page>> {
    if path.symlink_metadata().is_ok() {
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        let mut archive = file.and_then(|file| ZipArchive::new(file).ok()).ok_or_else(|| in_the_way(path))?;
        for place in 0..archive.len() {
            let mut page = Vec::new();
            let read =
                archive.by_index(place).is_ok_and(|entry| entry.take(MAX_PAGE_BYTES).read_to_end(&mut page).is_ok());
            if !read || !is_marked(&page[..]) {
                return Err(in_the_way(path));
            }
            check(path, &page)?;
        }
    }
    let pages = pages(memories, |_| false);
    let zipped = || -> io::Result<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for page in pages.iter().rev() {
            zip.start_file(&page.name, SimpleFileOptions::default().unix_permissions(0o600))?;
            zip.write_all(page.text.as_bytes())?;
        }
        Ok(zip.finish()?.into_inner())
    };
    files::replace(path, &zipped().at(path)?)?;
    Ok(pages)
}
