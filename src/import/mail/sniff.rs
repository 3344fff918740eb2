//! Tells a file of mail from a text that only looks like one.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::header::{self, is_field, is_known_field};
use super::mime::Part;
use crate::import::outcome::base_name;
use crate::import::output::Output;

/// What a repository holds that has the form of mail.
const PATCHES: &[&str] = &["patch", "diff"];
const TEXTS: &[&str] = &["txt", "text", "md", "markdown", "rst", "log"];
/// Only a mail program writes these.
const TRANSPORT: &[&str] = &["Message-ID", "Received", "Return-Path", "MIME-Version", "Content-Type", "Delivered-To"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::import) enum Container {
    Mbox,
    /// An `.eml`, or a file of a Maildir.
    Single,
    /// Apple Mail's own file: a length, the mail, and a list of properties.
    Emlx,
    Outlook,
}

impl Container {
    pub fn of(opening: &[u8], out: &Output) -> Option<Self> {
        let base = base_name(out.file);
        let base = base.trim_end_matches(".gz").trim_end_matches(".zst");
        let extension = base.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_outlooks = opening.starts_with(b"!BDN") && opening.contains(&0)
            || opening.starts_with(b"\xD0\xCF\x11\xE0") && ["msg", "oft"].contains(&extension);
        if is_outlooks {
            return Some(Self::Outlook);
        }
        let (first, rest) = opening.split_at(memchr::memchr(b'\n', opening).map_or(opening.len(), |end| end + 1));
        let is_patch = PATCHES.contains(&extension) || first.trim_ascii_end().ends_with(b" Mon Sep 17 00:00:00 2001");
        let is_text = TEXTS.contains(&extension) && !out.options.documents;
        if !out.is_named && (is_patch || is_text) {
            return None;
        }
        let is_labelled = ["eml", "emlx", "mbox", "mbx"].contains(&extension) || is_in_maildir(out.file);
        if first.starts_with(b"From ") {
            let is_mailbox = is_envelope(first, rest) && has_fields(rest, 2) || is_labelled && has_fields(rest, 1);
            is_mailbox.then_some(Self::Mbox)
        } else if extension == "emlx" && first.trim_ascii().iter().all(u8::is_ascii_digit) {
            Some(Self::Emlx)
        } else if is_labelled {
            has_fields(opening, 1).then_some(Self::Single)
        } else {
            (has_fields(opening, 3) && is_sent_mail(opening)).then_some(Self::Single)
        }
    }
}

/// Whether `line` starts a mail in a mailbox. Not every program escapes a line of text that starts with "From ".
pub(super) fn is_envelope(line: &[u8], next: &[u8]) -> bool {
    static DATED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u)^From .*\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d+|\d+ \w{3} \d+) +\d+:\d\d";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let Some(rest) = line.strip_prefix(b"From ") else { return false };
    let names_a_sender = || {
        let sender = rest.trim_ascii().split(|byte| *byte == b' ').next().unwrap_or_default();
        sender.contains(&b'@') || [&b""[..], b"-", b"MAILER-DAEMON", b"nobody"].contains(&sender)
    };
    is_field(next) && DATED.is_match(line) || is_known_field(next) && names_a_sender()
}

fn has_fields(text: &[u8], least: usize) -> bool {
    is_field(text)
        && header::split(text).0.split(|byte| *byte == b'\n').filter(|line| is_known_field(line)).count() >= least
}

/// A memo has "From:" and "Subject:" too.
fn is_sent_mail(opening: &[u8]) -> bool {
    let mail = Part::of_mail(opening, None);
    let has_mail_date = mail.field("Date").is_some_and(|date| jiff::fmt::rfc2822::parse(date).is_ok());
    mail.address("From").is_some_and(|address| address.contains('@'))
        && (has_mail_date || TRANSPORT.iter().any(|name| mail.has(name)))
}

pub(in crate::import) fn is_in_maildir(file: &str) -> bool {
    let mut parts = file.rsplit(['/', '\\']);
    let (name, folder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let ending = name.rsplit('.').next().unwrap_or_default();
    ["cur", "new"].contains(&folder) && !TEXTS.contains(&ending)
}

/// The indexes that mail programs keep beside their mail.
pub(in crate::import) fn is_companion(base: &str) -> bool {
    const NAMES: &[&str] =
        &["table_of_contents", "info.plist", "maildirfolder", "subscriptions", ".uidvalidity", ".mbsyncstate"];
    NAMES.contains(&base) || base.ends_with(".msf") || base.starts_with("dovecot") || base.starts_with("courierimap")
}
