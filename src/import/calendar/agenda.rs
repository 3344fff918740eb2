//! Keeps the latest version of each event, over all the calendars and invitations of an import.

use std::collections::BTreeMap;

use jiff::ZonedDateTime;

use super::event::Event;
use super::series::Series;
use super::zones::Moment;
use crate::error::Result;
use crate::import::{Sink, Tally};
use crate::types::derived_id;

/// They all wait in memory.
pub(super) const MAX_ENTRIES: usize = 200_000;

#[derive(Default)]
pub(in crate::import) struct Agenda {
    by_uid: BTreeMap<String, Versions>,
    /// The number of the calendar that is being read.
    calendar: u64,
    entries: usize,
}

/// Each entry has the number of its calendar.
#[derive(Default)]
struct Versions {
    main: Option<(Event, u64)>,
    changes: Vec<(Event, u64)>,
}

impl Agenda {
    pub(super) fn next_calendar(&mut self) {
        self.calendar += 1;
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
        } else if versions.main.as_ref().is_none_or(|(main, _)| main.version() <= event.version()) {
            versions.main = Some((event, self.calendar));
        }
    }

    /// Some programs give every event of a calendar the same id.
    fn has_namesake(&self, event: &Event) -> bool {
        let Some((main, calendar)) = self.by_uid.get(&event.uid).and_then(|versions| versions.main.as_ref()) else {
            return false;
        };
        let start = |event: &Event| event.start.as_ref().map(Moment::key);
        let differences = usize::from(main.summary != event.summary) + usize::from(start(main) != start(event));
        let is_peer = *calendar == self.calendar && event.replaces.is_none() && main.sequence == event.sequence;
        is_peer && differences >= if main.changed == event.changed { 1 } else { 2 }
    }

    pub fn send(self, now: &ZonedDateTime, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
        for (uid, Versions { main, mut changes }) in self.by_uid {
            // A later copy of the whole series has all the changes that still hold.
            if let Some((main, its_calendar)) = &main {
                changes.retain(|(change, calendar)| calendar == its_calendar || change.changed >= main.changed);
            }
            changes.sort_by_key(|(change, _)| change.version());
            let changes = changes.into_iter().map(|(change, _)| change).collect();
            Series { uid, main: main.map(|(main, _)| main), changes, now }.send(sink, tally)?;
        }
        Ok(())
    }
}
