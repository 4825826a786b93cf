//! Finds a time zone in the database that the binary carries, or suggests one.

use jiff::tz::{self, TimeZone};

use crate::problem::{Field, Parsed, Reason};

/// Twice the longest name.
const MAX_BYTES: usize = 64;

/// How alike two names must be, from 0 to 1, to suggest one for the other.
const ALIKE: f64 = 0.75;

/// A suggestion is a search of every zone, and a status lists no more problems than this.
const MAX_SUGGESTIONS: usize = 100;

/// The database has EST, MST and GMT, but without daylight saving: in summer a class in New York
/// would start an hour late.
const ABBREVIATIONS: &[(&[&str], &str)] = &[
    (&["EST", "EDT", "ET", "Eastern"], "America/New_York"),
    (
        &["CST", "CDT", "CT", "Central"],
        "America/Chicago or Asia/Shanghai",
    ),
    (
        &["MST", "MDT", "MT", "Mountain"],
        "America/Denver or America/Phoenix",
    ),
    (&["PST", "PDT", "PT", "Pacific"], "America/Los_Angeles"),
    (&["GMT", "BST"], "Europe/London or UTC"),
    (&["CEST", "MEZ", "MESZ"], "Europe/Berlin"),
    (&["IST"], "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem"),
    (&["JST"], "Asia/Tokyo"),
    (&["AEST", "AEDT"], "Australia/Sydney or Australia/Brisbane"),
];

pub fn find(text: &str) -> Option<TimeZone> {
    let name = tidy(text);
    let zone = TimeZone::get(&name).ok();
    // Etc/GMT+1 is an hour behind UTC, where everyone would expect it to be ahead.
    let is_offset = name.to_ascii_uppercase().contains("GMT");
    zone.filter(|it| !it.is_unknown() && !is_offset && spelt_out(&name).is_none())
}

pub(super) fn read(field: &Field) -> Parsed<TimeZone> {
    let text = field.text()?;
    if let Some(zone) = find(text) {
        return Ok(zone);
    }
    let name = tidy(text).to_lowercase();
    let guess = match spelt_out(&name) {
        Some(zones) => Some(zones.to_owned()),
        None if field.problems().count() < MAX_SUGGESTIONS => nearest(&name),
        None => None,
    };
    let remedy = match guess {
        Some(guess) => format!("did you mean {guess}?"),
        None => "give an area and a city, like Europe/Berlin or America/New_York".into(),
    };
    let message = format_args!("is not the name of a place's time zone; {remedy}");
    Err(field.refuse(Reason::InvalidSchedule, message))
}

fn tidy(text: &str) -> String {
    let text = Some(text.trim()).filter(|it| it.len() <= MAX_BYTES);
    text.unwrap_or_default().replace(' ', "_")
}

fn spelt_out(name: &str) -> Option<&'static str> {
    let mut all = ABBREVIATIONS.iter();
    let found = all.find(|(short, _)| short.iter().any(|it| it.eq_ignore_ascii_case(name)));
    found.map(|&(_, zones)| zones)
}

/// By the city, as the area is the part that people leave out or get wrong.
fn nearest(name: &str) -> Option<String> {
    fn city(name: &str) -> &str {
        name.rsplit('/').next().unwrap_or(name)
    }
    let names = tz::db().available().map(|it| it.as_str().to_owned());
    let places = names.filter(|it| it.contains('/') && !it.starts_with("Etc/"));
    let scored = places.map(|it| {
        (
            strsim::normalized_damerau_levenshtein(city(name), &city(&it).to_lowercase()),
            it,
        )
    });
    let nearest = scored.max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.filter(|it| it.0 >= ALIKE).map(|it| it.1)
}
