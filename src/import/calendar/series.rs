//! An event as turns. Search goes by a turn's time, so each occurrence has one, and each further day of a long one.

use std::collections::BTreeMap;

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::event::Event;
use super::rule;
use super::wording::{self, Detail, Occurrence};
use super::zones::Moment;
use crate::error::Result;
use crate::import::{Sink, Tally};
use crate::secrets;
use crate::types::{CALENDAR, ChatHead, ImportedMessage, Kind, Role, Transcript, derived_id};

/// Of a series that has more occurrences, the first are kept, and those nearest to today.
const MAX_OCCURRENCES: usize = 500;
const FIRST_OCCURRENCES: usize = 100;
const MAX_FURTHER_DAYS: usize = 60;
const MAX_TURNS_FOR_DAYS: usize = 1000;
const MAX_RULES: usize = 4;

pub(super) struct Series<'a> {
    pub uid: String,
    /// An invitation to a single occurrence comes without it.
    pub main: Option<Event>,
    /// To single occurrences, the latest last.
    pub changes: Vec<Event>,
    /// The mails that brought it, unless a calendar file did too.
    pub carriers: Option<String>,
    pub now: &'a ZonedDateTime,
}

impl Series<'_> {
    pub fn send(&self, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
        let events = || self.main.iter().chain(&self.changes);
        let mut head = ChatHead {
            source: CALENDAR.to_owned(),
            chat_id: self.uid.clone(),
            title: events().map(|event| event.summary.replace('\n', " ")).find(|summary| !summary.is_empty()),
            as_of: events().filter_map(|event| event.changed).max(),
            forked_from: self.carriers.clone(),
            is_whole: true,
            ..ChatHead::default()
        };
        let turns = match &self.main {
            Some(main) if main.is_cancelled => Vec::new(),
            Some(main) => self.whole(main, tally),
            None => {
                let stored = sink.stored(CALENDAR, &self.uid)?;
                head.title = stored.head.title.or(head.title);
                self.amended(stored.turns)
            }
        };
        if turns.is_empty() {
            *tally.skipped.entry("cancelled event".to_owned()).or_default() += 1;
        }
        sink.chat(Transcript { head, turns })
    }

    fn whole(&self, main: &Event, tally: &mut Tally) -> Vec<ImportedMessage> {
        let mut turns = Turns { series: self, list: Vec::new() };
        let Some(start) = &main.start else {
            turns.push("", wording::undated(main), None);
            return turns.list;
        };
        let place_of = |change: &Event| Some(change.replaces.as_ref()?.like(start).local);
        let mut changes: BTreeMap<_, _> =
            self.changes.iter().filter_map(|change| Some((place_of(change)?, change))).collect();
        let mut dates = self.dates(main, start, tally);
        // A later version of the series has dropped these occurrences.
        changes.retain(|date, change| dates.contains_key(date) || change.sequence >= main.sequence);
        let shifts: BTreeMap<_, _> = changes.iter().filter(|(_, change)| change.replaces_later_ones).collect();

        dates.retain(|date, _| !changes.contains_key(date));
        let mut is_described = false;
        for (date, length) in self.thinned(dates, main, tally) {
            let shift = shifts.range::<&DateTime, _>(..&date).next_back().map(|(from, change)| (**from, **change));
            let moved =
                shift.and_then(|(from, change)| Some(change.start.as_ref()?.like(start).local.duration_since(from)));
            let event = shift.map_or(main, |(_, change)| change);
            if event.is_cancelled {
                continue;
            }
            let begins = start.at(date.saturating_add(moved.unwrap_or_default()));
            let occurrence = Occurrence { event, main, start: begins, length: length.unwrap_or(event.length) };
            // The event keeps its id when it is moved, so that the move is a revision.
            match std::mem::replace(&mut is_described, true) {
                false => turns.add("", &occurrence, Detail::All),
                true => turns.add(&start.at(date).key(), &occurrence, Detail::Brief),
            }
        }
        for (date, change) in changes.into_iter().filter(|(_, change)| !change.is_cancelled) {
            let detail = if std::mem::replace(&mut is_described, true) { Detail::Differences } else { Detail::All };
            turns.add_change(&start.at(date).key(), change, main, detail);
        }
        turns.list.sort_by_key(|turn| turn.time);
        turns.list
    }

    /// The stored series, with the changes made to it.
    fn amended(&self, stored: Vec<ImportedMessage>) -> Vec<ImportedMessage> {
        let mut turns = Turns { series: self, list: stored };
        for change in &self.changes {
            let Some(replaced) = &change.replaces else { continue };
            // Outlook names an all-day occurrence by its midnight.
            let all_day = change.start.as_ref().filter(|start| start.is_date);
            let replaced = all_day.map_or_else(|| replaced.clone(), |start| replaced.like(start));
            let (key, time) = (replaced.key(), replaced.instant(self.now.time_zone()));
            let (first, days) = (self.id(""), (1..=MAX_FURTHER_DAYS).map(|day| self.id(&format!("{key}+{day}"))));
            let gone: Vec<String> = days.chain([self.id(&key)]).collect();
            turns.list.retain(|turn| !gone.contains(&turn.message_id));
            // The first occurrence holds the description, which must outlast it.
            if let Some(first) = turns.list.iter_mut().find(|turn| turn.message_id == first && turn.time == time) {
                (first.text, first.time) = (wording::without_date(&first.text), None);
            }
            if !change.is_cancelled {
                let is_described =
                    turns.list.iter().any(|turn| turn.text.ends_with(&secrets::masked(&change.description)));
                turns.add_change(&key, change, change, if is_described { Detail::Differences } else { Detail::All });
            }
        }
        turns.list
    }

    /// When it takes place, by the clock of its start, with any length of its own.
    fn dates(&self, main: &Event, start: &Moment, tally: &mut Tally) -> BTreeMap<DateTime, Option<SignedDuration>> {
        let mut dates = BTreeMap::from([(start.local, None)]);
        for rule in main.rules.iter().take(MAX_RULES) {
            match rule::dates(rule, start, self.now.datetime()) {
                Some(found) => dates.extend(found.into_iter().map(|date| (start.at(date).like(start).local, None))),
                None => tally.warn(format!(
                    "The event {} is kept with its first date alone: its rule is invalid, lunar, or repeats within the hour",
                    name(main)
                )),
            }
        }
        dates.extend(main.added.iter().map(|(added, length)| (added.like(start).local, *length)));
        for excluded in &main.excluded {
            dates.remove(&excluded.like(start).local);
        }
        dates
    }

    fn thinned<T>(&self, dates: BTreeMap<DateTime, T>, main: &Event, tally: &mut Tally) -> Vec<(DateTime, T)> {
        let mut dates: Vec<_> = dates.into_iter().collect();
        if dates.len() > MAX_OCCURRENCES {
            let today = self.now.date().to_datetime(Time::midnight());
            dates[FIRST_OCCURRENCES..].sort_by_key(|(date, _)| date.duration_since(today).abs());
            dates.truncate(MAX_OCCURRENCES);
            dates.sort_by_key(|(date, _)| *date);
            let nearest = MAX_OCCURRENCES - FIRST_OCCURRENCES;
            tally.warn(format!(
                "The event {} is kept with its first {FIRST_OCCURRENCES} dates and the {nearest} nearest to today",
                name(main)
            ));
        }
        dates
    }

    /// Two events at one time must not share an id, or forgetting one would keep the other out as its copy.
    fn id(&self, key: &str) -> String {
        derived_id(&[&self.uid, key])
    }
}

fn name(event: &Event) -> String {
    format!("{:?}", format!("{:.60}", secrets::masked(&event.summary)))
}

struct Turns<'a> {
    series: &'a Series<'a>,
    list: Vec<ImportedMessage>,
}

impl Turns<'_> {
    fn add_change(&mut self, key: &str, change: &Event, main: &Event, detail: Detail) {
        if let Some(start) = change.start.clone() {
            self.add(key, &Occurrence { event: change, main, start, length: change.length }, detail);
        }
    }

    fn add(&mut self, key: &str, occurrence: &Occurrence, detail: Detail) {
        let zone = self.series.now.time_zone();
        self.push(key, occurrence.text(detail), occurrence.start.instant(zone));
        let room = MAX_TURNS_FOR_DAYS.saturating_sub(self.list.len()).min(MAX_FURTHER_DAYS);
        for (number, day) in (1..).zip(occurrence.further_days().take(room)) {
            let midnight = zone.to_timestamp(day.to_datetime(Time::midnight())).ok();
            self.push(&format!("{key}+{number}"), occurrence.text_of_day(day), midnight);
        }
    }

    fn push(&mut self, key: &str, text: String, time: Option<Timestamp>) {
        // Minutes since 1900 keep an occurrence's place, whichever others come and go.
        let minutes = time.map_or(0, |time| time.as_second() / 60 + 36_816_480);
        self.list.push(ImportedMessage {
            time,
            seq: Some(u32::try_from(minutes.max(0)).unwrap_or(u32::MAX)),
            kind: Some(Kind::Event),
            ..ImportedMessage::new(self.series.id(key), Role::Other, text)
        });
    }
}
