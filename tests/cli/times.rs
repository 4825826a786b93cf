//! `plan` and `render` judge a class's times together. Scenes begin on Tuesday, 1 January 2030, at 10:00 in Berlin.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene};

use crate::plan::{PLAN, file, folder};
use crate::support::{Folder, Output};

const FIELD: &str = "class.json: UpboxSet class: spec.parameters";

fn week_in_march() -> Scene {
    Scene::set(2).with(json!({
        "schedule": {"timeZone": "Europe/Berlin", "start": "08:30", "stop": "19:00", "from": "2030-03-11", "until": "2030-03-15"},
        "expiresAt": "2030-03-15T19:00:00+01:00",
    }))
}

fn plan(edit: Value, flags: &str) -> Output {
    let mut class = Class::new(week_in_march());
    class.settle();
    let file = file(&class, edit);
    folder(&mut class, file).run(&format!("{PLAN} {flags}"))
}

const TODAY: &str = "--now 2030-01-01T11:00:00Z";

#[test]
fn plan_gives_the_life_of_a_class_in_one_line_by_its_own_clock() {
    let (start, kept) = (
        "first start Mon 2030-03-11 08:30",
        "disks kept until you delete it",
    );
    for (edit, life) in [
        (
            json!({"onExpiry": "Delete"}),
            format!(
                "{start}, last stop Fri 2030-03-15 19:00, expiry Fri 2030-03-15 19:00, disks deleted Mon 2030-03-18 19:00 (Europe/Berlin)"
            ),
        ),
        (
            json!({"schedule": {"days": "Tue-Thu"}, "expiresAt": "2030-04-01T10:00:00Z"}),
            format!(
                "first start Tue 2030-03-12 08:30, last stop Thu 2030-03-14 19:00, expiry Mon 2030-04-01 12:00, {kept} (Europe/Berlin)"
            ),
        ),
        (
            json!({"schedule": {"until": null}, "expiresAt": "2030-03-20T06:00:00Z"}),
            format!(
                "{start}, last stop Tue 2030-03-19 19:00, expiry Wed 2030-03-20 07:00, {kept} (Europe/Berlin)"
            ),
        ),
        (
            json!({"keepOnUntil": "2030-03-15 22:00", "expiresAt": null}),
            format!(
                "on from now until Fri 2030-03-15 22:00, {start}, last stop Fri 2030-03-15 22:00, no expiry, {kept} (Europe/Berlin)"
            ),
        ),
        (
            json!({"schedule": null, "expiresAt": "2030-03-15T18:00:00-05:00"}),
            format!(
                "starts at once, last stop Fri 2030-03-15 18:00, expiry Fri 2030-03-15 18:00, {kept} (UTC-05)"
            ),
        ),
        (
            json!({"schedule": null, "expiresAt": null}),
            format!("starts at once, no last stop, no expiry, {kept}"),
        ),
        (
            json!({"running": false, "expiresAt": null}),
            format!("stays off while running is false, no expiry, {kept}"),
        ),
    ] {
        assert_eq!(
            plan(edit, TODAY).clean().summary,
            format!("Life: {life}.\n")
        );
    }
    assert_eq!(
        plan(json!({"schedule": {"until": "2030-03-01"}}), TODAY).summary,
        ""
    );
}

#[test]
fn a_user_with_other_times_gets_a_line_and_a_script_the_same_times() {
    let edit =
        json!({"onExpiry": "Delete", "users": {"user-02": {"schedule": {"start": "07:00"}}}});
    let lines = plan(edit.clone(), TODAY).clean().summary;
    assert!(
        lines.lines().count() == 2
            && lines.contains("\nLife of user-02: first start Mon 2030-03-11 07:00, "),
        "{lines}"
    );
    let json: Value =
        serde_json::from_str(&plan(edit, &format!("{TODAY} --format json")).stdout).unwrap();
    assert_eq!(
        json["plans"][0]["life"],
        json!({
            "starts": true,
            "keptOnUntil": null,
            "firstStart": "2030-03-11T08:30:00+01:00",
            "lastStop": "2030-03-15T19:00:00+01:00",
            "expiresAt": "2030-03-15T19:00:00+01:00",
            "disksDeletedAt": "2030-03-18T19:00:00+01:00",
        })
    );
}

#[test]
fn a_class_that_is_postponed_with_one_date_forgotten_does_not_pass() {
    let postponed = json!({"schedule": {"from": "2030-04-08", "until": "2030-04-12"}, "expiresAt": "2030-04-12T19:00:00+02:00"});
    plan(postponed.clone(), TODAY).clean();
    for (forgotten, old, status, start, other_field) in [
        (
            "/expiresAt",
            "2030-03-15T19:00:00+01:00",
            1,
            "error: {}.expiresAt (all 2 users): NeverStarts: ",
            "schedule.from",
        ),
        (
            "/schedule/until",
            "2030-03-15",
            1,
            "error: {}.schedule.until: InvalidSchedule: ",
            "from",
        ),
        (
            "/schedule/from",
            "2030-03-11",
            0,
            "warning: {}.schedule.from: is 2030-03-11 ",
            "schedule.until",
        ),
    ] {
        let mut edit = postponed.clone();
        *edit.pointer_mut(forgotten).unwrap() = old.into();
        let output = plan(edit, TODAY).says(status, &[&start.replace("{}", FIELD)]);
        assert!(output.stderr.contains(other_field), "{output:?}");
        assert_eq!(
            output.summary.starts_with("Life: never starts, "),
            forgotten == "/expiresAt"
        );
    }
}

#[test]
fn nor_does_one_that_is_copied_from_the_last() {
    let today = jiff::tz::TimeZone::UTC
        .to_datetime(jiff::Timestamp::now())
        .date();
    let day = |days: i64| today + jiff::Span::new().days(days);
    let render_with = |from, until, edit: Value| {
        let dates = json!({"schedule": {"from": day(from), "until": day(until)}, "expiresAt": format!("{}T23:00:00Z", day(14))});
        let folder = Folder::new().with_objects(
            "class.json",
            &[week_in_march().with(dates).with(edit).manifest()],
        );
        folder.run("render class.json --region eu-west-1")
    };
    let render = |from, until| render_with(from, until, json!({}));
    render(10, 14).clean();
    render(-20, 14).says(
        0,
        &[&format!("warning: {FIELD}.schedule.from: is {} ", day(-20))],
    );
    let lines = [
        format!(
            "error: {FIELD}.schedule.until (all 2 users): NeverStarts: gives a last stop of {}",
            day(-16).strftime("%a %F 19:00")
        ),
        format!(
            "warning: {FIELD}.schedule.until: has passed, so no box starts again before expiresAt"
        ),
    ];
    render(-20, -16).says(1, &lines.each_ref().map(String::as_str));
    render_with(
        -20,
        -16,
        json!({"keepOnUntil": format!("{} 12:00", day(1))}),
    )
    .says(0, &[&lines[1]]);
}

#[test]
fn a_class_that_ends_as_it_should_gets_no_word() {
    let whole_days = json!({"schedule": {"start": "00:00", "stop": "23:59"}, "expiresAt": "2030-03-15T23:59:00+01:00"});
    plan(whole_days, TODAY).clean();

    let mut class =
        Class::new(week_in_march().with(json!({"expiresAt": "2030-03-22T19:00:00+01:00"})));
    class.settle();
    let same = file(&class, json!({}));
    folder(&mut class, same)
        .run(&format!("{PLAN} --now '2030-03-18 12:00'"))
        .clean();
}

#[test]
fn an_hour_that_the_expiry_takes_away_is_a_warning_that_names_both_fields() {
    for (edit, now, start, other_field) in [
        (
            json!({"expiresAt": "2030-03-15T00:00:00Z"}),
            TODAY,
            "expiresAt: is Fri 2030-03-15 01:00 (Europe/Berlin), before the last stop",
            "schedule.until",
        ),
        (
            json!({"users": {"user-02": {"expiresAt": "2030-03-13T12:00:00Z"}}}),
            TODAY,
            "expiresAt (user-02): is Wed 2030-03-13 13:00",
            "schedule.until",
        ),
        (
            json!({"keepOnUntil": "2030-03-15 20:00"}),
            TODAY,
            "keepOnUntil (all 2 users): ExpiresFirst: ",
            "expiresAt, Fri 2030-03-15 19:00",
        ),
        (
            json!({"running": true}),
            "--now '2030-03-15 19:30'",
            "running: is true, but",
            "expiresAt, Fri 2030-03-15 19:00",
        ),
        (
            json!({"schedule": null, "keepOnUntil": "2030-03-15 20:00"}),
            TODAY,
            "keepOnUntil: does nothing",
            "expiresAt",
        ),
    ] {
        let output = plan(edit, now).says(0, &[&format!("warning: {FIELD}.{start}")]);
        assert!(output.stderr.contains(other_field), "{output:?}");
    }
}

#[test]
fn another_spelling_of_the_same_hours_is_no_change() {
    let hours = |start, stop| json!({"schedule": {"timeZone": "Europe/Berlin", "start": start, "stop": stop}});
    let mut class = Class::running(Scene::set(1).with(hours("08:30", "11:00")));
    for (start, stop, summary) in [
        ("8:30 am", "11:00", "Plan: 1 unchanged."),
        ("08:30", "11 am", "Plan: 1 unchanged."),
        ("08:30", "11:30", "Plan: 1 changed, 0 unchanged."),
        ("08:00", "11:00", "Plan: 1 changed, 0 unchanged."),
    ] {
        let edited = file(&class, hours(start, stop));
        let output = folder(&mut class, edited).run(&format!("{PLAN} --now '2030-01-01 10:30'"));
        assert!(output.stdout.contains(summary), "{output:?}");
    }
}
