//! Tells a document from a chat or a file of memories, which may have the same extension.

use std::io::Read;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;

use super::fault::{Fault, MAX_FILE_BYTES, SKIPPED};
use super::format::{Format, is_export_page};
use super::{markdown, read_sections, send};
use crate::error::Result;
use crate::import::decode::{head, is_undecoded, peek, to_utf8};
use crate::import::formats::{TEXTS, transcript};
use crate::import::notes::NoteFile;
use crate::import::notes::escaping::pattern;
use crate::import::outcome::{Outcome, base_name};
use crate::import::output::Output;
use crate::import::{Tally, detect};

const OPENING_BYTES: usize = 64 << 10;
/// More prose than this above the first label is not a chat's title and date.
const MAX_PROSE_ABOVE_CHAT: usize = 160;

/// Reads one unpacked file of any kind.
pub(in crate::import) fn read(input: &mut dyn Read, out: &mut Output, tally: &mut Tally) -> Result<Outcome> {
    let mut input = match peek(input, 8) {
        Ok(input) => input,
        Err(error) => return Ok(Outcome::unreadable(out.file, &error)),
    };
    let Some(format) = Format::of(out.file.trim_end_matches(".gz").trim_end_matches(".zst"), head(&input)) else {
        return detect::read(&mut input, out, tally);
    };
    let is_wanted = out.is_named || out.options.documents && !out.place.is_private;
    let mut input = match peek(input, if is_wanted { MAX_FILE_BYTES + 1 } else { OPENING_BYTES } as u64) {
        Ok(input) => input,
        Err(error) => return Ok(Outcome::unreadable(out.file, &error)),
    };

    let mut start = Vec::new();
    // What cannot be decoded here is refused by whoever reads the file.
    _ = to_utf8(head(&input), out.options.encoding).map(|text| text.take(OPENING_BYTES as u64).read_to_end(&mut start));
    let opening = String::from_utf8_lossy(&start).replace("\r\n", "\n").replace('\r', "\n");
    if is_json(&opening) || format == Format::Html && is_vendors_page(out.file, &opening, head(&input)) {
        return detect::read(&mut input, out, tally);
    }
    if matches!(format, Format::Markdown | Format::Text) && !only_quotes_a_chat(&opening, out) {
        match detect::read(&mut input, out, tally)? {
            outcome @ Outcome::Unreadable(_) if !is_wanted && is_undecoded(&start) => return Ok(outcome),
            Outcome::Foreign(_) | Outcome::Unreadable(_) => {}
            outcome => return Ok(outcome),
        }
    }

    if !is_wanted {
        return Ok(if out.place.is_private { Outcome::PassedOver } else { Outcome::Document });
    }
    match read_sections(format, head(&input), out.options) {
        Ok(sections) => send(sections, out, tally).map(|()| Outcome::Read),
        Err(Fault::Empty) if !out.is_named => Ok(Outcome::PassedOver),
        Err(fault) => {
            *tally.skipped.entry(SKIPPED.to_owned()).or_default() += 1;
            tally.bad_documents.insert(out.file.to_owned());
            Ok(Outcome::Unreadable(fault.error(out.file)))
        }
    }
}

/// Whether it is JSON as far as it goes, and not a note that opens with a link or a date in brackets.
fn is_json(opening: &str) -> bool {
    let mut values = serde_json::Deserializer::from_str(opening).into_iter::<IgnoredAny>();
    opening.trim_start().starts_with(['{', '[']) && values.find_map(|value| value.err()).is_none_or(|end| end.is_eof())
}

/// Takeout's pages have translated names, and their first cell comes after a long style sheet.
fn is_vendors_page(file: &str, opening: &str, bytes: &[u8]) -> bool {
    let holds = |mark: &str| memchr::memmem::find(bytes, mark.as_bytes()).is_some();
    is_export_page(file)
        || opening.contains("<title>ChatGPT Data Export")
        || opening.contains("mdl-") && (file.contains("Takeout") || holds("outer-cell") || holds("content-cell"))
}

/// Whether a text with labels such as `User:` or `Q:` is a manual or a FAQ. As a chat, it would lose what stands above
/// the first label, and its questions would become the user's own words.
fn only_quotes_a_chat(opening: &str, out: &Output) -> bool {
    static QUESTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\W*(?:q|question|질문|问|問|问题|質問)\d*\b"));
    static QUESTIONS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(?:\b|_)faqs?(?:\b|_)|q ?& ?a|questions|interview|quiz|자주 ?묻|문답|인터뷰|常见问题|常見問題|问答|問答|访谈",
        )
    });
    let is_known =
        TEXTS.iter().any(|format| (format.may_start)(out.file, opening)) || NoteFile::of(opening, out).is_some();
    if is_known || !transcript::may_start(out.file, opening) {
        return false;
    }
    let lines: Vec<&str> = markdown::body(opening).lines().filter(|line| !line.trim().is_empty()).collect();
    // A lone "# Claude" is a title.
    let has_title =
        lines.iter().filter(|line| line.starts_with("# ") && transcript::opens_with_label(line)).count() == 1;
    let is_label = |line: &&str| transcript::opens_with_label(line) && !(has_title && line.starts_with("# "));
    let Some(first) = lines.iter().position(is_label) else { return false };
    let (above, below) = lines.split_at(first);
    let headings =
        |lines: &[&str]| lines.iter().filter(|line| markdown::heading(line).is_some() && !is_label(line)).count();
    let prose: usize = above.iter().filter(|line| is_prose(line)).map(|line| line.len()).sum();
    let has_chapters = headings(above) > 1 || headings(above) > 0 && headings(below) > 0;
    let name = base_name(out.file);
    let is_faq = || {
        let is_titled = above.iter().chain([&name.as_str()]).any(|line| QUESTIONS.is_match(line));
        is_titled || prose > 0 || has_chapters || out.options.documents
    };
    name.starts_with("readme")
        || prose > MAX_PROSE_ABOVE_CHAT
        || prose > 0 && has_chapters
        || below.iter().copied().filter(is_label).take(2).any(|line| QUESTION.is_match(line)) && is_faq()
}

/// Whether a line is running text, and not a heading or a field such as `Date: 2026-03-01`.
fn is_prose(line: &str) -> bool {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\W*(?:[^\s:：]{1,24} ?){1,3}[:：]\W*\w|(?i)\bexported\b"));
    let is_sentence = line.len() >= 24 && line.trim_end().ends_with(['.', ':', '!', '。', '：', '！']);
    (is_sentence || line.len() >= 60) && !line.starts_with(['#', '<', '!', '[']) && !FIELD.is_match(line)
}
