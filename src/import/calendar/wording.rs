//! An occurrence as text, made of the event's own fields.

use calcard::icalendar::{ICalendarFrequency, ICalendarRecurrenceRule};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use super::event::Event;
use super::rule::last_moment;
use super::zones::Moment;

const DAY: SignedDuration = SignedDuration::from_hours(24);
const WHEN: &str = "When: ";
/// Of the summary and the place, where they are repeated for each occurrence.
const BRIEF_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    All,
    /// What the series does not say already.
    Differences,
    Brief,
}

pub(super) struct Occurrence<'a> {
    pub event: &'a Event,
    /// The series, which may be `event` itself.
    pub main: &'a Event,
    pub start: Moment,
    pub length: SignedDuration,
}

impl Occurrence<'_> {
    pub fn text(&self, detail: Detail) -> String {
        let field = |of: fn(&Event) -> &str| match (detail, of(self.event), of(self.main)) {
            (Detail::All, "", inherited) => inherited,
            (Detail::All, own, _) => own,
            (Detail::Differences, own, inherited) if own != inherited => own,
            _ => "",
        };
        let rule = self.main.rules.first().filter(|_| detail == Detail::All);
        let repeats = rule.map(|rule| repeats(rule, &self.start)).unwrap_or_default();
        let most = if detail == Detail::Brief { BRIEF_CHARS } else { usize::MAX };
        let [summary, place] = self.summary_and_place(most);
        lines(&[
            ("", summary),
            (WHEN, &self.when()),
            ("Repeats: ", &repeats),
            ("Where: ", place),
            ("Organizer: ", field(|event| &event.organizer)),
            ("With: ", field(|event| &event.guests)),
            ("\n", field(|event| &event.description)),
        ])
    }

    pub fn text_of_day(&self, day: Date) -> String {
        let [summary, place] = self.summary_and_place(BRIEF_CHARS);
        lines(&[("", summary), (WHEN, &format!("{}, in {}", date(day), self.when())), ("Where: ", place)])
    }

    /// The days after its first, if it lasts for more than one.
    pub fn further_days(&self) -> impl Iterator<Item = Date> + use<> {
        let [start, end] = self.ends();
        let last = if self.length > DAY { end.saturating_sub(SignedDuration::from_secs(1)) } else { start };
        std::iter::successors(start.date().tomorrow().ok(), |day| day.tomorrow().ok())
            .take_while(move |day| *day <= last.date())
    }

    fn summary_and_place(&self, most_chars: usize) -> [&str; 2] {
        let summary = if self.event.summary.is_empty() { &self.main.summary } else { &self.event.summary };
        [summary, &self.event.place]
            .map(|text| text.char_indices().nth(most_chars).map_or(&**text, |(end, _)| &text[..end]))
    }

    /// Its start and its end, on the clocks that they are shown by.
    fn ends(&self) -> [DateTime; 2] {
        let instant = self.start.zone.as_ref().and_then(|zone| self.start.instant(zone));
        let shown = |after: SignedDuration, zone: &Option<TimeZone>| {
            let zoned = || Some(zone.as_ref()?.to_datetime(instant?.checked_add(after).ok()?));
            zoned().unwrap_or_else(|| self.start.local.saturating_add(after))
        };
        [shown(SignedDuration::ZERO, &self.event.shown_in[0]), shown(self.length, &self.event.shown_in[1])]
    }

    fn when(&self) -> String {
        let [start, end] = self.ends();
        if self.start.is_date {
            // The end is the day after the last.
            return match self.length > DAY {
                true => format!("{} to {}", date(start.date()), date(end.saturating_sub(DAY).date())),
                false => date(start.date()),
            };
        }
        let [first, last] = &self.event.shown_in;
        let clock = |time: DateTime| time.strftime("%H:%M").to_string();
        let opening = format!("{}, {}", date(start.date()), clock(start));
        if self.length.is_zero() {
            format!("{opening}{}", zone(first, start))
        } else if start.date() == end.date() && first == last {
            format!("{opening} to {}{}", clock(end), zone(first, start))
        } else {
            let own_zone = if first == last { String::new() } else { zone(first, start) };
            format!("{opening}{own_zone} to {}, {}{}", date(end.date()), clock(end), zone(last, end))
        }
    }
}

pub(super) fn undated(event: &Event) -> String {
    let Event { summary, place, organizer, guests, description, .. } = event;
    lines(&[("", summary), ("Where: ", place), ("Organizer: ", organizer), ("With: ", guests), ("\n", description)])
}

/// An occurrence's text as that of its series alone.
pub(super) fn without_date(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    if let Some(at) = lines.iter().take(2).position(|line| line.starts_with(WHEN)) {
        lines.remove(at);
    }
    lines.join("\n")
}

fn lines(fields: &[(&str, &str)]) -> String {
    let filled = fields.iter().filter(|(_, text)| !text.is_empty());
    filled.map(|(label, text)| format!("{label}{text}\n")).collect::<String>().trim().to_owned()
}

fn date(day: Date) -> String {
    day.strftime("%A %-d %B %Y").to_string()
}

fn zone(zone: &Option<TimeZone>, time: DateTime) -> String {
    let Some(zone) = zone else { return String::new() };
    let offset = || zone.to_timestamp(time).map(|instant| format!("UTC{}", zone.to_offset(instant)));
    format!(" ({})", zone.iana_name().map(str::to_owned).or_else(|| offset().ok()).unwrap_or_default())
}

fn repeats(rule: &ICalendarRecurrenceRule, start: &Moment) -> String {
    const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
    let unit = ["year", "month", "week", "day", "hour", "minute", "second"][rule.freq as usize];
    let mut text = match rule.interval {
        Some(interval @ 2..) => format!("every {interval} {unit}s"),
        _ => format!("every {unit}"),
    };
    if matches!(rule.freq, ICalendarFrequency::Weekly | ICalendarFrequency::Daily) && !rule.byday.is_empty() {
        let days: Vec<_> = rule.byday.iter().take(DAYS.len()).map(|day| DAYS[day.weekday as usize]).collect();
        text += &format!(" on {}", days.join(", "));
    }
    match (rule.count, rule.until.as_ref().and_then(|until| last_moment(until, start))) {
        (Some(count @ 2..), _) => format!("{text}, {count} times"),
        (_, Some(until)) => format!("{text}, until {}", date(until.date())),
        _ => text,
    }
}
