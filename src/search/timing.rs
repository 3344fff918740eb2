//! How a turn's time stands to the times that a question names.

use std::ops::Range;

use jiff::{Timestamp, ZonedDateTime};

use super::allowed::Allowed;
use crate::index::{Catalog, Keywords, Traits};
use crate::text::cues::Words;
use crate::text::dates::{DAY, Mention, Period, When};
use crate::types::SourceKind;

/// The mean length of a year, which is near enough to find the same season in another.
const YEAR: i64 = 31_556_952;
const OTHER_YEARS: i64 = 15;
/// How likely a phrase's second sense is, beside its first.
const OTHER_READING: f32 = 0.7;
const OTHER_YEAR: f32 = 0.6;
/// In a calendar, of the last Friday and the coming one, the less likely. Any other year is less likely still.
pub(super) const OTHER_SIDE: f32 = 0.65;
/// People tell of an event for about a week after it, and plan it for a few days before.
const DAYS_AFTER: f32 = 7.0;
const DAYS_BEFORE: f32 = 3.0;

/// The periods that a question may mean, in seconds since 1970, each with how likely it is.
#[derive(Default)]
pub(super) struct Timing {
    periods: Vec<(Range<i64>, f32)>,
    /// The same for events, which mostly lie ahead.
    of_events: Vec<(Range<i64>, f32)>,
    now: i64,
    looks_back: bool,
    /// Chats named by their order, as in "our last conversation". Sorted.
    chats: Vec<u32>,
    /// The first reading of each phrase.
    pub named: Vec<Range<Timestamp>>,
}

impl Timing {
    /// `dates` are those of `text`.
    pub fn new(text: &str, dates: &[Mention], now: &ZonedDateTime, catalog: &Catalog, allowed: &Allowed) -> Self {
        let has_events = catalog.shelves().any(|shelf| shelf == SourceKind::Event);
        let looks_back =
            has_events.then(|| Words::new(text)).is_some_and(|cues| cues.looks_back() || cues.is_in_past_tense());
        let mut timing = Self { now: now.timestamp().as_second(), looks_back, ..Self::default() };
        let seconds = |period: Period| period.start.as_second()..period.end.as_second();
        for date in dates {
            let When::Period(period) = date.when else { continue };
            timing.named.push(period.start..period.end);
            let Range { start, end } = seconds(period);
            let first = timing.periods.len();
            timing.periods.push((start..end, 1.0));
            timing.periods.extend(date.other_reading.map(|other| (seconds(other), OTHER_READING)));
            for years in (-1..=OTHER_YEARS).filter(|&years| date.yearless && years != 0) {
                let back = (years * YEAR + DAY / 2).div_euclid(DAY) * DAY;
                timing.periods.push((start - back..end - back, OTHER_YEAR - years.abs() as f32 / 100.0));
            }
            if !has_events {
                continue;
            }
            timing.of_events.extend_from_slice(&timing.periods[first..]);
            if let Some(coming) = date.coming(text, now).map(seconds) {
                let is_far = date.yearless && coming.start - timing.now > 2 * (timing.now - end);
                let (past, ahead) = if looks_back || is_far { (1.0, OTHER_SIDE) } else { (OTHER_SIDE, 1.0) };
                timing.of_events.iter_mut().filter(|(own, _)| *own == (start..end)).for_each(|own| own.1 = past);
                timing.of_events.push((coming, ahead));
            }
        }
        // In "our chat last Friday" the date says which.
        if timing.periods.is_empty() && !dates.is_empty() {
            timing.pick_chats(dates, timing.now, catalog, allowed);
        }
        timing
    }

    fn pick_chats(&mut self, dates: &[Mention], now: i64, catalog: &Catalog, allowed: &Allowed) {
        let span = |turns: Range<u32>| {
            let mut times = turns.filter(|&turn| allowed.admits(turn)).map(|turn| catalog.turn(turn).time());
            times.next().map(|first| {
                times.fold((first, first), |(start, end), time| (start.min(time).or(start).or(time), end.max(time)))
            })
        };
        let mut chats: Vec<_> =
            catalog.chats().iter().zip(0..).filter_map(|(chat, number)| Some((span(chat.turns())?, number))).collect();
        chats.retain(|((start, _), _)| start.is_none_or(|start| start <= now));
        for date in dates {
            let places = match date.when {
                When::ChatsAgo(back) => {
                    chats.sort_by_key(|&((_, end), number)| std::cmp::Reverse((end, number)));
                    back..=back
                }
                When::NthChat(first) | When::ChatRange(first, _) => {
                    chats.sort_by_key(|&((start, _), number)| (start, number));
                    first..=if let When::ChatRange(_, last) = date.when { last } else { first }
                }
                When::Period(_) => continue,
            };
            for (&((start, end), number), _) in chats.iter().zip(1..).filter(|(_, place)| places.contains(place)) {
                self.chats.push(number);
                let time = |second: Option<i64>| Timestamp::from_second(second?).ok();
                self.named.extend(time(start).zip(time(end)).map(|(start, end)| start..end));
            }
        }
        self.chats.sort_unstable();
        self.chats.dedup();
    }

    pub fn is_empty(&self) -> bool {
        self.periods.is_empty() && self.chats.is_empty()
    }

    /// A store without times cannot answer for a period.
    pub fn applies_to(&self, catalog: &Catalog) -> bool {
        !self.chats.is_empty()
            || (!self.periods.is_empty() && catalog.current_turns().any(|turn| catalog.turn(turn).time().is_some()))
    }

    pub fn in_named_chat(&self, catalog: &Catalog, turn: u32) -> bool {
        self.chats.binary_search(&catalog.turn(turn).chat).is_ok()
    }

    /// How surely the turn was said in a named period.
    pub fn within(&self, catalog: &Catalog, turn: u32) -> f32 {
        self.best(catalog, turn, |period, time| f32::from(period.contains(&time)))
    }

    /// Sorts what is to come before what is past, or the other way if the question looks back, and then the nearest first.
    pub fn remoteness(&self, catalog: &Catalog, turn: u32) -> (bool, u64) {
        let time = catalog.turn(turn).time();
        time.map_or((true, u64::MAX), |time| ((time < self.now) != self.looks_back, time.abs_diff(self.now)))
    }

    /// 1 within a named period, and fading on either side.
    pub fn near(&self, catalog: &Catalog, turn: u32) -> f32 {
        self.best(catalog, turn, |period, time| {
            let days = |seconds: i64| seconds.max(0) as f32 / DAY as f32;
            let fade = days(time - period.end) / DAYS_AFTER + days(period.start - time) / DAYS_BEFORE;
            1.0 / (1.0 + fade * fade)
        })
    }

    /// The turns of each chat that is named, or may have a turn as near as `least`.
    pub fn chats_in_reach(&self, catalog: &Catalog, least: f32) -> Vec<Range<u32>> {
        let seconds = |days: f32| ((1.0 / least - 1.0).sqrt() * days * DAY as f32) as i64 + 1;
        let widened = |period: &Range<i64>| period.start - seconds(DAYS_BEFORE)..period.end + seconds(DAYS_AFTER);
        let reaches: Vec<Range<i64>> =
            self.periods.iter().chain(&self.of_events).map(|(period, _)| widened(period)).collect();
        let is_reached = |[first, last]: [i64; 2]| reaches.iter().any(|reach| first < reach.end && reach.start <= last);
        let named = self.chats.iter().map(|&number| &catalog.chats()[number as usize]);
        let reached = catalog.chats().iter().filter(|chat| chat.times().is_some_and(is_reached));
        named.chain(reached).map(|chat| chat.turns()).collect()
    }

    /// How surely the turn speaks of a named period, as "yesterday" does on the day after.
    pub fn spoken_of(&self, keywords: &Keywords, turn: u32) -> f32 {
        if self.periods.is_empty() || !keywords.catalog.turn(turn).traits.has(Traits::NAMES_TIME) {
            return 0.0;
        }
        let fit = |event: &Range<i64>, period: &Range<i64>| {
            let shared = (event.end.min(period.end) - event.start.max(period.start)).max(0);
            (shared as f32 / (event.end - event.start) as f32).sqrt()
        };
        let fits = keywords
            .events(turn)
            .map(|event| self.periods.iter().map(|(period, likely)| likely * fit(&event, period)).fold(0.0, f32::max));
        fits.fold(0.0, f32::max)
    }

    fn best(&self, catalog: &Catalog, turn: u32, fit: impl Fn(&Range<i64>, i64) -> f32) -> f32 {
        let Some(time) = catalog.turn(turn).time() else { return 0.0 };
        let periods =
            if catalog.turn(turn).traits.shelf() == SourceKind::Event { &self.of_events } else { &self.periods };
        periods.iter().map(|(period, likely)| likely * fit(period, time)).fold(0.0, f32::max)
    }
}
