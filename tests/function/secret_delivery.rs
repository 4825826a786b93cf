//! The values of `envSecretRef` stay in their Secret. `tests/cli/sync.rs` delivers them.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, LiveBox, OTHER_KEY, Scene, incompressible, secret};
use testkit::provider::Call::*;

const VALUE: &str = "example-token";

fn class() -> Scene {
    Scene::set(2).with_secret(&[("TOKEN", VALUE)])
}

#[test]
fn a_class_is_ready_with_none_of_them_in_any_object_and_names_the_command() {
    let scene = class().with(json!({"additionalPublicKeys": [OTHER_KEY], "bootScript": "true"}));
    for (scene, command) in scene
        .in_both_apis()
        .into_iter()
        .zip(["sync class`", "sync class -n labs`"])
    {
        let mut class = Class::running(scene);
        let answer = class.settle();
        assert_eq!(
            answer.faults(),
            [
                (SyncRequired, "users.user-01"),
                (SyncRequired, "users.user-02")
            ]
        );
        assert!(answer.message("SpecApplied").contains(command));
        assert!(!json!(class.objects()).to_string().contains(VALUE));
    }
}

#[test]
fn the_user_data_is_the_same_whatever_the_values_and_however_long_they_are() {
    let instance = |value: &str| {
        Scene::upbox()
            .with_secret(&[("TOKEN", value)])
            .call()
            .resources
            .remove("instance")
    };
    assert_eq!(instance(VALUE), instance(&incompressible(60_000)));
    let answer = Scene::upbox()
        .with_secret(&[("TOKEN", &"x".repeat(70_000))])
        .call();
    assert_eq!(answer.faults(), [(InvalidSecret, "envSecretRef")]);
}

#[test]
fn a_box_that_waits_for_them_asks_for_sync_even_once_the_secret_is_out_of_the_spec() {
    let mut live = LiveBox::running(Scene::upbox().with_secret(&[("TOKEN", VALUE)]));
    assert_eq!(
        live.edit(json!({"envSecretRef": null})).faults(),
        [(SyncRequired, "envSecretRef")]
    );
    let over = json!({"expiresAt": live.scene.now.to_string()});
    assert_eq!(live.edit(over).faults(), []);
}

#[test]
fn a_class_with_no_trainers_key_builds_no_instance_until_it_has_one_or_asks_for_user_data() {
    for remedy in [
        json!({"additionalPublicKeys": [OTHER_KEY]}),
        json!({"envSecretRef": {"delivery": "UserData"}}),
    ] {
        let mut class =
            Class::new(class().with(json!({"additionalPublicKeys": ["# mine, later"]})));
        let answer = class.settle();
        assert_eq!(answer.condition("Valid"), ("False", "NoTrainerKey"));
        assert!(!answer.is_ready() && class.disks().is_empty());
        assert!(class.edit(remedy).is_ready());
    }
}

#[test]
fn a_box_that_has_them_in_its_user_data_keeps_it_and_is_not_reset_into_one_that_nobody_can_reach() {
    let mut class = Class::running(class().with(json!({"envSecretRef": {"delivery": "UserData"}})));
    let before = class.box_of("user-01").settle().resources;
    assert_eq!(
        class
            .edit(json!({"envSecretRef": {"delivery": null}}))
            .faults(),
        []
    );
    assert_eq!(class.box_of("user-01").settle().resources, before);

    class.edit(json!({"resetCount": 1}));
    let live = class.box_of("user-01");
    assert_eq!(
        live.settle().faults(),
        [
            (NoTrainerKey, "additionalPublicKeys"),
            (EditPostponed, "resetCount")
        ]
    );
    class.edit(json!({"additionalPublicKeys": [OTHER_KEY]}));
    assert!(class.box_of("user-01").take_calls().contains(&Launch));
}

#[test]
fn a_receipt_of_version_0_1_still_counts() {
    let mut live = LiveBox::running(Scene::upbox());
    live.scene = live.scene.with_secret(&[("A", "second")]);
    assert_eq!(live.settle().faults(), [(SyncRequired, "envSecretRef")]);
    let key = format!(
        "upbox.aws.platform.upbound.io/synced-{}",
        live.instance_id()
    );
    live.scene.xr["metadata"]["annotations"][key] = json!("79042a2c5eefd78e-a442985fca68b857");
    assert_eq!(live.settle().faults(), []);
    live.scene.cluster[1] = secret(&[("A", "third")]);
    assert_eq!(live.settle().faults(), [(ResetRequired, "spec.parameters")]);
}
