//! A class's life, from its first start until its disks go.

use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::spec::read::OnExpiry;
use crate::spec::schedule::calendar::on_the_clock;
use crate::spec::timetable::Timetable;
use crate::spec::{Parameters, layers};

#[derive(Debug, PartialEq)]
pub struct Life {
    zone: TimeZone,
    /// `keepOnUntil` counts from the apply on, however far ahead the class is.
    kept_on_until: Option<Timestamp>,
    first_start: FirstStart,
    last_stop: Option<Timestamp>,
    expiry: Option<Timestamp>,
    disks_deleted: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
enum FirstStart {
    At(Timestamp),
    /// It has no schedule, or `running` is true.
    AtOnce,
    /// `running` is false.
    Off,
    Never,
}

impl Life {
    pub(super) fn of(
        spec: &Parameters,
        zone: TimeZone,
        created: Timestamp,
        is_live: bool,
        now: Timestamp,
    ) -> Self {
        let timetable = Timetable::of(spec);
        let expiry = timetable.expiry.map(|it| it.at);
        let until_expiry = |time: Timestamp| expiry.unwrap_or(time).min(time);
        let (first_start, last_stop) = match (timetable.running, &timetable.schedule) {
            _ if !is_live && timetable.expired(created).is_some() => (FirstStart::Never, None),
            (Some(false), _) => (FirstStart::Off, None),
            (Some(true), _) | (None, None) => (FirstStart::AtOnce, expiry),
            (None, Some(schedule)) => {
                let start = schedule.first_start(created).map(|it| it.max(created));
                // A class that is restored after its last day is older than its XR says.
                let start = start.or_else(|| schedule.start_of_first_day().filter(|_| is_live));
                let start = start.filter(|&it| expiry.is_none_or(|expiry| it < expiry));
                let kept_on = timetable.kept_on_until.filter(|&it| it > created);
                match (start, kept_on) {
                    (Some(start), _) => {
                        let stop = schedule
                            .last_stop(expiry)
                            .map(|it| it.max(kept_on.unwrap_or(it)));
                        (FirstStart::At(start), stop.map(until_expiry))
                    }
                    (None, Some(end)) => (FirstStart::AtOnce, Some(until_expiry(end))),
                    (None, None) => (FirstStart::Never, None),
                }
            }
        };
        let kept_on = (timetable.kept_on_until.map(until_expiry))
            .filter(|&it| now < it && timetable.running.is_none());
        let deleting = timetable.expiry.filter(|it| it.action == OnExpiry::Delete);
        let keep_for = layers::keep_for_in_force(spec.keep_for.unwrap_or_default());
        Self {
            zone,
            kept_on_until: kept_on,
            first_start,
            last_stop,
            expiry,
            disks_deleted: deleting.and_then(|it| it.at.checked_add(keep_for).ok()),
        }
    }

    pub fn to_json(&self) -> Value {
        let text = |time: Option<Timestamp>| {
            time.map(|it| it.display_with_offset(self.zone.to_offset(it)).to_string())
        };
        let first_start = match self.first_start {
            FirstStart::At(time) => Some(time),
            FirstStart::AtOnce | FirstStart::Off | FirstStart::Never => None,
        };
        json!({
            "starts": !matches!(self.first_start, FirstStart::Off | FirstStart::Never),
            "keptOnUntil": text(self.kept_on_until),
            "firstStart": text(first_start),
            "lastStop": text(self.last_stop),
            "expiresAt": text(self.expiry),
            "disksDeletedAt": text(self.disks_deleted),
        })
    }
}

impl fmt::Display for Life {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let said = |what, time: Option<Timestamp>, otherwise: &str| {
            time.map_or(otherwise.into(), |it| {
                format!("{what} {}", on_the_clock(it, &self.zone))
            })
        };
        if let Some(time) = self.kept_on_until {
            write!(f, "on from now until {}, ", on_the_clock(time, &self.zone))?;
        }
        let stop = said("last stop", self.last_stop, "no last stop");
        let hours = match self.first_start {
            FirstStart::At(time) => format!("{}, {stop}", said("first start", Some(time), "")),
            FirstStart::AtOnce if self.kept_on_until.is_some() => "no start after that".into(),
            FirstStart::AtOnce => format!("starts at once, {stop}"),
            FirstStart::Off => "stays off while running is false".into(),
            FirstStart::Never => "never starts".into(),
        };
        let expiry = said("expiry", self.expiry, "no expiry");
        let disks = said(
            "disks deleted",
            self.disks_deleted,
            "disks kept until you delete it",
        );
        write!(f, "{hours}, {expiry}, {disks}")?;
        let is_timed = matches!(self.first_start, FirstStart::At(_))
            || self.last_stop.or(self.expiry).is_some();
        match is_timed {
            true => write!(f, " ({}).", name_of(&self.zone)),
            false => f.write_str("."),
        }
    }
}

pub fn name_of(zone: &TimeZone) -> String {
    let by_offset = || format!("UTC{}", zone.to_offset(Timestamp::UNIX_EPOCH));
    zone.iana_name().map_or_else(by_offset, Into::into)
}
