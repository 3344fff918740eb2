//! Opens folders, zips and compressed files, down to the files that may hold chats.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::decode::{head, peek};
use super::documents::{self, Place, Uploads};
use super::limits::{Allowance, MAX_ARCHIVE_DEPTH};
use super::outcome::{FETCH_AGAIN, Outcome, Survey, base_name};
use super::output::Output;
use super::{ReadOptions, Sink, Tally, database, detect, parts};
use crate::error::{Error, Result};

const MEDIA: &[&str] = &["dat", "gif", "heic", "jpeg", "jpg", "m4a", "mov", "mp3", "mp4", "png", "wav", "webm", "webp"];
/// These are zips inside, and never exports.
const UNREAD_ZIPS: &[&str] = &["epub", "jar", "odt", "pptx", "xlsx"];

pub(super) struct Unpacker<'a> {
    /// What the user asked to import.
    named: &'a str,
    options: &'a ReadOptions,
    sink: &'a mut dyn Sink,
    tally: &'a mut Tally,
    /// Of the file that is being read.
    place: Place,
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

impl<'a> Unpacker<'a> {
    pub fn new(named: &'a str, options: &'a ReadOptions, sink: &'a mut dyn Sink, tally: &'a mut Tally) -> Self {
        Self { named, options, sink, tally, place: Place::default() }
    }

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
        self.place.changed = documents::changed(&file);
        self.place.uploads.get_or_insert_with(|| Rc::new(Uploads::beside(path)));
        let allowance = Allowance::for_size(metadata.len());
        let mut input = readable!(name, peek(&file, database::MAGIC.len() as u64));
        match Packing::of(head(&input)) {
            None if head(&input).starts_with(database::MAGIC) => {
                let mut out = Output::new(name, self.options, self.sink);
                out.is_named = name == self.named;
                detect::read_database(path, &mut out, self.tally)
            }
            Some(Packing::Zip) if !documents::is_word(name) => self.zip(name, &file, &allowance, 1),
            _ => self.bytes(name, &mut input, &allowance, 0),
        }
    }

    pub fn stream(&mut self, name: &str, input: &mut dyn Read) -> Result<Outcome> {
        (self.place.is_streamed, self.place.changed) = (true, self.options.changed);
        let allowance = Allowance::for_size(0);
        self.bytes(name, &mut allowance.earning(input), &allowance, 0)
    }

    fn folder(&mut self, name: &str, root: &Path) -> Result<Outcome> {
        let (mut survey, mut files) = (Survey::default(), Vec::new());
        let walk = WalkDir::new(root)
            .min_depth(1)
            .sort_by_key(|entry| reading_order(&entry.file_name().to_string_lossy(), entry.file_type().is_dir()))
            .into_iter();
        for entry in walk.filter_entry(|entry| !is_clutter(&entry.file_name().to_string_lossy())) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => files.push(entry.into_path()),
                Err(error) => {
                    let place = error.path().unwrap_or(root).display().to_string();
                    survey.add(&place, Outcome::unreadable(&place, &error.into()));
                }
            }
        }
        files.sort_by_cached_key(|path| documents::is_upload(&path.to_string_lossy()));
        let is_export =
            documents::is_export(name) || files.iter().any(|path| documents::is_export(&path.to_string_lossy()));
        let uploads = Rc::new(Uploads::under(root));
        for path in files {
            let member = path.display().to_string();
            let is_private = documents::is_private(member.strip_prefix(name).unwrap_or(&member), is_export);
            self.place = Place { is_private, uploads: Some(uploads.clone()), ..Place::default() };
            // A pipe would block, and a link to a folder may loop.
            if !path.is_file() {
                survey.add(&member, Outcome::Foreign("it is not a plain file"));
            } else if !uploads.is_claimed(&member) && is_worth_opening(&member, &mut survey) {
                survey.add(&member, self.path(&path)?);
            }
        }
        Ok(survey.conclude(name, self.tally))
    }

    /// Reads bytes that lie inside `depth` layers of packing.
    fn bytes(&mut self, name: &str, input: &mut dyn Read, allowance: &Allowance, depth: usize) -> Result<Outcome> {
        let mut input = readable!(name, peek(input, 4));
        let unpacked: Box<dyn Read> = match Packing::of(head(&input)) {
            None => return self.file(name, &mut input),
            Some(Packing::Zip) if documents::is_word(name) => return self.file(name, &mut input),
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

    fn file(&mut self, name: &str, input: &mut dyn Read) -> Result<Outcome> {
        let mut out = Output::new(name, self.options, self.sink);
        (out.is_named, out.named, out.place) = (name == self.named, self.named, self.place.clone());
        Ok(match documents::routing::read(input, &mut out, self.tally)? {
            // A folder of notes has its editor's settings in it.
            Outcome::Foreign(_) if self.options.documents && self.place.is_private => Outcome::PassedOver,
            outcome => outcome,
        })
    }

    fn zip(&mut self, name: &str, mut file: &File, allowance: &Allowance, depth: usize) -> Result<Outcome> {
        let mut archive = match ZipArchive::new(BufReader::new(file)) {
            Ok(archive) => archive,
            Err(error) => {
                let problem = format!("the zip is truncated or damaged ({error})");
                return Ok(Outcome::Unreadable(Error::input(name, problem, FETCH_AGAIN)));
            }
        };
        if base_name(name).ends_with(".olm") {
            return Ok(super::mail::refuse_outlook(name));
        }
        if archive.index_for_name("word/document.xml").is_some() {
            readable!(name, file.rewind());
            return self.file(name, &mut file);
        }
        let names = archive.file_names_raw().map(|raw| String::from_utf8_lossy(raw).replace('\\', "/"));
        let mut members: Vec<(String, usize)> = names.zip(0..).collect();
        members.sort_by_cached_key(|(inner, _)| {
            (documents::is_upload(inner), inner.matches('/').count(), reading_order(inner, false))
        });
        let is_export = members.iter().any(|(inner, _)| documents::is_export(inner));
        let (outer, uploads) = (self.place.clone(), Rc::new(Uploads::zipped(readable!(name, file.try_clone()))));
        let mut survey = Survey::default();
        for (inner, index) in members {
            let member = format!("{name}/{inner}");
            if inner.ends_with('/')
                || inner.split('/').any(is_clutter)
                || uploads.is_claimed(inner.as_str())
                || !is_worth_opening(&member, &mut survey)
            {
                continue;
            }
            let outcome = match archive.by_index(index) {
                Ok(entry) => match allowance.check(entry.size()) {
                    Ok(()) => {
                        self.place = Place {
                            is_streamed: outer.is_streamed,
                            is_private: outer.is_private || documents::is_private(&inner, is_export),
                            changed: entry.last_modified().and_then(zipped_time),
                            uploads: Some(uploads.clone()),
                        };
                        self.bytes(&member, &mut allowance.spending(entry), allowance, depth)?
                    }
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

/// A zip's times have no zone, and 1980 stands for none.
fn zipped_time(time: zip::DateTime) -> Option<Timestamp> {
    let date = jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8).ok()?;
    let clock = jiff::civil::Time::new(time.hour() as i8, time.minute() as i8, time.second() as i8, 0).ok()?;
    jiff::tz::Offset::UTC.to_timestamp(date.to_datetime(clock)).ok().filter(|_| time.year() > 1980)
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
    if UNREAD_ZIPS.contains(&extension) {
        survey.add(name, Outcome::Foreign("it is a kind of document that ibid does not read"));
        return false;
    }
    if is_account_file(name) {
        survey.add(name, Outcome::Spare);
        return false;
    }
    !MEDIA.contains(&extension) && !parts::is_upload(name)
}
