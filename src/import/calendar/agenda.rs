//! Keeps the latest version of each event, over all the calendars and invitations of an import.

use std::collections::BTreeMap;

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use super::event::Event;
use super::series::Series;
use super::zones::Moment;
use crate::error::Result;
use crate::import::{Sink, Tally};
use crate::types::{Carrier, derived_id, id_hash};

/// They all wait in memory.
pub(super) const MAX_ENTRIES: usize = 200_000;

#[derive(Default)]
pub(in crate::import) struct Agenda {
    by_uid: BTreeMap<String, Versions>,
    /// The number of the calendar that is being read.
    calendar: u64,
    entries: usize,
    /// The identity of the mail that each attached calendar came by.
    mailed: FxHashMap<u64, i64>,
    /// By identity. A mail has its place only once the threads are known.
    carriers: FxHashMap<i64, Option<Carrier>>,
}

/// Each entry has the number of its calendar.
#[derive(Default)]
struct Versions {
    /// The latest last. The others stand in for one whose mail was forgotten.
    mains: Vec<(Event, u64)>,
    changes: Vec<(Event, u64)>,
}

impl Agenda {
    pub(super) fn next_calendar(&mut self) {
        self.calendar += 1;
    }

    /// How many have been read.
    pub fn calendars(&self) -> u64 {
        self.calendar
    }

    /// Says that all calendars after the first `earlier` were attached to this mail.
    pub fn came_by(&mut self, identity: i64, earlier: u64) {
        for calendar in earlier + 1..=self.calendar {
            self.mailed.insert(calendar, identity);
            self.carriers.insert(identity, None);
        }
    }

    pub fn name_carrier(&mut self, identity: i64, thread: &str, message_id: &str) {
        if let Some(carrier) = self.carriers.get_mut(&identity) {
            *carrier = Some(Carrier { thread: thread.to_owned(), mail: id_hash(message_id) });
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.entries >= MAX_ENTRIES
    }

    pub(super) fn add(&mut self, mut event: Event) {
        self.entries += 1;
        if self.has_namesake(&event) {
            let start = event.start.as_ref().map(Moment::key).unwrap_or_default();
            event.uid = format!("{}~{}", event.uid, derived_id(&[&event.summary, &start]));
        }
        let versions = self.by_uid.entry(event.uid.clone()).or_default();
        if event.replaces.is_some() {
            versions.changes.push((event, self.calendar));
        } else {
            let place = versions.mains.partition_point(|(main, _)| main.version() <= event.version());
            versions.mains.insert(place, (event, self.calendar));
        }
    }

    /// Some programs give every event of a calendar the same id.
    fn has_namesake(&self, event: &Event) -> bool {
        let Some((main, calendar)) = self.by_uid.get(&event.uid).and_then(|versions| versions.mains.last()) else {
            return false;
        };
        let start = |event: &Event| event.start.as_ref().map(Moment::key);
        let differences = usize::from(main.summary != event.summary) + usize::from(start(main) != start(event));
        let is_peer = *calendar == self.calendar && event.replaces.is_none() && main.sequence == event.sequence;
        is_peer && differences >= if main.changed == event.changed { 1 } else { 2 }
    }

    pub fn send(self, now: &ZonedDateTime, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
        let mut carriers = FxHashMap::default();
        for (calendar, identity) in &self.mailed {
            if let Some(Some(carrier)) = self.carriers.get(identity) {
                carriers.insert(*calendar, (carrier, sink.has_forgotten_mail(carrier.mail)?));
            }
        }
        for (uid, Versions { mut mains, mut changes }) in self.by_uid {
            for versions in [&mut mains, &mut changes] {
                versions.retain(|(_, calendar)| carriers.get(calendar).is_none_or(|&(_, is_forgotten)| !is_forgotten));
            }
            if mains.is_empty() && changes.is_empty() {
                continue;
            }
            let mails: Option<Vec<&Carrier>> =
                mains.iter().chain(&changes).map(|(_, calendar)| Some(carriers.get(calendar)?.0)).collect();
            let (carriers, main) = (mails.and_then(Carrier::list), mains.pop());
            // A later copy of the whole series has all the changes that still hold.
            if let Some((main, its_calendar)) = &main {
                changes.retain(|(change, calendar)| calendar == its_calendar || change.changed >= main.changed);
            }
            changes.sort_by_key(|(change, _)| change.version());
            let changes = changes.into_iter().map(|(change, _)| change).collect();
            Series { uid, main: main.map(|(main, _)| main), changes, carriers, now }.send(sink, tally)?;
        }
        Ok(())
    }
}
