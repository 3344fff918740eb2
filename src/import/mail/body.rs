//! Sorts a mail's parts into its text and its attachments. Whatever form the text has, its quotes come out behind `>`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::mime::{Part, declared_charset};
use crate::advice;
use crate::import::{charset, html};

const MAX_DEPTH: usize = 32;
const MAX_PARTS: usize = 1000;
/// HTML may hold its pictures.
const MAX_PART_BYTES: usize = 16 << 20;
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_QUOTE_DEPTH: usize = 8;
/// A plain text this short, without its links, may only say that the mail is in HTML.
const STUB_BYTES: usize = 400;
const TOO_LONG: &str = "mail with over 4 MiB of text";
const TOO_INTRICATE: &str = "mail with over 1000 parts, or 32 levels of them";
const ENCRYPTED: &str = "encrypted mail";
static UNDECODABLE: LazyLock<String> =
    LazyLock::new(|| format!("mail in an encoding that is unknown or not declared. {}", advice::NAME_ENCODING));
/// Unicode keeps these for a program's own use.
const QUOTE_OPENS: &str = "\u{FDD0}";
const QUOTE_CLOSES: &str = "\u{FDD1}";

/// Why a mail cannot be read.
type Reading<T> = Result<T, &'static str>;

/// The text, and the attachments other than the mail itself.
pub(super) fn read<'a>(mail: &Part<'a>) -> Reading<(String, Vec<Part<'a>>)> {
    let mut walk = Walk { attachments: Vec::new(), parts: 0 };
    let text = match role(mail, 0)? {
        Role::Text => text(mail)?,
        Role::Attachment => String::new(),
        Role::Container => walk.container(mail, 0)?,
    };
    if text.trim_start().starts_with("-----BEGIN PGP MESSAGE-----") {
        return Err(ENCRYPTED);
    }
    Ok((text, walk.attachments))
}

/// Whether the mail has no text, and is one attached file.
pub(super) fn is_a_file(mail: &Part) -> bool {
    matches!(role(mail, 0), Ok(Role::Attachment))
}

enum Role {
    Text,
    Attachment,
    Container,
}

fn role(part: &Part, depth: usize) -> Reading<Role> {
    let is_shown =
        part.file_name().is_none() || part.is_disposed("inline") || depth == 0 && !part.is_disposed("attachment");
    match part.media_type.as_str() {
        "multipart/encrypted" | "application/pgp-encrypted" => Err(ENCRYPTED),
        "application/pkcs7-mime" | "application/x-pkcs7-mime" if depth == 0 => Err(ENCRYPTED),
        "text/plain" | "text/html" | "text/enriched" | "text/markdown" if is_shown => Ok(Role::Text),
        other if other.starts_with("multipart/") => Ok(Role::Container),
        _ => Ok(Role::Attachment),
    }
}

struct Walk<'a> {
    attachments: Vec<Part<'a>>,
    parts: usize,
}

impl<'a> Walk<'a> {
    fn container(&mut self, container: &Part<'a>, depth: usize) -> Reading<String> {
        let (is_choice, parts_before) = (container.media_type == "multipart/alternative", self.parts);
        let mut whole = String::new();
        for part in container.children() {
            self.parts += 1;
            if self.parts > MAX_PARTS || depth == MAX_DEPTH {
                return Err(TOO_INTRICATE);
            }
            let is_settled = is_choice && words(&whole).map(|word| word.len() + 1).sum::<usize>() > STUB_BYTES;
            let next = match role(&part, depth + 1)? {
                Role::Text if is_settled => continue,
                Role::Text => text(&part)?,
                Role::Container => self.container(&part, depth + 1)?,
                Role::Attachment => {
                    self.attachments.push(part);
                    continue;
                }
            };
            let letters = |text: &str| words(text).map(|word| word.chars().count()).sum::<usize>();
            if whole.is_empty() || is_choice && !is_settled && letters(&next) > 2 * letters(&whole) {
                whole = next;
            } else if !next.is_empty() && (!is_choice || !is_settled && says_more(&next, &whole)) {
                whole.extend(["\n\n", &next]);
            }
            if whole.len() > MAX_TEXT_BYTES {
                return Err(TOO_LONG);
            }
        }
        if self.parts == parts_before { text(container) } else { Ok(whole) }
    }
}

/// Without those of links.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let unlinked = text.split_whitespace().map(|piece| piece.split_once("://").map_or(piece, |(before, _)| before));
    unlinked.flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty())
}

/// Whether over a third of `other` is words that `short` lacks, so that it is not the same text in another form.
fn says_more(other: &str, short: &str) -> bool {
    let known = words(short).collect::<String>().to_lowercase();
    let new: usize = words(other).filter(|word| !known.contains(&word.to_lowercase())).map(str::len).sum();
    new * 3 > words(other).map(str::len).sum()
}

fn text(part: &Part) -> Reading<String> {
    let (bytes, is_html) = (part.bytes(), matches!(part.media_type.as_str(), "text/html" | "text/enriched"));
    if bytes.len() > MAX_PART_BYTES {
        return Err(TOO_LONG);
    }
    let declared = part.parameter("charset").or_else(|| declared_charset(&bytes).filter(|_| is_html));
    let text = charset::decode(&bytes, declared, part.named_encoding).ok_or_else(|| UNDECODABLE.as_str())?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
    let says = |name, value| part.parameter(name).is_some_and(|found| found.eq_ignore_ascii_case(value));
    let text = match is_html {
        true => from_html(&text),
        false if says("format", "flowed") => unflow(&text, says("delsp", "yes")),
        false => text,
    };
    if text.len() > MAX_TEXT_BYTES { Err(TOO_LONG) } else { Ok(text.trim_start_matches('\n').trim_end().to_owned()) }
}

fn from_html(source: &str) -> String {
    static QUOTE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<(/?)blockquote\b[^<>]*>").expect("the pattern is valid"));
    let marked = QUOTE.replace_all(source, |tag: &Captures| {
        format!("<div>{}</div>", if tag[1].is_empty() { QUOTE_OPENS } else { QUOTE_CLOSES })
    });
    let (mut text, mut depth) = (String::new(), 0_usize);
    for line in html::to_text(&marked).lines() {
        let (opened, closed) = (line.matches(QUOTE_OPENS).count(), line.matches(QUOTE_CLOSES).count());
        let line = line.replace(QUOTE_OPENS, "").replace(QUOTE_CLOSES, "");
        depth += opened;
        if opened + closed == 0 || line.contains(char::is_alphanumeric) {
            text.extend([&*quote_marks(depth), line.trim_end(), "\n"]);
        }
        depth = depth.saturating_sub(closed);
    }
    text
}

fn quote_marks(depth: usize) -> String {
    if depth == 0 { String::new() } else { ">".repeat(depth.min(MAX_QUOTE_DEPTH)) + " " }
}

/// RFC 3676: a line that ends in a space goes on in the next.
fn unflow(flowed: &str, deletes_space: bool) -> String {
    let (mut text, mut open_at) = (String::with_capacity(flowed.len()), None);
    for line in flowed.lines() {
        let words = line.trim_start_matches('>');
        let (depth, words) = (line.len() - words.len(), words.strip_prefix(' ').unwrap_or(words));
        if open_at != Some(depth) || words.is_empty() {
            text.extend(["\n", &quote_marks(depth)]);
        }
        open_at = (words.ends_with(' ') && words != "-- ").then_some(depth);
        text.push_str(if open_at.is_some() && deletes_space { &words[..words.len() - 1] } else { words });
    }
    text
}
