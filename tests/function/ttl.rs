//! When a box and a set ask to be called again.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, LiveBox, Scene};
use testkit::provider::{MISSING_TYPE, Version};

const TEN_MINUTES: Option<i64> = Some(600);

/// With no event, the function is not called before its TTL is up. So until then, the passing of
/// time must change nothing in its answer.
#[track_caller]
pub fn assert_nothing_is_due_within_the_ttl(scene: &Scene) {
    let answer = scene.call();
    // A time that this answer writes down is read back by the reconcile that the write causes.
    let stored = |key| scene.observed.get(key).unwrap_or(&Value::Null);
    let writes_a_time = answer.resources.iter().any(|(key, it)| {
        let annotations = it["metadata"]["annotations"].as_object().into_iter();
        // A second resize writes its time too, which may round to that of the first.
        let types = [it, stored(key)].map(|it| it["spec"]["forProvider"]["instanceType"].as_str());
        matches!(types, [Some(new), Some(old)] if new != old)
            || annotations.flatten().any(|(name, value)| {
                let is_time = value
                    .as_str()
                    .is_some_and(|it| it.parse::<Timestamp>().is_ok());
                is_time && stored(key)["metadata"]["annotations"][name] != *value
            })
    });
    let Some(ttl) = answer.ttl().filter(|&it| it > 15 && !writes_a_time) else {
        return;
    };
    let mut later = scene.clone();
    later.now += SignedDuration::from_secs(ttl - 1);
    let whole = |it: &Answer| json!([it.resources, it.status, it.conditions(), it.is_ready()]);
    let changes = json_patch::diff(&whole(&answer), &whole(&later.call()));
    assert!(changes.is_empty(), "within a TTL of {ttl} s: {changes:#}");
}

/// Gives an XR one of Crossplane's conditions, as it was set this many seconds ago.
fn set_false(scene: &mut Scene, kind: &str, seconds_ago: i64) {
    let time = (scene.now - SignedDuration::from_secs(seconds_ago)).to_string();
    let conditions = scene.xr["status"]["conditions"].as_array_mut().unwrap();
    conditions.retain(|it| it["type"] != kind);
    conditions.push(json!({"type": kind, "status": "False", "lastTransitionTime": time}));
}

#[test]
fn a_settled_box_and_its_share_of_the_set_cost_at_most_sixty_writes_an_hour() {
    let full = (Scene::set(1).with_dns(Version::V2).with_password())
        .with(json!({"stableAddress": true, "openPorts": [80, 8080, 9090]}));
    for (scene, is_plain) in [(Scene::set(1), true), (full, false)] {
        let mut class = Class::running(scene);
        for running in [true, false] {
            assert_eq!(class.edit(json!({"running": running})).ttl(), TEN_MINUTES);
            let upbox = class.box_of("user-01").reconcile();
            assert_eq!(upbox.ttl() == TEN_MINUTES, is_plain);
            let writes = (upbox.resources.len() as i64 + 2) * 3600 / upbox.ttl().unwrap() + 6;
            assert!(writes <= 60, "{writes}");
        }
    }
}

#[test]
fn an_open_breaker_causes_polling_only_until_its_cooldown_is_over() {
    let mut class = Class::running(Scene::set(2));
    for (age, expected) in [
        (-60, [Some(5), Some(15)]),
        (0, [Some(5), Some(15)]),
        (300, [Some(5), Some(15)]),
        (320, [TEN_MINUTES; 2]),
    ] {
        set_false(&mut class.scene, "Responsive", age);
        let set = class.reconcile();
        let upbox = class.box_of("user-01");
        set_false(&mut upbox.scene, "Responsive", age);
        assert_eq!([set.ttl(), upbox.reconcile().ttl()], expected, "{age}");
    }
}

#[test]
fn a_set_polls_while_its_boxes_start_and_a_large_one_more_slowly() {
    let ttls = [5, 200].map(|users| Scene::set(users).call().ttl());
    assert_eq!(ttls, [Some(5), Some(20)]);
}

#[test]
fn a_set_polls_for_an_unready_box_whatever_its_breaker_says_but_not_for_ever() {
    let mut class = Class::running(Scene::set(2));
    set_false(&mut class.scene, "Responsive", 7200);
    for (age, expected) in [(1, Some(5)), (300, Some(5)), (320, TEN_MINUTES)] {
        set_false(&mut class.box_of("user-01").scene, "Ready", age);
        assert_eq!(class.reconcile().ttl(), expected, "{age}");
    }
}

#[test]
fn a_bad_key_causes_no_polling() {
    let mut class = Class::running(Scene::set(2));
    for user in ["user-01", "user-03"] {
        let answer = class.edit(json!({"users": {user: {"publicKey": "ssh-ed25519 AAAA"}}}));
        assert_eq!(answer.ttl(), TEN_MINUTES, "{user}");
        assert_eq!(class.box_of("user-01").reconcile().ttl(), TEN_MINUTES);
    }
}

/// The example alerts look back 13 minutes for a call that counted the problem or the disk.
#[test]
fn what_has_an_alert_is_called_every_ten_minutes() {
    for edit in [
        json!({"amiId": "ami-0fedcba9876543210"}),
        json!({"instanceType": MISSING_TYPE}),
        json!({"resetCount": 1}),
    ] {
        let mut class =
            Class::running(Scene::set(1).with(json!({"keepFor": "3d", "stableAddress": true})));
        class.edit(edit.clone());
        let set = class.wait(30);
        let upbox = class.box_of("user-01").reconcile();
        assert_eq!([set.ttl(), upbox.ttl()], [TEN_MINUTES; 2], "{edit}");
    }
}

#[test]
fn a_running_box_does_not_poll_for_a_secret_that_has_gone() {
    let mut live = LiveBox::running(Scene::upbox().with_password());
    live.scene.cluster.pop();
    assert_eq!(live.reconcile().ttl(), TEN_MINUTES);
}

#[test]
fn a_box_that_never_sees_its_edit_is_not_polled_for_for_ever() {
    let mut class = Class::running(Scene::set(1));
    let upbox = &mut class.box_of("user-01").scene.xr;
    upbox["metadata"]["generation"] = 2.into();
    upbox["status"]["conditions"] =
        json!([{"type": "Ready", "status": "True", "observedGeneration": 1}]);
    for (age, expected) in [(1, Some(5)), (320, TEN_MINUTES)] {
        set_false(&mut class.scene, "Ready", age);
        assert_eq!(class.reconcile().ttl(), expected, "{age}");
    }
}

#[test]
fn a_box_polls_for_a_provider_that_is_not_installed() {
    let mut scene = Scene::upbox().with_dns(Version::V2);
    (scene.cluster).retain(|it| it["kind"] != "CustomResourceDefinition");
    assert_eq!(LiveBox::new(scene).settle().ttl(), Some(15));
}

#[test]
fn every_wait_of_a_box_ends_on_time() {
    let start = Scene::upbox();
    let in_minutes = |minutes| start.after(minutes).to_string();
    let hours = json!({"timeZone": "UTC", "start": "01:10", "stop": "02:20"});
    for (first, then) in [
        (json!({"bootScript": "true"}), json!({"running": false})),
        (json!({}), json!({"size": "large"})),
        (json!({}), json!({"expiresAt": in_minutes(90)})),
        (json!({"keepFor": "45m"}), json!({"resetCount": 1})),
        (
            json!({"schedule": hours}),
            json!({"keepOnUntil": in_minutes(100)}),
        ),
    ] {
        let mut live = LiveBox::new(start.clone().with(first));
        live.settle();
        live.edit(then);
        for _ in 0..24 {
            assert_nothing_is_due_within_the_ttl(&live.scene);
            live.wait(7);
        }
    }
}
