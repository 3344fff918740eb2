//! Word's DOCX: a zip of XML parts, of which the body, its notes and its margins hold text.

mod blocks;
mod styles;

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;
use zip::result::ZipError;

use super::fault::{Fault, MAX_XML_BYTES};
use super::outline::{Outline, Outliner};
use blocks::{Block, Shape};
use styles::Styles;

/// How the container of an encrypted file starts, and that of the old `.doc`.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

pub(super) fn read(bytes: &[u8]) -> Result<Outline, Fault> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(Fault::EncryptedOrOld);
    }
    let mut package = Package(ZipArchive::new(Cursor::new(bytes)).map_err(Fault::damaged)?);
    let main = package.related("", &["officeDocument"])?.pop().unwrap_or_else(|| "word/document.xml".to_owned());
    let body = package.part(&main)?.ok_or_else(|| Fault::damaged("it has no Word document in it"))?;
    let styles = match package.related(&main, &["styles"])?.pop() {
        Some(name) => package.part(&name)?,
        None => package.part("word/styles.xml")?,
    };
    let styles = Styles::of(&styles.unwrap_or_default())?;
    let body = blocks::of(&body, &styles)?;

    let mut notes = HashMap::<String, Vec<Block>>::new();
    let mut names = package.related(&main, &["footnotes", "endnotes", "comments"])?;
    if names.is_empty() {
        names.extend(["word/footnotes.xml", "word/endnotes.xml"].map(str::to_owned));
    }
    for name in names {
        for block in blocks::of(&package.part(&name)?.unwrap_or_default(), &styles)? {
            notes.entry(block.note.clone()).or_default().push(block);
        }
    }

    let mut outliner = Outliner::default();
    for (at, block) in body.iter().enumerate() {
        let is_listed = |block: &Block| block.shape == Shape::Line;
        let goes_on = is_listed(block) && body.get(at + 1).is_some_and(is_listed) && block.references.is_empty();
        let text = format!("{}{}", block.text, if goes_on { "\n" } else { "\n\n" });
        match block.shape {
            _ if block.text.is_empty() => {}
            Shape::Heading(level) => outliner.heading(level, &block.text, &text)?,
            _ => outliner.text(&text)?,
        }
        for note in block.references.iter().filter_map(|note| notes.remove(note)).flatten() {
            outliner.text(&format!("{}\n\n", note.text))?;
        }
    }

    outliner.leave_headings();
    let mut seen = HashSet::new();
    for name in package.related(&main, &["diagramData", "header", "footer"])? {
        for Block { text, .. } in blocks::of(&package.part(&name)?.unwrap_or_default(), &styles)? {
            if text.contains(char::is_alphabetic) && seen.insert(text.clone()) {
                outliner.text(&format!("{text}\n"))?;
            }
        }
    }
    let mut outline = outliner.finish();
    if !package.related(&main, &["aFChunk"])?.is_empty() {
        outline.gaps.push("left out: a file that is embedded in it. Word takes that in when it saves".to_owned());
    }
    if outline.parts.iter().all(|part| part.text.trim().is_empty()) {
        if !outline.gaps.is_empty() {
            return Err(Fault::damaged("its text is in an embedded file, which Word takes in when it saves"));
        } else if !package.related(&main, &["image"])?.is_empty() {
            return Err(Fault::Scanned);
        }
    }
    Ok(outline)
}

struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl Package<'_> {
    fn part(&mut self, name: &str) -> Result<Option<String>, Fault> {
        let is_it = |raw: &[u8]| String::from_utf8_lossy(raw).replace('\\', "/").eq_ignore_ascii_case(name);
        let Some(index) = self.0.file_names_raw().position(is_it) else { return Ok(None) };
        let entry = match self.0.by_index(index) {
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => return Err(Fault::Encrypted),
            entry => entry.map_err(Fault::damaged)?,
        };
        let mut bytes = Vec::new();
        if entry.size() > MAX_XML_BYTES as u64
            || entry.take(MAX_XML_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Fault::damaged)? > MAX_XML_BYTES
        {
            return Err(Fault::TooMuchMarkup);
        }
        Ok(Some(String::from_utf8(bytes).unwrap_or_else(|other| encoding_rs::UTF_8.decode(other.as_bytes()).0.into())))
    }

    /// The names of the parts of these kinds that the part `from` refers to.
    fn related(&mut self, from: &str, kinds: &[&str]) -> Result<Vec<String>, Fault> {
        let (folder, file) = from.split_at(from.rfind('/').map_or(0, |at| at + 1));
        let (xml, mut names) = (self.part(&format!("{folder}_rels/{file}.rels"))?.unwrap_or_default(), Vec::new());
        each_tag(&xml, |tag| {
            let is_wanted =
                attribute(tag, "Type").is_some_and(|kind| kinds.contains(&kind.rsplit('/').next().unwrap_or("")));
            if let Some(target) = attribute(tag, "Target").filter(|_| is_wanted) {
                names.push(target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), str::to_owned));
            }
        })?;
        names.sort();
        Ok(names)
    }
}

/// Visits each element as it opens.
fn each_tag(xml: &str, mut visit: impl FnMut(&BytesStart)) -> Result<(), Fault> {
    let mut reader = Reader::from_str(xml);
    loop {
        match reader.read_event().map_err(Fault::damaged)? {
            Event::Start(tag) | Event::Empty(tag) => visit(&tag),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Prefixes are the writer's choice, so names are compared without them.
fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    tag.attributes().flatten().find(|attribute| local(attribute.key.0) == name).map(|found| found.value.into_owned())
}
