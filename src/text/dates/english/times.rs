//! The grammar of English times, and of dates in digits.

use super::words::*;
use crate::text::dates::calendar::{Annual, NamedSpan, Open, Unit};
use crate::text::dates::cursor::{Cursor, Words};

/// How deep phrases nest: "the week before the end of May" is two deep.
const MAX_DEPTH: u8 = 3;

/// What the words before a phrase say of it.
#[derive(Clone, Copy, PartialEq)]
enum Cue {
    None,
    /// "On", "from", "of": perhaps a time follows, perhaps a person.
    Weak,
    /// "In", "since", "early": enough to make "May" a month and 2022 a year.
    Strong,
}

const CUES: Words<Cue> = &[
    ("in|back in|during|throughout|as of", Cue::Strong),
    ("on|back on|from|over|around|at|within", Cue::Weak),
    ("about|roughly|approximately|exactly", Cue::None),
];

pub(super) fn time(c: &mut Cursor) -> Option<NamedSpan> {
    c.attempt(range).or_else(|| c.attempt(open_range)).or_else(|| {
        let cue = c.pick(CUES).unwrap_or(Cue::None);
        let ahead = c.attempt(|c| {
            c.before().get(c.at.checked_sub(2)?..).filter(|word| word.eq_ignore_ascii_case("in"))?;
            let (count, unit) = (count(c)?, c.pick(UNITS)?);
            // "It ran in 5 minutes" and "twice in a week" are durations.
            let is_date = !matches!(unit, Unit::Minute | Unit::Hour) && !c.sees("ago|of|before|after");
            c.eat("time|' time|'s time|from now");
            NamedSpan::away(c.now, count, unit, 1).filter(|_| is_date)
        });
        ahead.or_else(|| point(c, cue, 0))
    })
}

fn open_range(c: &mut Cursor) -> Option<NamedSpan> {
    let side = c.pick(OPEN)?;
    let cue = if side == Open::Until && c.before().ends_with("to") { Cue::None } else { Cue::Strong };
    point(c, cue, 1)?.opened(side, c.today())
}

fn range(c: &mut Cursor) -> Option<NamedSpan> {
    let between = c.eat("between");
    let cued = between || c.eat("from|in|on|during|over");
    let cue = if cued { Cue::Strong } else { Cue::None };
    let link = |c: &mut Cursor| (c.eat(THROUGH) || between && c.eat("and")).then_some(());
    // "3 to 10 June"
    let days_first = c.attempt(|c| {
        let first = day_of_month(c)?;
        link(c)?;
        let last = day_and_month(c, cue)?;
        last.on_day(first).filter(|first| first.start < last.start)?.through(last)
    });
    if days_first.is_some() {
        return days_first;
    }
    let first = point(c, cue, 1)?;
    link(c)?;
    if c.eat("now") {
        return first.opened(Open::Since, c.today());
    }
    if let Some(last) = c.attempt(|c| day_and_month(c, cue)) {
        return first.through(last);
    }
    // "June 3 to 10, 2023"
    if let Some(day) = c.attempt(|c| day_of_month(c).filter(|_| first.day_count() == 1 && !c.sees("am|pm"))) {
        let last = Annual::Day(first.start.month().into(), day);
        let last = c.attempt(|c| named_year(c)?.on_annual(last)).or_else(|| first.on_day(day))?;
        return first.through(last).filter(|range| range.day_count() <= 31);
    }
    first.through(point(c, Cue::Strong, 1)?)
}

fn point(c: &mut Cursor, cue: Cue, depth: u8) -> Option<NamedSpan> {
    if depth > MAX_DEPTH {
        return None;
    }
    let the = c.eat("the");
    let reading = (c.attempt(|c| nested(c, depth + 1)))
        .or_else(|| c.attempt(|c| in_digits(c, cue)))
        .or_else(|| c.attempt(year_last))
        .or_else(|| c.attempt(|c| day_and_month(c, cue)))
        .or_else(|| c.attempt(|c| annual(c, cue, the)))
        .or_else(|| c.attempt(counted))
        .or_else(|| c.attempt(|c| stepped(c, the)))
        .or_else(|| c.attempt(|c| weekday(c, cue)))
        .or_else(|| c.attempt(|c| lone_word(c, cue, the)))?;
    let narrowed = c.attempt(|c| match reading.day_count() {
        1 => {
            c.eat("in the|at");
            reading.on_hours(c.pick(HOURS)?)
        }
        7 if reading.relative => {
            c.eat("on");
            reading.nth_weekday(1, c.pick(WEEKDAYS)?, 1)
        }
        365 | 366 if reading.relative && c.eat("in") => reading.on_annual(month_or_season(c)?),
        _ => None,
    });
    Some(narrowed.unwrap_or(reading))
}

/// A phrase that is built on another: "late May", "the second week of May", "the Friday before 9 June".
fn nested(c: &mut Cursor, depth: u8) -> Option<NamedSpan> {
    let inner = |c: &mut Cursor| {
        let current = c.attempt(|c| {
            let unit = c.need("the").and_then(|()| c.pick(UNITS)).filter(|&unit| unit != Unit::Day)?;
            NamedSpan::stepped(c.now, unit, 0).filter(|_| !c.sees("of|before|after") && year(&mut { *c }).is_none())
        });
        current.or_else(|| point(c, Cue::Strong, depth))
    };
    if let Some(part) = c.pick(PARTS) {
        return inner(c)?.part(part);
    }
    if c.eat("earlier|earlier in|so far") {
        return inner(c)?.so_far(c.today());
    }
    if !c.sees("year before|year after") && c.eat("month of|year|year of") {
        return point(c, Cue::Strong, depth).filter(|named| !named.relative && named.day_count() > 27);
    }
    if let Some(hours) = c.attempt(|c| c.pick(HOURS).filter(|_| c.eat("of"))) {
        return inner(c).filter(|day| day.day_count() == 1)?.on_hours(hours);
    }
    if let Some((first, days)) = c.pick(&[("week of", (0, 7)), ("weekend of", (5, 2))]) {
        return inner(c).filter(|day| day.day_count() == 1)?.on_weekdays(first, days);
    }
    let nth = if c.eat("last|final") { Some(-1) } else { ordinal(c) };
    if let Some(day) = nth.filter(|_| c.eat("of")) {
        return inner(c).filter(|month| month.relative && (28..=31).contains(&month.day_count()))?.on_day(day);
    }
    let count = count(c);
    let weekday = c.pick(WEEKDAYS);
    let unit = if weekday.is_some() { Unit::Week } else { c.pick(UNITS)? };
    if let Some(sign) = c.pick(SIDES) {
        return match weekday {
            None if count.is_none() && c.sees("yesterday|tomorrow") && unit == Unit::Day => None,
            Some(weekday) => inner(c)?.weekday_beside(weekday, 1, sign),
            None => inner(c)?.beside(count, unit, sign),
        };
    }
    let nth = nth?;
    let whole = if c.eat("of|in") { inner(c)? } else { NamedSpan::year(year(c).filter(|_| unit == Unit::Quarter)?)? };
    match weekday {
        _ if whole.day_count() < 7 => None,
        Some(weekday) => whole.nth_weekday(nth, weekday, 1),
        None => whole.nth(nth, count.map_or(1, |(_, most)| most), unit),
    }
}

/// 2023-05-08, 2023/05/08, 2023.05.08, and after a cue 2023-05.
fn in_digits(c: &mut Cursor, cue: Cue) -> Option<NamedSpan> {
    let (year, _) = c.digits().filter(|(year, _)| (1900..2100).contains(year))?;
    let mark = c.rest().get(..1).filter(|mark| ["-", "/", "."].contains(mark))?;
    c.need(mark)?;
    let (month, width) = c.digits()?;
    let day = c.attempt(|c| c.rest().starts_with(mark).then(|| c.need(mark).and_then(|()| c.digits()))?);
    let ended = !c.is_inside_number() || c.rest().starts_with('T');
    // Versions such as 2023.1.2 are not padded.
    match day {
        Some((day, day_width)) if ended && (mark != "." || width + day_width == 4) => {
            Annual::Day(month, day).in_year(year)
        }
        None if ended && cue == Cue::Strong && mark != "." => Annual::Months(month, 1).in_year(year),
        _ => None,
    }
}

/// 25/12/2023 and 12/25/2023, where only one order makes a date.
fn year_last(c: &mut Cursor) -> Option<NamedSpan> {
    let mut field = || c.digits().filter(|_| c.eat("/|.|-")).map(|(number, _)| number);
    let (first, second) = (field()?, field()?);
    let (month, day) = (first.min(second), first.max(second));
    Annual::Day(month, day).in_year(year(c)?).filter(|_| day > 12 || day == month)
}

/// The year after a month or a day: ", 2023", "of last year".
fn named_year(c: &mut Cursor) -> Option<NamedSpan> {
    c.attempt(|c| {
        c.eat(",|of|in|-");
        match year(c) {
            Some(year) => NamedSpan::year(year),
            None => NamedSpan::stepped(c.now, Unit::Year, c.pick(STEPS).filter(|_| c.eat("year"))?),
        }
    })
}

fn in_its_year(c: &mut Cursor, annual: Annual) -> Option<NamedSpan> {
    match named_year(c) {
        Some(year) => year.on_annual(annual),
        None => annual.latest(c.today()),
    }
}

fn is_verb_like(c: &Cursor) -> bool {
    c.sees("may|march|mar|dec|sep") && c.text[c.next_word()..].starts_with(char::is_lowercase)
}

fn day_and_month(c: &mut Cursor, cue: Cue) -> Option<NamedSpan> {
    let marked = cue != Cue::None || ordinal_in_digits(&mut { *c }).is_some();
    let (month, day, doubtful) = if let Some(day) = day_of_month(c) {
        let spelled = !marked && !c.before().ends_with(|last: char| last.is_ascii_digit());
        let of = c.eat("of|-");
        let doubtful = !of && is_verb_like(c) && (!marked || c.sees("may be|may have|may not"));
        (c.pick(MONTHS).filter(|_| of || !spelled)?, day, doubtful)
    } else {
        let verb_like = is_verb_like(c);
        let abbreviated = c.sees("jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec");
        let month = c.pick(MONTHS)?;
        if c.rest().starts_with('.') && abbreviated {
            c.eat(".");
        }
        let marked = marked || ordinal_in_digits(&mut { *c }).is_some();
        (month, day_of_month(c)?, verb_like && !marked)
    };
    let reading = in_its_year(c, Annual::Day(month, day))?;
    (!doubtful || !reading.yearless || ends_clause(c)).then_some(reading)
}

fn month_or_season(c: &mut Cursor) -> Option<Annual> {
    let annual = c.pick(MONTHS).map(|month| Annual::Months(month, 1)).or_else(|| c.pick(ANNUALS))?;
    let is_other = "boot|framework|security|data|mvc|cloud|batch|rolls|onions|back|apart|asleep|off|tag|tags|said|says";
    (!c.sees(is_other)).then_some(annual)
}

/// A month, season, quarter or holiday, with or without its year.
fn annual(c: &mut Cursor, cue: Cue, the: bool) -> Option<NamedSpan> {
    let plain = c.sees("january|february|july|september|october|november|december");
    let person = c.sees("april|may|june|august|jan|jun|mar|summer|autumn");
    let noun = c.sees("fall|spring|march|q1|q2|q3|q4|h1|h2");
    let (needs_year, march) = (c.sees("h1|h2"), c.sees("march"));
    let annual = month_or_season(c)?;
    let reading = in_its_year(c, annual)?;
    let is_time = match cue {
        _ if !reading.yearless => true,
        _ if needs_year || c.sees("before last") || (the && march) || (noun && c.sees("of")) => false,
        _ if person && c.sees("'s|’s") => false,
        Cue::Strong => true,
        Cue::Weak => (!person && !noun) || (the && person) || (march && c.before().ends_with("March")),
        Cue::None => plain,
    };
    is_time.then_some(reading)
}

/// "Three days ago", "a week from now".
fn counted(c: &mut Cursor) -> Option<NamedSpan> {
    if let Some((count, unit)) = c.pick(&[
        ("half an hour ago", (30, Unit::Minute)),
        ("half a year ago", (6, Unit::Month)),
        ("a year and a half ago", (18, Unit::Month)),
        ("a month and a half ago", (6, Unit::Week)),
        ("a week and a half ago", (10, Unit::Day)),
        ("a week ago today|this day last week", (7, Unit::Day)),
        ("this time last month", (4, Unit::Week)),
        ("this time last year", (12, Unit::Month)),
    ]) {
        return NamedSpan::away(c.now, (count, count), unit, -1);
    }
    let count = count(c)?;
    if let Some(weekday) = c.pick(PLURAL_WEEKDAYS) {
        return NamedSpan::weekday(c.today(), weekday, Some(-count.0)).filter(|_| c.eat("ago|back"));
    }
    let unit = c.pick(UNITS)?;
    let sign = c.pick(&[("ago|back", -1), ("from now|from today", 1)])?;
    NamedSpan::away(c.now, count, unit, sign)
}

/// What follows "last", "this" or "next".
fn stepped(c: &mut Cursor, the: bool) -> Option<NamedSpan> {
    let (rolling, previous) = (c.sees("past|this past"), c.sees("previous"));
    let step = c.pick(STEPS)?;
    if let Some(hours) = c.pick(HOURS) {
        return NamedSpan::stepped(c.now, Unit::Day, step).filter(|_| !the && step <= 0)?.on_hours(hours);
    }
    if let Some(((_, count), unit)) = c.attempt(|c| Some((count(c)?, c.pick(UNITS)?))) {
        return NamedSpan::within(c.now, unit, count * step).filter(|_| step != 0 && !c.sees("of"));
    }
    let calendar = c.eat("calendar");
    if let Some(unit) = c.pick(UNITS) {
        return match unit {
            // "The last week of term", "at the last minute", "the next day"
            _ if c.sees("of") && step != 0 => None,
            Unit::Minute => None,
            Unit::Day if !rolling => None,
            _ if calendar || unit == Unit::Weekend => NamedSpan::stepped(c.now, unit, step),
            _ if step != 0 && c.eat("or two") => NamedSpan::within(c.now, unit, step * 2),
            _ if step != 0 && (rolling || the && !previous) => NamedSpan::within(c.now, unit, step),
            _ => NamedSpan::stepped(c.now, unit, step),
        };
    }
    let doubtful = step == 0 && (is_verb_like(c) || c.sees("sat|sun"));
    let reading = match c.pick(WEEKDAYS) {
        Some(weekday) => NamedSpan::weekday(c.today(), weekday, Some(step)).filter(|_| !c.sees("of|down"))?,
        None => {
            let day = c.attempt(|c| Some(Annual::Day(c.pick(MONTHS)?, day_of_month(c)?)));
            day.or_else(|| month_or_season(c))?.stepped(c.today(), step)?
        }
    };
    (!doubtful || ends_clause(c)).then_some(reading)
}

fn weekday(c: &mut Cursor, cue: Cue) -> Option<NamedSpan> {
    let start = c.next_word();
    let weekday = c.pick(WEEKDAYS)?;
    let word = &c.text[start..c.at];
    let dated = c.attempt(|c| {
        c.eat(",");
        c.attempt(|c| in_digits(c, cue)).or_else(|| day_and_month(c, Cue::Weak))
    });
    let in_week = |c: &mut Cursor| {
        c.eat("of");
        let week = c.attempt(counted).filter(|week| week.day_count() == 7);
        let week = match week {
            Some(week) => week.nth(4, 1, Unit::Day)?,
            None => NamedSpan::stepped(c.now, Unit::Week, c.pick(STEPS).filter(|_| c.eat("week"))?)?,
        };
        week.on_weekdays(weekday, 1)
    };
    dated.or_else(|| c.attempt(in_week)).or_else(|| {
        let common = ["sat", "sun"].iter().any(|common| word.eq_ignore_ascii_case(common));
        let after_on = c.text[..start].ends_with("on ") && (!common || ends_clause(c));
        let step = c.eat("before last").then_some(-2);
        NamedSpan::weekday(c.today(), weekday, step)
            .filter(|_| word.len() > 5 || after_on || cue != Cue::None && !common)
    })
}

fn lone_word(c: &mut Cursor, cue: Cue, the: bool) -> Option<NamedSpan> {
    if let Some(step) = c.pick(DAYS) {
        return NamedSpan::stepped(c.now, Unit::Day, step);
    }
    if let Some(step) = c.pick(&[("tonight", 0), ("night before last", -2)]) {
        return NamedSpan::stepped(c.now, Unit::Day, step)?.on_hours(NIGHT);
    }
    if let Some(unit) = c.attempt(|c| c.pick(UNITS).filter(|_| c.eat("before last"))) {
        return NamedSpan::stepped(c.now, unit, -2);
    }
    if let Some(annual) = c.attempt(|c| month_or_season(c).filter(|_| c.eat("before last"))) {
        return annual.stepped(c.today(), -2);
    }
    if let Some(unit) =
        c.pick(&[("recent days", Unit::Day), ("recent weeks", Unit::Week), ("recent months", Unit::Month)])
    {
        return NamedSpan::within(c.now, unit, -5);
    }
    if the && c.eat("other day|other night") {
        return NamedSpan::away(c.now, (1, 7), Unit::Day, -1);
    }
    match (cue, the) {
        (Cue::None, _) => None,
        (_, true) if c.eat("weekend") => NamedSpan::latest_weekend(c.now),
        // "On the 8th" is a day, and "on the 8th floor" is not.
        (_, true) => NamedSpan::latest_day(c.today(), ordinal_in_digits(c).filter(|_| ends_clause(c))?),
        (_, false) => {
            let year = year(c).filter(|&year| year <= i32::from(c.now.year()) + 15)?;
            NamedSpan::year(year).filter(|_| cue == Cue::Strong || c.before().ends_with(&format!("from {year}")))
        }
    }
}
