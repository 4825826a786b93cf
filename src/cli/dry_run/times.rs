//! Judges the times of a class together, by its own clock.
//!
//! The function reports what is certainly wrong. What is here is most likely a slip but may be meant,
//! so it is a warning before the apply, and no problem of the XR.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::cluster::Cluster;
use super::life::{self, Life};
use crate::cli::attendee;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::Object;
use crate::crossplane::Value;
use crate::problem::{Field, Problems, redact};
use crate::spec::schedule::calendar::{Schedule, on_the_clock};
use crate::spec::timetable::Timetable;
use crate::spec::{Parameter, Parameters, layers, read};
use crate::xr::Kind;

/// A class may be applied on its second day. After this long, its `from` is the last class's.
const STALE_FROM: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, Default)]
pub struct Times {
    /// `None` while one of its times is invalid.
    pub life: Option<Life>,
    /// The users who have another life, by its text.
    others: BTreeMap<String, Vec<String>>,
    /// Whom each concerns, if it is not the whole class.
    warnings: BTreeMap<(String, String), Vec<String>>,
}

impl Times {
    /// `xr` is as the apply would store it.
    pub fn of(xr: &Object, cluster: &Cluster, now: Timestamp) -> Self {
        let created = cluster.created(xr, now).and_then(|it| it.parse().ok());
        let created = created.unwrap_or(now);
        let live = cluster.live(&xr.identity());
        let judge = |spec: &Parameters, entry: Value| {
            let zone = zone_of(
                spec,
                layers::uppermost(Parameter::ExpiresAt, xr.parameters(), entry).0,
            );
            are_valid(spec).then(|| {
                (
                    slips(spec, &zone, now),
                    Life::of(spec, zone, created, live.is_some(), now),
                )
            })
        };
        let spec = xr.spec(&Problems::default());
        let Some((mut shared, life)) = judge(&spec, Value::Null) else {
            return Self::default();
        };
        let live = live.map(|it| it.spec(&Problems::default()));
        shared.extend(forgotten_schedule(&spec, live.as_ref(), now));
        shared.extend(forgotten_from(&spec, live.as_ref(), now));

        let mut times = Self::default();
        let users = attendee::all([xr].into_iter().filter(|it| it.is(Kind::UpboxSet)));
        for user in users.iter().filter(|it| !it.entry.is_null()) {
            let Some((warnings, own)) = judge(&user.spec, user.entry) else {
                continue;
            };
            for warning in warnings.into_iter().filter(|it| !shared.contains(it)) {
                times
                    .warnings
                    .entry(warning)
                    .or_default()
                    .push(user.user.into());
            }
            if own != life {
                times
                    .others
                    .entry(own.to_string())
                    .or_default()
                    .push(user.user.into());
            }
        }
        times
            .warnings
            .extend(shared.into_iter().map(|it| (it, Vec::new())));
        times.life = Some(life);
        times
    }

    /// A line for those users whose life is not the class's.
    pub fn of_users(&self) -> impl Iterator<Item = String> {
        (self.others.iter())
            .map(|(life, users)| format!("Life of {}: {life}", redact::names(users)))
    }

    pub fn warn(&self, xr: &Object, diagnostics: &mut Diagnostics) {
        for ((field, message), users) in &self.warnings {
            let whom = match users.as_slice() {
                [] => String::new(),
                users => format!(" ({})", redact::names(users)),
            };
            let (file, identity) = (&xr.file, xr.identity());
            diagnostics.warning(format_args!("{file}: {identity}: {field}{whom}: {message}"));
        }
    }
}

pub fn are_valid(spec: &Parameters) -> bool {
    use Parameter::{ExpiresAt, KeepFor, KeepOnUntil, OnExpiry, Running, Schedule};

    let (unsaid, mut parts) = (Problems::default(), spec.schedule.iter().flatten());
    let times = [ExpiresAt, OnExpiry, KeepFor, Running, Schedule, KeepOnUntil];
    !times.into_iter().any(|it| spec.is_invalid(it))
        && parts.all(|it| it.check(&Field::at("", &unsaid)).is_ok())
}

/// With no schedule, the class's clock is the one that its expiry is written by.
pub fn zone_of(spec: &Parameters, expiry: Value) -> TimeZone {
    let as_written = || TimeZone::fixed(read::offset_in(expiry.text().unwrap_or_default()));
    spec.own_time_zone().cloned().unwrap_or_else(as_written)
}

/// Each is a field and a message.
fn slips(spec: &Parameters, zone: &TimeZone, now: Timestamp) -> Vec<(String, String)> {
    let timetable = Timetable::of(spec);
    let clock = |time| format!("{} ({})", on_the_clock(time, zone), life::name_of(zone));
    let expiry = timetable.expiry.map(|it| it.at);
    let mut slips = Vec::new();
    if let Some(expiry) = expiry.filter(|&it| it <= now && timetable.running == Some(true)) {
        let message = format!(
            "is true, but expiresAt, {}, has passed and wins; move expiresAt",
            clock(expiry)
        );
        slips.push((Parameter::Running.to_string(), message));
    }
    let is_kept_on = spec.kept_on_until(zone) > Some(now);
    let Some(schedule) = &timetable.schedule else {
        let message =
            "does nothing without a schedule; to keep a box on for longer, move expiresAt";
        slips.extend(is_kept_on.then(|| (Parameter::KeepOnUntil.to_string(), message.into())));
        return slips;
    };
    let last_stop = schedule
        .last_stop(None)
        .filter(|_| timetable.running.is_none());
    let Some((expiry, last_stop)) = expiry.zip(last_stop) else {
        return slips;
    };
    // With no stop before it either, the function says that the class never starts.
    let loses_time = last_stop.duration_since(expiry.max(now)) > SignedDuration::from_mins(1);
    if loses_time && schedule.last_stop(Some(expiry)).is_some() {
        // Kustomize turns a date that has no quotes into this.
        let hint = match expiry.as_second() % const { 24 * 60 * 60 } {
            0 => "; a date with no time becomes midnight UTC",
            _ => "",
        };
        let message = format!(
            "is {}, before the last stop that schedule.until gives, {}, so the class ends early; move one of them{hint}",
            clock(expiry),
            on_the_clock(last_stop, zone)
        );
        slips.push((Parameter::ExpiresAt.to_string(), message));
    }
    slips
}

/// With the schedule left behind, a class that is copied or postponed never starts again. One that is
/// only kept after its end gets no word, unless this apply moves its expiry.
fn forgotten_schedule(
    spec: &Parameters,
    live: Option<&Parameters>,
    now: Timestamp,
) -> Option<(String, String)> {
    let timetable = Timetable::of(spec);
    let (expiry, schedule) = (timetable.expiry?.at, timetable.schedule?);
    let asleep_from = timetable.kept_on_until.unwrap_or(now).max(now);
    let is_forgotten = timetable.running.is_none()
        && schedule.last_stop(None)? <= now
        && expiry.duration_since(asleep_from) > SignedDuration::from_hours(12)
        && live.is_none_or(|it| it.expires_at != spec.expires_at);
    let message = format!(
        "has passed, so no box starts again before expiresAt, {}; if the class has moved, move schedule.from and schedule.until too",
        on_the_clock(expiry, &schedule.zone)
    );
    is_forgotten.then(|| (part("until"), message))
}

/// With `from` left behind, a class that is copied or postponed runs every day until the real one.
fn forgotten_from(
    spec: &Parameters,
    live: Option<&Parameters>,
    now: Timestamp,
) -> Option<(String, String)> {
    let dates = |it: &Schedule| it.from.zip(it.until);
    let timetable = Timetable::of(spec);
    let is_over = timetable.expired(now).is_some();
    let schedule = timetable.schedule.filter(|_| !is_over)?;
    let ((from, until), today) = (dates(&schedule)?, schedule.zone.to_datetime(now).date());
    let is_forgotten = match live {
        None => today.duration_since(from) > STALE_FROM,
        Some(live) => {
            let (old_from, old_until) = dates(&Timetable::of(live).schedule?)?;
            // Moved as far as `until`, the class would share no day with the old one.
            let moved_by = until.duration_since(old_until);
            from == old_from
                && moved_by > old_until.duration_since(old_from)
                && moved_by >= STALE_FROM
        }
    };
    let message = format!(
        "is {from} and schedule.until is {until}, so the boxes run on each of the schedule's days from {} on; if the class has moved, move both",
        from.max(today)
    );
    (is_forgotten && today <= until).then(|| (part("from"), message))
}

fn part(name: &str) -> String {
    format!("{}.{name}", Parameter::Schedule)
}
