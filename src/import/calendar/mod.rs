//! iCalendar files and invitations. Each event, with all its occurrences, becomes one chat.

mod agenda;
mod event;
mod rule;
mod series;
#[cfg(test)]
mod tests;
mod wording;
mod zones;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calcard::icalendar::{ICalendarComponent, ICalendarProperty};
use calcard::{Entry, Parser};

use super::decode::to_utf8;
use super::limits::Flaw;
use super::outcome::Outcome;
use super::output::Output;
use super::{Tally, charset};
use crate::error::Error;
pub(super) use agenda::Agenda;
use event::Event;
use zones::Zones;

const MAX_FILE_BYTES: usize = 128 << 20;
/// Of one event, without the files that it embeds.
const MAX_ENTRY_BYTES: usize = 2 << 20;
const ENTRIES: &[&str] = &["VEVENT", "VTODO", "VJOURNAL"];
/// These are a guest's answers, whose copy of the event is partial or only proposed.
const ANSWERS: &[&str] = &["REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH"];

pub(super) fn starts(opening: &[u8]) -> bool {
    let line = opening.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
    [&b"BEGIN:VCALENDAR"[..], b"BEGIN:VEVENT"].iter().any(|start| line.eq_ignore_ascii_case(start))
}

pub(super) fn read(input: &mut dyn Read, out: &mut Output, tally: &mut Tally) -> Outcome {
    let mut bytes = Vec::new();
    if let Err(error) =
        to_utf8(input, None).and_then(|text| text.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
    {
        return Outcome::unreadable(out.file, &error);
    }
    if bytes.len() > MAX_FILE_BYTES {
        let problem = format!("a calendar holds at most {} MiB", MAX_FILE_BYTES >> 20);
        return Outcome::Unreadable(Error::input(out.file, problem, "Export it in parts, and import those"));
    }
    if gather(&bytes, None, out, &mut tally.held.events) > 0 {
        out.deferred();
    }
    out.may_be_empty();
    out.report("a calendar", tally);
    Outcome::Read
}

/// Adds a calendar's events to the agenda, and returns how many they are.
pub(super) fn gather(bytes: &[u8], declared: Option<&str>, out: &mut Output, agenda: &mut Agenda) -> usize {
    let Some(text) = charset::decode(&unfolded(bytes), declared, out.options.encoding) else {
        out.skip_aloud(&Flaw::Undecoded.to_string());
        return 0;
    };
    let mut count = 0;
    for calendar in outline(&text, out) {
        if ANSWERS.iter().any(|answer| answer.eq_ignore_ascii_case(calendar.method)) {
            continue;
        }
        let definitions = || calendar.zones.iter().filter_map(|zone| parse(zone)).collect();
        let mut zones = Zones::new(catch_unwind(definitions).unwrap_or_default(), calendar.home_zone);
        let is_cancellation = calendar.method.eq_ignore_ascii_case("CANCEL");
        agenda.next_calendar();
        for entry in calendar.entries {
            if entry.len() > MAX_ENTRY_BYTES {
                out.skip_aloud(&format!("event over the limit of {} MiB", MAX_ENTRY_BYTES >> 20));
                continue;
            } else if agenda.is_full() {
                out.skip_aloud(&format!("event past the limit of {} in one import", agenda::MAX_ENTRIES));
                continue;
            }
            let read = || Event::read(parse(entry)?.first()?, is_cancellation, &mut zones, out);
            match catch_unwind(AssertUnwindSafe(read)) {
                Ok(Some(event)) => {
                    agenda.add(event);
                    count += 1;
                }
                _ => out.skip_aloud("event that is damaged or empty"),
            }
        }
    }
    count
}

/// A line may be folded in the middle of a letter, so this comes before decoding. Embedded files go too.
fn unfolded(bytes: &[u8]) -> Vec<u8> {
    let (mut text, mut is_embedded) = (Vec::with_capacity(bytes.len()), false);
    for line in bytes.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty()) {
        let continues = matches!(line[0], b' ' | b'\t');
        if !continues {
            is_embedded = line.starts_with(b"ATTACH;") || line.starts_with(b"ATTACH:");
        }
        if !is_embedded {
            text.extend((!continues).then_some(b'\n'));
            text.extend_from_slice(&line[usize::from(continues)..]);
        }
    }
    text.push(b'\n');
    text
}

/// One of a file's calendars, cut up so that a damaged or huge entry costs only itself.
#[derive(Default)]
struct Outline<'a> {
    method: &'a str,
    home_zone: &'a str,
    zones: Vec<&'a str>,
    entries: Vec<&'a str>,
}

fn outline<'a>(text: &'a str, out: &mut Output) -> Vec<Outline<'a>> {
    let (mut calendars, mut calendar) = (Vec::new(), Outline::default());
    let (mut open, mut read) = (None::<usize>, 0);
    for line in text.split_inclusive('\n') {
        let start = read;
        read += line.len();
        let Some((name, value)) = line.trim_end().split_once(':') else { continue };
        let is = |word: &str, known: &str| word.trim().eq_ignore_ascii_case(known);
        let (is_entry, is_zone) = (ENTRIES.iter().any(|entry| is(value, entry)), is(value, "VTIMEZONE"));
        if is(name, "BEGIN") && (is_entry || is_zone) {
            calendar.entries.extend(open.replace(start).map(|unended| &text[unended..start]));
        } else if is(name, "END") && (is_entry || is_zone || is(value, "VCALENDAR")) {
            let list = if is_zone { &mut calendar.zones } else { &mut calendar.entries };
            list.extend(open.take().map(|begun| &text[begun..read]));
            if is(value, "VCALENDAR") {
                calendars.push(std::mem::take(&mut calendar));
            }
        } else if open.is_none() && is(name, "METHOD") {
            calendar.method = value.trim();
        } else if open.is_none() && is(name.split(';').next().unwrap_or(name), "X-WR-TIMEZONE") {
            calendar.home_zone = value.trim();
        }
    }
    if open.is_some() {
        out.skip_aloud("event cut short by the end of its calendar");
    }
    calendars.push(calendar);
    calendars
}

/// The component, and after it those within it, such as alarms.
fn parse(component: &str) -> Option<Vec<ICalendarComponent>> {
    match Parser::new(component).entry() {
        Entry::ICalendar(parsed) => Some(parsed.components),
        _ => None,
    }
}

fn text_of<'a>(component: &'a ICalendarComponent, property: &ICalendarProperty) -> Option<&'a str> {
    component.property(property)?.values.first()?.as_text().map(str::trim).filter(|text| !text.is_empty())
}
