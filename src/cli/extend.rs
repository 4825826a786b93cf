//! `extend`: keeps boxes on for longer, by an edit of the class file.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::tz::TimeZone;
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};

use super::attendee::{self, Attendee, Who};
use super::class_file::{ClassFile, set_parameter, with_spares};
use super::diagnostics::Diagnostics;
use super::dry_run::{Clock, times_are_valid, zone_name, zone_of};
use super::duration;
use super::escape::one_line;
use super::object::Object;
use super::up::Next;
use crate::crossplane::Value;
use crate::problem::{Problems, redact};
use crate::spec::Parameter::{ExpiresAt, KeepOnUntil};
use crate::spec::schedule::calendar::on_the_clock;
use crate::spec::timetable::Timetable;
use crate::spec::{Parameters, layers};

const EXAMPLES: &str = "\
Examples:
  function-upbox extend class.yaml 1h --up
  function-upbox extend class.yaml 90m --user user-02 --up";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The class file
    file: PathBuf,

    /// How much longer, such as 30m or 2h: from the next stop, or from now for boxes that are off
    #[arg(value_name = "DURATION", value_parser = duration::parse)]
    length: Duration,

    #[command(flatten)]
    who: Who,

    #[command(flatten)]
    clock: Clock,

    #[command(flatten)]
    next: Next,
}

/// The new end of a stretch in which boxes run.
struct Extension {
    end: Timestamp,
    /// Later than `end`, if that is within the class's hours.
    next_stop: Timestamp,
    zone: TimeZone,
    has_schedule: bool,
    old_expiry: Option<Timestamp>,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    ensure!(
        !options.length.is_zero(),
        "give a duration such as 30m or 2h"
    );
    options.next.check()?;
    let file = &options.file;
    let done = ClassFile::edit(file, diagnostics, |set, diagnostics| {
        options.edit(set, diagnostics)
    })?;
    options
        .next
        .go_on(file, done + &options.next.reminder(file), &[], diagnostics)
}

impl Options {
    fn edit(&self, set: &mut Object, diagnostics: &mut Diagnostics) -> Result<String> {
        let before = with_spares(set);
        // `--now` could not be read by an invalid schedule.
        ensure_valid(&before.spec(&Problems::default()))
            .with_context(|| before.file.to_string())?;
        let now = self.clock.now(set)?;
        let mut attendees = attendee::all([&before].into_iter());
        self.who.narrow(&mut attendees)?;
        let extension = |spec: &Parameters, entry: Value| {
            let zone = zone_of(
                spec,
                layers::uppermost(ExpiresAt, before.parameters(), entry).0,
            );
            Extension::of(spec, zone, now, self.length)
        };
        if self.who.is_everyone() {
            let class = extension(&before.spec(&Problems::default()), Value::Null);
            let class = class.with_context(|| before.file.to_string())?;
            class.take_users_along(set, &attendees, diagnostics)?;
            return class.write(set, None);
        }
        let lines = attendees.iter().map(|it| {
            let own = extension(&it.spec, it.entry).with_context(|| it.user.to_owned())?;
            own.write(set, Some(it.user))
        });
        lines.collect()
    }
}

impl Extension {
    fn of(spec: &Parameters, zone: TimeZone, now: Timestamp, length: Duration) -> Result<Self> {
        ensure_valid(spec)?;
        let timetable = Timetable::of(spec);
        let old_expiry = timetable.expiry.map(|it| it.at);
        let scheduled_stop = match (timetable.running, timetable.reading(now)) {
            (Some(false), _) => bail!("running is false, which wins over any time; take it out"),
            (Some(true), _) | (None, None) => None,
            (None, Some(reading)) if reading.is_on => reading.changes_at,
            // Counted from tomorrow's stop, an hour would keep the boxes on all night.
            (None, Some(_)) => Some(now),
        };
        let stop = scheduled_stop.into_iter().chain(old_expiry).min();
        let stop = stop.context(
            "neither a schedule nor an expiry stops the box, so there is nothing to extend",
        )?;
        let to_the_minute = TimestampRound::new()
            .smallest(Unit::Minute)
            .mode(RoundMode::Ceil);
        let end = stop.max(now).checked_add(length)?.round(to_the_minute)?;
        let hours = (timetable.schedule.as_ref()).filter(|_| timetable.running.is_none());
        let end_of_hours = hours
            .map(|it| it.at(end))
            .filter(|it| it.is_on)
            .and_then(|it| it.changes_at);
        let next_stop = end_of_hours.map_or(end, |it| old_expiry.unwrap_or(it).min(it));
        Ok(Self {
            end,
            next_stop: next_stop.max(end),
            zone,
            has_schedule: hours.is_some(),
            old_expiry,
        })
    }

    /// A user's own expiry wins over the set's. One that an earlier `extend` has moved must not now cut that user short.
    fn take_users_along(
        &self,
        set: &mut Object,
        attendees: &[Attendee],
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let mut left_out = Vec::new();
        for attendee in attendees {
            let own = attendee
                .entry
                .get(ExpiresAt.name())
                .time()
                .filter(|&it| it < self.end);
            match own {
                Some(own) if self.old_expiry.is_some_and(|it| it <= own) => {
                    set_parameter(set, Some(attendee.user), ExpiresAt, self.text())?
                }
                Some(_) => left_out.push(attendee.user),
                None if attendee.spec.running == Ok(Some(false)) => left_out.push(attendee.user),
                None => {}
            }
        }
        if !left_out.is_empty() {
            let users = redact::names(&left_out);
            diagnostics.warning(format_args!(
                "{users}: not kept on, as the user's own expiresAt or running wins"
            ));
        }
        Ok(())
    }

    /// Returns a line that says what it did.
    fn write(&self, set: &mut Object, user: Option<&str>) -> Result<String> {
        let moves_expiry = self.old_expiry.is_some_and(|it| it < self.end);
        if self.has_schedule {
            set_parameter(set, user, KeepOnUntil, self.text())?;
        }
        if moves_expiry {
            set_parameter(set, user, ExpiresAt, self.text())?;
        }
        let whom = user.map_or("The class".into(), one_line);
        let (time, zone) = (
            on_the_clock(self.next_stop, &self.zone),
            zone_name(&self.zone),
        );
        let expiry = if moves_expiry {
            ", and expires then"
        } else {
            ""
        };
        Ok(format!("{whom} is on until {time} ({zone}){expiry}.\n"))
    }

    /// With its offset, so that a time in the hour that autumn repeats is the one that is meant.
    fn text(&self) -> String {
        self.end
            .display_with_offset(self.zone.to_offset(self.end))
            .to_string()
    }
}

fn ensure_valid(spec: &Parameters) -> Result<()> {
    ensure!(
        times_are_valid(spec),
        "its schedule or one of its times is invalid; `function-upbox plan` says how"
    );
    Ok(())
}
