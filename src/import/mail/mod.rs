//! Mailboxes and single mails.
//!
//! A reply can lie anywhere in relation to its parent, so mails are not sent on as they are read. They wait in
//! [`Threads`] until the import has read all its files, and then leave one conversation at a time.

mod attached;
mod body;
mod conversation;
mod header;
mod letter;
mod mbox;
mod mime;
mod quotes;
mod said;
mod signed;
mod sniff;
mod subject;
#[cfg(test)]
mod tests;
mod threads;
mod unwanted;

use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Tally;
use super::decode::{head, peek, to_utf8};
use super::held::Held;
use super::outcome::{FETCH_AGAIN, Outcome};
use super::output::Output;
use crate::error::Error;
use mbox::{MAX_MAIL_BYTES, Mailbox, RawMail};
use mime::Part;
pub(super) use sniff::{Container, is_companion, is_in_maildir};
pub(super) use threads::Threads;

const CHUNK_BYTES: usize = 64 << 10;

pub(super) fn read(container: Container, input: &mut dyn Read, out: &mut Output, tally: &mut Tally) -> Outcome {
    if container == Container::Outlook {
        return refuse_outlook(out.file);
    }
    let mut mails = 0;
    let ending = read_mails(container, input, &mut mails, out, &mut tally.held);
    out.deferred();
    out.report("mail", tally);
    match ending {
        Ok(()) => Outcome::Read,
        Err(error) if mails == 0 => Outcome::unreadable(out.file, &error),
        Err(error) => {
            let advice = match error.kind() {
                io::ErrorKind::StorageFull => "Free some space in the temporary folder, and import it again",
                _ => FETCH_AGAIN,
            };
            let advice = format!("The mails before that point were imported, and stay. {advice}");
            Outcome::Partial(Error::input(out.file, format!("cannot be read to its end: {error}"), advice))
        }
    }
}

pub(super) fn refuse_outlook(file: &str) -> Outcome {
    let advice = "Save the mails as .eml files, as the new Outlook and Outlook on the web do, or convert this to mbox";
    Outcome::Unreadable(Error::input(file, "Outlook's .pst, .ost, .msg and .olm files are not read", advice))
}

fn read_mails(
    container: Container,
    input: &mut dyn Read,
    mails: &mut u64,
    out: &mut Output,
    held: &mut Held,
) -> io::Result<()> {
    let input = peek(to_utf8(input, None)?, CHUNK_BYTES as u64)?;
    let ends_lines_with_return = !head(&input).contains(&b'\n');
    let input = BufReader::with_capacity(CHUNK_BYTES, LineFeeds { input, ends_lines_with_return });
    let mut mailbox = Mailbox::new(input, container);
    let by_place = unwanted::by_place(out.file, out.named, container);
    while let Some(raw) = mailbox.next()? {
        let taken = catch_unwind(AssertUnwindSafe(|| take(&raw, by_place, out, held)));
        *mails += 1;
        match taken {
            Ok(taken) => taken?,
            Err(_) => skip(out, "damaged mail", &format!("number {mails}")),
        }
    }
    Ok(())
}

/// Only the spool can fail.
fn take(raw: &RawMail, by_place: Option<&'static str>, out: &mut Output, held: &mut Held) -> io::Result<()> {
    let mail = Part::of_mail(raw.bytes, out.options.encoding);
    if unwanted::is_bookkeeping(&mail) {
        return Ok(());
    }
    let links = letter::Links::of(&mail);
    if let Some(reason) = unwanted::by_marks(&mail, raw.flags, by_place) {
        out.skip(reason);
        held.threads.leave_out(&links);
        return Ok(());
    }
    if raw.is_cut {
        skip(out, &format!("end of a mail over the limit of {} MiB", MAX_MAIL_BYTES >> 20), &letter::name(&mail));
    }
    let calendars = held.events.calendars();
    match letter::read(&mail, &links, raw.envelope, out, &mut held.events) {
        Ok(letter) => held.threads.add(&letter, &links).map(|identity| held.events.came_by(identity, calendars)),
        Err(reason) => {
            skip(out, reason, &letter::name(&mail));
            Ok(())
        }
    }
}

fn skip(out: &mut Output, reason: &str, mail: &str) {
    out.skip(reason);
    out.note(format!("skipped: {reason}, {mail}"));
}

/// Mends the line endings of the classic Mac OS, which Outlook for Mac kept for years.
struct LineFeeds<R> {
    input: R,
    ends_lines_with_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if self.ends_lines_with_return {
            buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Ok(count)
    }
}
