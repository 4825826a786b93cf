//! The policy in a set's step, how boxes are counted, and what a set says of its cost.

use function_upbox::api::Reason::*;
use function_upbox::function;
use serde_json::{Value, json};
use testkit::crossplane::{AMI, Class, LiveBox, Scene, patch, public_key};

use crate::policy_boxes::{breaches, everywhere, limits};

fn at_most(boxes: usize) -> Value {
    json!({"limits": {"maxBoxes": boxes}})
}

fn user(name: &str) -> Value {
    json!({"users": {name: {"publicKey": public_key(name)}}})
}

/// The XRs of another class, which runs.
fn other_class(scene: &Scene, users: &[&str]) -> Vec<Value> {
    let mut other = Scene::set_of(users).with(json!({"owner": "other"}));
    patch(
        &mut other.xr,
        json!({"metadata": {"name": "other", "uid": "uid-of-the-other"}}),
    );
    if let Some(namespace) = scene.xr["metadata"]["namespace"].as_str() {
        other = other.in_namespace(namespace);
    }
    Class::running(other).objects()
}

#[test]
fn a_set_beyond_a_limit_composes_no_box_and_says_so_once() {
    for (edit, field, _) in breaches() {
        for scene in everywhere(Scene::set(3).with(edit.clone()).with_policy(limits())) {
            let answer = scene.call();
            assert_eq!(
                (answer.fatal(), answer.keys(), answer.is_ready()),
                (None, vec![], false)
            );
            assert_eq!(answer.faults(), [(RefusedByPolicy, field)]);
            assert_eq!(
                answer.status["boxes"]["user-03"]["problem"],
                "RefusedByPolicy"
            );
        }
    }
}

#[test]
fn one_user_beyond_a_limit_holds_nobody_else_up() {
    for (edit, field, _) in breaches() {
        let answer = Scene::set(2)
            .with(json!({"users": {"user-02": edit}}))
            .with_policy(limits())
            .call();
        assert_eq!(answer.keys(), ["upbox-user-01"]);
        assert_eq!(
            answer.faults(),
            [(RefusedByPolicy, &*format!("users.user-02.{field}"))]
        );
    }
}

#[test]
fn an_edit_of_a_set_is_held_by_its_boxes_and_said_on_the_set() {
    let mut class = Class::running(Scene::set(2).with_policy(limits()));
    let answer = class.edit(json!({"diskGiB": 500}));
    assert_eq!(
        answer.faults(),
        [
            (RefusedByPolicy, "users.user-01"),
            (RefusedByPolicy, "users.user-02")
        ]
    );
    assert!(
        answer
            .message("WithinPolicy")
            .contains("diskGiB: the platform team allows a disk of at most 100 GiB")
    );
}

#[test]
fn a_box_of_a_set_whose_expiry_is_patched_to_nonsense_still_stops() {
    let mut class = Class::running(Scene::set(1).with_policy(limits()));
    let live = class.box_of("user-01");
    live.edit(json!({"expiresAt": "never"}));
    assert_eq!(live.wait(14 * 24 * 60).status["phase"], "Expired");
}

#[test]
fn the_room_goes_to_attendees_before_spares_and_never_takes_a_box_away() {
    let scene = Scene::set_of(&["user-02", "user-03"])
        .with_password()
        .with(json!({"spares": 2}));
    let mut class = Class::new(scene.with_policy(at_most(3)));
    let answer = class.settle();
    let made = ["upbox-spare-1", "upbox-user-02", "upbox-user-03"];
    assert_eq!(
        (answer.keys(), answer.faults()),
        (made.to_vec(), vec![(RefusedByPolicy, "users")])
    );
    let message = answer.message("WithinPolicy");
    assert!(
        message.contains("at most 3 boxes") && message.contains("1 of the 4"),
        "{message}"
    );
    assert_eq!(class.edit(user("user-01")).keys(), made);

    class.scene.set_policy(at_most(5));
    assert!(class.settle().is_ready());
    class.scene.set_policy(at_most(1));
    let answer = class.settle();
    assert_eq!(
        (answer.keys().len(), answer.faults()),
        (5, vec![(PredatesLimit, "users")])
    );
    assert!(answer.is_ready());
}

#[test]
fn a_retired_box_counts_so_that_listing_its_user_again_passes_no_limit() {
    let mut class = Class::running(Scene::set_of(&["user-01", "user-02"]).with_policy(at_most(2)));
    class.edit(json!({"users": {"user-02": null}}));
    assert_eq!(
        class.edit(user("user-03")).faults(),
        [(RefusedByPolicy, "users")]
    );
    assert_eq!(
        class.wait(72 * 60).keys(),
        ["upbox-user-01", "upbox-user-03"]
    );
}

#[test]
fn other_classes_count_whether_they_run_are_only_applied_or_have_lost_their_set() {
    for scene in everywhere(Scene::set(3).with_policy(at_most(4))) {
        let other = other_class(&scene, &["user-08", "user-09"]);
        for kinds in [&["Upbox", "UpboxSet"][..], &["UpboxSet"], &["Upbox"]] {
            let mut scene = scene.clone();
            let objects = other
                .iter()
                .filter(|it| kinds.iter().any(|kind| it["kind"] == *kind));
            scene
                .cluster
                .extend(objects.cloned().chain([scene.xr.clone()]));
            assert_eq!(
                scene.call().keys(),
                ["upbox-user-01", "upbox-user-02"],
                "{kinds:?}"
            );
        }
    }
}

#[test]
fn of_two_sets_that_wait_for_the_same_room_the_older_gets_it() {
    let mut scenes = [
        ("older", "2030-01-01T08:00:00Z"),
        ("newer", "2030-01-01T08:00:01Z"),
    ]
    .map(|(name, created)| {
        let mut scene = Scene::set(2)
            .with(json!({"owner": name}))
            .with_policy(at_most(2));
        patch(
            &mut scene.xr,
            json!({"metadata": {"name": name, "creationTimestamp": created}}),
        );
        Class::new(scene)
    });
    let mut made = Vec::new();
    for _ in 0..2 {
        let sets = scenes.each_ref().map(|it| it.scene.xr.clone());
        for class in &mut scenes {
            class.scene.cluster.retain(|it| it["kind"] != "UpboxSet");
            class.scene.cluster.extend(sets.clone());
            class.settle();
            made.push(class.boxes.len());
        }
    }
    assert_eq!(made, [0, 0, 2, 0]);
}

#[test]
fn another_namespace_s_boxes_do_not_count() {
    let mut scene = Scene::set(2).with_policy(at_most(2)).in_namespace("labs");
    let elsewhere = Scene::set(0).in_namespace("other");
    scene.cluster.extend(other_class(&elsewhere, &["user-09"]));
    assert_eq!(scene.call().faults(), []);
}

#[test]
fn a_box_alone_counts_and_of_those_that_wait_the_oldest_is_built() {
    let waiting = |name: &str, created: &str| {
        let mut scene = Scene::upbox().with_policy(at_most(2));
        patch(
            &mut scene.xr,
            json!({"metadata": {"name": name, "creationTimestamp": created}}),
        );
        scene
    };
    let scenes = [
        waiting("later", "2030-01-01T08:00:01Z"),
        waiting("sooner", "2030-01-01T08:00:00Z"),
    ];
    let mut all = other_class(&scenes[0], &["user-09"]);
    all.extend(scenes.iter().map(|it| it.xr.clone()));
    let faults = scenes.map(|mut scene| {
        scene.cluster.extend(all.clone());
        Vec::from_iter(scene.call().problems.into_iter().map(|it| it.reason))
    });
    assert_eq!(faults, [vec![RefusedByPolicy], vec![]]);
}

#[test]
fn a_settled_class_asks_for_nothing_but_the_policy() {
    let mut class = Class::running(Scene::set(2).with_policy(limits()));
    for answer in [class.reconcile(), class.box_of("user-01").reconcile()] {
        let asked = answer.response.requirements.unwrap().resources;
        assert_eq!(Vec::from_iter(asked.keys()), ["upbox-policy"]);
    }
}

#[test]
fn without_the_default_image_only_a_newcomer_is_refused() {
    let scene = Scene::set_of(&["user-01"]).with(json!({"amiId": null}));
    assert!(scene.call().fatal().unwrap().contains("amiId: is required"));
    let mut class = Class::running(scene.with_policy(json!({"defaults": {"amiId": AMI}})));
    class.scene.set_policy(Value::Null);
    assert_eq!(class.edit(json!({"resetCount": 1})).faults(), []);
    let answer = class.edit(user("user-02"));
    assert_eq!(
        (answer.keys(), answer.faults()),
        (vec!["upbox-user-01"], vec![(MissingField, "amiId")])
    );
}

#[test]
fn a_set_writes_no_status_field_that_its_xrd_lacks_during_an_upgrade() {
    let expiry = "2030-01-02T00:00:00Z";
    let mut scene = Class::running(Scene::set(2).with(json!({"expiresAt": expiry}))).scene;
    let mut after = |observed| {
        scene.xr["status"] = observed;
        let status = scene.call().status;
        json!([status["total"], status["running"], status["expiresAt"]])
    };
    assert_eq!(after(json!({"total": 2})), json!([2, null, null]));
    assert_eq!(
        after(json!({"total": 2, "running": 0})),
        json!([2, 2, expiry])
    );
}

#[test]
fn a_set_says_how_many_run_and_when_the_last_expires() {
    let mut class = Class::running(Scene::set(2));
    let mut after = |edit| {
        let status = class.edit(edit).status;
        json!([status["running"], status["expiresAt"]])
    };
    let [sooner, later] = ["2030-01-02T00:00:00Z", "2030-01-03T00:00:00Z"];
    assert_eq!(
        after(json!({"users": {"user-01": {"expiresAt": later}}})),
        json!([2, null])
    );
    assert_eq!(after(json!({"expiresAt": sooner})), json!([2, later]));
    assert_eq!(
        after(json!({"users": {"user-01": {"expiresAt": null, "running": false}}})),
        json!([1, sooner])
    );
}

#[test]
fn a_class_that_the_policy_has_expired_can_be_deleted() {
    let mut class = Class::running(Scene::set(1).with_policy(limits()));
    let answer = class.settle();
    assert_eq!(
        (answer.usage.is_some(), &answer.status["expiresAt"]),
        (true, &json!("2030-01-15T09:00:00Z"))
    );
    assert_eq!(class.wait(14 * 24 * 60).usage, None);
}

#[test]
fn a_class_and_a_box_alone_are_counted_while_they_have_expired_with_a_disk() {
    let is_counted = |scene: &Scene| function::run(scene.request(), scene.now).has_expired_disk;
    for (action, expected) in [("Stop", true), ("Delete", false)] {
        let expiry = json!({"expiresAt": "2030-01-01T10:00:00Z", "onExpiry": action});
        let mut class = Class::running(Scene::set(1).keeping_nothing().with(expiry.clone()));
        let mut alone = LiveBox::running(Scene::upbox().keeping_nothing().with(expiry));
        assert!(!is_counted(&class.scene) && !is_counted(&alone.scene));
        class.wait(60);
        alone.wait(60);
        assert_eq!(
            [is_counted(&class.scene), is_counted(&alone.scene)],
            [expected; 2]
        );
        assert!(!is_counted(&class.box_of("user-01").scene));
    }
}
