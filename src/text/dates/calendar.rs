//! What phrases mean on the calendar, in any language. Weeks start on Monday, and seasons are the northern ones.
//!
//! Whatever falls off the calendar is `None`.

use jiff::Span;
use jiff::civil::{Date, DateTime, Time};

const DISTANT_PAST: DateTime = DateTime::constant(1900, 1, 1, 0, 0, 0, 0);
const DISTANT_FUTURE: DateTime = DateTime::constant(2200, 1, 1, 0, 0, 0, 0);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Minute,
    Hour,
    Day,
    Weekend,
    Week,
    Fortnight,
    Month,
    Quarter,
    Year,
    Decade,
}

impl Unit {
    fn shift(self, from: DateTime, count: i32) -> Option<DateTime> {
        let span = match self {
            Self::Minute => Span::new().try_minutes(count),
            Self::Hour => Span::new().try_hours(count),
            Self::Day => Span::new().try_days(count),
            Self::Week | Self::Weekend => Span::new().try_weeks(count),
            Self::Fortnight => Span::new().try_weeks(count * 2),
            Self::Month => Span::new().try_months(count),
            Self::Quarter => Span::new().try_months(count * 3),
            Self::Year => Span::new().try_years(count),
            Self::Decade => Span::new().try_years(count * 10),
        };
        from.checked_add(span.ok()?).ok()
    }

    fn is_on_clock(self) -> bool {
        matches!(self, Self::Minute | Self::Hour)
    }
}

/// The least and the most that a number may mean: "a few" is `(2, 5)`.
pub(super) type Count = (i32, i32);

/// A place in every year.
#[derive(Clone, Copy)]
pub(super) enum Annual {
    /// A month and a day.
    Day(i32, i32),
    /// The first month, and how many.
    Months(i32, i32),
}

pub(super) const SPRING: Annual = Annual::Months(3, 3);
pub(super) const SUMMER: Annual = Annual::Months(6, 3);
pub(super) const AUTUMN: Annual = Annual::Months(9, 3);
pub(super) const WINTER: Annual = Annual::Months(12, 3);

#[derive(Clone, Copy)]
pub(super) enum Part {
    Early,
    Middle,
    Late,
    FirstHalf,
    SecondHalf,
}

/// A range with one end named.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Open {
    Since,
    After,
    Before,
    Until,
}

/// A half-open stretch of local time, and how it was named.
#[derive(Clone, Copy)]
pub(super) struct NamedSpan {
    pub start: DateTime,
    pub end: DateTime,
    pub other: Option<(DateTime, DateTime)>,
    pub yearless: bool,
    pub relative: bool,
    /// A weekday without its week.
    weekless: bool,
}

fn midnight(day: Date) -> DateTime {
    day.to_datetime(Time::midnight())
}

fn date(year: i32, month: i32, day: i32) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn days_from_monday(day: Date) -> i32 {
    day.weekday().to_monday_zero_offset().into()
}

impl Annual {
    pub fn in_year(self, year: i32) -> Option<NamedSpan> {
        match self {
            Self::Day(month, day) => NamedSpan::days(date(year, month, day)?, 0, 1),
            Self::Months(first, count) => {
                let start = midnight(date(year, first, 1)?);
                Some(NamedSpan::new(start, Unit::Month.shift(start, count)?))
            }
        }
    }

    /// Its turns from next year backwards: far enough to meet a 29 February.
    fn turns(self, today: Date) -> impl Iterator<Item = NamedSpan> {
        (-1..9).filter_map(move |back| self.in_year(i32::from(today.year()) - back))
    }

    /// The latest that has begun.
    pub fn latest(self, today: Date) -> Option<NamedSpan> {
        Some(NamedSpan { yearless: true, ..self.turns(today).find(|turn| turn.start.date() <= today)? })
    }

    /// Last (-1), this (0) or next (1) summer, March or Christmas.
    pub fn stepped(self, today: Date, step: i32) -> Option<NamedSpan> {
        let by_year = self.in_year(i32::from(today.year()) + step);
        let reading = match step {
            ..0 => self.turns(today).filter(|turn| turn.end.date() <= today).nth((-step - 1) as usize)?.or(by_year),
            0 => match self.latest(today)? {
                current if current.end.date() > today => current,
                latest => by_year?.or(Some(latest)),
            },
            _ => self.turns(today).take_while(|turn| turn.start.date() > today).last()?.or(by_year),
        };
        Some(reading.counted_from_now())
    }
}

impl NamedSpan {
    fn new(start: DateTime, end: DateTime) -> Self {
        Self { start, end, other: None, yearless: false, relative: false, weekless: false }
    }

    /// `count` days, from `offset` days after `day`.
    pub fn days(day: Date, offset: i32, count: i32) -> Option<Self> {
        let start = Unit::Day.shift(midnight(day), offset)?;
        Some(Self::new(start, Unit::Day.shift(start, count)?))
    }

    pub fn year(year: i32) -> Option<Self> {
        Annual::Months(1, 12).in_year(year)
    }

    /// The calendar unit that lies `step` units from the one that holds `day`.
    fn unit(day: Date, unit: Unit, step: i32) -> Option<Self> {
        let (year, month) = (i32::from(day.year()), i32::from(day.month()));
        let first = match unit {
            Unit::Minute | Unit::Hour | Unit::Fortnight => return None,
            Unit::Day => return Self::days(day, step, 1),
            Unit::Weekend => return Self::days(day, step * 7 + 5 - days_from_monday(day), 2),
            Unit::Week => return Self::days(day, step * 7 - days_from_monday(day), 7),
            Unit::Month => day.first_of_month(),
            Unit::Quarter => date(year, month - (month - 1) % 3, 1)?,
            Unit::Year => day.first_of_year(),
            Unit::Decade => date(year - year % 10, 1, 1)?,
        };
        Some(Self::new(unit.shift(midnight(first), step)?, unit.shift(midnight(first), step + 1)?))
    }

    /// Last (-1), this (0) or next (1) day, week, month and so on.
    pub fn stepped(now: DateTime, unit: Unit, step: i32) -> Option<Self> {
        let other = match (unit, step) {
            (Unit::Week | Unit::Month, -1) => Self::within(now, unit, -1),
            (Unit::Weekend, 0) => Self::latest_weekend(now),
            _ => None,
        };
        Some(Self::unit(now.date(), unit, step)?.or(other).counted_from_now())
    }

    pub fn latest_weekend(now: DateTime) -> Option<Self> {
        let step = if days_from_monday(now.date()) < 5 { -1 } else { 0 };
        Some(Self::unit(now.date(), Unit::Weekend, step)?.counted_from_now())
    }

    /// So many units ago (`sign` -1) or from now (1).
    pub fn away(now: DateTime, (least, most): Count, unit: Unit, sign: i32) -> Option<Self> {
        let around = |count: i32| {
            let then = unit.shift(now, count * sign)?;
            match unit {
                Unit::Minute | Unit::Hour => {
                    let slack = if unit == Unit::Hour { 60 } else { 10 + count / 4 };
                    Some(Self::new(Unit::Minute.shift(then, -slack)?, Unit::Minute.shift(then, slack)?))
                }
                Unit::Week | Unit::Fortnight => Self::days(then.date(), -3, 7),
                Unit::Decade => Self::unit(then.date(), Unit::Year, 0),
                _ => Self::unit(then.date(), unit, 0),
            }
        };
        let (near, far) = (around(least)?, around(most)?);
        let mut reading = Self::new(near.start.min(far.start), near.end.max(far.end));
        if unit == Unit::Month && least == most {
            reading = reading.or(Self::days(unit.shift(now, least * sign)?.date(), -15, 31));
        }
        Some(reading.counted_from_now())
    }

    /// The past (negative) or coming `count` units, with today.
    pub fn within(now: DateTime, unit: Unit, count: i32) -> Option<Self> {
        let then = unit.shift(now, count)?;
        let (start, end) = (then.min(now), then.max(now));
        let reading = if unit.is_on_clock() {
            Self::new(start, end)
        } else {
            Self::new(midnight(start.date()), midnight(end.date().tomorrow().ok()?))
        };
        Some(reading.counted_from_now())
    }

    /// A weekday (Monday is 0): last (-1), this (0), next (1) or unqualified.
    pub fn weekday(today: Date, weekday: i32, step: Option<i32>) -> Option<Self> {
        let ahead = weekday - days_from_monday(today);
        let previous = if ahead < 0 { ahead } else { ahead - 7 };
        let (first, second) = match step {
            None => (previous, if ahead == 0 { 0 } else { previous }),
            Some(step @ ..0) => (previous + 7 * (step + 1), ahead + 7 * step),
            Some(0) => (ahead, if ahead < 0 { ahead + 7 } else { previous }),
            Some(_) => (if ahead > 0 { ahead } else { ahead + 7 }, ahead + 7),
        };
        let reading = Self::days(today, first, 1)?.or(Self::days(today, second, 1));
        Some(Self { weekless: step.is_none(), ..reading.counted_from_now() })
    }

    /// The latest such day of a month.
    pub fn latest_day(today: Date, day: i32) -> Option<Self> {
        let mut days = (0..3).filter_map(|back| Self::unit(today, Unit::Month, -back)?.on_day(day));
        Some(days.find(|found| found.start.date() <= today)?.counted_from_now())
    }

    fn or(self, other: Option<Self>) -> Self {
        Self { other: other.map(|other| (other.start, other.end)), ..self }
    }

    fn counted_from_now(self) -> Self {
        Self { relative: true, ..self }
    }

    /// Other bounds, which are as yearless or as relative as these.
    fn moved_to(self, bounds: Self) -> Self {
        Self { yearless: self.yearless, relative: self.relative, ..bounds }
    }

    pub fn day_count(self) -> i64 {
        self.end.duration_since(self.start).as_hours() / 24
    }

    pub fn on_annual(self, annual: Annual) -> Option<Self> {
        Some(self.moved_to(annual.in_year(self.start.year().into())?))
    }

    pub fn on_day(self, day: i32) -> Option<Self> {
        self.on_annual(Annual::Day(self.start.month().into(), day))
    }

    /// So many days of the week in which this starts, from a weekday on.
    pub fn on_weekdays(self, first: i32, count: i32) -> Option<Self> {
        let day = self.start.date();
        Some(self.moved_to(Self::days(day, first - days_from_monday(day), count)?))
    }

    /// Hours from this day's midnight. They pass 24 for a night.
    pub fn on_hours(self, (from, to): (i32, i32)) -> Option<Self> {
        let hours = |day: DateTime| Some(Self::new(Unit::Hour.shift(day, from)?, Unit::Hour.shift(day, to)?));
        Some(self.moved_to(hours(self.start)?).or(self.other.and_then(|(day, _)| hours(day))))
    }

    pub fn part(self, part: Part) -> Option<Self> {
        let length = i32::try_from(self.day_count()).ok()?;
        let third = (length + 1) / 3;
        let (from, to) = match part {
            _ if length < 3 => return Some(self),
            Part::Early if (28..=31).contains(&length) => (0, 10),
            Part::Middle if (28..=31).contains(&length) => (10, 20),
            Part::Late if (28..=31).contains(&length) => (20, length),
            Part::FirstHalf if length >= 365 => return self.on_annual(Annual::Months(1, 6)),
            Part::SecondHalf if length >= 365 => return self.on_annual(Annual::Months(7, 6)),
            Part::Early => (0, third),
            Part::Middle => (third, length - third),
            Part::Late => (length - third, length),
            Part::FirstHalf => (0, length / 2),
            Part::SecondHalf => (length / 2, length),
        };
        Some(self.moved_to(Self::days(self.start.date(), from, to - from)?))
    }

    /// The `nth` (from 1, or -1 for the last) run of `count` units in this.
    pub fn nth(self, nth: i32, count: i32, unit: Unit) -> Option<Self> {
        if unit == Unit::Weekend {
            return self.nth_weekday(nth, 5, 2);
        }
        let (edge, from) = if nth < 0 { (self.end, -count) } else { (self.start, (nth - 1) * count) };
        let (start, end) = (unit.shift(edge, from)?, unit.shift(edge, from + count)?);
        (self.start <= start && start < self.end).then(|| self.moved_to(Self::new(start, end.min(self.end))))
    }

    pub fn nth_weekday(self, nth: i32, weekday: i32, days: i32) -> Option<Self> {
        let week = self.nth(nth, 1, Unit::Week)?.start.date();
        Some(self.moved_to(Self::days(week, (weekday - days_from_monday(week)).rem_euclid(7), days)?))
    }

    /// The nearest such weekday before (`sign` -1) or after (1) this, and the `days` from it.
    pub fn weekday_beside(self, weekday: i32, days: i32, sign: i32) -> Option<Self> {
        let edge = if sign < 0 { Unit::Day.shift(self.start, -days - 6)? } else { self.end };
        self.moved_to(Self::days(edge.date(), 0, 7)?).nth_weekday(1, weekday, days)
    }

    /// "The week before" this when there is no count, or else "two weeks before" it.
    pub fn beside(self, count: Option<Count>, unit: Unit, sign: i32) -> Option<Self> {
        let edge = if sign < 0 { self.start } else { self.end };
        match count {
            _ if unit == Unit::Weekend => self.weekday_beside(5, 2, sign),
            Some(count) if sign < 0 => Some(self.moved_to(Self::away(edge, count, unit, sign)?)),
            Some(count) => Some(self.moved_to(Self::away(Unit::Day.shift(edge, -1)?, count, unit, sign)?)),
            None => {
                let far = unit.shift(edge, sign)?;
                Some(self.moved_to(Self::new(far.min(edge), far.max(edge))))
            }
        }
    }

    /// What has passed of this, as in "earlier this week".
    pub fn so_far(self, today: Date) -> Option<Self> {
        let end = self.end.min(midnight(today.tomorrow().ok()?));
        Some(if self.start < end { Self { end, ..self } } else { self })
    }

    pub fn opened(self, side: Open, today: Date) -> Option<Self> {
        let tonight = midnight(today.tomorrow().ok()?);
        let onwards = |start| Self::new(start, if start < tonight { tonight } else { DISTANT_FUTURE });
        let open = |(start, end)| match side {
            Open::Since => onwards(start),
            Open::After => onwards(end),
            Open::Before => Self::new(DISTANT_PAST, start),
            Open::Until => Self::new(DISTANT_PAST, end),
        };
        Some(self.moved_to(open((self.start, self.end))).or(self.other.map(open)))
    }

    fn years_later(self, years: i32) -> Option<Self> {
        let start = Unit::Year.shift(self.start, years)?;
        let length = self.end.duration_since(self.start);
        // A day keeps its length, and a month its last day, whatever February does.
        let end =
            if self.day_count() < 28 { start.checked_add(length).ok() } else { Unit::Year.shift(self.end, years) };
        Some(Self { start, end: end?, ..self })
    }

    /// From this to the end of `last`. An end that lacks its year or week takes it from the other.
    pub fn through(mut self, mut last: Self) -> Option<Self> {
        let gap = i32::from(last.start.year() - self.start.year());
        if last.yearless {
            last = (0..2).filter_map(|more| last.years_later(more - gap)).find(|last| last.end > self.start)?;
        } else if self.yearless {
            self = (0..2).filter_map(|less| self.years_later(gap - less)).find(|first| first.start < last.end)?;
        } else if last.weekless {
            last = Self::days(self.start.date(), 0, 7)?.nth_weekday(1, days_from_monday(last.start.date()), 1)?;
        }
        (self.start < last.end).then_some(Self {
            yearless: self.yearless && last.yearless,
            relative: self.relative || last.relative,
            ..Self::new(self.start, last.end)
        })
    }
}
