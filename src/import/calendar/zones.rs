//! Times as a calendar gives them, and the zones that it names.

use calcard::common::PartialDateTime;
use calcard::common::timezone::Tz;
use calcard::icalendar::{ICalendarComponent, ICalendarComponentType, ICalendarProperty, ICalendarValue};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use rustc_hash::FxHashMap;

use super::text_of;
use crate::import::output::Output;

#[derive(Debug, Clone)]
pub(super) struct Moment {
    pub local: DateTime,
    /// `None` for a date, and for a time that holds wherever the user is.
    pub zone: Option<TimeZone>,
    pub is_date: bool,
}

impl Moment {
    pub fn instant(&self, otherwise: &TimeZone) -> Option<Timestamp> {
        self.zone.as_ref().unwrap_or(otherwise).to_timestamp(self.local).ok()
    }

    pub fn at(&self, local: DateTime) -> Self {
        Self { local, ..self.clone() }
    }

    /// The same moment on the clock of `other`.
    pub fn like(&self, other: &Self) -> Self {
        let converted = other.zone.as_ref().and_then(|zone| Some(zone.to_datetime(self.instant(zone)?)));
        other.at(match (other.is_date, self.is_date) {
            (true, _) => self.local.date().to_datetime(Time::midnight()),
            (false, true) => self.local.date().to_datetime(other.local.time()),
            (false, false) => converted.unwrap_or(self.local),
        })
    }

    /// The same for one moment in any zone.
    pub fn key(&self) -> String {
        let instant = self.zone.as_ref().and_then(|zone| self.instant(zone));
        instant.map_or_else(|| self.local.to_string(), |instant| instant.to_string())
    }
}

pub(super) struct Zones {
    /// Each `VTIMEZONE`, with the components within it.
    definitions: FxHashMap<String, Vec<ICalendarComponent>>,
    found: FxHashMap<String, Option<TimeZone>>,
    /// The calendar's own, in which its owner reads it.
    pub home: Option<TimeZone>,
}

impl Zones {
    pub fn new(definitions: Vec<Vec<ICalendarComponent>>, home: &str) -> Self {
        let named = |zone: Vec<_>| Some((text_of(zone.first()?, &ICalendarProperty::Tzid)?.to_owned(), zone));
        let definitions = definitions.into_iter().filter_map(named).collect();
        let mut zones = Self { definitions, found: FxHashMap::default(), home: None };
        zones.home = zones.find(home);
        zones
    }

    pub fn moment(&mut self, value: &PartialDateTime, zone_name: Option<&str>, out: &mut Output) -> Option<Moment> {
        let (local, is_date) = (local(value)?, value.hour.is_none());
        let zone = match (offset(value), zone_name) {
            _ if is_date => None,
            (Some(offset), _) => Some(TimeZone::fixed(offset)),
            (None, Some(name)) => self.named(name, out).or_else(|| self.home.clone()),
            (None, None) => self.home.clone(),
        };
        Some(Moment { local, zone, is_date })
    }

    fn named(&mut self, name: &str, out: &mut Output) -> Option<TimeZone> {
        if !self.found.contains_key(name) {
            let zone = self.find(name);
            if zone.is_none() {
                out.note(format!("the time zone {:?} is unknown, and was taken for yours", format!("{name:.40}")));
            }
            self.found.insert(name.to_owned(), zone);
        }
        self.found[name].clone()
    }

    /// A known place is best, as it has the zone's history. A name that gives only an offset is the last resort.
    fn find(&self, name: &str) -> Option<TimeZone> {
        let definition = self.definitions.get(name.trim());
        let known = definition.and_then(|zone| zone[0].timezone()).map(|(_, known)| known);
        let known = known.or_else(|| name.parse::<Tz>().ok()).and_then(|known| known.name());
        // Some programs put a path of their own before the place.
        let mut endings = name.match_indices('/').map(|(slash, _)| &name[slash + 1..]).filter(|end| end.contains('/'));
        let zone = TimeZone::get(known.as_deref().unwrap_or(name)).ok();
        let zone = zone.or_else(|| endings.find_map(|ending| TimeZone::get(ending).ok()));
        let is_place = known.is_none_or(|known| !known.starts_with("Etc/GMT"));
        zone.clone().filter(|_| is_place).or_else(|| defined(definition?)).or(zone)
    }
}

pub(super) fn local(value: &PartialDateTime) -> Option<DateTime> {
    let [month, day] = [value.month?, value.day?].map(u8::cast_signed);
    let [hour, minute, second] = [value.hour, value.minute, value.second].map(|part| part.unwrap_or(0).cast_signed());
    DateTime::new(value.year?.cast_signed(), month, day, hour, minute, second.min(59), 0).ok()
}

fn offset(value: &PartialDateTime) -> Option<Offset> {
    let seconds = i32::from(value.tz_hour?) * 3600 + i32::from(value.tz_minute.unwrap_or(0)) * 60;
    Offset::from_seconds(if value.tz_minus { -seconds } else { seconds }).ok()
}

pub(super) fn date_of<'a>(
    component: &'a ICalendarComponent,
    property: &ICalendarProperty,
) -> Option<&'a PartialDateTime> {
    component.property(property)?.values.first()?.as_partial_date_time()
}

/// The zone by its latest rules, as Outlook names zones in the user's language.
fn defined(definition: &[ICalendarComponent]) -> Option<TimeZone> {
    let latest = |kind: ICalendarComponentType| {
        let parts = definition.iter().filter(|part| part.component_type == kind);
        parts.max_by_key(|part| date_of(part, &ICalendarProperty::Dtstart).and_then(local))
    };
    let offset_of = |part| offset(date_of(part, &ICalendarProperty::Tzoffsetto)?);
    let (standard, summer) = (latest(ICalendarComponentType::Standard), latest(ICalendarComponentType::Daylight));
    let standard = standard.or(summer)?;
    let seasonal = || {
        // POSIX counts hours to the west.
        let west = |part| offset_of(part).map(|offset| offset.negate().to_string());
        let (summer, [begins, ends]) = (summer?, [summer?, standard].map(change));
        TimeZone::posix(&format!("STD{}DST{},{},{}", west(standard)?, west(summer)?, begins?, ends?)).ok()
    };
    seasonal().or_else(|| offset_of(standard).map(TimeZone::fixed))
}

/// When a season begins each year, as POSIX spells it.
fn change(season: &ICalendarComponent) -> Option<String> {
    let ICalendarValue::RecurrenceRule(rule) = season.property(&ICalendarProperty::Rrule)?.values.first()? else {
        return None;
    };
    let (month, day) = (rule.bymonth.first()?.month(), rule.byday.first().filter(|_| rule.until.is_none())?);
    let week = day.ordwk.map(i32::from).or(rule.bysetpos.first().copied())?;
    let clock = local(date_of(season, &ICalendarProperty::Dtstart)?)?.time();
    Some(format!("M{month}.{}.{}/{clock}", if week < 0 { 5 } else { week }, day.weekday as u8))
}
