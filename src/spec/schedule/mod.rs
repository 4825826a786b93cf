//! Reads `schedule` and `keepOnUntil`.

pub mod calendar;
pub mod words;
pub mod zone;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::definition::{Part, Schema};
use crate::crossplane::Value;
use crate::problem::{Field, Invalid, Parsed, Reason};
use calendar::{DAY, Days, Moment, Schedule};

const TIME_ZONE: &str = "timeZone";
const START: &str = "start";
const STOP: &str = "stop";
const DAYS: &str = "days";
const FROM: &str = "from";
const UNTIL: &str = "until";

const HALF_A_DAY: SignedDuration = SignedDuration::from_hours(12);
/// An `until` may lie before the XR's creation, after a restore or for a box that joins late. One
/// that lies this far before it has the wrong year.
const HALF_A_YEAR: SignedDuration = SignedDuration::from_hours(182 * 24);

#[rustfmt::skip]
pub const PARTS: &[Part] = &[
    Part::new(TIME_ZONE, Schema::Text, "An IANA time zone, such as Europe/Berlin. Required."),
    Part::new(START, Schema::TextOrWhole, "When the box starts, such as 08:30. Required."),
    Part::new(STOP, Schema::TextOrWhole, "When it stops, such as 19:00; on the next day if that is before start. Required."),
    Part::new(DAYS, Schema::TextOrList, "The days on which it starts, such as [Mon, Wed] or Mon-Fri. Unset means every day."),
    Part::new(FROM, Schema::Text, "The first day on which it starts, such as 2030-03-11."),
    Part::new(UNTIL, Schema::Text, "The last day on which it starts."),
];

/// A schedule as one place has it. A user's may leave out what the set's has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    zone: Option<TimeZone>,
    start: Option<Start>,
    stop: Option<Stop>,
    days: Option<Days>,
    from: Option<Date>,
    until: Option<Date>,
}

#[derive(Clone, Copy, Debug)]
struct Start {
    time: SignedDuration,
    says_am_or_pm: bool,
}

#[derive(Clone, Copy, Debug)]
struct Stop {
    time: SignedDuration,
    may_mean_pm: MayMeanPm,
}

// `plan` compares two schedules, and `6 pm` in place of `18:00` is no change.
impl PartialEq for Start {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time
    }
}

impl PartialEq for Stop {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time
    }
}

#[derive(Clone, Copy, Debug)]
enum MayMeanPm {
    Never,
    /// `10:00` is the morning on a clock of 24 hours, but not after `6 pm`.
    AfterAmOrPm,
    /// As in "nine to five".
    Always,
}

pub fn read(field: &Field) -> Parsed<Parts> {
    field.map_or_absent()?;
    let zone = field.optional(TIME_ZONE, zone::read);
    let start = field.optional(START, start);
    let stop = field.optional(STOP, stop);
    let days = field.optional(DAYS, days);
    let from = field.optional(FROM, date);
    let until = field.optional(UNTIL, date);
    Ok(Parts {
        zone: zone?,
        start: start?,
        stop: stop?,
        days: days?,
        from: from?,
        until: until?,
    })
}

pub fn read_moment(field: &Field) -> Parsed<Moment> {
    words::moment(field.text()?).ok_or_else(|| {
        let message = "is not a date and time; write it like 2030-03-12 23:00 for the schedule's \
                       time zone, or like 2030-03-12T23:00:00+01:00";
        field.refuse(Reason::InvalidSchedule, message)
    })
}

impl Parts {
    /// These, and the `set`'s where these have none.
    pub fn over(&self, set: &Self) -> Self {
        Self {
            zone: self.zone.as_ref().or(set.zone.as_ref()).cloned(),
            start: self.start.or(set.start),
            stop: self.stop.or(set.stop),
            days: self.days.or(set.days),
            from: self.from.or(set.from),
            until: self.until.or(set.until),
        }
    }

    pub fn zone(&self) -> Option<&TimeZone> {
        self.zone.as_ref()
    }

    /// `None` if a required part is missing.
    pub fn whole(&self) -> Option<Schedule> {
        let (start, stop) = (self.start?.time, self.stop?.time);
        // 00:00 to 23:59 means the whole day, and not a restart with a new address each night.
        let next_minute = stop.saturating_add(SignedDuration::from_mins(1));
        let is_whole_day = [start, start.saturating_add(DAY)].contains(&next_minute);
        Some(Schedule {
            zone: self.zone.clone()?,
            start,
            stop: if is_whole_day { next_minute } else { stop },
            days: self.days.unwrap_or(Days::ALL),
            from: self.from,
            until: self.until,
        })
    }

    /// Checks that the parts make a schedule that starts a box at least once.
    pub fn check(&self, field: &Field) -> Parsed<()> {
        let Some(schedule) = self.whole() else {
            let required = [
                (TIME_ZONE, self.zone.is_none(), "Europe/Berlin"),
                (START, self.start.is_none(), "08:30"),
                (STOP, self.stop.is_none(), "19:00"),
            ];
            for (part, _, example) in required.into_iter().filter(|it| it.1) {
                let message = format_args!("is required; write it like {example}");
                field.get(part).refuse(Reason::MissingField, message);
            }
            return Err(Invalid);
        };
        let may_mean_pm = match self.stop.map(|it| it.may_mean_pm) {
            Some(MayMeanPm::Always) => true,
            Some(MayMeanPm::AfterAmOrPm) => self.start.is_some_and(|it| it.says_am_or_pm),
            Some(MayMeanPm::Never) | None => false,
        };
        let stop = self.stop.map_or(schedule.stop, |it| it.time);
        let in_the_afternoon = stop.saturating_add(HALF_A_DAY);
        let (part, message) = match (self.from, self.until) {
            _ if schedule.start == stop => (
                STOP,
                "is the same time as start; for whole days, start at 00:00 and stop at 24:00",
            ),
            _ if may_mean_pm && (stop..in_the_afternoon).contains(&schedule.start) => (
                STOP,
                "could be later that day or the next morning; add am or pm, or write it like 17:00 or 05:00",
            ),
            (Some(from), Some(until)) if until < from => (
                UNTIL,
                "is before from; check the year and the month of both",
            ),
            (Some(from), Some(_)) if schedule.dates(from).next().is_none() => (
                DAYS,
                "has none of the days between from and until, so the box would never start; correct the days or the dates",
            ),
            _ => return Ok(()),
        };
        Err(field.get(part).refuse(Reason::InvalidSchedule, message))
    }

    /// A mistyped year would stop a class at once.
    pub fn check_year(&self, field: &Field, created: Option<Timestamp>) -> Parsed<()> {
        let Some((until, created)) = self.until.zip(created) else {
            return Ok(());
        };
        let created_on = TimeZone::UTC.to_datetime(created).date();
        if created_on.duration_since(until) <= HALF_A_YEAR {
            return Ok(());
        }
        let message =
            format_args!("is long before this resource was created ({created}); check the year");
        Err(field.get(UNTIL).refuse(Reason::InvalidSchedule, message))
    }
}

fn start(field: &Field) -> Parsed<Start> {
    match time_of_day(field)? {
        DAY => Err(field.refuse(
            Reason::InvalidSchedule,
            "is the end of a day; to start at midnight, give 00:00",
        )),
        time => Ok(Start {
            time,
            says_am_or_pm: says_am_or_pm(field),
        }),
    }
}

fn stop(field: &Field) -> Parsed<Stop> {
    let time = time_of_day(field)?;
    let text = field.value.text().unwrap_or_default().trim();
    let may_mean_pm = match time.as_hours() {
        _ if text.starts_with('0') || says_am_or_pm(field) => MayMeanPm::Never,
        10..=12 if text.contains([':', '.', 'h', 'H']) => MayMeanPm::AfterAmOrPm,
        1..=12 => MayMeanPm::Always,
        _ => MayMeanPm::Never,
    };
    Ok(Stop { time, may_mean_pm })
}

fn says_am_or_pm(field: &Field) -> bool {
    field.value.text().is_some_and(|it| it.contains(['m', 'M']))
}

fn time_of_day(field: &Field) -> Parsed<SignedDuration> {
    let time = match field.value {
        Value::Number(hour) => {
            words::time_of_day(&hour.to_string()).filter(|_| hour.fract() == 0.0)
        }
        _ => words::time_of_day(field.text()?),
    };
    time.ok_or_else(|| {
        let message = "is not a time of day; write it in quotes, like \"08:30\" or \"19:00\"";
        field.refuse(Reason::InvalidSchedule, message)
    })
}

fn days(field: &Field) -> Parsed<Days> {
    let read = |item: &Field| {
        words::days(item.text()?).map_err(|nearest| {
            let guess = nearest.map_or(String::new(), |day| format!(" did you mean {day}?"));
            let message = format_args!(
                "is not a day of the week;{guess} write days in English, like Mon, Monday or Mon-Fri"
            );
            item.refuse(Reason::InvalidSchedule, message)
        })
    };
    let days = match field.value {
        Value::List(_) => field.items(read)?.into_iter().collect(),
        _ => read(field)?,
    };
    if days == Days::default() {
        let message =
            "is empty, so the box would never start; list the days, or remove it for every day";
        return Err(field.refuse(Reason::InvalidSchedule, message));
    }
    Ok(days)
}

fn date(field: &Field) -> Parsed<Date> {
    // Some YAML tools write a date back as its midnight.
    let text = field.text()?.trim_end_matches("T00:00:00Z");
    words::date(text).ok_or_else(|| {
        let message = "is not a date; write the year, the month and the day, like 2030-03-11";
        field.refuse(Reason::InvalidSchedule, message)
    })
}
