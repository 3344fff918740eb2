//! Dates as people say them, in English, Korean and Chinese.
//!
//! Every stored message is scanned, and every query in a cold process, so the scanners are written by hand over
//! constant tables. A cheap test finds the few places where a phrase may be, and a grammar runs only there.

mod calendar;
mod chinese;
mod cursor;
mod east_asian;
mod english;
mod korean;
#[cfg(test)]
mod tests;

use std::ops::Range;

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

use super::cues::Words;
use crate::error::{Error, Result};
use calendar::NamedSpan;

/// In seconds.
pub(crate) const DAY: i64 = 86_400;

/// A half-open stretch of time: whole days in the zone of `now`, unless a time of day is named.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

/// What a phrase points at.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum When {
    Period(Period),
    /// "Our last conversation" is 1, and "the conversation before last" is 2.
    ChatsAgo(u32),
    /// "Our first conversation" is 1.
    NthChat(u32),
    /// "Sessions 2 through 4": inclusive, from 1.
    ChatRange(u32, u32),
}

/// A phrase that names a time.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mention {
    /// The bytes of the phrase, with its preposition or particle.
    pub range: Range<usize>,
    pub when: When,
    /// "In March" is read as the latest March that has begun, but another year may be meant.
    pub yearless: bool,
    /// The phrase counts from now, as "yesterday" does.
    pub relative: bool,
    /// The second sense where people differ: "last week" may be the past seven days.
    pub other_reading: Option<Period>,
}

impl Mention {
    /// The next such time, for a weekday or a date without a year that was read as past. `text` is where it stands.
    pub fn coming(&self, text: &str, now: &ZonedDateTime) -> Option<Period> {
        let When::Period(Period { start, end }) = self.when else { return None };
        let step = match () {
            () if end > now.timestamp() || Words::new(&text[self.range.clone()]).looks_back() => return None,
            () if self.yearless => Span::new().years(1),
            () if self.relative && end.as_second() - start.as_second() <= 3 * DAY => Span::new().weeks(1),
            () => return None,
        };
        let shifted =
            |time: Timestamp| Some(time.to_zoned_datetime(now.time_zone().clone()).checked_add(step).ok()?.timestamp());
        Some(Period { start: shifted(start)?, end: shifted(end)? })
    }
}

/// What a grammar read, before the time zone is applied.
enum Phrase {
    Time(NamedSpan),
    Chats(When),
}

/// Finds every phrase, in order and without overlap.
pub(crate) fn find(text: &str, now: &ZonedDateTime) -> Vec<Mention> {
    let mut phrases = english::scan(text, now.datetime());
    if !text.is_ascii() {
        phrases.extend(east_asian::scan(text, now.datetime(), &korean::KOREAN));
        phrases.extend(east_asian::scan(text, now.datetime(), &chinese::CHINESE));
        phrases.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    }
    let mut covered = 0;
    phrases.retain(|(range, _)| {
        let free = range.start >= covered;
        if free {
            covered = range.end;
        }
        free
    });
    phrases.into_iter().filter_map(|(range, phrase)| mention(range, phrase, now)).collect()
}

fn mention(range: Range<usize>, phrase: Phrase, now: &ZonedDateTime) -> Option<Mention> {
    let zoned = |(start, end)| {
        let zone = now.time_zone();
        let period = Period { start: zone.to_timestamp(start).ok()?, end: zone.to_timestamp(end).ok()? };
        (period.start < period.end).then_some(period)
    };
    Some(match phrase {
        Phrase::Chats(when) => {
            let relative = matches!(when, When::ChatsAgo(_));
            Mention { range, when, yearless: false, relative, other_reading: None }
        }
        Phrase::Time(reading) => {
            let period = zoned((reading.start, reading.end))?;
            Mention {
                range,
                when: When::Period(period),
                yearless: reading.yearless,
                relative: reading.relative,
                other_reading: reading.other.and_then(zoned).filter(|other| *other != period),
            }
        }
    })
}

/// Reads a flag's value, all of which must name one time. A date with a time is an instant: `start == end`.
pub(crate) fn period(text: &str, now: &ZonedDateTime) -> Result<Period> {
    let text = text.trim();
    if let Some(instant) = instant(text, now) {
        return Ok(Period { start: instant, end: instant });
    }
    let whole = |text: &str| match find(text, now).as_slice() {
        [Mention { range, when: When::Period(period), .. }] if range.len() == text.len() => Some(*period),
        _ => None,
    };
    // A flag's value is known to be a time, so "may" and "2023" are read as they are after a preposition.
    let found = ["", "in ", "on "].iter().find_map(|cue| whole(&format!("{cue}{text}")));
    found.ok_or_else(|| {
        let parts: Vec<_> = text.split(['/', '.', '-']).collect();
        let is_short_number = |part: &&str| part.len() <= 2 && part.parse::<u8>().is_ok();
        Error::Invalid(if parts.len() == 3 && parts[..2].iter().all(is_short_number) {
            format!("{text:?} is ambiguous, as day and month come in either order. Write YYYY-MM-DD, as in 2024-02-01")
        } else {
            format!(
                "{text:?} is not a date that ibid can read. \
                 Try 2024-05-08, 2024-05, 2024-05-08T14:30:00Z, \"May 8\", \"last week\" or \"3 days ago\""
            )
        })
    })
}

fn instant(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if ["now", "지금", "现在", "現在"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Some(now.timestamp());
    }
    if !text.contains([':', 'T']) {
        return None;
    }
    text.parse().ok().or_else(|| now.time_zone().to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
