//! What AWS cannot change in place stays as it is.

use fastrand::Rng;
use function_upbox::api::Reason::{self, *};
use function_upbox::internals::{Effect, Parameter, Place};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::edits::{self, MISTAKE};
use testkit::crossplane::{
    AMI, Answer, KEY, LiveBox, OTHER_AMI, OTHER_KEY, Scene, UPSTREAM_KEYS, USAGE_KEY,
};
use testkit::provider::Call::*;
use testkit::provider::items;

fn assert_held(start: Value, edit: Value, expected: (Reason, &str)) {
    let mut live = LiveBox::running(Scene::upbox().with(start));
    let before = live.settle().resources;
    let answer = live.edit(edit.clone());
    assert_eq!(
        (answer.fatal(), answer.faults()),
        (None, vec![expected]),
        "{edit}"
    );
    assert_eq!(answer.resources, before, "{edit}");
    assert!(answer.is_ready(), "{edit}");
}

#[test]
fn an_edit_of_a_held_field_is_reported_and_changes_nothing() {
    for (edit, field) in [
        (json!({"company": "other"}), "company"),
        (json!({"networkId": "mistyped"}), "networkId"),
        (json!({"providerConfigName": "other"}), "providerConfigName"),
        (json!({"publicKey": OTHER_KEY}), "publicKey"),
        (json!({"amiId": OTHER_AMI}), "amiId"),
        (json!({"zone": "b"}), "zone"),
        (json!({"instanceType": "m7g.large"}), "instanceType"),
        (json!({"encryptDisk": true}), "encryptDisk"),
        (json!({"diskGiB": 4}), "diskGiB"),
        (
            json!({"additionalPublicKeys": [OTHER_KEY]}),
            "spec.parameters",
        ),
        (json!({"anthropicApiKey": "added"}), "spec.parameters"),
        (json!({"env": {"A": "b"}}), "spec.parameters"),
        (json!({"bootScript": "true"}), "bootScript"),
    ] {
        assert_held(json!({}), edit, (ResetRequired, field));
    }
}

#[test]
fn removing_a_held_field_is_reported_and_changes_nothing() {
    for (name, value, field) in [
        ("encryptDisk", json!(true), "encryptDisk"),
        ("diskGiB", json!(50), "diskGiB"),
        ("instanceType", json!("m7g.large"), "size"),
        ("anthropicApiKey", json!("removed"), "spec.parameters"),
    ] {
        assert_held(
            json!({name: value}),
            json!({name: null}),
            (ResetRequired, field),
        );
    }
}

#[test]
fn a_problem_only_in_a_held_field_leaves_the_box_synced() {
    for (edit, expected) in [
        (
            json!({"publicKey": "hello"}),
            (InvalidPublicKey, "publicKey"),
        ),
        (
            json!({"amiId": "resolve:ssm:/ubuntu"}),
            (UnsupportedAmi, "amiId"),
        ),
        (json!({"company": null}), (MissingField, "company")),
        (json!({"networkId": 5}), (WrongType, "networkId")),
        (json!({"zone": "eu-west-1a"}), (InvalidValue, "zone")),
        (
            json!({"additionalPublicKeys": ["hello"]}),
            (InvalidPublicKey, "additionalPublicKeys[0]"),
        ),
    ] {
        assert_held(json!({}), edit, expected);
    }
}

#[test]
fn a_mistake_in_any_field_leaves_a_box_as_it_is_and_lets_it_stop_on_time() {
    let hours = json!({"timeZone": "UTC", "start": "08:00", "stop": "19:00"});
    let start = json!({"tags": {"team": "labs"}, "openPorts": [80], "allowedCidrs": ["10.0.0.0/8"], "size": "large", "diskGiB": 20});
    for (end, phase) in [
        (json!({"schedule": hours}), "Stopped"),
        (json!({"expiresAt": "2030-01-01T19:00:00Z"}), "Expired"),
    ] {
        let running = LiveBox::running(Scene::upbox().with(start.clone()).with(end.clone()));
        let all = Parameter::ALL
            .iter()
            .filter(|it| it.belongs_in(Place::Upbox, false));
        for name in all.map(|it| it.name()) {
            let mut live = running.clone();
            let answer = live.edit(json!({name: MISTAKE}));
            assert_eq!(
                (answer.fatal(), answer.faults()),
                (None, vec![(answer.problems[0].reason, name)])
            );
            let specs = |it: Answer| {
                Vec::from_iter(
                    it.resources
                        .into_iter()
                        .map(|it| (it.0, it.1["spec"].clone())),
                )
            };
            assert_eq!(specs(answer), specs(running.scene.call()), "{name}");
            assert_eq!(
                live.wait(10 * 60).status["phase"],
                phase,
                "{name} with {end}"
            );
            assert_eq!(live.take_calls(), [Stop], "{name} with {end}");
        }
    }
}

/// A parameter that the table calls held and that no code holds would fail here.
#[test]
fn every_parameter_that_the_table_holds_is_held_and_reported() {
    let scene = Scene::upbox()
        .in_namespace("labs")
        .with_secret(&[("A", "b")]);
    let scene = scene.with_password().with(json!({"envSecretRef": null}));
    let is_held =
        |it: &&Parameter| matches!(it.definition().effect, Effect::AtReset(_) | Effect::BySync);
    for &parameter in Parameter::ALL.iter().filter(is_held) {
        let mut running = LiveBox::running(scene.clone().with(match parameter {
            Parameter::EditorMirror => json!({"webEditor": true}),
            _ => json!({"passwordSecretRef": null}),
        }));
        let before = running.settle().resources;
        let values = edits::values(parameter, &mut Rng::with_seed(0), &running.scene);
        let mut is_reported = !parameter.belongs_in(Place::Upbox, true);
        for value in items(&values) {
            let mut live = running.clone();
            let answer = live.edit(json!({parameter.name(): value}));
            assert_eq!(
                (&answer.resources, live.take_calls()),
                (&before, vec![]),
                "{parameter:?}"
            );
            is_reported |= answer.condition("SpecApplied").0 == "False";
        }
        assert!(is_reported, "{parameter:?}");
    }
}

#[test]
fn what_is_no_real_change_is_not_reported() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"anthropicApiKey": "key"})));
    let script = live.settle().for_provider("instance")["userData"]
        .as_str()
        .unwrap()
        .to_owned()
        + "\n";
    live.tamper(
        "instance",
        json!({"spec": {"forProvider": {"userData": script}}}),
    );
    live.scene
        .edit(json!({"publicKey": format!("{KEY} and another comment"), "encryptDisk": false}));
    let answer = live.scene.call();
    assert_eq!(answer.faults(), []);
    assert_eq!(answer.for_provider("instance")["userData"], script);
    assert_eq!(answer.for_provider("key")["publicKey"], KEY);
}

#[test]
fn a_size_a_larger_disk_and_the_owner_are_applied() {
    let mut live = LiveBox::running(Scene::upbox());
    let answer = live.edit(json!({"size": "large", "diskGiB": 40, "owner": "helpers"}));
    assert_eq!(answer.faults(), []);
    assert_eq!(
        answer.for_provider("instance")["rootBlockDevice"],
        json!([{"volumeSize": 40}])
    );
    assert_eq!(
        answer.resources["instance"]["metadata"]["labels"]["upbox.aws.platform.upbound.io/owner"],
        "helpers"
    );
    assert_eq!(live.take_calls(), [Stop, Resize("t4g.large".into()), Start]);
}

#[test]
fn edits_go_straight_through_until_the_resource_exists() {
    let mut live = LiveBox::new(Scene::upbox());
    live.reconcile();
    live.provide(|key| key != "instance");
    live.scene.edit(json!({"amiId": OTHER_AMI, "zone": "c"}));
    let answer = live.reconcile();
    assert_eq!(
        (answer.faults(), &answer.for_provider("instance")["ami"]),
        (vec![], &json!(OTHER_AMI))
    );

    live.tamper(
        "instance",
        json!({"spec": {"forProvider": {"subnetId": "subnet-01"}}}),
    );
    live.scene.edit(json!({"zone": "a"}));
    assert_eq!(live.scene.call().faults(), [(ResetRequired, "zone")]);

    live.tamper(
        "instance",
        json!({"metadata": {"annotations": {"crossplane.io/external-name": "i-01"}}}),
    );
    live.scene.edit(json!({"zone": "c", "amiId": AMI}));
    assert_eq!(live.scene.call().faults(), [(ResetRequired, "amiId")]);
}

#[test]
fn the_instance_follows_the_key_pairs_name_which_crossplane_never_changes() {
    let mut live = LiveBox::new(Scene::upbox());
    live.reconcile();
    let answer = live.edit(json!({"company": "other"}));
    assert_eq!((answer.faults(), answer.is_ready()), (vec![], true));
    assert_eq!(
        answer.for_provider("instance")["keyName"],
        "upbox-acme-solo"
    );
    assert_eq!(answer.for_provider("sg")["name"], "upbox-other-solo");
}

#[test]
fn any_subset_of_resources_is_completed_with_the_names_it_has() {
    let whole = LiveBox::running(Scene::upbox().with(json!({"resetCount": 2})));
    let expected = whole.scene.call().resources;
    for subset in 1..1 << UPSTREAM_KEYS.len() {
        let mut scene = whole.scene.clone();
        scene.observed.remove(USAGE_KEY);
        let mut bits = (0..).map(|bit| subset >> bit & 1 == 1);
        scene.observed.retain(|_, _| bits.next().unwrap());
        scene.cluster.clear();
        scene.xr["status"].take();
        // A rule has no name to hold.
        if scene.observed.keys().any(|key| !key.starts_with("sgr-")) {
            scene.edit(json!({"company": "other"}));
        }
        assert_eq!(
            scene.call().resources,
            expected,
            "{:?}",
            scene.observed.keys()
        );
    }
}

#[test]
fn what_other_versions_of_upstream_wrote_is_kept() {
    let mut live = LiveBox::running(Scene::upbox());
    live.tamper(
        "sg",
        json!({"spec": {"forProvider": {"description": "Older words"}}}),
    );
    live.tamper(
        "sgr-ssh",
        json!({"spec": {"forProvider": {"description": null}}}),
    );
    live.tamper(
        "instance",
        json!({"metadata": {"labels": {"upbox.aws.platform.upbound.io/owner": ""}}}),
    );
    live.scene.edit(json!({"owner": ""}));
    let answer = live.scene.call();
    assert_eq!(answer.fatal(), None);
    assert_eq!(answer.for_provider("sg")["description"], "Older words");
    assert_eq!(answer.for_provider("sgr-ssh").get("description"), None);
}

#[test]
fn a_disk_that_the_provider_filled_in_is_left_to_it_until_it_must_grow() {
    let mut live = LiveBox::running(Scene::upbox());
    let filled = json!([{"volumeSize": 8, "encrypted": false, "volumeType": "gp3"}]);
    live.tamper(
        "instance",
        json!({"spec": {"forProvider": {"rootBlockDevice": filled}}}),
    );
    let answer = live.scene.call();
    assert_eq!(
        (
            answer.faults(),
            answer.for_provider("instance").get("rootBlockDevice")
        ),
        (vec![], None)
    );

    live.scene.edit(json!({"diskGiB": 20}));
    assert_eq!(
        live.scene.call().for_provider("instance")["rootBlockDevice"],
        json!([{"volumeSize": 20}])
    );
}

#[test]
fn an_ami_edit_that_upstream_passed_on_can_be_undone() {
    let mut live = LiveBox::running(Scene::upbox());
    live.tamper(
        "instance",
        json!({"spec": {"forProvider": {"ami": OTHER_AMI}}}),
    );
    let answer = live.scene.call();
    assert_eq!(
        (answer.faults(), &answer.for_provider("instance")["ami"]),
        (vec![], &json!(AMI))
    );
}

#[test]
fn a_held_field_of_the_wrong_type_is_fatal() {
    let mut live = LiveBox::running(Scene::upbox());
    live.tamper(
        "instance",
        json!({"spec": {"forProvider": {"userData": 5}}}),
    );
    let answer = live.scene.call();
    assert_eq!(answer.condition("Valid"), ("False", "UnreadableResource"));
    assert!(answer.fatal().unwrap().contains("userData"));
}

#[test]
fn a_key_edit_that_upstream_passed_on_can_be_undone() {
    let mut live = LiveBox::running(Scene::upbox());
    live.tamper("key", json!({"spec": {"forProvider": {"publicKey": OTHER_KEY}}, "status": {"atProvider": {"publicKey": KEY}}}));
    let answer = live.scene.call();
    assert_eq!(
        (answer.faults(), &answer.for_provider("key")["publicKey"]),
        (vec![], &json!(KEY))
    );
}

#[test]
fn a_disk_size_can_be_taken_back_only_once_aws_has_refused_it() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"diskGiB": 20})));
    live.scene.edit(json!({"diskGiB": 40000}));
    live.reconcile();
    live.scene.edit(json!({"diskGiB": 40}));
    let size = |live: &LiveBox| {
        live.scene.call().for_provider("instance")["rootBlockDevice"][0]["volumeSize"].clone()
    };
    assert_eq!(size(&live), 40000);
    live.tamper(
        "instance",
        json!({"status": {"conditions": [{"type": "LastAsyncOperation", "status": "False"}]}}),
    );
    assert_eq!(size(&live), 40);
}

#[test]
fn an_edit_is_held_from_the_moment_that_the_provider_asks_aws_for_the_instance() {
    for (edit, field) in [
        (json!({"env": {"A": "b"}}), "spec.parameters"),
        (json!({"amiId": OTHER_AMI}), "amiId"),
    ] {
        let mut live = LiveBox::new(Scene::upbox());
        let before = live.reconcile().resources;
        live.provide(|key| key != "instance");
        live.step(|_| true);
        live.scene.edit(edit);
        let answer = live.reconcile();
        assert_eq!(
            (answer.faults(), &answer.resources),
            (vec![(ResetRequired, field)], &before)
        );
        live.settle();
        assert_eq!(live.take_calls(), [Launch]);
    }
}

#[test]
fn an_edit_goes_through_once_aws_has_refused_the_instance() {
    let mut live = LiveBox::new(Scene::upbox().with(json!({"amiId": "ami-0000000000000dead"})));
    assert_eq!(live.settle().faults(), [(CloudError, "amiId")]);
    let answer = live.edit(json!({"amiId": AMI, "env": {"A": "b"}}));
    assert_eq!((answer.faults(), answer.is_ready()), (vec![], true));
}

#[test]
fn each_held_edit_gives_a_true_reason() {
    for (edit, why) in [
        (
            json!({"amiId": OTHER_AMI}),
            "AWS cannot change that in place",
        ),
        (
            json!({"instanceType": "m7g.large"}),
            "only within its instance family",
        ),
        (json!({"providerConfigName": "other"}), "other credentials"),
        (json!({"diskGiB": 4}), "can only grow"),
    ] {
        let answer = LiveBox::running(Scene::upbox()).edit(edit);
        assert!(
            answer.problems[0].message.contains(why),
            "{:?}",
            answer.problems
        );
    }
}

#[test]
fn an_edit_is_held_while_the_provider_tries_again_after_a_refusal() {
    let mut live = LiveBox::new(Scene::upbox());
    live.reconcile();
    live.provide(|key| key != "key");
    live.provide(|key| key == "key");
    live.step(|_| true);
    assert!(
        live.scene.observed["instance"]
            .to_string()
            .contains("InvalidKeyPair.NotFound")
    );
    assert_eq!(
        live.edit(json!({"env": {"A": "b"}})).faults(),
        [(ResetRequired, "spec.parameters")]
    );
    assert_eq!(live.take_calls(), [Launch]);
}
