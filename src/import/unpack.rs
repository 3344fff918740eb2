//! Opens folders, zips and compressed files, down to the files that may hold chats.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::decode::{head, peek};
use super::limits::{Allowance, MAX_ARCHIVE_DEPTH};
use super::outcome::{FETCH_AGAIN, Outcome, Survey, base_name};
use super::output::Output;
use super::{ReadOptions, Sink, Tally, database, detect, parts};
use crate::error::{Error, Result};

const MEDIA: &[&str] = &["dat", "gif", "heic", "jpeg", "jpg", "m4a", "mov", "mp3", "mp4", "png", "wav", "webm", "webp"];
/// These are zips inside, and never exports.
const DOCUMENTS: &[&str] = &["docx", "epub", "jar", "odt", "pptx", "xlsx"];

pub(super) struct Unpacker<'a> {
    /// What the user asked to import.
    pub named: &'a str,
    pub options: &'a ReadOptions,
    pub sink: &'a mut dyn Sink,
    pub tally: &'a mut Tally,
}

enum Packing {
    Zip,
    Gzip,
    Zstd,
}

impl Packing {
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6] => Some(Self::Zip),
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Unwraps an I/O result, or returns that the named file cannot be read.
macro_rules! readable {
    ($name:expr, $result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Ok(Outcome::unreadable($name, &error)),
        }
    };
}

impl Unpacker<'_> {
    pub fn path(&mut self, path: &Path) -> Result<Outcome> {
        let name = &path.display().to_string();
        let metadata = readable!(name, path.metadata());
        if metadata.is_dir() {
            return self.folder(name, path);
        }
        if is_account_file(name) {
            return Ok(Outcome::Foreign("an export keeps account details under this name, so ibid does not read it"));
        }
        let file = readable!(name, File::open(path));
        if !metadata.is_file() {
            return self.stream(name, &mut &file);
        }
        let allowance = Allowance::for_size(metadata.len());
        let mut input = readable!(name, peek(&file, database::MAGIC.len() as u64));
        match Packing::of(head(&input)) {
            None if head(&input).starts_with(database::MAGIC) => {
                let mut out = Output::new(name, self.options, self.sink);
                out.is_named = name == self.named;
                detect::read_database(path, &mut out, self.tally)
            }
            Some(Packing::Zip) => self.zip(name, &file, &allowance, 1),
            _ => self.bytes(name, &mut input, &allowance, 0),
        }
    }

    pub fn stream(&mut self, name: &str, input: &mut dyn Read) -> Result<Outcome> {
        let allowance = Allowance::for_size(0);
        self.bytes(name, &mut allowance.earning(input), &allowance, 0)
    }

    fn folder(&mut self, name: &str, root: &Path) -> Result<Outcome> {
        let mut survey = Survey::default();
        let walk = WalkDir::new(root)
            .min_depth(1)
            .sort_by_key(|entry| reading_order(&entry.file_name().to_string_lossy(), entry.file_type().is_dir()))
            .into_iter();
        for entry in walk.filter_entry(|entry| !is_clutter(&entry.file_name().to_string_lossy())) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    let place = error.path().unwrap_or(root).display().to_string();
                    survey.add(&place, Outcome::unreadable(&place, &error.into()));
                    continue;
                }
            };
            let member = path.display().to_string();
            // A pipe would block, and a link to a folder may loop.
            if !path.is_file() {
                survey.add(&member, Outcome::Foreign("it is not a plain file"));
            } else if is_worth_opening(&member, &mut survey) {
                survey.add(&member, self.path(&path)?);
            }
        }
        Ok(survey.conclude(name, self.tally))
    }

    /// Reads bytes that lie inside `depth` layers of packing.
    fn bytes(&mut self, name: &str, input: &mut dyn Read, allowance: &Allowance, depth: usize) -> Result<Outcome> {
        let mut input = readable!(name, peek(input, 4));
        let unpacked: Box<dyn Read> = match Packing::of(head(&input)) {
            None => {
                let mut out = Output::new(name, self.options, self.sink);
                out.is_named = name == self.named;
                return detect::read(&mut input, &mut out, self.tally);
            }
            Some(_) if depth == MAX_ARCHIVE_DEPTH => {
                let problem = format!("archives are nested past the limit of {MAX_ARCHIVE_DEPTH} layers");
                return Ok(Outcome::Unreadable(Error::input(name, problem, "Unpack the outer ones first")));
            }
            Some(Packing::Zip) => {
                // A zip's directory is at its end. The copy has no name, so it cannot outlive the process.
                let mut copy = readable!(name, tempfile::tempfile());
                readable!(name, io::copy(&mut input, &mut copy));
                return self.zip(name, &copy, allowance, depth + 1);
            }
            Some(Packing::Gzip) => Box::new(MultiGzDecoder::new(input)),
            Some(Packing::Zstd) => Box::new(readable!(name, zstd::Decoder::new(input))),
        };
        self.bytes(name, &mut allowance.spending(unpacked), allowance, depth + 1)
    }

    fn zip(&mut self, name: &str, file: &File, allowance: &Allowance, depth: usize) -> Result<Outcome> {
        let mut archive = match ZipArchive::new(BufReader::new(file)) {
            Ok(archive) => archive,
            Err(error) => {
                let problem = format!("the zip is truncated or damaged ({error})");
                return Ok(Outcome::Unreadable(Error::input(name, problem, FETCH_AGAIN)));
            }
        };
        let names = archive.file_names_raw().map(|raw| String::from_utf8_lossy(raw).replace('\\', "/"));
        let mut members: Vec<(String, usize)> = names.zip(0..).collect();
        members.sort_by_cached_key(|(inner, _)| (inner.matches('/').count(), reading_order(inner, false)));
        let mut survey = Survey::default();
        for (inner, index) in members {
            let member = format!("{name}/{inner}");
            if inner.ends_with('/') || inner.split('/').any(is_clutter) || !is_worth_opening(&member, &mut survey) {
                continue;
            }
            let outcome = match archive.by_index(index) {
                Ok(entry) => match allowance.check(entry.size()) {
                    Ok(()) => self.bytes(&member, &mut allowance.spending(entry), allowance, depth)?,
                    Err(error) => Outcome::unreadable(&member, &error),
                },
                Err(ZipError::Io(error)) => Outcome::unreadable(&member, &error),
                Err(error) => Outcome::Unreadable(Error::input(&member, error, "Unzip it, and import the folder")),
            };
            survey.add(&member, outcome);
        }
        Ok(survey.conclude(name, self.tally))
    }
}

/// A session is read before its subagents, whose logs lie beside or below it, so that its own turns open the chat.
fn reading_order(name: &str, is_folder: bool) -> (bool, bool, String) {
    (is_folder, base_name(name).starts_with("agent-"), name.to_owned())
}

/// These hold an email address and a phone number, or an agent's credentials.
fn is_account_file(name: &str) -> bool {
    const NAMES: &[&str] =
        &["user.json", "users.json", "auth.json", ".credentials.json", "oauth_creds.json", "secrets.json"];
    NAMES.contains(&base_name(name).trim_end_matches(".gz").trim_end_matches(".zst"))
        || parts::is_about_the_account(name)
}

/// What file managers and version control leave in a folder.
fn is_clutter(part: &str) -> bool {
    part.starts_with("._")
        || ["__MACOSX", ".DS_Store", "Thumbs.db", ".git"].iter().any(|known| known.eq_ignore_ascii_case(part))
}

fn is_worth_opening(name: &str, survey: &mut Survey) -> bool {
    let base = base_name(name);
    let extension = base.rsplit_once('.').map_or("", |(_, extension)| extension);
    if DOCUMENTS.contains(&extension) {
        survey.add(name, Outcome::Foreign("it is a document"));
        return false;
    }
    if is_account_file(name) {
        survey.add(name, Outcome::Spare);
        return false;
    }
    !MEDIA.contains(&extension) && !parts::is_upload(name)
}
