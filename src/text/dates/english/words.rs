//! English words for times, and how its numbers are read.

use crate::text::dates::calendar::{AUTUMN, Annual, Count, Open, Part, SPRING, SUMMER, Unit, WINTER};
use crate::text::dates::cursor::{Cursor, Sieve, Words};

#[rustfmt::skip]
pub(super) const MONTHS: Words<i32> = &[
    ("january|jan", 1), ("february|feb", 2), ("march|mar", 3), ("april|apr", 4), ("may", 5), ("june|jun", 6),
    ("july|jul", 7), ("august|aug", 8), ("september|sept|sep", 9), ("october|oct", 10), ("november|nov", 11),
    ("december|dec", 12),
];
#[rustfmt::skip]
pub(super) const WEEKDAYS: Words<i32> = &[
    ("monday|mon", 0), ("tuesday|tues|tue", 1), ("wednesday|weds|wed", 2), ("thursday|thurs|thur|thu", 3),
    ("friday|fri", 4), ("saturday|sat", 5), ("sunday|sun", 6),
];
#[rustfmt::skip]
pub(super) const PLURAL_WEEKDAYS: Words<i32> = &[
    ("mondays", 0), ("tuesdays", 1), ("wednesdays", 2), ("thursdays", 3), ("fridays", 4), ("saturdays", 5),
    ("sundays", 6),
];
#[rustfmt::skip]
pub(super) const ANNUALS: Words<Annual> = &[
    ("spring", SPRING), ("summer", SUMMER), ("autumn|fall", AUTUMN), ("winter", WINTER),
    ("q1", Annual::Months(1, 3)), ("q2", Annual::Months(4, 3)), ("q3", Annual::Months(7, 3)),
    ("q4", Annual::Months(10, 3)), ("h1", Annual::Months(1, 6)), ("h2", Annual::Months(7, 6)),
    ("christmas|christmas day|xmas", Annual::Day(12, 25)), ("christmas eve", Annual::Day(12, 24)),
    ("boxing day", Annual::Day(12, 26)), ("halloween", Annual::Day(10, 31)),
    ("new year's|new year’s|new year's day|new year’s day|new years day", Annual::Day(1, 1)),
    ("new year's eve|new year’s eve|new years eve", Annual::Day(12, 31)),
    ("valentine's day|valentine’s day|valentines day", Annual::Day(2, 14)),
];
#[rustfmt::skip]
pub(super) const UNITS: Words<Unit> = &[
    ("minute|minutes|min|mins", Unit::Minute), ("hour|hours|hr|hrs", Unit::Hour), ("day|days|nights", Unit::Day),
    ("weekend|weekends", Unit::Weekend), ("week|weeks|wk|wks", Unit::Week), ("fortnight", Unit::Fortnight),
    ("month|months", Unit::Month), ("quarter|quarters", Unit::Quarter), ("year|years|yr|yrs", Unit::Year),
    ("decade|decades", Unit::Decade),
];
#[rustfmt::skip]
pub(super) const DAYS: Words<i32> = &[
    ("day before yesterday", -2), ("yesterday", -1), ("today", 0), ("tomorrow", 1), ("day after tomorrow", 2),
];
pub(super) const NIGHT: (i32, i32) = (18, 30);
pub(super) const HOURS: Words<(i32, i32)> =
    &[("morning", (4, 12)), ("afternoon", (12, 18)), ("evening", (17, 24)), ("night", NIGHT)];
pub(super) const STEPS: Words<i32> =
    &[("last|past|this past|this last|previous", -1), ("this|current", 0), ("next|coming|this coming|upcoming", 1)];
#[rustfmt::skip]
pub(super) const PARTS: Words<Part> = &[
    ("early|early in|beginning of|start of", Part::Early), ("mid|mid-|middle of", Part::Middle),
    ("late|late in|end of", Part::Late), ("first half of", Part::FirstHalf),
    ("second half of|latter half of|last half of", Part::SecondHalf),
];
#[rustfmt::skip]
pub(super) const OPEN: Words<Open> = &[
    ("since|ever since|on or after", Open::Since), ("after", Open::After), ("before|prior to", Open::Before),
    ("until|till|up to|up until|on or before", Open::Until),
];
pub(super) const SIDES: Words<i32> = &[("before|prior to", -1), ("after|following", 1)];
pub(super) const CHAT: &str = "conversation|chat|session|discussion|talk";
pub(super) const CHATS: &str = "conversations|chats|sessions|discussions|talks";
pub(super) const THROUGH: &str = "to|through|thru|until|till|-|–|—|~";
/// What makes the number before it a quantity.
pub(super) const MEASURES: &str = "ms|seconds|minutes|hours|days|weeks|months|years|times|people|users|items|words|\
    characters|chars|tokens|lines|rows|steps|bytes|kb|mb|gb|px|pixels|dollars|euros|usd|calories|miles|km|meters|\
    feet|percent|requests|iterations|files|points|records|samples|cases";

/// Every phrase holds one of these words, a year or an ordinal in digits.
pub(super) static ANCHORS: Sieve = anchors();

/// Every phrase starts with one of these words, or with a digit.
pub(super) static STARTS: Sieve = {
    let numbers = anchors().with_all(CARDINALS, WHOLE).with_all(TENS, WHOLE).with_all(ORDINALS, WHOLE);
    numbers.with_all(VAGUE, WHOLE).with_all(STEPS, WHOLE).with_all(PARTS, WHOLE).with_all(OPEN, WHOLE).with(
        "in|back|during|throughout|as|on|from|over|around|at|within|about|roughly|approximately|exactly|between|\
         across|our|my|the|earlier|so|half|final|very|latest|most|penultimate|recent",
        WHOLE,
    )
};

const WHOLE: usize = usize::MAX;

const fn anchors() -> Sieve {
    let times = Sieve::EMPTY.with_all(MONTHS, WHOLE).with_all(WEEKDAYS, WHOLE).with_all(ANNUALS, WHOLE);
    let times = times.with_all(UNITS, WHOLE).with_all(DAYS, WHOLE).with_all(HOURS, WHOLE);
    times.with_all(PLURAL_WEEKDAYS, WHOLE).with(CHAT, WHOLE).with(CHATS, WHOLE).with("tonight|time", WHOLE)
}

#[rustfmt::skip]
const CARDINALS: Words<i32> = &[
    ("one", 1), ("two", 2), ("three", 3), ("four", 4), ("five", 5), ("six", 6), ("seven", 7), ("eight", 8),
    ("nine", 9), ("ten", 10), ("eleven", 11), ("twelve", 12), ("thirteen", 13), ("fourteen", 14), ("fifteen", 15),
    ("sixteen", 16), ("seventeen", 17), ("eighteen", 18), ("nineteen", 19),
];
#[rustfmt::skip]
const TENS: Words<i32> = &[
    ("twenty", 20), ("thirty", 30), ("forty", 40), ("fifty", 50), ("sixty", 60), ("seventy", 70), ("eighty", 80),
    ("ninety", 90),
];
#[rustfmt::skip]
const ORDINALS: Words<i32> = &[
    ("first", 1), ("second", 2), ("third", 3), ("fourth", 4), ("fifth", 5), ("sixth", 6), ("seventh", 7),
    ("eighth", 8), ("ninth", 9), ("tenth", 10), ("eleventh", 11), ("twelfth", 12), ("thirteenth", 13),
    ("fourteenth", 14), ("fifteenth", 15), ("sixteenth", 16), ("seventeenth", 17), ("eighteenth", 18),
    ("nineteenth", 19), ("twentieth", 20), ("thirtieth", 30),
];
const VAGUE: Words<Count> =
    &[("a couple|a couple of|couple|couple of", (2, 3)), ("a few|few", (2, 5)), ("several", (3, 7)), ("a|an", (1, 1))];

/// "Twenty-five" or "twenty-fifth", by the table of last words.
fn compound(c: &mut Cursor, last_words: Words<i32>) -> Option<i32> {
    c.attempt(|c| {
        let tens = c.pick(TENS)?;
        c.eat("-");
        Some(tens + c.pick(last_words).filter(|&ones| ones < 10)?)
    })
    .or_else(|| c.pick(last_words))
}

fn plain_digits(c: &mut Cursor) -> Option<i32> {
    c.attempt(|c| c.digits().filter(|_| !c.is_inside_number())).map(|(number, _)| number)
}

pub(super) fn cardinal(c: &mut Cursor) -> Option<i32> {
    plain_digits(c).or_else(|| compound(c, CARDINALS)).or_else(|| c.pick(TENS))
}

pub(super) fn ordinal_in_digits(c: &mut Cursor) -> Option<i32> {
    c.attempt(|c| Some((c.digits()?.0, c.need("st|nd|rd|th")?).0))
}

pub(super) fn ordinal(c: &mut Cursor) -> Option<i32> {
    ordinal_in_digits(c).or_else(|| compound(c, ORDINALS))
}

pub(super) fn count(c: &mut Cursor) -> Option<Count> {
    let Some(least) = cardinal(c) else { return c.pick(VAGUE) };
    let most = c.attempt(|c| c.need("or|to|-").and_then(|()| cardinal(c)).filter(|&most| most > least));
    Some((least, most.unwrap_or(least)))
}

pub(super) fn day_of_month(c: &mut Cursor) -> Option<i32> {
    c.attempt(|c| {
        c.eat("the");
        let day = ordinal(c).or_else(|| {
            let (day, _) = c.digits()?;
            // "May 8,2023" goes on with its year, where "May 8,000" is no date.
            let mut ahead = *c;
            (!c.is_inside_number() || (ahead.eat(",") && year(&mut ahead).is_some())).then_some(day)
        })?;
        ((1..=31).contains(&day) && !c.sees(MEASURES)).then_some(day)
    })
}

pub(super) fn year(c: &mut Cursor) -> Option<i32> {
    c.attempt(|c| plain_digits(c).filter(|year| (1900..2100).contains(year) && !c.sees(MEASURES)))
}

pub(super) fn ends_clause(c: &Cursor) -> bool {
    c.rest().is_empty() || c.rest().starts_with(['.', ',', '?', '!', ';', ')', '\n'])
}
