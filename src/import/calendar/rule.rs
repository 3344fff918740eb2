//! The dates that a rule of repeats gives, within bounds. calcard counts them on a clock with no zone, as its own
//! handling of zones, exceptions and changed occurrences drops some.

use std::panic::catch_unwind;

use calcard::common::timezone::Tz;
use calcard::common::{CalendarScale, PartialDateTime};
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarFrequency, ICalendarProperty,
    ICalendarRecurrenceRule, ICalendarValue,
};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::zones::{Moment, local};

/// How far past today, or past a start that lies ahead, a rule is followed.
const ENDLESS_AHEAD: SignedDuration = SignedDuration::from_hours(2 * 366 * 24);
const FINITE_AHEAD: SignedDuration = SignedDuration::from_hours(10 * 366 * 24);
/// A daily event for a century.
const MAX_DATES: usize = 40_000;
const MAX_TIMES_A_DAY: usize = 24;

/// `None` if the rule is not followed: it is invalid, lunar, or repeats within the hour.
pub(super) fn dates(rule: &ICalendarRecurrenceRule, start: &Moment, today: DateTime) -> Option<Vec<DateTime>> {
    let times_a_day: usize =
        [&rule.byhour, &rule.byminute, &rule.bysecond].map(|list| list.len().max(1)).iter().product();
    let is_gregorian = rule.rscale.as_ref().is_none_or(|scale| *scale == CalendarScale::Gregorian);
    if rule.freq > ICalendarFrequency::Hourly || times_a_day > MAX_TIMES_A_DAY || !is_gregorian {
        return None;
    }
    let until = rule.until.as_ref().and_then(|until| last_moment(until, start));
    let count = rule.count.filter(|count| *count > 0).map(|count| count as usize);
    let ahead = if until.is_some() || count.is_some() { FINITE_AHEAD } else { ENDLESS_AHEAD };
    let last = today.max(start.local).saturating_add(ahead).min(until.unwrap_or(DateTime::MAX));
    if last < start.local {
        return Some(Vec::new());
    }
    let rule = ICalendarRecurrenceRule { until: Some(partial(last)), count: None, ..rule.clone() };
    let line = |name, value| ICalendarEntry { name, params: Vec::new(), values: vec![value] };
    let entries = vec![
        line(ICalendarProperty::Dtstart, ICalendarValue::PartialDateTime(Box::new(partial(start.local)))),
        line(ICalendarProperty::Rrule, ICalendarValue::RecurrenceRule(Box::new(rule))),
    ];
    let event =
        ICalendarComponent { component_type: ICalendarComponentType::VEvent, entries, component_ids: Vec::new() };
    let limit = count.unwrap_or(MAX_DATES).min(MAX_DATES);
    let expanded = catch_unwind(|| ICalendar { components: vec![event] }.expand_dates(Tz::Floating, limit)).ok()?;
    let instants = expanded.events.iter().filter_map(|event| Timestamp::from_second(event.start.timestamp()).ok());
    expanded.errors.is_empty().then(|| instants.map(|instant| TimeZone::UTC.to_datetime(instant)).collect())
}

/// A rule's end, on the clock of its event.
pub(super) fn last_moment(until: &PartialDateTime, start: &Moment) -> Option<DateTime> {
    let written = local(until)?;
    Some(match &start.zone {
        _ if until.hour.is_none() => written.date().to_datetime(Time::MAX),
        Some(zone) if until.tz_hour.is_some() => zone.to_datetime(TimeZone::UTC.to_timestamp(written).ok()?),
        _ => written,
    })
}

fn partial(time: DateTime) -> PartialDateTime {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| Some(part.cast_unsigned()));
    PartialDateTime { year: Some(time.year().cast_unsigned()), month, day, hour, minute, second, ..Default::default() }
}
