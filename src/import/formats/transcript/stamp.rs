//! Times as a browser writes them for its user: in the order of their country, and in their zone, which is not named.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use regex::Regex;

#[derive(Clone, Copy)]
pub(super) enum Stamp {
    Known(Timestamp),
    /// Its first two numbers are a day and a month, in either order. `is_day_first` is set where it shows which.
    YearLast {
        date: (i8, i8, i16),
        clock: Time,
        is_day_first: Option<bool>,
    },
}

impl Stamp {
    /// Reads a line that is only a date and a time of day, perhaps bold or quoted, or with a model's name after it.
    pub fn parse(line: &str) -> Option<Self> {
        static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?x) ^([0-9]{1,4}) ([-/.]) \s? ([0-9]{1,2}) [-/.] \s? ([0-9]{1,4}) [.,]? \s+
                (오전|오후|上午|下午|凌晨|清晨|中午|晚上)? \s* ([0-9]{1,2}) [:.] ([0-9]{2}) (?: [:.] ([0-9]{2}) )?
                \s* ((?i: [ap] \.? \s? m \.? ))? $";
            Regex::new(pattern).expect("the pattern is valid")
        });
        if let Some(element) = line.strip_prefix("<time datetime=\"").filter(|_| line.trim_end().ends_with("</time>")) {
            return element.split('"').next()?.parse().ok().map(Self::Known);
        }
        let text = line.split(" · ").next()?.trim().trim_matches(['>', '*', '_', ' ']);
        let Some(found) = LOCAL.captures(text) else { return text.parse().ok().map(Self::Known) };
        let small = |group: usize| found.get(group).map_or(Some(0), |digits| digits.as_str().parse::<i8>().ok());
        let half = found.get(5).or(found.get(9)).map(|half| half.as_str());
        let is_late = |half: &str| half.starts_with(['p', 'P']) || ["오후", "下午", "中午", "晚上"].contains(&half);
        let hour = small(6)?;
        let hour = half.map_or(hour, |half| hour % 12 + if is_late(half) { 12 } else { 0 });
        let clock = Time::new(hour, small(7)?, small(8)?, 0).ok()?;
        if found[1].len() == 4 {
            return local(found[1].parse().ok()?, small(3)?, small(4)?, clock).map(Self::Known);
        }
        let date = (small(1)?, small(3)?, found[4].parse().ok().filter(|&year: &i16| year > 1970)?);
        let is_day_first = match () {
            () if date.0 > 12 || &found[2] == "." => Some(true),
            () if date.1 > 12 || matches!(half, Some("AM" | "PM")) => Some(false),
            () => None,
        };
        Some(Self::YearLast { date, clock, is_day_first })
    }

    fn time(self, is_day_first: Option<bool>) -> Option<Timestamp> {
        match self {
            Self::Known(time) => Some(time),
            Self::YearLast { date: (one, other, year), clock, .. } => {
                let is_day_first = is_day_first.or((one == other).then_some(true))?;
                if is_day_first { local(year, other, one, clock) } else { local(year, one, other, clock) }
            }
        }
    }

    fn date(self) -> Option<(i8, i8, i16)> {
        if let Self::YearLast { date, .. } = self { Some(date) } else { None }
    }
}

fn local(year: i16, month: i8, day: i8, clock: Time) -> Option<Timestamp> {
    TimeZone::system().to_timestamp(Date::new(year, month, day).ok()?.to_datetime(clock)).ok()
}

fn shown_order<'a>(stamps: impl IntoIterator<Item = &'a Stamp>) -> Option<bool> {
    stamps.into_iter().find_map(|stamp| match stamp {
        Stamp::YearLast { is_day_first, .. } => *is_day_first,
        Stamp::Known(_) => None,
    })
}

/// When a chat started, and when each message was said. An exporter's `header` has the month first unless it shows
/// otherwise, whichever order the messages have.
pub(super) fn resolve(header: &[Stamp], said: &[Option<Stamp>]) -> (Option<Timestamp>, Vec<Option<Timestamp>>) {
    let (created, first) = (header.first().copied(), said.iter().flatten().next().copied());
    let of_messages = shown_order(said.iter().flatten());
    let is_written_alike = created.and_then(Stamp::date) == first.and_then(Stamp::date);
    let of_header = shown_order(header).or(of_messages.filter(|_| is_written_alike)).unwrap_or(false);
    let started = created.and_then(|created| created.time(Some(of_header)));
    let order = of_messages.or_else(|| {
        let distance = |order| Some(first?.time(Some(order))?.as_second().abs_diff(started?.as_second()));
        let (day_first, month_first) = (distance(true)?, distance(false)?);
        Some(if day_first == month_first { of_header } else { day_first < month_first })
    });
    (started, said.iter().map(|stamp| stamp.and_then(|stamp| stamp.time(order))).collect())
}
