//! The grammar that Korean and Chinese share: from the year down to the hour, with the relation last.

use std::ops::Range;

use jiff::civil::DateTime;

use super::calendar::{Annual, Count, NamedSpan, Open, Part, Unit};
use super::cursor::{Cursor, Sieve, Words, is_glued};
use super::{Phrase, When};

/// The bytes of one Hangul syllable or Chinese character.
const CHARACTER: usize = 3;

/// One language's words.
pub(super) struct Language {
    /// The first bytes of the script's characters in UTF-8.
    pub lead_bytes: Range<u8>,
    pub is_word_end: fn(&str, &str) -> bool,
    /// Whether a phrase may start between these two parts of the text.
    pub is_start: fn(&str, &str) -> bool,
    /// Words that hold the start of a phrase by accident, and are passed over.
    pub false_friends: &'static str,
    /// Digits, and 10 and 100 as multipliers.
    pub numerals: Words<i32>,
    /// Numbers that are not built from numerals.
    pub counts: Words<Count>,
    /// Words for a number and a unit at once.
    pub lengths: Words<(Count, Unit)>,
    pub units: Words<Unit>,
    pub directions: Words<i32>,
    /// What comes before a length to make it the past or the coming one.
    pub windows: Words<i32>,
    /// What may follow such a length.
    pub during: &'static str,
    /// What makes a bare length the past one.
    pub lately: &'static str,
    /// Yesterday, last week, next year.
    pub stepped: Words<(Unit, i32)>,
    /// Last, this and next, before a season or a weekday.
    pub steps: Words<i32>,
    /// Last night, this morning.
    pub stepped_hours: Words<(i32, (i32, i32))>,
    /// The start or end of the current month or year.
    pub current_parts: Words<(Unit, Part)>,
    pub annuals: Words<Annual>,
    pub year: &'static str,
    pub month: &'static str,
    pub day: &'static str,
    /// What makes a number a day of the month when no month is named.
    pub lone_day: &'static str,
    pub quarter: &'static str,
    pub weekdays: Words<i32>,
    /// A weekday as it is said straight after its week.
    pub short_weekdays: Words<i32>,
    pub weekend: &'static str,
    pub short_weekend: &'static str,
    pub nth_weeks: Words<i32>,
    pub parts: Words<Part>,
    pub hours: Words<(i32, i32)>,
    pub of: &'static str,
    pub prepositions: &'static str,
    /// A preposition that opens a range by itself.
    pub since: &'static str,
    pub particles: &'static str,
    pub through: &'static str,
    pub range_end: &'static str,
    pub open: Words<Open>,
    pub chats: Words<When>,
    pub chat: &'static str,
    pub ordinal_prefix: &'static str,
    pub ordinal_suffix: &'static str,
}

/// A language with the set of characters that can start its phrases.
pub(super) struct Scanner {
    words: Language,
    starts: Sieve,
}

impl Scanner {
    pub const fn new(words: Language) -> Self {
        let mut starts = Sieve::EMPTY.with_all(words.numerals, CHARACTER).with_all(words.counts, CHARACTER);
        starts = starts.with_all(words.lengths, CHARACTER).with_all(words.windows, CHARACTER);
        starts = starts.with_all(words.stepped, CHARACTER).with_all(words.steps, CHARACTER);
        starts = starts.with_all(words.stepped_hours, CHARACTER).with_all(words.current_parts, CHARACTER);
        starts = starts.with_all(words.annuals, CHARACTER).with_all(words.weekdays, CHARACTER);
        starts = starts.with_all(words.chats, CHARACTER).with(words.false_friends, CHARACTER);
        starts = starts.with(words.weekend, CHARACTER).with(words.prepositions, CHARACTER);
        Self { starts: starts.with(words.ordinal_prefix, CHARACTER).with(words.since, CHARACTER), words }
    }
}

pub(super) fn scan(text: &str, now: DateTime, scanner: &Scanner) -> Vec<(Range<usize>, Phrase)> {
    let Scanner { words, starts } = scanner;
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    if !bytes.iter().any(|byte| words.lead_bytes.contains(byte)) {
        return found;
    }
    let mut resume = 0;
    for (at, byte) in bytes.iter().enumerate() {
        let may_start = match byte {
            _ if at < resume => false,
            b'0'..=b'9' => !is_glued(&text[..at]),
            _ => words.lead_bytes.contains(byte) && starts.may_hold(&bytes[at..at + CHARACTER]),
        };
        if !may_start || !(words.is_start)(&text[..at], &text[at..]) {
            continue;
        }
        let mut c = Cursor { text, at, now, is_word_end: words.is_word_end };
        if !c.eat(words.false_friends) {
            found.extend(c.attempt(|c| words.phrase(c)).map(|phrase| (at..c.at, phrase)));
        }
        resume = c.at;
    }
    found
}

impl Language {
    fn phrase(&self, c: &mut Cursor) -> Option<Phrase> {
        let since = c.eat(self.since);
        c.eat(self.prepositions);
        let phrase = match c.attempt(|c| self.chats(c)) {
            Some(when) => Phrase::Chats(when),
            None => {
                let first = self.point(c)?;
                let range = c.attempt(|c| self.range(c, first));
                let side = if range.is_some() { None } else { c.pick(self.open).or(since.then_some(Open::Since)) };
                Phrase::Time(range.or_else(|| first.opened(side?, c.today())).unwrap_or(first))
            }
        };
        c.eat(self.particles);
        Some(phrase)
    }

    fn chats(&self, c: &mut Cursor) -> Option<When> {
        if let Some(when) = c.pick(self.chats) {
            c.eat(self.of);
            return c.eat(self.chat).then_some(when);
        }
        let prefixed = c.eat(self.ordinal_prefix);
        let first = self.count(c).filter(|&(least, most)| least == most && least > 0)?.0.unsigned_abs();
        let suffixed = c.eat(self.ordinal_suffix);
        let last = c.attempt(|c| {
            c.need(self.through)?;
            c.eat(self.ordinal_prefix);
            Some(self.count(c)?.0.unsigned_abs()).filter(|&last| last > first && c.eat(self.ordinal_suffix))
        });
        (suffixed || last.is_some()).then_some(())?;
        let is_ordinal = prefixed || self.ordinal_prefix.is_empty();
        c.eat(self.of);
        c.need(self.chat)?;
        match last {
            _ if !is_ordinal => (c.pick(self.directions)? < 0).then_some(When::ChatsAgo(first)),
            Some(last) => Some(When::ChatRange(first, last)),
            None => Some(When::NthChat(first)),
        }
    }

    fn range(&self, c: &mut Cursor, first: NamedSpan) -> Option<NamedSpan> {
        c.need(self.through)?;
        let last = c.attempt(|c| self.point(c)).or_else(|| first.on_day(self.numbered(c, self.day)?))?;
        c.eat(self.range_end);
        first.through(last)
    }

    /// Digits, 二十三, 이십삼, or a year's numerals one by one.
    fn number(&self, c: &mut Cursor) -> Option<i32> {
        if let Some((number, _)) = c.digits() {
            return Some(number);
        }
        let (mut total, mut digits) = (0, 0);
        // A numeral is part of a longer word, so no word need end after it.
        let mut inside = Cursor { is_word_end: |_, _| true, ..*c };
        let start = inside.next_word();
        for _ in 0..5 {
            let is_unit = self.ends_number(&inside) && inside.at > start;
            let Some(numeral) = inside.attempt(|c| c.pick(self.numerals).filter(|_| !is_unit)) else { break };
            match numeral {
                10.. => (total, digits) = (total + digits.max(1) * numeral, 0),
                _ => digits = digits * 10 + numeral,
            }
        }
        c.at = inside.at;
        (c.at > start && total + digits < 10_000).then_some(total + digits)
    }

    /// Korean 일 is both "one" and "day": it is a numeral only where a unit follows.
    fn ends_number(&self, c: &Cursor) -> bool {
        let mut ahead = *c;
        c.rest().starts_with(' ') || ahead.eat(self.day) && !ahead.sees(self.month) && ahead.pick(self.units).is_none()
    }

    fn numbered(&self, c: &mut Cursor, unit: &str) -> Option<i32> {
        c.attempt(|c| self.number(c).filter(|_| c.eat(unit)))
    }

    fn count(&self, c: &mut Cursor) -> Option<Count> {
        c.pick(self.counts).or_else(|| self.number(c).map(|number| (number, number)))
    }

    fn length(&self, c: &mut Cursor) -> Option<(Count, Unit)> {
        c.attempt(|c| Some((self.count(c)?, c.pick(self.units)?))).or_else(|| c.pick(self.lengths))
    }

    fn point(&self, c: &mut Cursor) -> Option<NamedSpan> {
        let mut reading = (c.attempt(|c| self.window(c)))
            .or_else(|| c.attempt(|c| self.counted(c)))
            .or_else(|| c.attempt(|c| self.named(c)))?;
        // Year, month, week, day and hour at most.
        for _ in 0..4 {
            let Some(narrower) = c.attempt(|c| self.narrow(c, reading)) else { break };
            reading = narrower;
        }
        Some(reading)
    }

    fn window(&self, c: &mut Cursor) -> Option<NamedSpan> {
        let sign = c.pick(self.windows);
        c.eat(self.of);
        let ((_, count), unit) = self.length(c).filter(|((_, count), _)| *count < 1000)?;
        // 지난 3일에 is "on the 3rd", and 지난 3일 동안 is "for the past three days".
        if sign == Some(-1) && c.before().ends_with('일') && c.sees("에") {
            return NamedSpan::latest_day(c.today(), count);
        }
        let sign = sign.or_else(|| c.eat(self.lately).then_some(-1))?;
        c.eat(self.during);
        NamedSpan::within(c.now, unit, count * sign)
    }

    fn counted(&self, c: &mut Cursor) -> Option<NamedSpan> {
        // 2020年前 is "before 2020".
        let (count, unit) = self.length(c).filter(|((count, _), _)| *count < 1000)?;
        NamedSpan::away(c.now, count, unit, c.pick(self.directions)?)
    }

    fn named(&self, c: &mut Cursor) -> Option<NamedSpan> {
        if let Some((step, hours)) = c.pick(self.stepped_hours) {
            return NamedSpan::stepped(c.now, Unit::Day, step)?.on_hours(hours);
        }
        if let Some((unit, step)) = c.pick(self.stepped) {
            return NamedSpan::stepped(c.now, unit, step);
        }
        if let Some((unit, part)) = c.pick(self.current_parts) {
            return NamedSpan::stepped(c.now, unit, 0)?.part(part);
        }
        if let Some(year) = c.attempt(|c| self.year(c)) {
            return NamedSpan::year(year);
        }
        if let Some(day) = c.attempt(|c| c.digits().filter(|_| c.sees(self.lone_day) && c.eat(self.day))) {
            return NamedSpan::latest_day(c.today(), day.0);
        }
        let step = c.pick(self.steps);
        if let Some(weekday) = c.pick(self.weekdays) {
            return NamedSpan::weekday(c.today(), weekday, step);
        }
        if c.eat(self.weekend) {
            return step
                .map_or(NamedSpan::latest_weekend(c.now), |step| NamedSpan::stepped(c.now, Unit::Weekend, step));
        }
        let annual = self.annual(c)?;
        step.map_or(annual.latest(c.today()), |step| annual.stepped(c.today(), step))
    }

    fn year(&self, c: &mut Cursor) -> Option<i32> {
        match self.numbered(c, self.year)? {
            year @ 1900..2100 => Some(year),
            // Alone, 23년 is 23 years.
            year @ 10..=40 => self.numbered(&mut { *c }, self.month).map(|_| 2000 + year),
            _ => None,
        }
    }

    /// A day of the month. The first of a range may go without its unit, as in 5月3到10日.
    fn day(&self, c: &mut Cursor) -> Option<i32> {
        let opens_range = |mut c: Cursor| c.eat(self.through) && self.numbered(&mut c, self.day).is_some();
        c.attempt(|c| self.number(c).filter(|_| c.eat(self.day) || opens_range(*c)))
    }

    /// 3到5月, 3~5월
    fn months(&self, c: &mut Cursor) -> Option<Annual> {
        let first = self.numbered(c, self.through)?;
        let last = self.numbered(c, self.month).filter(|&last| first < last && last <= 12)?;
        Some(Annual::Months(first, last - first + 1))
    }

    fn annual(&self, c: &mut Cursor) -> Option<Annual> {
        if let Some(months) = c.attempt(|c| self.months(c)) {
            return Some(months);
        }
        let month = |c: &mut Cursor| match c.pick(self.annuals) {
            None => self.numbered(c, self.month).map(|month| Annual::Months(month, 1)),
            named => named,
        };
        match month(c) {
            Some(Annual::Months(month, 1)) => {
                Some(self.day(c).map_or(Annual::Months(month, 1), |day| Annual::Day(month, day)))
            }
            None => {
                c.eat(self.ordinal_prefix);
                self.numbered(c, self.quarter).map(|quarter| Annual::Months(quarter * 3 - 2, 3))
            }
            named => named,
        }
    }

    fn narrow(&self, c: &mut Cursor, whole: NamedSpan) -> Option<NamedSpan> {
        let adjoins = c.next_word() == c.at;
        c.eat(self.of);
        let smaller = c.attempt(|c| match whole.day_count() {
            1 if c.pick(self.weekdays).is_some() => Some(whole),
            1 => whole.on_hours(c.pick(self.hours)?),
            7 => match c.pick(self.weekdays) {
                Some(weekday) => whole.nth_weekday(1, weekday, 1),
                None if c.eat(self.weekend) || adjoins && c.eat(self.short_weekend) => whole.nth(1, 1, Unit::Weekend),
                // 上周三个人 is "three people, last week".
                None => {
                    whole.nth_weekday(1, c.pick(self.short_weekdays).filter(|_| !c.sees("个|個|次|些|起|直|共"))?, 1)
                }
            },
            28..=31 => match c.pick(self.nth_weeks) {
                Some(nth) => whole.nth(nth, 1, Unit::Week),
                None => whole.on_day(self.numbered(c, self.day).filter(|_| !c.sees("동안|간"))?),
            },
            365 | 366 => whole.on_annual(self.annual(c)?),
            _ => None,
        });
        smaller.or_else(|| whole.part(c.pick(self.parts).filter(|_| whole.day_count() >= 7)?))
    }
}
