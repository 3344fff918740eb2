//! When a memory that was given an expiry goes out of force.

use jiff::civil::Date;
use jiff::{Timestamp, ZonedDateTime};

use crate::error::{Error, Result};
use crate::text::dates;
use crate::types::{NEVER, Note};

/// The note with its expiry as an exact time. A date counts to its end.
pub(super) fn with_exact_expiry(mut note: Note, now: &ZonedDateTime) -> Result<Note> {
    if let Some(words) = note.expires.as_mut().filter(|words| !words.trim().eq_ignore_ascii_case(NEVER)) {
        // "Friday" and "March" are read as the last ones, which nobody means here.
        let phrase = format!("on {}", words.trim());
        let coming = dates::find(&phrase, now).pop().and_then(|date| date.coming(&phrase, now));
        // People's phrases do not reach the year 2999, which programs write for "not soon".
        let far =
            |date: Date| date.to_zoned_datetime(now.time_zone().clone()).map_or(Timestamp::MAX, |day| day.timestamp());
        let end = match dates::period(words, now) {
            Ok(period) => coming.unwrap_or(period).end,
            Err(error) => far(words.trim().parse().map_err(|_| error)?),
        };
        let names_year = words.trim().get(..4).is_some_and(|year| year.parse::<u16>().is_ok());
        if end <= now.timestamp() && !names_year {
            return Err(Error::Invalid(format!("the expiry {words:.40?} is past. Give a date such as 2030-03-01")));
        }
        *words = end.to_string();
    }
    Ok(note)
}

impl Note {
    /// `None` leaves the expiry as it is. The note has been through [`with_exact_expiry`].
    pub(super) fn expiry(&self) -> Option<Option<Timestamp>> {
        self.expires.as_ref().map(|time| time.parse().ok())
    }
}
