//! One entry of a calendar: an event, or a change to one of its occurrences.

use std::sync::LazyLock;

use calcard::common::PartialDateTime;
use calcard::icalendar::{
    ICalendarComponent, ICalendarEntry, ICalendarParameterName, ICalendarPeriod, ICalendarProperty as Property,
    ICalendarRecurrenceRule, ICalendarStatus, ICalendarValue,
};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::text_of;
use super::zones::{Moment, Zones, date_of, local};
use crate::import::html;
use crate::import::output::Output;
use crate::types::derived_id;

const MAX_UID_BYTES: usize = 1000;

pub(super) struct Event {
    pub uid: String,
    pub summary: String,
    pub place: String,
    pub organizer: String,
    pub guests: String,
    pub description: String,
    pub start: Option<Moment>,
    pub length: SignedDuration,
    /// The zones in which its start and its end are shown.
    pub shown_in: [Option<TimeZone>; 2],
    pub rules: Vec<ICalendarRecurrenceRule>,
    /// Further occurrences, some with a length of their own.
    pub added: Vec<(Moment, Option<SignedDuration>)>,
    pub excluded: Vec<Moment>,
    /// The occurrence that this stands in for.
    pub replaces: Option<Moment>,
    pub replaces_later_ones: bool,
    pub is_cancelled: bool,
    pub sequence: i64,
    pub changed: Option<Timestamp>,
}

impl Event {
    pub fn read(
        entry: &ICalendarComponent,
        is_cancellation: bool,
        zones: &mut Zones,
        out: &mut Output,
    ) -> Option<Self> {
        let home = zones.home.clone();
        let mut moment = |line: &ICalendarEntry, value: &PartialDateTime| zones.moment(value, line.tz_id(), out);
        let mut moment_of = |property| moment(entry.property(&property)?, date_of(entry, &property)?);
        let [start, end, due, replaces] =
            [Property::Dtstart, Property::Dtend, Property::Due, Property::RecurrenceId].map(&mut moment_of);
        let (start, end) = (start.or_else(|| due.clone()).or_else(|| replaces.clone()), end.or(due));
        let (mut rules, mut added, mut excluded, mut duration) = (Vec::new(), Vec::new(), Vec::new(), None);
        for (line, value) in entry.entries.iter().flat_map(|line| line.values.iter().map(move |value| (line, value))) {
            match (&line.name, value) {
                (Property::Rrule, ICalendarValue::RecurrenceRule(rule)) => rules.push((**rule).clone()),
                (Property::Exdate, ICalendarValue::PartialDateTime(date)) => excluded.extend(moment(line, date)),
                (Property::Rdate, ICalendarValue::PartialDateTime(date)) => {
                    added.extend(moment(line, date).map(|start| (start, None)));
                }
                (Property::Rdate, ICalendarValue::Period(ICalendarPeriod::Range { start, end })) => {
                    let ends = moment(line, start).zip(moment(line, end));
                    added.extend(ends.map(|(start, end)| (start.clone(), between(&start, &end))));
                }
                (Property::Rdate, ICalendarValue::Period(ICalendarPeriod::Duration { start, duration })) => {
                    let length = SignedDuration::from_secs(duration.as_seconds());
                    added.extend(moment(line, start).map(|start| (start, Some(length))));
                }
                (Property::Duration, ICalendarValue::Duration(length)) => {
                    duration = Some(SignedDuration::from_secs(length.as_seconds()));
                }
                _ => {}
            }
        }
        if rules.is_empty() && text_of(entry, &Property::Rrule).is_some() {
            out.note("an event's rule of repeats is damaged, so it is kept with its first date alone".to_owned());
        }
        let text = |property| text_of(entry, &property).unwrap_or_default().replace("\r\n", "\n");
        let (summary, place, description) = (text(Property::Summary), text(Property::Location), description(entry));
        let is_cancelled = is_cancellation || entry.status() == Some(&ICalendarStatus::Cancelled);
        if start.is_none() && summary.is_empty() && description.is_empty() && !is_cancelled {
            return None;
        } else if start.is_none() && entry.has_property(&Property::Dtstart) {
            out.note("an event's date is damaged, so it is kept without one".to_owned());
        }
        let uid = match text_of(entry, &Property::Uid) {
            Some(uid) if uid.len() <= MAX_UID_BYTES => uid.to_owned(),
            Some(uid) => derived_id(&[uid]),
            None => derived_id(&[&summary, &start.as_ref().map(Moment::key).unwrap_or_default(), &place]),
        };
        // Google writes single events in UTC, which nobody thinks of them in.
        let shown = |moment: Option<&Moment>| {
            let zone = moment?.zone.clone()?;
            Some(home.clone().filter(|_| zone == TimeZone::UTC).unwrap_or(zone))
        };
        let stamp = |property| TimeZone::UTC.to_timestamp(local(date_of(entry, &property)?)?).ok();
        let people = |property| entry.properties(&property).filter_map(person).collect::<Vec<_>>().join(", ");
        let range =
            entry.property(&Property::RecurrenceId).filter(|id| id.has_parameter(&ICalendarParameterName::Range));
        let length = start.as_ref().zip(end.as_ref()).and_then(|(start, end)| between(start, end)).or(duration);
        Some(Self {
            uid,
            summary,
            place,
            organizer: people(Property::Organizer),
            guests: people(Property::Attendee),
            description,
            length: length.unwrap_or_default().max(SignedDuration::ZERO),
            shown_in: [shown(start.as_ref()), shown(end.as_ref()).or_else(|| shown(start.as_ref()))],
            start,
            rules,
            added,
            excluded,
            replaces,
            replaces_later_ones: range.is_some(),
            is_cancelled,
            sequence: entry
                .property(&Property::Sequence)
                .and_then(|line| line.values.first()?.as_integer())
                .unwrap_or(0),
            changed: stamp(Property::LastModified).or_else(|| stamp(Property::Dtstamp)),
        })
    }

    /// The greater is the later.
    pub fn version(&self) -> (i64, Option<Timestamp>, bool) {
        (self.sequence, self.changed, self.is_cancelled)
    }
}

fn between(start: &Moment, end: &Moment) -> Option<SignedDuration> {
    let zone = start.zone.as_ref().or(end.zone.as_ref()).unwrap_or(&TimeZone::UTC).clone();
    Some(end.instant(&zone)?.duration_since(start.instant(&zone)?))
}

fn person(line: &ICalendarEntry) -> Option<String> {
    let name =
        line.parameter(&ICalendarParameterName::Cn).and_then(|name| name.as_text()).filter(|name| !name.is_empty());
    match (name, line.calendar_address().filter(|address| address.contains('@'))) {
        (Some(name), Some(address)) if name != address => Some(format!("{name} <{address}>")),
        (name, address) => address.or(name).map(str::to_owned),
    }
}

/// Google writes HTML where text belongs, and Outlook may give the HTML alone.
fn description(entry: &ICalendarComponent) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)<br ?/?>|</(?:a|b|i|u|p|div|span|li|strong|em|html|html-blob)>").expect("the pattern is valid")
    });
    let plain = |line: &ICalendarEntry| {
        let text = line.values.first()?.as_text()?.replace("\r\n", "\n");
        let text = if MARKUP.is_match(&text) { html::to_text(&text.replace('\n', "<br>")) } else { text };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let mut texts: Vec<String> = entry.properties(&Property::Description).filter_map(plain).collect();
    if texts.is_empty() {
        texts.extend(text_of(entry, &Property::Other("X-ALT-DESC".to_owned())).map(html::to_text));
    }
    texts.extend(entry.properties(&Property::Comment).filter_map(plain));
    texts.extend(text_of(entry, &Property::Url).map(str::to_owned));
    texts.join("\n\n").trim().to_owned()
}
