//! When a plan is for, and how it reads once that has passed.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::text::cues::Words;
use crate::text::dates::{self, DAY, Mention, When};
use crate::text::{is_han, is_hangul};

/// The period that a plan names, looking forward from when it was said: "in September", said in May, is the next one.
pub(crate) fn period_of(text: &str, said: &ZonedDateTime) -> Option<(Timestamp, Timestamp)> {
    let ahead = |mention: Mention| {
        let When::Period(period) = mention.when else { return None };
        let phrase = Words::new(&text[mention.range]);
        let is_weekday = mention.relative && period.end.as_second() - period.start.as_second() <= 3 * DAY;
        let is_recent = said.timestamp().as_second() - period.end.as_second() <= 62 * DAY;
        let step = match () {
            () if period.end > said.timestamp() => Span::new(),
            () if phrase.looks_back() => return None,
            // "In December", said in January, is the one just gone.
            () if mention.yearless && is_recent && !Words::new(text).looks_ahead() => return None,
            () if mention.yearless => Span::new().years(1),
            () if is_weekday => Span::new().weeks(1),
            () => return None,
        };
        let shifted = |time: Timestamp| {
            Some(time.to_zoned_datetime(said.time_zone().clone()).checked_add(step).ok()?.timestamp())
        };
        // "Until June" starts now, and "from June" has no end.
        let (start, end) = (shifted(period.start)?, shifted(period.end)?);
        let start = if said.timestamp().as_second() - start.as_second() > 400 * DAY { said.timestamp() } else { start };
        (end > said.timestamp() && end.as_second() - start.as_second() < 3660 * DAY && !phrase.is_open_ended())
            .then_some((start, end))
    };
    dates::find(text, said).into_iter().filter_map(ahead).max_by_key(|&(_, end)| end)
}

/// The statement, followed by the date that its "next week" or "yesterday" meant. `period` is that of a plan.
pub(crate) fn with_date(text: &str, period: Option<(Timestamp, Timestamp)>, said: &ZonedDateTime) -> String {
    let meant = dates::find(text, said).into_iter().find_map(|mention| match mention.when {
        When::Period(_) if period.is_some() && (mention.relative || mention.yearless) => period,
        When::Period(named) if mention.relative && Words::new(&text[mention.range]).looks_back() => {
            Some((named.start, named.end))
        }
        _ => None,
    });
    let meant = meant.filter(|(start, end)| end.as_second() - start.as_second() <= 400 * DAY);
    meant.map_or_else(|| text.to_owned(), |meant| format!("{text} ({})", spell_period(meant, said.time_zone(), text)))
}

/// A day, a month, or the two ends of anything else, in the language of `like`.
fn spell_period((start, end): (Timestamp, Timestamp), zone: &TimeZone, like: &str) -> String {
    let (day, month) = match () {
        () if like.contains(is_hangul) => ("%Y년 %-m월 %-d일", "%Y년 %-m월"),
        () if like.contains(is_han) => ("%Y年%-m月%-d日", "%Y年%-m月"),
        () => ("%-d %B %Y", "%B %Y"),
    };
    let days = (end.as_second() - start.as_second()) / DAY;
    // Noon of the first and last day, so that a reader in another time zone sees the same dates.
    let margin = (DAY / 2).min((end.as_second() - start.as_second()) / 2);
    let spell = |second: i64| {
        let time = Timestamp::from_second(second).unwrap_or(start).to_zoned_datetime(zone.clone());
        time.strftime(if days >= 27 { month } else { day }).to_string()
    };
    let (first, last) = (spell(start.as_second() + margin), spell(end.as_second() - margin));
    if first == last { first } else { format!("{first} – {last}") }
}

/// The statement as a thing of the past. It does not claim that a plan was carried out.
pub(super) fn as_past(statement: &str, is_plan: bool, period: (Timestamp, Timestamp), zone: &TimeZone) -> String {
    let when = spell_period(period, zone, statement);
    let statement = statement.strip_suffix(&format!(" ({when})")).unwrap_or(statement);
    match (statement.contains(is_hangul), statement.contains(is_han), is_plan) {
        (true, _, true) => format!("지난 계획({when}, 실행 여부는 모름): {statement}"),
        (true, _, false) => format!("지난 상황({when}): {statement}"),
        (_, true, true) => format!("过去的计划（{when}，不知是否实现）：{statement}"),
        (_, true, false) => format!("过去的情况（{when}）：{statement}"),
        (.., true) => format!("Past plan for {when}, outcome unknown: {statement}"),
        (.., false) => format!("Said of {when}, now past: {statement}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plans_look_forward() {
        let said = "2026-05-14T12:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
        let spelled = |text| period_of(text, &said).map(|period| spell_period(period, &TimeZone::UTC, text));
        for (text, period) in [
            ("I'm flying to Lisbon in September", "September 2026"),
            ("the deadline is on Friday", "15 May 2026"),
            ("I'm in Berlin this week", "11 May 2026 – 17 May 2026"),
            ("9월에 제주도 여행 갈 예정이야", "2026년 9월"),
            ("我九月要去成都出差", "2026年9月"),
        ] {
            assert_eq!(spelled(text).as_deref(), Some(period));
        }
        for text in [
            "I signed up yesterday",
            "I left the firm in April",
            "I have lived here since March",
            "I want to learn Greek",
        ] {
            assert_eq!(spelled(text), None, "{text}");
        }
    }
}
