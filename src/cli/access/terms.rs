//! What a card says of the class: its dates and hours, when it ends, and its open ports.
//!
//! None of it depends on the time of printing, so a card is the same by day and by night.

use std::collections::BTreeSet;

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::aws::ec2::Ports;
use crate::cli::attendee::Attendee;
use crate::cli::object::Object;
use crate::problem::{Field, Problems};
use crate::spec::read::{self, OnExpiry};
use crate::spec::schedule::calendar::{Days, Schedule};
use crate::spec::timetable::{Expiry, Timetable};
use crate::spec::{Parameter, firewall, layers};

/// More would not fit on a card. The other ports are given by number.
const MAX_URLS: usize = 4;
const DAY_NAMES: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const DATE: &str = "%-d %b %Y";

#[derive(Debug, Default)]
pub struct Terms {
    pub dates: Option<String>,
    pub hours: Option<String>,
    pub expiry: Option<String>,
    /// In the order given, as a trainer puts the most needed first.
    ports: Vec<Ports>,
}

impl Terms {
    /// An invalid parameter is left out.
    pub fn of(attendee: &Attendee) -> Self {
        let timetable = Timetable::of(&attendee.spec);
        let schedule = timetable.schedule.as_ref();
        Self {
            dates: schedule
                .and_then(dates)
                .or_else(|| set_up_on(attendee.source, schedule)),
            // `running` wins over the schedule.
            hours: schedule.filter(|_| timetable.running.is_none()).map(hours),
            expiry: timetable.expiry.map(|it| expiry(it, attendee, schedule)),
            ports: ports(attendee),
        }
    }

    /// A URL for each single TCP port that may serve a page, and the others as numbers.
    pub fn ports(&self, destination: Option<&str>, has_terminal: bool) -> Vec<String> {
        let is_shown_above =
            |it: &Ports| *it == Ports::SSH || (has_terminal && *it == Ports::TERMINAL);
        let ports = self.ports.iter().filter(|it| !is_shown_above(it));
        let mut hosts = std::iter::repeat_n(destination, MAX_URLS).flatten();
        let text = |&Ports { protocol, from, to }| {
            let is_page = protocol == "tcp" && from == to && may_serve_a_page(from);
            match (is_page.then(|| hosts.next()).flatten(), from) {
                (Some(host), 80) => format!("http://{host}"),
                (Some(host), 443) => format!("https://{host}"),
                (Some(host), 6443 | 8443 | 9443) => format!("https://{host}:{from}"),
                (Some(host), _) => format!("http://{host}:{from}"),
                (None, _) if from == to => format!("{from}/{protocol}"),
                (None, _) => format!("{from}–{to}/{protocol}"),
            }
        };
        ports.map(text).collect()
    }
}

fn ports(attendee: &Attendee) -> Vec<Ports> {
    let shared = attendee.source.parameters();
    let (written, _) = layers::uppermost(Parameter::OpenPorts, shared, attendee.entry);
    let unsaid = Problems::default();
    let mut ports =
        (Field::root("", written, &unsaid).items(firewall::read_port)).unwrap_or_default();
    let mut seen = BTreeSet::new();
    ports.retain(|&it| seen.insert(it));
    ports
}

/// Not the usual ports of databases, brokers and remote desktops, nor those that browsers refuse.
fn may_serve_a_page(port: u16) -> bool {
    #[rustfmt::skip]
    const OTHERS: [u16; 24] = [
        1433, 1521, 1883, 2049, 2181, 2222, 3306, 3389, 4222, 5060, 5432, 5671, 5672, 6000, 6379, 6667, 6697,
        8883, 9042, 9092, 10080, 11211, 27017, 50051,
    ];
    matches!(port, 80 | 443 | 1024..5900 | 5910..) && !OTHERS.contains(&port)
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
    let date = created.to_zoned_datetime(zone).strftime(DATE);
    Some(format!("set up {date}"))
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
fn expiry(expiry: Expiry, attendee: &Attendee, schedule: Option<&Schedule>) -> String {
    let shared = attendee.source.parameters();
    let (written, _) = layers::uppermost(Parameter::ExpiresAt, shared, attendee.entry);
    let offset = read::offset_in(written.text().unwrap_or_default());
    let zone = schedule.map_or(offset.to_time_zone(), |it| it.zone.clone());
    let time = expiry.at.to_zoned_datetime(zone);
    let time = time.strftime("%a %-d %b %Y %H:%M %Z").to_string();
    let time = time.replace(" +", " UTC+").replace(" -", " UTC-");
    match expiry.action {
        OnExpiry::Delete => format!("{time}. Your files are then deleted."),
        OnExpiry::Stop => time,
    }
}
