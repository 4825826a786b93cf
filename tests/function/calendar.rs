//! Schedules against a reference that watches the wall clock minute by minute.

use fastrand::Rng;
use jiff::civil::{Date, Time, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::{Value, json};
use testkit::crossplane::{LiveBox, Scene};
use testkit::provider::text;

/// Each zone, and a day on which its clocks do something unusual.
const SITES: [(&str, Date); 12] = [
    ("Europe/Berlin", date(2030, 3, 31)),
    ("Europe/Berlin", date(2030, 10, 27)),
    ("America/New_York", date(2030, 11, 3)),
    // Half an hour, and two hours.
    ("Australia/Lord_Howe", date(2030, 10, 6)),
    ("Antarctica/Troll", date(2030, 10, 27)),
    // At midnight, both ways.
    ("America/Santiago", date(2030, 9, 8)),
    ("America/Santiago", date(2030, 4, 7)),
    // From 00:01 back into the day before.
    ("America/St_Johns", date(2010, 11, 7)),
    // It crossed the date line, and had no such day.
    ("Pacific/Apia", date(2011, 12, 30)),
    // The two sides of that line.
    ("Pacific/Kiritimati", date(2030, 1, 1)),
    ("Pacific/Pago_Pago", date(2030, 1, 1)),
    ("Asia/Kathmandu", date(2032, 2, 29)),
];

const DAY: i64 = 24 * 60;
/// The reference begins this many days before the unusual one, and ends in time for a weekly window.
const DAYS_BEFORE: i64 = 5;
const DAYS_AFTER: i64 = 20;

/// Times are minutes, and dates are days since the reference began.
#[derive(Debug)]
struct Case {
    start: i64,
    stop: i64,
    /// From Monday.
    weekdays: [bool; 7],
    from: Option<i64>,
    until: Option<i64>,
}

struct Clock {
    first_day: Date,
    begins: Timestamp,
    /// For each minute, the latest time that the wall clock has shown.
    reached: Vec<i64>,
}

impl Clock {
    fn of(zone: &TimeZone, unusual: Date) -> Self {
        let first_day = unusual - DAYS_BEFORE.days();
        let midnight = first_day.to_datetime(Time::midnight());
        let begins = zone.to_timestamp(midnight).unwrap();
        let mut latest = 0;
        let reached = (0..(DAYS_BEFORE + DAYS_AFTER) * DAY).map(|minute| {
            let shown = zone.to_datetime(begins + minute.minutes());
            latest = shown.duration_since(midnight).as_mins().max(latest);
            latest
        });
        Self {
            first_day,
            begins,
            reached: reached.collect(),
        }
    }

    fn time(&self, minute: usize) -> Timestamp {
        self.begins + SignedDuration::from_mins(minute as i64)
    }

    fn weekday(&self, day: i64) -> usize {
        (i64::from(self.first_day.weekday().to_monday_zero_offset()) + day).rem_euclid(7) as usize
    }
}

impl Case {
    fn any(rng: &mut Rng, clock: &Clock) -> Self {
        // Clocks change in the small hours.
        let time = |rng: &mut Rng| match rng.u8(..3) {
            0 => rng.i64(0..DAY),
            _ => (rng.i64(-4..14) * 15).rem_euclid(DAY),
        };
        let case = Self {
            start: time(rng),
            stop: time(rng),
            weekdays: [(); 7].map(|_| rng.u8(..5) > 0),
            from: rng.bool().then(|| rng.i64(2..8)),
            until: rng.bool().then(|| rng.i64(4..9)),
        };
        match rng.u8(..8) {
            _ if case.start == case.stop || !(0..30).any(|it| case.has(it, clock)) => {
                Self::any(rng, clock)
            }
            0 => Self {
                start: 0,
                stop: DAY,
                ..case
            },
            _ => case,
        }
    }

    fn has(&self, day: i64, clock: &Clock) -> bool {
        self.weekdays[clock.weekday(day)]
            && self.from.is_none_or(|it| it <= day)
            && self.until.is_none_or(|it| day <= it)
    }

    fn is_on(&self, minute: usize, clock: &Clock) -> bool {
        let (day, time) = (clock.reached[minute] / DAY, clock.reached[minute] % DAY);
        match self.start < self.stop {
            true => self.has(day, clock) && self.start <= time && time < self.stop,
            false if time < self.stop => self.has(day - 1, clock),
            false => self.has(day, clock) && self.start <= time,
        }
    }

    fn written(&self, zone: &str, clock: &Clock) -> Value {
        let time = |it: i64| format!("{:02}:{:02}", it / 60, it % 60);
        let date = |it: Option<i64>| it.map(|day| (clock.first_day + day.days()).to_string());
        let names = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
        let days = names
            .iter()
            .zip(self.weekdays)
            .filter(|it| it.1)
            .map(|it| *it.0);
        json!({
            "timeZone": zone, "start": time(self.start), "stop": time(self.stop),
            "days": Vec::from_iter(days), "from": date(self.from), "until": date(self.until),
        })
    }
}

#[test]
fn a_box_is_on_exactly_when_the_wall_clock_says_and_knows_its_next_change() {
    let live = LiveBox::stopped(Scene::upbox());
    let state = format!("state-{}", live.instance_id());
    let mut rng = Rng::with_seed(14);
    let mut seen = std::collections::BTreeSet::new();
    for (name, unusual) in SITES {
        let zone = TimeZone::get(name).unwrap();
        let clock = Clock::of(&zone, unusual);
        for _ in 0..25 {
            let case = Case::any(&mut rng, &clock);
            let kept = rng.usize(..4) == 0;
            let kept_until = kept.then(|| rng.usize(4 * 1440..7 * 1440));
            let minutes = 0..clock.reached.len();
            let is_on: Vec<_> = minutes
                .map(|it| case.is_on(it, &clock) || Some(it) < kept_until)
                .collect();
            let mut scene = live.scene.clone().starting_at(clock.begins).with(json!({
                "running": null,
                "schedule": case.written(name, &clock),
                "keepOnUntil": kept_until.map(|it| clock.time(it).to_string()),
            }));

            // Each change near the unusual day and the minute before it, and some other minutes.
            let near = 4 * 1440..7 * 1440;
            let changes = near.clone().filter(|&it| is_on[it] != is_on[it - 1]);
            let others = [(); 3].map(|_| rng.usize(near.clone()));
            for minute in changes.flat_map(|it| [it - 1, it]).chain(others) {
                scene.now =
                    clock.time(minute) + SignedDuration::from_secs(rng.choice([0, 59]).unwrap());
                let answer = scene.call();
                let change = (minute..is_on.len()).find(|&it| is_on[it] != is_on[minute]);
                let change = change.map(|it| clock.time(it));
                let written =
                    change.map(|it| it.display_with_offset(zone.to_offset(it)).to_string());
                let (wanted, action) = match is_on[minute] {
                    true => ("running", "Stop"),
                    false => ("stopped", "Start"),
                };
                assert_eq!(
                    (
                        text(&answer.for_provider(&state)["state"]),
                        &answer.status["nextChange"],
                        &answer.status["nextAction"]
                    ),
                    (wanted, &json!(written), &json!(change.map(|_| action))),
                    "at {} with {}",
                    scene.now,
                    scene.xr["spec"]["parameters"]
                );
                seen.insert((wanted, change.is_some()));
            }
        }
    }
    assert_eq!(
        seen.len(),
        4,
        "on and off, each with and without a change to come"
    );
}

#[test]
fn a_skipped_time_counts_at_the_jump_and_a_repeated_one_once() {
    for (now, start, stop, change) in [
        (
            "2030-03-31T00:00:00Z",
            "02:30",
            "12:00",
            "2030-03-31T03:00:00+02:00",
        ),
        (
            "2030-03-31T00:00:00Z",
            "02:10",
            "02:50",
            "2030-04-01T02:10:00+02:00",
        ),
        (
            "2030-10-26T23:00:00Z",
            "22:00",
            "02:30",
            "2030-10-27T02:30:00+02:00",
        ),
        // The clocks show 02:15 for the second time, and the box stays off.
        (
            "2030-10-27T01:15:00Z",
            "22:00",
            "02:30",
            "2030-10-27T22:00:00+01:00",
        ),
    ] {
        let schedule = json!({"timeZone": "Europe/Berlin", "start": start, "stop": stop});
        let mut scene = Scene::upbox().with(json!({"schedule": schedule}));
        scene.now = now.parse().unwrap();
        assert_eq!(scene.call().status["nextChange"], change, "{schedule}");
    }
}

#[test]
fn the_ends_of_the_calendar_are_answered() {
    for schedule in [
        json!({"from": "9999-12-31"}),
        json!({"from": "9999-12-29", "days": "Mon"}),
        json!({"start": "00:00", "stop": "24:00", "until": "9999-12-31"}),
    ] {
        let mut scene = Scene::upbox()
            .with(json!({"schedule": {"timeZone": "Pacific/Pago_Pago", "start": 22, "stop": 6}}));
        scene.edit(json!({"schedule": schedule}));
        for now in [scene.now, Timestamp::MAX, Timestamp::MIN] {
            scene.now = now;
            assert_eq!(scene.call().faults(), [], "{schedule}");
        }
    }
}
