//! Each language has a table of `text with its [phrase] = reading`, and a list of texts that name no time.

mod chinese;
mod english;
mod korean;

use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const NEW_YORK: &str = "EST5EDT,M3.2.0,M11.1.0";

fn at(local: &str) -> ZonedDateTime {
    let zone = TimeZone::posix(NEW_YORK).unwrap();
    zone.to_timestamp(local.parse().unwrap()).unwrap().to_zoned_datetime(zone)
}

/// A Wednesday.
fn now() -> ZonedDateTime {
    at("2024-06-12T15:00")
}

/// The first and last day, or the bounds if they have a time. The year 2024 is left out.
fn show(period: Period) -> String {
    let [start, end] = [period.start, period.end].map(|instant| now().time_zone().to_datetime(instant));
    let last = end.date().yesterday().unwrap();
    let shown = match (start.hour(), end.hour()) {
        (0, 0) if start.date() == last => last.to_string(),
        (0, 0) => format!("{}..{last}", start.date()),
        _ => format!("{}..{}", start.strftime("%F %H:%M"), end.strftime("%F %H:%M")),
    };
    shown.replace("2024-", "")
}

fn describe(text: &str) -> String {
    let mut marked = text.to_owned();
    for mention in find(text, &now()).iter().rev() {
        marked.insert(mention.range.end, ']');
        marked.insert(mention.range.start, '[');
        marked += &match mention.when {
            When::Period(period) => format!(" = {}", show(period)),
            chats => format!(" = {chats:?}"),
        };
    }
    marked
}

/// Cases are separated by a new line or a semicolon. One without brackets must name no time.
fn check(table: &str) {
    let cases = table.split(['\n', ';']).map(str::trim).filter(|case| !case.is_empty());
    let wrong: Vec<_> = cases
        .filter_map(|case| {
            let got = describe(&case.split(" = ").next().unwrap().replace(['[', ']'], ""));
            (got != case).then(|| format!("want {case}\n got {got}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn english_is_read() {
    check(english::PHRASES);
    check(english::NOT_TIMES);
}

#[test]
fn korean_is_read() {
    check(korean::PHRASES);
    check(korean::NOT_TIMES);
}

#[test]
fn chinese_is_read() {
    check(chinese::PHRASES);
    check(chinese::NOT_TIMES);
}

#[test]
fn mentions_say_how_sure_they_are() {
    for (text, yearless, relative, other) in [
        ("in March", true, false, None),
        ("8 May 2023", false, false, None),
        ("yesterday", false, true, None),
        ("last Tuesday", false, true, Some("06-04")),
        ("last Friday", false, true, None),
        ("on Wednesday", false, true, Some("06-12")),
        ("last week", false, true, Some("06-05..06-12")),
        ("上个月", false, true, Some("05-12..06-12")),
        ("last spring", false, true, Some("2023-03-01..2023-05-31")),
        ("5월 8일부터 10일까지", true, false, None),
    ] {
        let mention = &find(text, &now())[0];
        let got = mention.other_reading.map(show);
        assert_eq!((mention.yearless, mention.relative, got.as_deref()), (yearless, relative, other), "{text}");
    }
}

#[test]
fn languages_mix_in_one_text() {
    check("[today], [어제], [前天] = 06-10 = 06-11 = 06-12");
}

#[test]
fn a_day_follows_the_clock_change() {
    let day = period("yesterday", &at("2024-03-11T09:00")).unwrap();
    assert_eq!(day.end.duration_since(day.start).as_hours(), 23);
}

#[test]
fn flags_take_one_whole_phrase() {
    for (text, expected) in [
        ("2023", "2023-01-01..2023-12-31"),
        ("2024-02", "02-01..02-29"),
        (" 2024-05-08 ", "05-08"),
        ("may", "05-01..05-31"),
        ("sat", "06-08"),
        ("3 days ago", "06-09"),
        ("지난주", "06-03..06-09"),
        ("2024-05-08T14:30:00Z", "05-08 10:30..05-08 10:30"),
        ("2024-05-08 14:30", "05-08 14:30..05-08 14:30"),
        ("now", "06-12 15:00..06-12 15:00"),
    ] {
        assert_eq!(show(period(text, &now()).unwrap()), expected, "{text}");
    }
    for text in ["", "soon", "2023-02-30", "2024-13", "February 30", "yesterday or so", "our last chat"] {
        assert!(period(text, &now()).unwrap_err().to_string().contains("Try 2024-05-08"), "{text}");
    }
    assert!(period("01/02/2024", &now()).unwrap_err().to_string().contains("Write YYYY-MM-DD"));
}

/// Pieces of the tables' cases, to be joined at random.
fn pieces() -> Vec<String> {
    let words = english::PHRASES.split([' ', '[', ']', ';']).map(|word| format!("{word} "));
    let characters = korean::PHRASES.chars().chain(chinese::PHRASES.chars()).filter(|c| !c.is_ascii());
    let odd = ["0", "9999", "99999999999", "2099", "1900", "-", ".", "é", "🙂", "T", "\n", "百百"];
    let words = words.filter(|word| !word.contains(".."));
    words.chain(characters.map(String::from)).chain(odd.repeat(20).into_iter().map(String::from)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_at_any_time_gives_ordered_mentions(
        pieces in prop::collection::vec(prop::sample::select(pieces()), 0..60),
        second in prop_oneof![
            Just(Timestamp::MIN.as_second()),
            Just(Timestamp::MAX.as_second()),
            Timestamp::MIN.as_second()..Timestamp::MAX.as_second(),
            0..2_000_000_000_i64,
        ],
    ) {
        let now = Timestamp::from_second(second).unwrap().to_zoned_datetime(now().time_zone().clone());
        let text = pieces.concat();
        let mut covered = 0;
        for Mention { range, when, .. } in find(&text, &now) {
            prop_assert!(covered <= range.start && !range.is_empty() && text.get(range.clone()).is_some());
            if let When::Period(period) = when {
                prop_assert!(period.start < period.end);
            }
            covered = range.end;
        }
        prop_assert!(period(&text, &now).ok().is_none_or(|period| period.start <= period.end));
    }
}
