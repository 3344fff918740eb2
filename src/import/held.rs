//! Mail and calendars, which are sent on only when every file has been read: any file may hold the parent of a reply,
//! or the cancellation of an event.

use std::fmt;
use std::io::Read;

use jiff::ZonedDateTime;

use super::calendar::{self, Agenda};
use super::decode::to_utf8;
use super::mail::{self, Container, Threads};
use super::outcome::Outcome;
use super::output::Output;
use super::{Sink, Tally};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Held {
    pub threads: Threads,
    pub events: Agenda,
}

impl fmt::Debug for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Held").finish_non_exhaustive()
    }
}

pub(super) enum Format {
    Mail(Container),
    Calendar,
}

impl Format {
    /// `start` is the file's first bytes, before any decoding.
    pub fn of(start: &[u8], out: &Output) -> Option<Self> {
        // A Maildir hides its own folders. What lies in other hidden ones, or among dependencies, is not the user's.
        if out.place.is_private && !mail::is_in_maildir(out.file) {
            return None;
        }
        let mut opening = Vec::new();
        to_utf8(start, None).ok()?.read_to_end(&mut opening).ok()?;
        if !opening.contains(&b'\n') {
            opening.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        let opening = opening.trim_ascii_start();
        if calendar::starts(opening) { Some(Self::Calendar) } else { Container::of(opening, out).map(Self::Mail) }
    }

    pub fn read(self, input: &mut dyn Read, out: &mut Output, tally: &mut Tally) -> Outcome {
        match self {
            Self::Mail(container) => mail::read(container, input, out, tally),
            Self::Calendar => calendar::read(input, out, tally),
        }
    }
}

/// Sends on the mail and the events of all that was read with this tally. `now` has the user's zone.
pub(crate) fn finish(now: &ZonedDateTime, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
    let Held { threads, mut events } = std::mem::take(&mut tally.held);
    threads.send(&mut events, sink)?;
    events.send(now, sink, tally)
}
