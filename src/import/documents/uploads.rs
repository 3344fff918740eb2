//! The files that were uploaded to ChatGPT's chats, which its export keeps under their ids.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::ZipArchive;

use super::attached;
use super::fault::{MAX_FILE_BYTES, SKIPPED};
use super::format::Format;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::types::{ImportedMessage, Role};

/// The uploads in one export. It is listed only when a chat asks for one.
#[derive(Default)]
pub(in crate::import) struct Uploads {
    root: PathBuf,
    depth: usize,
    /// The zip that is being read, in place of a folder.
    zip: Option<File>,
    listing: OnceCell<RefCell<Listing>>,
    /// The names of the files that chats have asked for.
    claimed: RefCell<HashSet<String>>,
}

#[derive(Default)]
struct Listing {
    /// Each file's path, by its name after `file-`.
    paths: BTreeMap<String, PathBuf>,
    archive: Option<ZipArchive<File>>,
}

impl Uploads {
    pub fn under(folder: &Path) -> Self {
        Self { root: folder.into(), depth: usize::MAX, ..Self::default() }
    }

    /// For a file of chats that is named alone. Its folder may be anything, so it is not searched far.
    pub fn beside(file: &Path) -> Self {
        Self { root: file.with_file_name("."), depth: 2, ..Self::default() }
    }

    pub fn zipped(zip: File) -> Self {
        Self { zip: Some(zip), ..Self::default() }
    }

    /// Whether a chat has taken this file, which must then not be read again outside that chat's project.
    pub fn is_claimed(&self, path: &str) -> bool {
        key(path).is_some_and(|key| self.claimed.borrow().contains(key))
    }

    /// The bytes of the upload `id`, if the export has it.
    fn take(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        // The zip's other reader is in the middle of a file, and shares this position.
        let position = self.zip.as_ref().map(|mut zip| zip.stream_position()).transpose()?;
        let bytes = self.read(key(id).unwrap_or(id));
        if let Some((mut zip, position)) = self.zip.as_ref().zip(position) {
            zip.seek(SeekFrom::Start(position))?;
        }
        bytes
    }

    fn read(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let Listing { paths, archive } = &mut *self.listing.get_or_init(|| self.list().into()).borrow_mut();
        let alike = paths.range(id.to_owned()..).take_while(|(name, _)| name.starts_with(id));
        let mut same = alike.filter(|(name, _)| !name[id.len()..].starts_with(char::is_alphanumeric));
        let Some((name, path)) = same.next() else { return Ok(None) };
        self.claimed.borrow_mut().extend([name].into_iter().chain(same.map(|(name, _)| name)).cloned());
        let (mut bytes, most) = (Vec::new(), MAX_FILE_BYTES as u64 + 1);
        match archive {
            Some(archive) => archive.by_name(&path.to_string_lossy())?.take(most).read_to_end(&mut bytes)?,
            None => File::open(path)?.take(most).read_to_end(&mut bytes)?,
        };
        Ok(Some(bytes))
    }

    fn list(&self) -> Listing {
        let keyed = |path: PathBuf| Some((key(&path.to_string_lossy())?.to_owned(), path));
        let Some(zip) = &self.zip else {
            let entries = WalkDir::new(&self.root).max_depth(self.depth).into_iter().flatten();
            let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
            return Listing { paths: files.filter_map(keyed).collect(), archive: None };
        };
        let archive = zip.try_clone().ok().and_then(|zip| ZipArchive::new(zip).ok());
        let names = archive.iter().flat_map(|archive| archive.file_names().flatten());
        Listing { paths: names.filter_map(|name| keyed(PathBuf::from(&*name))).collect(), archive }
    }
}

/// What follows `file-` or `file_` in the last part of a path.
fn key(path: &str) -> Option<&str> {
    path.rsplit(['/', '\\']).next()?.strip_prefix("file")?.strip_prefix(['-', '_'])
}

/// Whether a chat may claim this file, so that it has to wait until the chats have been read.
pub(in crate::import) fn is_upload(path: &str) -> bool {
    key(path).is_some()
}

/// The sections of the documents that were uploaded with ChatGPT's `message`, whose id is `owner`.
pub(in crate::import) fn uploaded(message: &Json, owner: &str, out: &mut Output) -> Vec<ImportedMessage> {
    let Some(uploads) = out.place.uploads.clone().filter(|_| message["author"]["role"].text() == "user") else {
        return Vec::new();
    };
    let mut sections = Vec::new();
    for attachment in message["metadata"]["attachments"].items() {
        let (id, name) = (attachment["id"].text(), attachment["name"].text());
        if id.is_empty() || Format::of_name(name).is_none() {
            continue;
        }
        match uploads.take(id) {
            Ok(None) => {}
            Ok(Some(bytes)) => {
                sections.extend(attached(name, &bytes, &ImportedMessage::new(owner, Role::User, ""), out))
            }
            Err(error) => {
                out.skip(SKIPPED);
                out.note(format!("skipped the attachment {name:.120?}: it cannot be read: {error}"));
            }
        }
    }
    sections
}
