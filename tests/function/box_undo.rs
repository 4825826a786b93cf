//! `keepFor` on one box: resets and expiries that can be taken back.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::proto::Severity;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{DELETE_AT, LiveBox, Scene, UPSTREAM_KEYS};
use testkit::provider::Call::*;

const IN_THREE_DAYS: &str = "2030-01-04T09:00:00Z";
const THREE_DAYS: i64 = 72 * 60;

fn guarded() -> Scene {
    Scene::upbox().with(json!({"keepFor": "72h"}))
}

fn past_expiry() -> Value {
    json!({"expiresAt": "2030-01-01T08:30:00Z", "onExpiry": "Delete"})
}

/// Whether each instance runs, the oldest first.
fn running(live: &LiveBox) -> Vec<bool> {
    live.disks().values().map(|it| it.is_running).collect()
}

#[test]
fn a_reset_stops_the_old_disk_and_says_once_when_it_goes() {
    for scene in guarded().in_both_apis() {
        let mut live = LiveBox::running(scene);
        let old = live.instance_id();
        live.scene.edit(json!({"resetCount": 1}));
        let mut warnings = 0;
        let answer = live.settle_watching(|it| {
            let events = it.events().into_iter();
            warnings += events
                .filter(|&it| it == (Severity::Warning, "DeletionScheduled"))
                .count();
        });
        assert_eq!((running(&live), warnings), (vec![false, true], 1));
        assert!(answer.is_ready() && answer.faults().is_empty());
        assert_eq!(
            answer.status["retiredDisks"],
            json!([{"resetCount": 0, "instanceId": old, "deleteAt": IN_THREE_DAYS}])
        );
        assert_eq!(
            answer.message("Retired"),
            "the disk that the box had at resetCount 0 is deleted at 2030-01-04T09:00:00Z; \
             set resetCount to 0 to have it back"
        );

        assert_eq!(
            live.wait(THREE_DAYS - 1).ttl().map(|it| it <= 60),
            Some(true)
        );
        assert_eq!(running(&live), [false, true]);
        let answer = live.wait(1);
        assert_eq!(running(&live), [true]);
        assert_eq!(answer.keys(), UPSTREAM_KEYS.map(|it| format!("{it}-r1")));
        assert_eq!(answer.condition("Retired"), ("False", "NothingRetired"));
    }
}

#[test]
fn setting_the_count_back_gives_the_old_disk_and_retires_the_new_one() {
    for scene in guarded().in_both_apis() {
        let mut live = LiveBox::running(scene);
        let old = live.instance_id();
        live.edit(json!({"resetCount": 1}));
        live.wait(60);
        let answer = live.edit(json!({"resetCount": null}));
        assert_eq!(answer.status["instanceId"], old);
        assert_eq!(
            (running(&live), answer.faults()),
            (vec![true, false], vec![])
        );
        assert_eq!(
            answer.status["retiredDisks"][0]["deleteAt"],
            "2030-01-04T10:00:00Z"
        );

        let answer = live.wait(2 * THREE_DAYS);
        assert_eq!((running(&live), answer.is_ready()), (vec![true], true));
        assert_eq!(answer.status["instanceId"], old);
    }
}

#[test]
fn each_of_two_resets_has_its_own_time_and_either_can_be_undone() {
    let mut live = LiveBox::running(guarded());
    let mut ids = vec![json!(live.instance_id())];
    for count in [1, 2] {
        ids.push(live.edit(json!({"resetCount": count})).status["instanceId"].take());
        live.wait(60);
    }
    assert_eq!(
        live.settle().status["retiredDisks"],
        json!([
            {"resetCount": 0, "instanceId": ids[0], "deleteAt": IN_THREE_DAYS},
            {"resetCount": 1, "instanceId": ids[1], "deleteAt": "2030-01-04T10:00:00Z"},
        ])
    );
    for count in [1, 0, 2] {
        let answer = live.edit(json!({"resetCount": count}));
        assert_eq!(answer.status["instanceId"], ids[count]);
        assert_eq!(running(&live), [0, 1, 2].map(|it| it == count));
    }
}

#[test]
fn a_reset_or_its_undo_at_any_moment_of_a_creation_keeps_what_was_launched() {
    for rounds in 0..12 {
        let work = |live: &mut LiveBox| {
            for _ in 0..rounds {
                live.reconcile();
                live.step(|_| true);
            }
        };
        let mut live = LiveBox::new(guarded());
        for count in [1, 0] {
            work(&mut live);
            live.scene.edit(json!({"resetCount": count}));
        }
        let answer = live.settle();
        assert!(!live.take_calls().contains(&Terminate), "after {rounds}");
        let running = running(&live).into_iter().filter(|&it| it);
        assert_eq!(
            (running.count(), answer.is_ready()),
            (1, true),
            "after {rounds}"
        );
    }
}

#[test]
fn an_expiry_retires_the_disk_until_the_time_is_moved_or_runs_out() {
    for scene in guarded().in_both_apis() {
        let mut live = LiveBox::running(scene);
        let id = live.instance_id();
        let answer = live.edit(past_expiry());
        assert_eq!(live.take_calls(), [Stop]);
        assert_eq!(
            [&answer.status["phase"], &answer.status["deleteAt"]],
            ["Retired", IN_THREE_DAYS]
        );
        assert!(answer.is_ready());

        let answer = live.edit(json!({"expiresAt": "2030-02-01T00:00:00Z"}));
        assert_eq!(live.take_calls(), [Start]);
        assert_eq!(answer.status["instanceId"], id);
        assert_eq!(answer.status["deleteAt"], Value::Null);
        live.wait(2 * THREE_DAYS);
        assert_eq!(live.take_calls(), []);

        live.edit(past_expiry());
        assert_eq!(live.wait(THREE_DAYS).status["phase"], "Expired");
        assert_eq!(live.take_calls(), [Stop, Terminate]);
    }
}

#[test]
fn the_time_counts_from_when_the_function_first_sees_the_expiry() {
    let expiry = json!({"expiresAt": "2030-01-01T10:00:00Z", "onExpiry": "Delete"});
    let mut live = LiveBox::running(guarded().with(expiry));
    let answer = live.wait(2 * THREE_DAYS);
    assert_eq!(answer.status["deleteAt"], "2030-01-10T09:00:00Z");
    assert_eq!(live.take_calls(), [Stop]);
}

#[test]
fn an_undo_that_comes_while_the_function_is_down_past_the_deadline_still_works() {
    let mut live = LiveBox::running(guarded());
    let old = live.instance_id();
    live.edit(json!({"resetCount": 1}));
    live.scene.edit(json!({"resetCount": 0}));
    assert_eq!(live.wait(2 * THREE_DAYS).status["instanceId"], old);
    assert_eq!(running(&live), [true, false]);
}

#[test]
fn the_edit_that_does_the_harm_cannot_lift_the_guard() {
    for harm in [json!({"resetCount": 1}), past_expiry()] {
        for keep_for in [Value::Null, json!("1m"), json!("0s")] {
            let mut live = LiveBox::running(guarded());
            live.scene.edit(harm.clone());
            live.edit(json!({"keepFor": keep_for}));
            let first = live.disks().into_values().next().unwrap();
            assert_eq!(
                first.delete_at,
                IN_THREE_DAYS.parse().ok(),
                "{harm} {keep_for}"
            );
        }
    }
}

#[test]
fn an_edit_of_its_own_lifts_the_guard() {
    let mut live = LiveBox::running(guarded());
    live.edit(json!({"keepFor": "0s"}));
    assert_eq!(live.take_calls(), []);
    live.edit(json!({"resetCount": 1}));
    assert_eq!(running(&live), [true]);
}

#[test]
fn durations_are_read_as_people_type_them() {
    for text in [
        "72h", "3d", "3D", " 3 days ", "2d24h", "4320m", "72 hours", "P3D",
    ] {
        let mut live = LiveBox::running(Scene::upbox().with(json!({"keepFor": text})));
        assert_eq!(
            live.edit(past_expiry()).status["deleteAt"],
            IN_THREE_DAYS,
            "{text}"
        );
    }
}

#[test]
fn a_wrong_duration_is_named_and_shortens_nothing() {
    for text in ["72", "3M", "3ms", "-1h", "three days", "1 month", "366d"] {
        let mut live = LiveBox::running(guarded());
        live.edit(json!({"resetCount": 1}));
        let answer = live.edit(json!({"keepFor": text}));
        assert_eq!(answer.faults(), [(InvalidDuration, "keepFor")], "{text}");
        assert_eq!(answer.status["retiredDisks"][0]["deleteAt"], IN_THREE_DAYS);

        live.edit(past_expiry());
        live.wait(10 * THREE_DAYS);
        assert_eq!(running(&live), [false], "{text}");
    }
}

#[test]
fn the_annotation_moves_the_time_and_a_mistyped_one_deletes_nothing() {
    let mut live = LiveBox::running(guarded());
    live.edit(json!({"resetCount": 1}));
    let annotate = |live: &mut LiveBox, time: &str| {
        live.tamper(
            "instance",
            json!({"metadata": {"annotations": {DELETE_AT: time}}}),
        );
        live.wait(2 * THREE_DAYS)
    };
    let answer = annotate(&mut live, "2030-02-01T01:00:00+01:00");
    assert_eq!(
        answer.status["retiredDisks"][0]["deleteAt"],
        "2030-02-01T00:00:00Z"
    );
    let answer = annotate(&mut live, "2030-01-02");
    assert_eq!(answer.faults(), [(InvalidExpiry, "spec.resourceRefs")]);
    assert_eq!(running(&live), [false, true]);
    annotate(&mut live, "2030-01-02T00:00:00Z");
    assert_eq!(running(&live), [true]);
}

#[test]
fn a_restore_keeps_the_time_and_the_undo() {
    let mut live = LiveBox::running(guarded());
    let old = live.instance_id();
    live.edit(json!({"resetCount": 1}));
    live.wait(60);
    live.restore();
    assert_eq!(
        live.settle().status["retiredDisks"][0]["deleteAt"],
        IN_THREE_DAYS
    );

    live.restore();
    assert_eq!(
        live.edit(json!({"resetCount": 0})).status["instanceId"],
        old
    );
    live.wait(2 * THREE_DAYS);
    assert_eq!(live.settle().status["instanceId"], old);
    assert_eq!(running(&live), [true]);
}
