//! What a card says of the class: its dates and hours, when it ends, and its open ports.
//!
//! None of it depends on the time of printing, so a card is the same by day and by night.

use std::collections::BTreeSet;

use jiff::civil::{Date, Weekday};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value as Json;

use crate::cli::object::Object;
use crate::crossplane::{Reader, Struct, Value};
use crate::parameters::firewall::{self, Ports};
use crate::parameters::read::{self, OnExpiry};
use crate::parameters::{Parameter, schedule};
use crate::problem::{Field, Problems};
use crate::schedule::{Days, Schedule};

/// More would not fit on a card. The other ports are given by number.
const MAX_URLS: usize = 4;
const DAY_NAMES: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const DATE: &str = "%-d %b %Y";

#[derive(Debug, Default)]
pub struct Terms {
    pub dates: Option<String>,
    pub hours: Option<String>,
    pub expiry: Option<String>,
    ports: BTreeSet<Ports>,
}

impl Terms {
    /// Of a box, or of a set with one user's `entry`. An invalid parameter is left out.
    pub fn read(xr: &Object, entry: Option<&Json>) -> Self {
        use Parameter::{ExpiresAt, OnExpiry as Fate, OpenPorts, Running, Schedule};
        let layers = [xr.value.pointer("/spec/parameters"), entry];
        let given = |it: Parameter| {
            layers
                .iter()
                .filter_map(move |layer| (*layer)?.get(it.name()))
        };
        let last = |it: Parameter| {
            (
                it.name(),
                given(it).next_back().cloned().unwrap_or_default(),
            )
        };
        let parts = given(Schedule).filter_map(Json::as_object).flatten();
        let schedule = Json::from_iter(parts.map(|(part, it)| (part, it.clone())));
        let parameters = [ExpiresAt, Fate, OpenPorts, Running].map(last).into_iter();
        let parameters = Json::from_iter(parameters.chain([(Schedule.name(), schedule)]));

        let (reader, problems) = (Reader::default(), Problems::default());
        let encoded = Struct::from_serde(&parameters).unwrap_or_default();
        let root = Field::root("", Value::Object(reader.open(&encoded)), &problems);
        let field = |it: Parameter| root.get(it.name());
        let schedule = schedule::read(&field(Schedule))
            .ok()
            .and_then(|it| it.whole());
        let schedule = schedule.as_ref();
        Self {
            dates: schedule.and_then(dates).or_else(|| set_up_on(xr, schedule)),
            // `running` wins over the schedule.
            hours: schedule
                .filter(|_| field(Running).value.is_null())
                .map(hours),
            expiry: expiry(&field(ExpiresAt), field(Fate).value, schedule),
            ports: firewall::read_ports(&field(OpenPorts)).unwrap_or_default(),
        }
    }

    /// A URL for each single TCP port, and the others as numbers.
    pub fn ports(&self, destination: Option<&str>, has_terminal: bool) -> Vec<String> {
        let is_shown_above =
            |it: &Ports| *it == Ports::SSH || (has_terminal && *it == Ports::TERMINAL);
        let ports = self.ports.iter().filter(|it| !is_shown_above(it));
        let text = |(index, &Ports { protocol, from, to })| {
            let host = destination.filter(|_| protocol == "tcp" && from == to && index < MAX_URLS);
            match (host, from) {
                (Some(host), 80) => format!("http://{host}"),
                (Some(host), 443) => format!("https://{host}"),
                (Some(host), 8443) => format!("https://{host}:{from}"),
                (Some(host), _) => format!("http://{host}:{from}"),
                (None, _) if from == to => format!("{from}/{protocol}"),
                (None, _) => format!("{from}–{to}/{protocol}"),
            }
        };
        ports.enumerate().map(text).collect()
    }
}

fn dates(schedule: &Schedule) -> Option<String> {
    let in_full = |it: Date| it.strftime(DATE).to_string();
    Some(match (schedule.from, schedule.until) {
        (Some(from), Some(until)) if from == until => in_full(from),
        (Some(from), Some(until)) if from.first_of_month() == until.first_of_month() => {
            format!("{}–{}", from.day(), in_full(until))
        }
        (Some(from), Some(until)) => format!("{} – {}", in_full(from), in_full(until)),
        (Some(from), None) => format!("from {}", in_full(from)),
        (None, until) => format!("until {}", in_full(until?)),
    })
}

/// For a class with no dates. It still tells this card from last month's.
fn set_up_on(xr: &Object, schedule: Option<&Schedule>) -> Option<String> {
    let created: Timestamp = xr.text("/metadata/creationTimestamp")?.parse().ok()?;
    let zone = schedule.map_or(TimeZone::UTC, |it| it.zone.clone());
    Some(format!(
        "set up {}",
        created.to_zoned_datetime(zone).strftime(DATE)
    ))
}

/// Such as `Mon–Fri 08:30–19:00 Europe/Berlin`.
fn hours(schedule: &Schedule) -> String {
    let clock = |it: SignedDuration| format!("{:02}:{:02}", it.as_hours(), it.as_mins() % 60);
    let (start, stop) = (clock(schedule.start), clock(schedule.stop));
    let zone = schedule.zone.iana_name().unwrap_or_default();
    format!("{} {start}–{stop} {zone}", days(schedule.days))
}

fn days(days: Days) -> String {
    if days == Days::ALL {
        return "Daily".into();
    }
    let week = DAY_NAMES.iter().zip(Weekday::Monday.cycle_forward());
    let week = Vec::from_iter(week.map(|(name, day)| days.contains(day).then_some(*name)));
    let runs = week.split(Option::is_none).filter_map(|run| match *run {
        [Some(only)] => Some(only.into()),
        [Some(first), .., Some(last)] => Some(format!("{first}–{last}")),
        _ => None,
    });
    Vec::<String>::from_iter(runs).join(", ")
}

/// By the class's clocks, or else with the offset that it was written with.
fn expiry(time: &Field, fate: Value, schedule: Option<&Schedule>) -> Option<String> {
    let written = || {
        Some(
            Pieces::parse(time.value.text()?)
                .ok()?
                .to_numeric_offset()?
                .to_time_zone(),
        )
    };
    let zone = schedule.map(|it| it.zone.clone()).or_else(written);
    let time = read::time(time)
        .ok()?
        .to_zoned_datetime(zone.unwrap_or(TimeZone::UTC));
    let time = time.strftime("%a %-d %b %Y %H:%M %Z").to_string();
    let time = time.replace(" +", " UTC+").replace(" -", " UTC-");
    Some(match OnExpiry::deletes(fate) {
        true => format!("{time}. Your files are then deleted."),
        false => time,
    })
}
