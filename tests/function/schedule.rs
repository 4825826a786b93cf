//! A box and a class that sleep and wake. Scenes begin on a Tuesday, at 10:00 in Berlin.

use function_upbox::api::Reason::*;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Dialect, LiveBox, Scene};
use testkit::provider::Call::*;

const EVENING: &str = "2030-01-01T19:00:00+01:00";
const MORNING: &str = "2030-01-02T08:30:00+01:00";
const UNTIL_EVENING: i64 = 9 * 60;
const NIGHT: i64 = 13 * 60 + 30;

fn hours() -> Value {
    json!({"schedule": {"timeZone": "Europe/Berlin", "start": "08:30", "stop": "19:00"}})
}

fn outlook(status: &Value) -> Value {
    json!([status["phase"], status["nextAction"], status["nextChange"]])
}

#[test]
fn a_box_sleeps_and_wakes_and_is_ready_in_both() {
    for scene in Scene::upbox().with(hours()).in_both_apis() {
        let mut live = LiveBox::running(scene);
        let awake = live.wait(UNTIL_EVENING - 1);
        assert_eq!(outlook(&awake.status), json!(["Running", "Stop", EVENING]));
        assert_eq!(
            awake.message("Active"),
            format!("the box stops at {EVENING}")
        );

        live.scene.now = live.scene.after(1);
        assert!(!live.scene.call().is_ready());
        let asleep = live.settle();
        assert_eq!(
            outlook(&asleep.status),
            json!(["Stopped", "Start", MORNING])
        );
        assert!(asleep.is_ready() && asleep.message("Active").contains("by its schedule"));
        assert_eq!(live.take_calls(), [Stop]);

        let awake = live.wait(NIGHT);
        assert!(awake.is_ready() && awake.status["phase"] == "Running");
        assert_eq!(live.take_calls(), [Start]);
    }
}

#[test]
fn within_its_window_a_new_box_differs_only_by_user_data_that_changes_its_apt_timers() {
    let mut resources = Scene::upbox().with(hours()).call().resources;
    let instance = &mut resources.get_mut("instance").unwrap()["spec"]["forProvider"];
    let user_data = instance
        .as_object_mut()
        .unwrap()
        .remove("userData")
        .unwrap();
    assert!(user_data.as_str().unwrap().contains("Persistent=false"));
    assert_eq!(resources, Scene::upbox().call().resources);
}

/// Crossplane waits up to a tenth longer than the TTL.
#[test]
fn a_box_and_a_set_are_called_within_seconds_of_a_change() {
    let mut class = Class::running(Scene::set(1).with(hours()));
    let own_hours = json!({"users": {"user-01": hours()}});
    let mut one_user = Class::running(Scene::set(1).with(own_hours));
    class.observe();
    one_user.observe();
    let due: jiff::Timestamp = EVENING.parse().unwrap();
    for mut scene in [
        class.box_of("user-01").scene.clone(),
        class.scene,
        one_user.scene,
    ] {
        for early in [1, 7, 59, 61, 200, 599, 650, 3599, 3900] {
            scene.now = due - jiff::SignedDuration::from_secs(early);
            while scene.now < due {
                scene.now += jiff::SignedDuration::from_millis(scene.call().ttl().unwrap() * 1100);
            }
            assert!(scene.now.duration_since(due).as_secs() <= 6, "{early}");
            assert!(!scene.call().is_ready());
        }
    }
}

#[test]
fn a_box_whose_secret_crossplane_v1_never_delivers_is_still_called_to_sleep() {
    let mut live = LiveBox::running(Scene::upbox().with(hours()));
    live.scene.dialect = Dialect::V1;
    let answer = live.edit(json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}));
    assert!(answer.ttl().is_some());
}

#[test]
fn expiry_wins_over_running_over_keep_on_until_over_the_schedule() {
    let mut live = LiveBox::running(Scene::upbox().with(hours()));
    live.wait(UNTIL_EVENING);
    let late = "2030-01-01T23:00:00+01:00";
    for (edit, expected, said) in [
        (
            json!({"keepOnUntil": "2030-01-01 23:00"}),
            json!(["Running", "Stop", late]),
            "stops at",
        ),
        (
            json!({"keepOnUntil": "2030-01-02T08:00:00Z"}),
            json!(["Running", "Stop", "2030-01-02T19:00:00+01:00"]),
            "stops at",
        ),
        (
            json!({"expiresAt": late}),
            json!(["Running", "Stop", late]),
            "stops at",
        ),
        (
            json!({"running": false}),
            json!(["Stopped", null, null]),
            "remove running",
        ),
        (
            json!({"running": null, "keepOnUntil": null}),
            json!(["Stopped", null, null]),
            "no further start",
        ),
        (
            json!({"running": true}),
            json!(["Running", null, null]),
            "remove running",
        ),
        (
            json!({"expiresAt": "2030-01-01T12:00:00Z"}),
            json!(["Expired", null, null]),
            "expired",
        ),
        (
            json!({"expiresAt": null, "running": null, "schedule": null}),
            json!(["Running", null, null]),
            "",
        ),
    ] {
        let answer = live.edit(edit.clone());
        assert_eq!(outlook(&answer.status), expected, "{edit}");
        assert!(
            answer.is_ready() && answer.message("Active").contains(said),
            "{edit}"
        );
    }
}

#[test]
fn a_box_that_is_powered_off_within_its_window_is_started() {
    let mut live = LiveBox::running(Scene::upbox().with(hours()));
    live.set_state("stopped");
    assert_eq!(live.poll().status["phase"], "Running");
    assert_eq!(live.take_calls(), [Start]);
}

#[test]
fn under_a_wrong_schedule_a_box_stops_as_it_last_said_never_starts_and_still_expires() {
    for minutes in [0, UNTIL_EVENING] {
        let mut live = LiveBox::running(Scene::upbox().with(hours()));
        live.wait(minutes);
        live.take_calls();
        let answer = live.edit(json!({"schedule": {"timeZone": "Europe/Berln"}}));
        assert_eq!(answer.faults(), [(InvalidSchedule, "schedule.timeZone")]);
        assert_eq!(live.take_calls(), []);
        for _ in 0..4 {
            assert_eq!(live.wait(12 * 60).status["phase"], "Stopped");
        }
        assert_eq!(
            live.take_calls(),
            Vec::from_iter((minutes == 0).then_some(Stop))
        );

        let expired = live.edit(json!({"expiresAt": "2030-01-01T12:00:00Z"}));
        assert_eq!(expired.status["phase"], "Expired");
    }
}

#[test]
fn a_class_sleeps_by_its_schedule_and_each_user_may_differ() {
    let users = json!({
        "user-02": {"schedule": {"stop": "21:00"}},
        "user-03": {"keepOnUntil": "2030-01-01 23:00"},
        "user-04": {"schedule": {"timeZone": "Europe/London"}},
    });
    for scene in Scene::set(4)
        .with(hours())
        .with(json!({"users": users}))
        .in_both_apis()
    {
        let mut class = Class::running(scene);
        let answer = class.wait(UNTIL_EVENING);
        assert!(answer.is_ready());
        assert_eq!(outlook(&answer.status), json!([null, "Start", MORNING]));
        let boxes = answer.status["boxes"].as_object().unwrap().values();
        assert_eq!(
            Vec::from_iter(boxes.map(outlook)),
            [
                json!(["Stopped", "Start", MORNING]),
                json!(["Running", "Stop", "2030-01-01T21:00:00+01:00"]),
                json!(["Running", "Stop", "2030-01-01T23:00:00+01:00"]),
                json!(["Running", "Stop", "2030-01-01T19:00:00+00:00"]),
            ]
        );
    }
}

#[test]
fn of_the_sets_and_the_users_keep_on_until_the_later_counts() {
    let (early, late) = ("2030-01-01T21:30:00Z", "2030-01-01 23:00");
    for (set, user) in [(early, late), (late, early)] {
        let edit = json!({"keepOnUntil": set, "users": {"user-01": {"keepOnUntil": user}}});
        let answer = Scene::set(1).with(hours()).with(edit).call();
        assert_eq!(answer.parameters("user-01")["keepOnUntil"], late);
    }
}

#[test]
fn a_wrong_schedule_does_not_bring_back_a_users_old_keep_on_until() {
    let edit = json!({"keepOnUntil": "2030-01-01 23:00", "users": {"user-01": {"keepOnUntil": "2029-12-31 23:00"}}});
    let mut class = Class::running(Scene::set(1).with(hours()).with(edit));
    class.wait(UNTIL_EVENING);
    class.edit(json!({"schedule": {"days": "Mnday"}}));
    assert_eq!(class.box_of("user-01").take_calls(), []);
}

#[test]
fn with_a_wrong_schedule_a_class_goes_on_by_its_last_good_one() {
    for (edit, field) in [
        (json!({"schedule": {"stop": "25:00"}}), "schedule.stop"),
        (
            json!({"users": {"user-01": {"schedule": {"start": "19:00"}}}}),
            "users.user-01.schedule.stop",
        ),
        (json!({"keepOnUntil": "tonight"}), "keepOnUntil"),
    ] {
        let mut class = Class::running(Scene::set(1).with(hours()));
        assert_eq!(class.edit(edit).faults(), [(InvalidSchedule, field)]);
        assert_eq!(class.box_of("user-01").take_calls(), []);
        class.wait(UNTIL_EVENING);
        class.wait(NIGHT);
        assert_eq!(class.box_of("user-01").take_calls(), [Stop, Start]);
    }
}

#[test]
fn a_retired_box_does_not_wake() {
    let scene = Scene::set_of(&["user-01", "user-02"]).with(hours());
    let mut class = Class::running(scene.with(json!({"keepFor": "72h"})));
    class.edit(json!({"users": {"user-01": null, "user-02": {"resetCount": 1}}}));
    class.wait(UNTIL_EVENING);
    class.boxes.values_mut().for_each(|it| _ = it.take_calls());
    let answer = class.wait(NIGHT);
    assert_eq!(
        outlook(&answer.status["boxes"]["user-01"]),
        json!(["Retired", null, null])
    );
    assert_eq!(class.box_of("user-01").take_calls(), []);
    assert_eq!(class.box_of("user-02").take_calls(), [Start]);
}

#[test]
fn a_box_and_its_set_say_when_the_schedule_never_starts_it() {
    let april = json!({"from": "2030-04-08", "until": "2030-04-12"});
    let march_ends = "2030-03-15T19:00:00+01:00";
    for (edit, field) in [
        (
            json!({"schedule": april, "expiresAt": march_ends}),
            Some("expiresAt"),
        ),
        // It runs while the trainer tries it, and never for the class.
        (
            json!({"schedule": april, "expiresAt": march_ends, "keepOnUntil": "2030-01-01 13:00"}),
            Some("expiresAt"),
        ),
        (
            json!({"schedule": {"days": "Fri"}, "expiresAt": "2030-01-03T12:00:00Z"}),
            Some("expiresAt"),
        ),
        (
            json!({"schedule": {"until": "2029-12-14"}, "expiresAt": march_ends}),
            Some("schedule.until"),
        ),
        (
            json!({"schedule": april, "expiresAt": "2030-04-08T08:31:00+02:00"}),
            None,
        ),
        (
            json!({"schedule": april, "expiresAt": march_ends, "running": true}),
            None,
        ),
        (
            json!({"schedule": {"until": "2029-12-31"}, "keepOnUntil": "2030-01-01 13:00"}),
            None,
        ),
    ] {
        let mut class = Class::new(Scene::set(1).with(hours()).with(edit.clone()));
        let (set, upbox) = (class.settle(), class.box_of("user-01").settle());
        assert_eq!(
            upbox.faults(),
            Vec::from_iter(field.map(|it| (NeverStarts, it))),
            "{edit}"
        );
        let valid = field.map_or(("True", "Valid"), |_| ("False", "NeverStarts"));
        assert_eq!(
            [set.condition("Valid"), upbox.condition("Valid")],
            [valid; 2]
        );
        assert!(set.fatal().is_none() && upbox.keys().contains(&"instance"));
    }
}

#[test]
fn a_class_that_has_run_its_course_has_no_problem() {
    let times = json!({"schedule": {"from": "2030-01-01", "until": "2030-01-01"}, "expiresAt": "2030-01-02T12:00:00Z"});
    let mut live = LiveBox::running(Scene::upbox().with(hours()).with(times));
    live.wait(10 * 60);
    live.restore();
    assert_eq!(live.settle().faults(), []);
    for phase in ["Stopped", "Expired"] {
        let answer = live.wait(10 * 60);
        assert_eq!(
            (answer.faults(), &answer.status["phase"]),
            (Vec::new(), &json!(phase))
        );
    }
}

#[test]
fn a_box_says_when_its_expiry_wins_over_an_extension() {
    let mut live = LiveBox::running(
        Scene::upbox()
            .with(hours())
            .with(json!({"expiresAt": EVENING})),
    );
    let answer = live.edit(json!({"keepOnUntil": "2030-01-01 20:00"}));
    assert_eq!(answer.condition("SpecApplied"), ("False", "ExpiresFirst"));
    assert!(
        answer.is_ready()
            && answer
                .message("SpecApplied")
                .contains("expiresAt, Tue 2030-01-01 19:00")
    );
    assert_eq!(live.wait(UNTIL_EVENING).status["phase"], "Expired");
    assert_eq!(live.wait(60).faults(), []);
    let answer = live.edit(json!({"running": true}));
    assert!(
        answer
            .message("Active")
            .ends_with("running is true, but expiresAt wins")
    );
}

#[test]
fn a_minute_short_of_a_day_is_the_whole_day() {
    for (start, stop) in [
        ("00:00", "23:59"),
        ("12 am", "11:59 pm"),
        ("08:00", "07:59"),
    ] {
        let scene = Scene::upbox()
            .with(hours())
            .with(json!({"schedule": {"start": start, "stop": stop}}));
        let answer = LiveBox::running(scene).settle();
        assert_eq!(
            (outlook(&answer.status), answer.faults()),
            (json!(["Running", null, null]), Vec::new())
        );
    }
}

#[test]
fn a_stop_that_may_be_that_evening_or_the_next_morning_is_refused() {
    for (start, stop, is_clear) in [
        (json!("6 pm"), json!(10), false),
        (json!("6 pm"), json!("10:30"), false),
        (json!("6pm"), json!("12"), false),
        (json!("18:00"), json!(11), false),
        (json!("6 pm"), json!("10 pm"), true),
        (json!("6 pm"), json!("10 a.m."), true),
        (json!("6 pm"), json!("22:00"), true),
        (json!("18:00"), json!("10:00"), true),
        (json!("9 am"), json!(12), true),
    ] {
        let edit = json!({"schedule": {"start": start, "stop": stop}});
        let answer = Scene::upbox().with(hours()).with(edit.clone()).call();
        let expected = (!is_clear).then_some((InvalidSchedule, "schedule.stop"));
        assert_eq!(answer.faults(), Vec::from_iter(expected), "{edit}");
    }
}
