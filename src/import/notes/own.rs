//! Reads the Markdown that `memory export` writes, after any editing. The spellings that both sides share are here.
//!
//! A memory is a bullet, with its labels in a comment. Headings give its topic, its project and its status. Custom
//! instructions stand in a fenced block, which keeps them exact.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::escaping::{pattern, unescaped, unescaped_comments, unspelled};
use super::list::after_bullet;
use crate::import::workspace::side_file;
use crate::types::{ImportedNote, MemoryStatus, Origin};

pub(crate) const INDEX: &str = "MEMORY.md";
/// Every file opens with this, and then says what it is.
pub(crate) const MARK: &str = "<!-- ibid memory ";
pub(crate) const INDEX_MARK: &str = "<!-- ibid memory index";
pub(crate) const PROJECT: &str = "## Project: ";
pub(crate) const STATUSES: [(MemoryStatus, &str); 2] =
    [(MemoryStatus::Superseded, "### No longer true"), (MemoryStatus::Muted, "### Muted")];
/// The origin of a bullet that the user added.
const ADDED: &str = "file";

/// In a file's first line, before the checksum of the rest.
const SUM: &str = " sum=";
/// After a fence, it says that the text inside is escaped.
pub(crate) const ESCAPED: &str = " escaped";

fn seal_of(rest: &str) -> String {
    format!("{SUM}{:08x} -->", crc32fast::hash(rest.as_bytes()))
}

/// Puts a checksum in the comment that is a file's first line.
pub(crate) fn sealed(page: &str) -> String {
    let (first, rest) = page.split_once('\n').unwrap_or((page, ""));
    format!("{}{}\n{rest}", first.trim_end_matches(" -->"), seal_of(rest))
}

/// Whether a file is as it was exported.
pub(crate) fn is_untouched(page: &str) -> bool {
    page.split_once('\n').is_some_and(|(first, rest)| first.ends_with(&seal_of(rest)))
}

/// A file that the user added beside an export's index is a topic too.
pub(super) fn recognises(opening: &str, file: &str) -> bool {
    let is_listed = || opening.lines().any(|line| after_bullet(line).is_some());
    let index = || side_file(&Path::new(file).with_file_name(INDEX));
    let is_markdown = file.ends_with(".md") && !file.to_lowercase().ends_with("readme.md");
    opening.trim_start().starts_with(MARK)
        || is_markdown && is_listed() && index().is_some_and(|index| index.starts_with(INDEX_MARK))
}

pub(crate) fn read(text: &str) -> Vec<ImportedNote> {
    let is_index = text.trim_start().starts_with(INDEX_MARK);
    // An editor may have changed every line ending. Any other carriage return is part of a memory.
    let has_crlf = text.split('\n').next().is_some_and(|line| line.ends_with('\r'));
    let text = if has_crlf { text.replace("\r\n", "\n") } else { text.to_owned() };
    let is_unsealed = text.lines().next().is_some_and(|first| first.starts_with(MARK) && !first.contains(SUM));
    let unescape = if is_unsealed { unescaped_comments } else { unescaped };
    let mut place = ImportedNote { origin: ADDED.into(), ..ImportedNote::default() };
    let (mut notes, mut lines) = (Vec::new(), text.split('\n').peekable());
    while let Some(line) = lines.next() {
        if let Some(topic) = line.strip_prefix("# ") {
            place.topic = (!is_index).then(|| unspelled(topic));
        } else if line.starts_with("## ") {
            (place.project, place.status) = (line.strip_prefix(PROJECT).map(unspelled), None);
        } else if line.starts_with("### ") {
            place.status = STATUSES.iter().find(|(_, heading)| *heading == line.trim()).map(|&(status, _)| status);
        } else if line.starts_with("```") {
            let (fence, info) = line.split_at(line.len() - line.trim_start_matches('`').len());
            let block: Vec<&str> = lines.by_ref().take_while(|line| line.trim_end() != fence).collect();
            let is_instructions = info.starts_with("text instructions");
            let origin = if is_instructions { Origin::Instructions } else { ADDED.into() };
            let text = block.join("\n");
            let text = if info.trim_end().ends_with(ESCAPED) { unescaped(&text).into_owned() } else { text };
            notes.push(ImportedNote { text, origin, ..labelled(place.clone(), info) });
        } else if let Some(first) = after_bullet(line.trim_start()).or((!is_index).then_some(line)) {
            let mut words = first.to_owned();
            let is_bullet = first.len() < line.len();
            // A line that an editor wrapped has lost its indent, and the labels are still to come.
            let continues = |words: &str, next: &str| {
                let is_wrapped =
                    !words.contains("<!--") && !next.starts_with(['#', '`']) && after_bullet(next).is_none();
                next.trim().is_empty() || next.starts_with("  ") || is_wrapped && !words.ends_with('\n')
            };
            while let Some(next) = lines.next_if(|next| is_bullet && continues(&words, next)) {
                words.extend(["\n", next.strip_prefix("  ").unwrap_or(next)]);
            }
            notes.extend((!(is_index && words.starts_with('['))).then(|| bullet(&words, place.clone(), unescape)));
        }
    }
    notes
}

fn bullet(words: &str, place: ImportedNote, unescape: fn(&str) -> Cow<'_, str>) -> ImportedNote {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s) ?<!--(.*?)-->"));
    let labels = COMMENT.captures_iter(words).last().and_then(|comment| comment.get(1));
    let text = unescape(COMMENT.replace_all(words, "").trim()).into_owned();
    ImportedNote { text, ..labelled(place, labels.map_or("", |labels| labels.as_str())) }
}

fn labelled(mut note: ImportedNote, labels: &str) -> ImportedNote {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([a-z]+)=("(?:[^"\\]|\\.)*"|\S+)"#));
    // These are shown unquoted in a pack.
    let is_name = |name: &String| {
        (1..=32).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    for (_, [key, value]) in LABEL.captures_iter(labels).map(|label| label.extract()) {
        let value = unspelled(value);
        match key {
            "id" => note.note_id = Some(value).filter(is_name),
            "next" => note.superseded_by = Some(value).filter(is_name),
            "from" if is_name(&value) && Origin::from(&*value) != Origin::Instructions => note.origin = value.into(),
            "v" => note.version = value.parse().ok(),
            "kind" => note.kind = Some(value.into()),
            "about" => note.subject = value.parse().ok(),
            "by" => note.by_assistant = value == "assistant",
            "said" => note.said = value.parse().ok(),
            "expires" => note.expires = value.parse().ok(),
            "metadata" => note.metadata = value.parse().unwrap_or_default(),
            "priority" => note.pin = value.parse().ok(),
            "period" => {
                note.period = value.split_once('/').and_then(|(start, end)| start.parse().ok().zip(end.parse().ok()));
            }
            _ => {}
        }
    }
    note
}
