//! What a class will use of AWS, from now until its end.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::spec::timetable::Timetable;

/// The size of the stock Ubuntu image. AWS tells an image's size only once an instance has booted it.
pub const ASSUMED_DISK_GIB: u32 = 8;

/// What a class with no end is counted for.
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Starts and stops of over five years. A schedule that has more counts as having no end.
const MAX_CHANGES: usize = 4000;

/// What one box has after the apply.
#[derive(Debug)]
pub struct BoxUsage {
    /// The instance in use: its type, and when it runs.
    pub instance: Option<(String, Timetable)>,
    /// Each size, unless it is the image's and not known yet, and when that disk is deleted.
    pub disks: Vec<(Option<u32>, Option<Timestamp>)>,
    /// Its stable address, and when that is released.
    pub address: Option<Option<Timestamp>>,
    pub zone: TimeZone,
}

#[derive(Debug)]
pub struct Usage {
    /// `None` for a class that runs on for good. The amounts are then those of the coming week.
    pub end: Option<Timestamp>,
    /// Whether that has come, so that only what it holds is still billed.
    pub is_over: bool,
    pub zone: TimeZone,
    /// For each instance type: how many boxes, and their running hours together.
    pub instances: BTreeMap<String, (usize, f64)>,
    pub disk_gib: Held,
    pub stable_addresses: Held,
    /// Without a stable address, a box has a public one while it runs.
    pub hours_of_other_addresses: f64,
    pub disks_of_assumed_size: usize,
}

/// What is billed whether or not its box runs.
#[derive(Debug, Default)]
pub struct Held {
    pub amount: u64,
    /// The amount times its hours, until the end.
    pub hours: f64,
    pub after_the_end: u64,
    /// When the last of that goes. `None` if some of it stays until the class is deleted.
    pub gone_at: Option<Timestamp>,
}

impl Usage {
    /// `None` for a class that has nothing.
    pub fn of(boxes: &[BoxUsage], now: Timestamp) -> Option<Self> {
        let first = boxes
            .iter()
            .find(|it| !it.disks.is_empty() || it.address.is_some())?;
        let mut timetables = Vec::new();
        for (_, timetable) in boxes.iter().flat_map(|it| &it.instance) {
            if !timetables.contains(&timetable) {
                timetables.push(timetable);
            }
        }
        let hours_until = |end| {
            let hours = timetables.iter().map(|it| running_hours(it, now, end));
            Some((end, hours.collect::<Option<Vec<_>>>()?))
        };
        let end = (timetables.iter()).try_fold(now, |last, it| Some(last.max(end_of(it, now)?)));
        let whole = end.and_then(hours_until);
        let end = whole.as_ref().map(|it| it.0);
        let (until, hours) = whole.or_else(|| hours_until(now.checked_add(WEEK).ok()?))?;

        let disks = || boxes.iter().flat_map(|it| &it.disks);
        let sizes = disks().map(|&(size, gone_at)| (size.unwrap_or(ASSUMED_DISK_GIB), gone_at));
        let addresses = boxes.iter().filter_map(|it| Some((1, it.address?)));
        let mut usage = Self {
            end,
            is_over: end == Some(now),
            zone: first.zone.clone(),
            instances: BTreeMap::new(),
            disk_gib: Held::of(sizes, now, until),
            stable_addresses: Held::of(addresses, now, until),
            hours_of_other_addresses: 0.0,
            disks_of_assumed_size: disks().filter(|it| it.0.is_none()).count(),
        };
        for upbox in boxes {
            let Some((machine_type, timetable)) = &upbox.instance else {
                continue;
            };
            let (_, &hours) = timetables
                .iter()
                .zip(&hours)
                .find(|it| *it.0 == timetable)?;
            let (count, sum) = usage.instances.entry(machine_type.clone()).or_default();
            (*count, *sum) = (count.saturating_add(1), *sum + hours);
            usage.hours_of_other_addresses += match upbox.address {
                None => hours,
                Some(None) => 0.0,
                Some(Some(released)) => running_hours(timetable, released.max(now), until)?,
            };
        }
        Some(usage)
    }
}

impl Held {
    fn of(
        all: impl Iterator<Item = (u32, Option<Timestamp>)>,
        now: Timestamp,
        end: Timestamp,
    ) -> Self {
        let mut held = Self {
            gone_at: Some(end),
            ..Self::default()
        };
        for (amount, gone_at) in all {
            held.amount = held.amount.saturating_add(amount.into());
            held.hours += f64::from(amount) * hours_between(now, gone_at.unwrap_or(end).min(end));
            if gone_at.is_none_or(|it| end < it) {
                held.after_the_end = held.after_the_end.saturating_add(amount.into());
                held.gone_at = held.gone_at.zip(gone_at).map(|(last, it)| last.max(it));
            }
        }
        held
    }
}

/// Its expiry, or else its last stop.
fn end_of(timetable: &Timetable, now: Timestamp) -> Option<Timestamp> {
    match (timetable.expiry, timetable.running, &timetable.schedule) {
        (Some(expiry), ..) => Some(expiry.at),
        (None, Some(false), _) => Some(now),
        (None, None, Some(schedule)) => Some(
            schedule
                .last_stop(None)?
                .max(timetable.kept_on_until.unwrap_or(now)),
        ),
        (None, ..) => None,
    }
}

fn running_hours(timetable: &Timetable, now: Timestamp, end: Timestamp) -> Option<f64> {
    let end = timetable.expiry.map_or(end, |it| it.at.min(end));
    let (mut time, mut hours) = (now, 0.0);
    for _ in 0..MAX_CHANGES {
        let (is_on, next) = match (timetable.running, timetable.reading(time)) {
            (None, Some(it)) => (it.is_on, it.changes_at.unwrap_or(end).min(end)),
            (running, _) => (running != Some(false), end),
        };
        hours += if is_on {
            hours_between(time, next)
        } else {
            0.0
        };
        if next == end {
            return Some(hours);
        }
        time = next;
    }
    None
}

fn hours_between(start: Timestamp, end: Timestamp) -> f64 {
    (end.duration_since(start).as_secs_f64() / 3600.0).max(0.0)
}
