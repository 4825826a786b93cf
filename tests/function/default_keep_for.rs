//! With nothing set, what a slip would delete is kept for 72 hours.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, DELETE_AT, LiveBox, Scene, public_key};
use testkit::provider::Call::*;
use testkit::provider::Kind;

const MINUTES: i64 = 72 * 60;

fn slips(scene: &Scene) -> [Value; 3] {
    [
        json!({"users": {"user-02": null}}),
        json!({"users": {"user-02": {"resetCount": 1}}}),
        json!({"users": {"user-02": {"expiresAt": scene.now.to_string(), "onExpiry": "Delete"}}}),
    ]
}

#[test]
fn each_slip_keeps_the_disk_to_the_minute() {
    for scene in Scene::set_of(&["user-01", "user-02"]).in_both_apis() {
        for slip in slips(&scene) {
            let mut class = Class::running(scene.clone());
            let disk = class.disks_in_use().remove("user-02").unwrap();
            assert_eq!(class.edit(slip.clone()).condition("Retired").0, "True");
            class.wait(MINUTES - 1);
            assert!(!class.disks()[&disk].is_running, "{slip}");
            class.wait(1);
            assert!(!class.disks().contains_key(&disk), "{slip}");
        }
    }
}

#[test]
fn zero_deletes_at_once_but_not_in_the_edit_that_sets_it() {
    let scene = Scene::set_of(&["user-01", "user-02"]);
    for slip in slips(&scene) {
        for is_an_edit_of_its_own in [false, true] {
            let mut class = Class::running(scene.clone());
            let disk = class.disks_in_use().remove("user-02").unwrap();
            class.scene.edit(json!({"keepFor": "0s"}));
            if is_an_edit_of_its_own {
                class.settle();
            }
            class.edit(slip.clone());
            assert_eq!(
                class.disks().contains_key(&disk),
                !is_an_edit_of_its_own,
                "{slip}"
            );
        }
    }
}

#[test]
fn the_default_leaves_no_mark_even_while_the_spec_has_a_problem() {
    let mut live = LiveBox::running(Scene::upbox());
    for edit in [
        json!({}),
        json!({"keepFor": "soon"}),
        json!({"keepFor": null, "amiId": "x"}),
    ] {
        let answer = live.edit(edit);
        assert_eq!(
            answer.resources["instance"]["metadata"]["annotations"],
            Value::Null
        );
    }
}

#[test]
fn under_upstreams_xrd_a_user_who_leaves_is_retired_with_no_field_that_it_lacks() {
    let mut class = Class::running(Scene {
        input: None,
        ..Scene::set_of(&["user-01", "user-02"])
    });
    let (disks, before) = (class.disks_in_use(), class.settle());
    let retired = class.edit(json!({"users": {"user-02": null}}));
    assert_eq!(retired.parameters("user-02"), before.parameters("user-02"));
    assert_eq!(
        (retired.is_ready(), class.box_of("user-02").take_calls()),
        (true, vec![Stop])
    );

    class
        .scene
        .edit(json!({"users": {"user-02": {"publicKey": public_key("user-02")}}}));
    // The box has not heard of it yet, and still says that it is ready.
    assert!(!class.reconcile().is_ready() && !class.reconcile().is_ready());
    assert_eq!(class.settle().resources, before.resources);
    assert_eq!(
        (class.disks_in_use(), class.box_of("user-02").take_calls()),
        (disks, vec![Start])
    );

    class.edit(json!({"users": {"user-02": null}}));
    assert_eq!(class.wait(MINUTES).keys(), ["upbox-user-01"]);
}

fn address(live: &LiveBox) -> Option<Value> {
    let mut all = live.provider.terraform.ec2.all(Kind::Eip);
    all.next().map(|it| it.settings["publicIp"].clone())
}

#[test]
fn a_stable_address_that_is_given_up_stays_on_the_box_until_its_time() {
    for scene in Scene::upbox()
        .with(json!({"stableAddress": true}))
        .in_both_apis()
    {
        let mut live = LiveBox::running(scene);
        let (stable, before) = (address(&live).unwrap(), live.settle());
        for given_up in [json!(null), json!(false)] {
            let (answer, due) = (
                live.edit(json!({"stableAddress": given_up})),
                live.scene.after(MINUTES),
            );
            assert_eq!(
                answer.resources["elastic-ip"]["metadata"]["annotations"][DELETE_AT],
                due.to_string()
            );
            assert_eq!(answer.status["releaseAt"], due.to_string());
            assert!(
                answer.is_ready()
                    && answer
                        .message("Retired")
                        .contains("set stableAddress to true")
            );
            assert_eq!(live.wait(MINUTES - 1).status["publicIp"], stable);
            assert!(live.settle().ttl().unwrap() <= 60);

            let answer = live.edit(json!({"stableAddress": true}));
            assert_eq!(
                (&answer.resources, answer.condition("Retired").0),
                (&before.resources, "False")
            );
        }
        live.edit(json!({"stableAddress": null}));
        live.wait(MINUTES);
        assert_eq!((address(&live), live.take_calls()), (None, vec![]));
    }
}

#[test]
fn a_set_says_whose_address_is_released_and_when() {
    let mut class = Class::running(Scene::set(2).with(json!({"stableAddress": true})));
    let answer = class.edit(json!({"users": {"user-02": {"stableAddress": false}}}));
    let (message, due) = (answer.message("Retired"), class.scene.after(MINUTES));
    assert!(
        message.starts_with("user-02 (stableAddress") && message.contains(&due.to_string()),
        "{message}"
    );
}
