//! Reads one unpacked file: tells its format from its content, and feeds its records to that format.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::Tally;
use super::database::{self, Database};
use super::decode::{head, is_undecoded, peek, to_utf8};
use super::formats::{self, DATABASES, Layout, Log, TEXTS, transcript};
use super::json::Json;
use super::limits::{Flaw, MAX_RECORD_BYTES};
use super::notes::{self, NoteFile};
use super::outcome::{FETCH_AGAIN, Outcome, base_name};
use super::output::Output;
use super::records::{Record, Records, is_json};
use crate::error::{Error, Result};

const CHUNK_BYTES: usize = 64 << 10;
/// A file is given up after this many records, if none is in a known format.
const MAX_RECORDS_TO_DETECT: u64 = 1000;

pub(super) fn read(input: &mut dyn Read, out: &mut Output, tally: &mut Tally) -> Result<Outcome> {
    let mut input = match peek(input, CHUNK_BYTES as u64) {
        Ok(input) => input,
        Err(error) => return Ok(Outcome::unreadable(out.file, &error)),
    };
    if let Some(format) = super::held::Format::of(head(&input), out) {
        return Ok(format.read(&mut input, out, tally));
    }
    let text = match to_utf8(input, out.options.encoding).and_then(|text| peek(text, CHUNK_BYTES as u64)) {
        Ok(text) => text,
        Err(error) => return Ok(Outcome::unreadable(out.file, &error)),
    };
    let start = head(&text).to_vec();
    if start.len() < CHUNK_BYTES && start.trim_ascii().is_empty() {
        return Ok(Outcome::Foreign("the file is empty"));
    }
    if start.starts_with(database::MAGIC) {
        return Ok(Outcome::Foreign("a database is read only as a file of its own, so unpack or save it first"));
    }
    let opening = String::from_utf8_lossy(&start);
    if let Some(format) = TEXTS.iter().find(|format| (format.may_start)(out.file, &opening)) {
        return read_whole(text, out, |text, out| {
            (format.read)(&text.replace("\r\n", "\n").replace('\r', "\n"), out)?;
            out.report(format.name, tally);
            Ok(Outcome::Read)
        });
    }
    if let Some(kind) = NoteFile::of(&opening, out) {
        return Ok(read_memories(kind, text, out, tally));
    }
    // A binary file is of an unknown format, not in an unknown encoding.
    let is_text = !start.starts_with(b"%PDF") && !start.contains(&0);
    let explained = |outcome, file| match outcome {
        Outcome::Foreign(_) | Outcome::Unreadable(_) if is_text && is_undecoded(&start) => Outcome::undecoded(file),
        other => other,
    };
    if !is_json(&start) || transcript::opens_with_label(&opening) {
        return Ok(explained(read_text(text, &opening, out, tally)?, out.file));
    }
    if is_mostly_undecoded(&start) {
        return Ok(Outcome::undecoded(out.file));
    }
    let mut router = Router::default();
    let outcome = router.read(Records::new(BufReader::with_capacity(CHUNK_BYTES, text), &start), out)?;
    if let Some(format) = router.format {
        out.report(format, tally);
    }
    Ok(explained(outcome, out.file))
}

pub(super) fn read_database(path: &Path, out: &mut Output, tally: &mut Tally) -> Result<Outcome> {
    let mut read = || {
        let database = Database::open(path)?;
        for format in DATABASES {
            if (format.recognises)(&database)? {
                out.may_be_empty();
                (format.read)(&database, out)?;
                out.report(format.name, tally);
                return Ok(Outcome::Read);
            }
        }
        Ok(Outcome::Foreign("unknown format: this database is not OpenCode's or Cursor's"))
    };
    match read() {
        Err(error @ Error::Input { .. }) => Ok(Outcome::Unreadable(error)),
        other => other,
    }
}

/// Tells a file in another encoding from one with a damaged byte, which costs only its record.
fn is_mostly_undecoded(start: &[u8]) -> bool {
    let bad = start.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    let good = start.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii()).count();
    bad > good.max(1)
}

/// ISO-2022 passes for ASCII, but for the escape that starts its Japanese, Korean or Chinese.
pub(super) fn as_text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !(text.is_ascii() && text.contains("\x1B$")))
}

fn read_memories(kind: NoteFile, input: impl Read, out: &mut Output, tally: &mut Tally) -> Outcome {
    let mut bytes = Vec::new();
    if let Err(error) = input.take(notes::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes) {
        return Outcome::unreadable(out.file, &error);
    }
    if bytes.len() > notes::MAX_FILE_BYTES {
        let problem = format!("a file of memories holds at most {} MiB", notes::MAX_FILE_BYTES >> 20);
        return Outcome::Unreadable(Error::input(out.file, problem, "Split it, and import the parts"));
    }
    let Some(text) = as_text(&bytes) else { return Outcome::undecoded(out.file) };
    kind.read(text, out);
    out.report("memories", tally);
    Outcome::Read
}

fn read_whole(
    input: impl Read,
    out: &mut Output,
    read: impl FnOnce(&str, &mut Output) -> Result<Outcome>,
) -> Result<Outcome> {
    let mut bytes = Vec::new();
    if let Err(error) = input.take(MAX_RECORD_BYTES as u64 + 1).read_to_end(&mut bytes) {
        return Ok(Outcome::unreadable(out.file, &error));
    }
    if bytes.len() > MAX_RECORD_BYTES {
        return Ok(Outcome::Unreadable(Error::input(out.file, Flaw::TooLarge, "Split it, and import the parts")));
    }
    match as_text(&bytes) {
        Some(text) => read(text, out),
        None => Ok(Outcome::undecoded(out.file)),
    }
}

/// Reads a file that is not JSON, and starts with `opening`.
fn read_text(input: impl Read, opening: &str, out: &mut Output, tally: &mut Tally) -> Result<Outcome> {
    let is_markup = opening.trim_start().starts_with('<');
    if transcript::may_start(out.file, opening) {
        return read_whole(input, out, |text, out| {
            let Some(chat) = transcript::parse(text, out) else {
                return Ok(Outcome::Foreign(
                    "unknown format: a transcript needs turns of both a user and an assistant",
                ));
            };
            out.chat(chat)?;
            out.report("a transcript", tally);
            Ok(Outcome::Read)
        });
    }
    let base = base_name(out.file);
    if is_markup && (base == "myactivity.html" || opening.contains("mdl-") && base != "archive_browser.html") {
        let advice = "Export again: under My Activity, choose Multiple formats, and set Activity records to JSON";
        return Ok(Outcome::Unreadable(Error::input(out.file, "this is Google Takeout's HTML, not its JSON", advice)));
    }
    Ok(Outcome::Foreign(if is_markup {
        "unknown format: this is HTML or XML, not JSON"
    } else if opening.contains("\0ustar") {
        "unknown format: this is a tar archive, to be unpacked first"
    } else {
        "unknown format: this is not JSON, a zip, a transcript with labels such as \"User:\", or a list under \"# Memories\", \
         and it has no document's extension, such as .txt or .md"
    }))
}

#[derive(Default)]
struct Router {
    /// The name of the first format recognised.
    format: Option<&'static str>,
    log: Option<Box<dyn Log>>,
}

impl Router {
    fn read(&mut self, mut records: Records<impl BufRead>, out: &mut Output) -> Result<Outcome> {
        let (mut count, mut first_flaw, mut manifest) = (0, None, None);
        let failure = loop {
            match records.next() {
                Ok(Record::Value(record)) => {
                    self.route(&record, out)?;
                    if count == 0 && self.format.is_none() {
                        manifest = manifest_parts(&record, out.file);
                    }
                }
                Ok(Record::Bad(Flaw::Unfinished)) if self.log.as_ref().is_some_and(|log| log.may_be_growing()) => {}
                Ok(Record::Bad(flaw)) => {
                    first_flaw = first_flaw.or(Some(flaw));
                    out.skip_aloud(&flaw.to_string());
                }
                Ok(Record::EndOfArray) => {
                    self.log.iter_mut().try_for_each(|log| log.end_of_array(out))?;
                    continue;
                }
                Ok(Record::End) => break None,
                Ok(Record::Cut(Some(flaw))) if self.format.is_none() => {
                    first_flaw = Some(flaw);
                    break None;
                }
                Ok(Record::Cut(_)) => break Some("the JSON is truncated or damaged, and ends too soon".to_owned()),
                Err(error) if self.format.is_none() => return Ok(Outcome::unreadable(out.file, &error)),
                Err(error) => break Some(format!("cannot be read to its end: {error}")),
            }
            count += 1;
            if self.format.is_none() && count == MAX_RECORDS_TO_DETECT {
                break None;
            }
        };
        if let Some(log) = self.log.take() {
            log.finish(out)?;
        }
        Ok(match (self.format, failure, manifest, first_flaw) {
            (Some(_), None, ..) => Outcome::Read,
            (Some(_), Some(problem), ..) => {
                let advice = format!("The chats before that point were imported, and stay. {FETCH_AGAIN}");
                Outcome::Partial(Error::input(out.file, problem, advice))
            }
            (None, Some(problem), ..) => Outcome::Unreadable(Error::input(out.file, problem, FETCH_AGAIN)),
            (None, None, Some(parts), _) => Outcome::Manifest(parts),
            (None, None, None, Some(Flaw::Invalid | Flaw::Unfinished)) => Outcome::Foreign(
                "unknown format: some or all of it is not valid JSON, and none is a known chat history",
            ),
            (None, None, None, Some(Flaw::Undecoded)) => Outcome::undecoded(out.file),
            (None, None, None, Some(limit)) => {
                Outcome::Unreadable(Error::input(out.file, limit, "Split or remove that record, and import it again"))
            }
            (None, None, None, None) if count == 0 => Outcome::Foreign("it is an empty list, with no chats"),
            (None, None, None, None) => Outcome::Foreign("unknown format: this JSON is not a known chat history"),
        })
    }

    fn route(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        if let Some(log) = &mut self.log {
            return log.record(record, out);
        }
        let Some(format) = formats::of(record, out.file) else {
            out.skip("record that is not a readable conversation or message");
            return Ok(());
        };
        self.format.get_or_insert(format.name);
        match format.layout {
            Layout::Chats(read) => read(record, out),
            Layout::Log(open) => self.log.insert(open()).record(record, out),
        }
    }
}

/// If the record is an export's manifest, the files of chats that should lie beside it.
fn manifest_parts(record: &Json, file: &str) -> Option<Vec<String>> {
    let shards = record["logical_files"]["conversations.json"]["files"].items();
    let links_to_zips = || serde_json::to_string(record).is_ok_and(|json| json.contains(".zip"));
    let base = base_name(file);
    let is_manifest = record.has("logical_files")
        || record.has("data_files")
        || record.has("export_format_version") && base == "manifest.json"
        || base.starts_with("manifest-")
        || base.contains("manifest") && links_to_zips();
    is_manifest.then(|| shards.iter().filter_map(Json::label).collect())
}
