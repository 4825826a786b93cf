//! A schedule as people type it. Scenes begin on Tuesday 1 January 2030, at 09:00 UTC.

use function_upbox::api::Reason::*;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Scene};

fn with(parts: Value) -> Answer {
    let schedule = json!({"timeZone": "UTC", "start": "10:00", "stop": "23:59"});
    Scene::upbox()
        .with(json!({"schedule": schedule}))
        .with(json!({"schedule": parts}))
        .call()
}

#[track_caller]
fn assert_next(parts: Value, expected: &str) {
    let answer = with(parts.clone());
    assert_eq!(
        (answer.faults(), &answer.status["nextChange"]),
        (vec![], &json!(expected)),
        "{parts}"
    );
}

#[test]
fn a_time_may_be_written_in_many_ways() {
    for (expected, spellings) in [
        (
            "08:30",
            json!([
                "8:30",
                "08:30",
                " 08:30:00 ",
                "8.30",
                "8h30",
                "8:30am",
                "8:30 A.M."
            ]),
        ),
        (
            "19:00",
            json!([19, "19", "19h", "7pm", "7 PM", "7:00 p.m."]),
        ),
        ("12:15", json!(["12:15", "12:15pm"])),
        ("00:15", json!(["0:15", "12:15 am"])),
    ] {
        for start in spellings.as_array().unwrap() {
            let parts = json!({"start": start, "from": "2030-02-01"});
            assert_next(parts, &format!("2030-02-01T{expected}:00+00:00"));
        }
    }
    for stop in [json!("24:00"), json!(24), json!("00:00"), json!("12am")] {
        assert_next(
            json!({"start": 8, "stop": stop}),
            "2030-01-02T00:00:00+00:00",
        );
    }
}

#[test]
fn a_stop_in_the_morning_is_taken_where_it_has_one_reading() {
    for (start, stop) in [("8", "05:00"), ("8", "5 AM"), ("18:00", "5"), ("4", "5")] {
        let parts = json!({"start": start, "stop": stop, "from": "2030-02-01"});
        assert_eq!(with(parts).faults(), [], "{start} to {stop}");
    }
}

#[test]
fn days_dates_and_zones_may_be_too() {
    // The days of 7 to 13 January, a Monday to a Sunday.
    let days_of = |days: &Value| {
        let has = |day: &u8| {
            let date = format!("2030-01-{day:02}");
            with(json!({"days": days, "from": date, "until": date}))
                .faults()
                .is_empty()
        };
        Vec::from_iter((7..=13).filter(has))
    };
    for (expected, spellings) in [
        (
            &[7][..],
            json!(["mon", "Monday", "MONDAYS", "Mo", ["Mon."], ["mon", "Mon"]]),
        ),
        (
            &[8, 10],
            json!([
                ["Tues", "Thurs"],
                "tue, thu",
                "Tu/Th",
                "Tuesday and Thursday"
            ]),
        ),
        (
            &[7, 8, 9, 10, 11],
            json!([
                "Mon-Fri",
                "Mon..Fri",
                "mon – fri",
                "Monday to Friday",
                "weekdays",
                ["Mon-Wed", "Thu", "Fri"]
            ]),
        ),
        (&[7, 11, 12, 13], json!(["Fri-Mon", "weekends, Mon, Fri"])),
    ] {
        for days in spellings.as_array().unwrap() {
            assert_eq!(days_of(days), expected, "{days}");
        }
    }
    for from in [
        "2030-03-11",
        "2030-3-11",
        "2030/03/11",
        "2030-03-11T00:00:00Z",
    ] {
        assert_next(json!({"from": from}), "2030-03-11T10:00:00+00:00");
    }
    for zone in ["America/New_York", "america/new york", " US/Eastern "] {
        assert_next(json!({"timeZone": zone}), "2030-01-01T10:00:00-05:00");
    }
}

#[test]
fn what_is_wrong_or_could_mean_two_things_is_named_with_a_suggestion() {
    for (part, value, suggestion) in [
        (
            "timeZone",
            json!("Europe/Berln"),
            "did you mean Europe/Berlin?",
        ),
        ("timeZone", json!("berlin"), "did you mean Europe/Berlin?"),
        (
            "timeZone",
            json!("Europe/New York"),
            "did you mean America/New_York?",
        ),
        ("timeZone", json!("EST"), "did you mean America/New_York?"),
        ("timeZone", json!("gmt"), "Europe/London or UTC"),
        ("timeZone", json!("GMT+1"), "an area and a city"),
        ("timeZone", json!("Etc/GMT+1"), "an area and a city"),
        ("timeZone", json!("Europe/Geneva"), "an area and a city"),
        ("timeZone", json!("India"), "an area and a city"),
        ("timeZone", json!("+01:00"), "an area and a city"),
        ("timeZone", json!("Etc/Unknown"), "an area and a city"),
        ("timeZone", json!(""), "an area and a city"),
        ("days", json!("Mnday"), "did you mean Monday?"),
        ("days", json!("Mon, Wensday"), "did you mean Wednesday?"),
        ("days", json!("T"), "like Mon"),
        ("days", json!("Mon-"), "like Mon"),
        ("days", json!([]), "never start"),
        ("start", json!("8:5"), "08:30"),
        ("start", json!("830"), "08:30"),
        ("start", json!("-8:00"), "08:30"),
        ("start", json!("13pm"), "08:30"),
        ("start", json!("24:00"), "give 00:00"),
        // YAML reads an unquoted 8.25 as this number, and some readers make the next of 19:00.
        ("start", json!(8.25), "in quotes"),
        ("stop", json!(1140), "in quotes"),
        ("stop", json!("19:60"), "19:00"),
        ("stop", json!("24:01"), "19:00"),
        ("stop", json!("10am"), "for whole days"),
        ("stop", json!(5), "add am or pm"),
        ("stop", json!("5:30"), "add am or pm"),
        ("until", json!("2029-03-15"), "check the year"),
        ("from", json!("03/11/2030"), "2030-03-11"),
        ("from", json!("30-03-11"), "2030-03-11"),
        ("until", json!("2030-02-30"), "2030-03-11"),
    ] {
        let answer = with(json!({part: value}));
        assert_eq!(
            answer.faults(),
            [(InvalidSchedule, &*format!("schedule.{part}"))],
            "{value}"
        );
        assert!(
            answer.problems[0].message.contains(suggestion),
            "{value}: {}",
            answer.said()
        );
    }
}

#[test]
fn parts_that_make_no_schedule_together_are_named() {
    let missing = ["schedule.timeZone", "schedule.stop"].map(|it| (MissingField, it));
    assert_eq!(
        with(json!({"timeZone": null, "stop": null})).faults(),
        missing
    );
    let backwards = with(json!({"from": "2030-03-11", "until": "2029-03-13"}));
    assert_eq!(backwards.faults(), [(InvalidSchedule, "schedule.until")]);
    let no_day = with(json!({"from": "2030-03-11", "until": "2030-03-13", "days": "Fri"}));
    assert_eq!(no_day.faults(), [(InvalidSchedule, "schedule.days")]);
    assert_eq!(
        with(json!({"days": ["Mon", "Fry"]})).faults(),
        [(InvalidSchedule, "schedule.days[1]")]
    );
    assert_eq!(with(json!("9 to 5")).faults(), [(WrongType, "schedule")]);
}
