//! The calendar of a schedule: whether a box is on at some moment, and when that next changes.
//!
//! A start or a stop happens when the wall clock first reaches its time. So a time in a repeated
//! hour counts once, and one in a skipped hour counts when the clocks jump over it.

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, ToSpan};

pub const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub zone: TimeZone,
    /// Since midnight on the wall clock, as is `stop`.
    pub start: SignedDuration,
    /// If it is not after `start`, it is on the next day.
    pub stop: SignedDuration,
    /// The days on which a window starts, as are `from` and `until`.
    pub days: Days,
    pub from: Option<Date>,
    pub until: Option<Date>,
}

/// A set of days of the week.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Days(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub is_on: bool,
    /// `None` when it stays as it is for good.
    pub changes_at: Option<Timestamp>,
}

/// A time as someone has written it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Exact(Timestamp),
    /// On the wall clock of a schedule's zone.
    Local(DateTime),
}

impl Schedule {
    pub fn at(&self, now: Timestamp) -> Reading {
        let mut windows = self.windows_from(now);
        let (is_on, changes_at) = match windows.next() {
            None => (false, None),
            Some((start, _)) if now < start => (false, Some(start)),
            // Its windows all touch, and there may be years of them.
            Some(_) if self.days == Days::ALL && self.length() == DAY => {
                let last = self.until.and_then(|it| self.window(it));
                let end = last.and_then(|(_, stop)| first_reached(&self.zone, stop));
                (true, end)
            }
            Some((_, mut stop)) => {
                while let Some((_, later)) = windows.next().filter(|&(start, _)| start <= stop) {
                    stop = later;
                }
                (true, Some(stop))
            }
        };
        Reading { is_on, changes_at }
    }

    /// The start and the stop of each window that is open at `now` or after it.
    fn windows_from(&self, now: Timestamp) -> impl Iterator<Item = (Timestamp, Timestamp)> {
        // A window of yesterday may still be open. One more day allows for a day that a zone skipped.
        let wall_clock = self.zone.to_datetime(now);
        self.dates(wall_clock.date().saturating_sub(2.days()))
            .map_while(|it| self.window(it))
            // This spares asking the zone, which is most of the work.
            .skip_while(move |&(_, stop)| stop <= wall_clock)
            .map_while(|it| self.in_real_time(it))
            // The clocks may jump over a whole window, or go back into one that has ended.
            .filter(move |&(start, stop)| start < stop && now < stop)
    }

    /// The start of the first window that is open at `time` or after it.
    pub fn first_start(&self, time: Timestamp) -> Option<Timestamp> {
        self.windows_from(time).next().map(|it| it.0)
    }

    /// The same from `from` on, whenever the class was made.
    pub fn start_of_first_day(&self) -> Option<Timestamp> {
        let date = self.dates(self.from?).next()?;
        Some(self.in_real_time(self.window(date)?)?.0)
    }

    /// The stop of the last window, of those that start before the `end` if there is one.
    pub fn last_stop(&self, end: Option<Timestamp>) -> Option<Timestamp> {
        let last_day = end.map(|it| self.zone.to_datetime(it).date());
        let last_day = last_day.into_iter().chain(self.until).min()?;
        // A week has each of the days, and the last day's window may start too late.
        let dates = self.dates(last_day.saturating_sub(7.days()));
        let windows = (dates.take_while(|&it| it <= last_day))
            .filter_map(|it| self.in_real_time(self.window(it)?));
        (windows.filter(|it| end.is_none_or(|end| it.0 < end)).last()).map(|it| it.1)
    }

    /// The days from `earliest` onwards on which a window starts.
    pub fn dates(&self, earliest: Date) -> impl Iterator<Item = Date> {
        let first = self.from.unwrap_or(earliest).max(earliest);
        std::iter::successors(Some(first), |it| it.tomorrow().ok())
            .take_while(|&it| self.days != Days::default() && it <= self.until.unwrap_or(it))
            .filter(|it| self.days.contains(it.weekday()))
    }

    /// The start and the stop on the wall clock.
    fn window(&self, date: Date) -> Option<(DateTime, DateTime)> {
        let midnight = date.to_datetime(Time::midnight());
        let start = midnight.checked_add(self.start).ok()?;
        Some((start, start.checked_add(self.length()).ok()?))
    }

    fn in_real_time(&self, (start, stop): (DateTime, DateTime)) -> Option<(Timestamp, Timestamp)> {
        first_reached(&self.zone, start).zip(first_reached(&self.zone, stop))
    }

    fn length(&self) -> SignedDuration {
        match self.stop.saturating_sub(self.start) {
            same_day if same_day.is_positive() => same_day,
            overnight => overnight.saturating_add(DAY),
        }
    }
}

impl Days {
    pub const ALL: Self = Self(0b111_1111);

    /// From `first` to `last`, over the end of the week if need be.
    pub fn range(first: Weekday, last: Weekday) -> Self {
        let days = first.cycle_forward().take_while(|&it| it != last);
        days.chain([last]).map(Self::only).collect()
    }

    fn only(day: Weekday) -> Self {
        Self(1 << day.to_monday_zero_offset())
    }

    pub fn contains(self, day: Weekday) -> bool {
        self.0 & Self::only(day).0 != 0
    }
}

impl FromIterator<Self> for Days {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |all, it| all | it.0))
    }
}

impl Moment {
    /// `None` at the very ends of the calendar.
    pub fn in_zone(self, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Exact(time) => Some(time),
            Self::Local(time) => first_reached(zone, time),
        }
    }
}

/// Such as `Mon 2030-03-11 08:30`, for a message.
pub fn on_the_clock(time: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(time)
        .strftime("%a %Y-%m-%d %H:%M")
        .to_string()
}

fn first_reached(zone: &TimeZone, wall_clock: DateTime) -> Option<Timestamp> {
    let time = zone.to_ambiguous_timestamp(wall_clock);
    let earlier = time.earlier().ok()?;
    match time.offset() {
        AmbiguousOffset::Gap { .. } => Some(zone.following(earlier).next()?.timestamp()),
        _ => Some(earlier),
    }
}
