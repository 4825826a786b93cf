//! Times, days and dates as people type them. What could mean two things is refused.

use jiff::SignedDuration;
use jiff::civil::{Date, Time, Weekday};

use crate::names;
use crate::spec::read;
use crate::spec::schedule::calendar::{DAY, Days, Moment};

const WEEK: [(&str, Weekday); 7] = [
    ("Monday", Weekday::Monday),
    ("Tuesday", Weekday::Tuesday),
    ("Wednesday", Weekday::Wednesday),
    ("Thursday", Weekday::Thursday),
    ("Friday", Weekday::Friday),
    ("Saturday", Weekday::Saturday),
    ("Sunday", Weekday::Sunday),
];

/// Longer than the whole week spelt out.
const MAX_BYTES: usize = 128;

/// How alike a word and a day must be, from 0 to 1, to suggest the day.
const ALIKE: f64 = 0.7;

/// An earlier year is a slip, such as `30-03-11`.
const FIRST_YEAR: i16 = 2000;

/// `8:30`, `08:30:00`, `8.30`, `8h30`, `8` or `7 pm`, as the time since midnight. `24:00` is the most.
pub fn time_of_day(text: &str) -> Option<SignedDuration> {
    let text = short(text)?.to_ascii_lowercase();
    let halves = [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)];
    let half = (halves.into_iter()).find_map(|(mark, base)| Some((text.strip_suffix(mark)?, base)));
    let clock = half.map_or(&*text, |it| it.0).trim_end_matches([' ', 'h']);
    let (hour, minute) = match *clock.split([':', '.', 'h']).collect::<Vec<_>>() {
        [hour] => (hour, "00"),
        // `8.5` may mean half past eight.
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => (hour, minute),
        _ => return None,
    };
    let (hour, minute) = (number::<u8>(hour)?, number::<u8>(minute)?);
    let hour = match (half, hour) {
        (None, _) => hour,
        (Some((_, base)), 1..=12) => (hour % 12).saturating_add(base),
        (Some(_), _) => return None,
    };
    let time = SignedDuration::from_hours(hour.into())
        .saturating_add(SignedDuration::from_mins(minute.into()));
    (minute < 60 && time <= DAY).then_some(time)
}

/// `2030-03-11` or `2030/3/11`. With the year last, the day and the month could be either way round.
pub fn date(text: &str) -> Option<Date> {
    let [year, month, day] = *short(text)?.split(['-', '/']).collect::<Vec<_>>() else {
        return None;
    };
    let date = Date::new(number(year)?, number(month)?, number(day)?).ok();
    date.filter(|it| it.year() >= FIRST_YEAR)
}

/// An RFC 3339 time, or a date and a time of day.
pub fn moment(text: &str) -> Option<Moment> {
    let text = short(text)?;
    let local = || {
        let (day, time) = text.split_once(['T', 't', ' '])?;
        let midnight = date(day)?.to_datetime(Time::midnight());
        midnight.checked_add(time_of_day(time)?).ok()
    };
    (read::parse_time(text).map(Moment::Exact)).or_else(|| local().map(Moment::Local))
}

/// `mon`, `Monday`, `Mon, Wed`, `Mon-Fri` or `weekdays`. The error has the day that a wrong word is like.
pub fn days(text: &str) -> Result<Days, Option<&'static str>> {
    let text = short(text).ok_or(None)?.to_lowercase();
    let text = text.replace("..", "-").replace(['-', '–', '—'], " to ");
    let words = text.split([' ', ',', ';', '/', '&', '.']);
    let mut words = (words.filter(|it| !matches!(*it, "" | "and"))).peekable();
    let mut ranges = Vec::new();
    while let Some(word) = words.next() {
        ranges.push(match word {
            "daily" => Days::ALL,
            "weekday" | "weekdays" => Days::range(Weekday::Monday, Weekday::Friday),
            "weekend" | "weekends" => Days::range(Weekday::Saturday, Weekday::Sunday),
            _ => match words.next_if_eq(&"to") {
                Some(_) => Days::range(day(word)?, day(words.next().ok_or(None)?)?),
                None => Days::range(day(word)?, day(word)?),
            },
        });
    }
    Ok(ranges.into_iter().collect())
}

fn day(word: &str) -> Result<Weekday, Option<&'static str>> {
    let stem = word.strip_suffix('s').unwrap_or(word);
    let begins = |name: &str| stem.len() >= 2 && name.to_lowercase().starts_with(stem);
    let found = WEEK.into_iter().find(|(name, _)| begins(name));
    let nearest = || names::nearest(word, WEEK.map(|it| it.0), ALIKE);
    found.map(|it| it.1).ok_or_else(nearest)
}

fn short(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|it| it.len() <= MAX_BYTES)
}

/// Digits alone: `parse` would take a sign too.
fn number<T: std::str::FromStr>(text: &str) -> Option<T> {
    let is_digits = text.bytes().all(|it| it.is_ascii_digit());
    text.parse().ok().filter(|_| is_digits)
}
