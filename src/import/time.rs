//! Times, as exports and people spell them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::json::Json;

/// Spellings with the month in figures and the year last are ambiguous, and are not read.
const DATES: &[&str] = &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y"];
const CLOCKS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// A time with no zone is taken as UTC.
pub(super) fn parse(value: &Json) -> Option<Timestamp> {
    match value {
        Json::Number(number) => from_epoch(number.as_f64()?),
        Json::Text(text) => from_text(text.trim()),
        // MongoDB's spelling, in Grok's export.
        Json::Object(_) => ["$date", "$numberLong"].into_iter().find_map(|key| parse(&value[key])),
        _ => None,
    }
}

/// The size tells the unit. A count from before 1973 is a placeholder, such as 0.
fn from_epoch(count: f64) -> Option<Timestamp> {
    let per_second = [1.0, 1e3, 1e6, 1e9].into_iter().find(|unit| (1e8..1e11).contains(&(count / unit)))?;
    Timestamp::from_microsecond((count * (1e6 / per_second)).round() as i64).ok()
}

pub(super) fn from_text(text: &str) -> Option<Timestamp> {
    let exact = text.parse().ok().or_else(|| from_epoch(text.parse().ok()?));
    exact.or_else(|| with_offset(text)).or_else(|| {
        let text = text.trim_end_matches("UTC").trim_end_matches("GMT").trim_end_matches('Z').trim_end();
        let civil = text.parse::<DateTime>().ok().or_else(|| without_zone(text))?;
        Offset::UTC.to_timestamp(civil).ok()
    })
}

fn with_offset(text: &str) -> Option<Timestamp> {
    let spaced = ["%Y-%m-%d %H:%M:%S%.f %z", "%Y-%m-%d %H:%M:%S%.f %:z"];
    let mail = jiff::fmt::rfc2822::parse(text).ok().map(|zoned| zoned.timestamp());
    mail.or_else(|| spaced.iter().find_map(|pattern| Timestamp::strptime(pattern, text).ok()))
}

fn without_zone(text: &str) -> Option<DateTime> {
    DATES.iter().find_map(|date| {
        let joined = |clock| [" ", ", ", " at "].map(|gap| format!("{date}{gap}{clock}"));
        let timed = CLOCKS.iter().flat_map(joined).find_map(|pattern| DateTime::strptime(pattern, text).ok());
        timed.or_else(|| Date::strptime(date, text).ok().map(DateTime::from))
    })
}
