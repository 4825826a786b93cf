//! What keeps a box off, in the wrong place or closed to its attendee, and how the box says so.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, KEY, LiveBox, Scene, vpc};
use testkit::provider::Call::*;

const RSA_KEY: &str = include_str!("../../testkit/keys/rsa-3000.pub").trim_ascii();

#[test]
fn the_provider_is_made_to_read_again_until_the_instance_has_arrived() {
    let mut live = LiveBox::running(Scene::upbox());
    live.set_state("pending");
    assert_eq!(live.poll().status["phase"], "Creating");
    live.set_state("running");
    live.scene.now = live.scene.after(1);
    let answer = live.settle();
    assert_eq!(
        (answer.is_ready(), answer.resources),
        (true, Scene::upbox().call().resources)
    );
}

#[test]
fn the_message_says_what_is_happening_and_not_what_was_just_done() {
    let active = |answer: &Answer| answer.conditions().pop().unwrap()["message"].to_string();
    let mut live = LiveBox::stopped(Scene::upbox());
    live.scene.edit(json!({"running": true}));
    live.settle_watching(|it| assert!(!it.said().contains("set running"), "{}", it.said()));

    let mut live = LiveBox::running(Scene::upbox());
    live.set_state("stopped");
    assert!(active(&live.poll()).contains("stopped outside Crossplane"));
    live.scene.edit(json!({"running": true}));
    live.settle_watching(|it| assert!(!it.said().contains("set running"), "{}", it.said()));

    let mut live = LiveBox::stopped(Scene::upbox());
    live.set_state("shutting-down");
    let answer = live.poll();
    assert!(active(&answer).contains("terminated") && !answer.is_ready());
}

#[test]
fn a_box_that_was_once_stopped_is_started_again_when_powered_off_by_hand() {
    let mut live = LiveBox::stopped(Scene::upbox());
    live.edit(json!({"running": null}));
    live.set_state("stopped");
    assert!(live.poll().is_ready());
    assert_eq!(live.take_calls(), [Start, Start]);
}

#[test]
fn a_corrected_zone_rebuilds_an_instance_that_aws_refused() {
    let mut live = LiveBox::new(Scene::upbox().with(json!({"zone": "f"})));
    assert_eq!(live.settle().faults(), [(CloudError, "zone")]);
    live.scene.edit(json!({"zone": "b"}));
    let answer = live.settle_watching(|it| assert!(!it.said().contains("as it was built")));
    assert_eq!(
        (answer.faults(), answer.is_ready(), live.take_calls()),
        (vec![], true, vec![Launch])
    );
    assert_eq!(
        live.scene.observed["instance"]["status"]["atProvider"]["availabilityZone"],
        "eu-west-1b"
    );
}

#[test]
fn a_corrected_network_rebuilds_a_refused_group_and_is_held_while_the_group_is_being_made() {
    let refused =
        json!([{"type": "Synced", "status": "False", "message": "UnauthorizedOperation"}]);
    for conditions in [refused, Value::Null] {
        let mut live = LiveBox::new(Scene::upbox());
        live.scene.cluster.push(vpc("other-network", "us-east-1"));
        live.reconcile();
        live.tamper("sg", json!({"spec": {"forProvider": {"vpcId": "vpc-01"}}, "status": {"conditions": conditions}}));
        live.scene.edit(json!({"networkId": "other-network"}));
        let answer = live.reconcile();
        if conditions.is_null() {
            assert_eq!(answer.faults(), [(ResetRequired, "networkId")]);
            assert_eq!(answer.for_provider("sg")["region"], "eu-west-1");
        } else {
            assert!(!answer.resources.contains_key("sg") && !answer.is_ready());
            assert!(live.settle().is_ready());
            let group = &live.scene.observed["sg"]["spec"]["forProvider"];
            assert!(group["region"] == "us-east-1" && group["vpcId"] != "vpc-01");
        }
    }
}

#[test]
fn a_key_pair_that_holds_another_key_in_aws_is_reported() {
    // From `ssh-keygen -l`, and from `openssl pkey -pubin -outform DER | openssl md5 -c`.
    let (ed25519, rsa) = (
        "d+D/YRxkOEFEuSL8yMCs0EITnfQ91OmP0FpxFGYdoW8=",
        "39:2e:93:0e:25:ef:db:c4:bd:50:11:0c:12:2b:c8:7b",
    );
    let (generated_by_ec2, unknown_form) = (&["1f"; 20].join(":"), &["1f"; 32].join(":"));
    for (key, fingerprint, is_another) in [
        (KEY, ed25519, false),
        (KEY, ed25519.trim_end_matches('='), false),
        (KEY, &ed25519.to_lowercase(), true),
        (KEY, rsa, true),
        (KEY, unknown_form, false),
        (RSA_KEY, rsa, false),
        (RSA_KEY, &["1f"; 16].join(":"), true),
        (RSA_KEY, ed25519, true),
        (RSA_KEY, generated_by_ec2, true),
    ] {
        let mut live = LiveBox::running(Scene::upbox().with(json!({"publicKey": key})));
        live.tamper(
            "key",
            json!({"status": {"atProvider": {"fingerprint": fingerprint}}}),
        );
        let answer = live.scene.call();
        let expected = Vec::from_iter(is_another.then_some((KeyMismatch, "publicKey")));
        assert_eq!(
            (answer.faults(), answer.is_ready()),
            (expected, !is_another),
            "{fingerprint}"
        );
    }
}

#[test]
fn what_points_at_a_group_that_was_made_again_is_reported_until_each_is_mended() {
    let mut live = LiveBox::running(Scene::upbox());
    live.delete_group();
    live.poll();
    for (key, field, left) in [
        ("sgr-ssh", "securityGroupId", 3),
        ("sgr-outbound-all", "securityGroupId", 2),
        ("instance", "vpcSecurityGroupIds", 1),
    ] {
        let answer = live.settle();
        assert_eq!(
            (answer.faults(), answer.is_ready()),
            (vec![(GroupReplaced, "spec.resourceRefs"); left], false)
        );
        assert!(
            answer.said().contains(&format!("solo-{key} points")) && answer.said().contains(field)
        );
        live.tamper(key, json!({"spec": {"forProvider": {field: null}}}));
    }
    assert_eq!(
        (live.settle().is_ready(), live.take_calls()),
        (true, vec![])
    );
}

#[test]
fn cidrs_that_let_nobody_in_are_reported_and_still_composed() {
    for (cidrs, remedy) in [
        (json!(["2001:db8::/32"]), Some("add the IPv4")),
        (
            json!(["10.0.0.0/8", "::ffff:203.0.113.7"]),
            Some("take `::ffff:` off"),
        ),
        (json!(["10.0.0.0/8", "::/0"]), None),
        (json!([]), None),
    ] {
        let answer = LiveBox::running(Scene::upbox()).edit(json!({"allowedCidrs": cidrs}));
        assert_eq!(
            answer.faults(),
            Vec::from_iter(remedy.map(|_| (InvalidValue, "allowedCidrs"))),
            "{cidrs}"
        );
        assert!(answer.said().contains(remedy.unwrap_or_default()));
        assert_eq!(answer.keys().len(), 4 + cidrs.as_array().unwrap().len());
    }
}

#[test]
fn a_key_that_upstream_imported_in_another_form_is_not_judged() {
    let mut live = LiveBox::running(Scene::upbox());
    let status = json!({"publicKey": "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A", "fingerprint": (["1f"; 16].join(":"))});
    live.tamper("key", json!({"status": {"atProvider": status}}));
    assert_eq!(live.scene.call().faults(), []);
}

#[test]
fn a_box_that_another_writer_keeps_from_stopping_says_so() {
    let mut live = LiveBox::running(Scene::upbox());
    live.later_step = |desired| {
        let instance = desired.get_mut("instance").unwrap();
        instance["spec"]["forProvider"]["associatePublicIpAddress"] = json!(true);
    };
    assert_eq!(live.edit(json!({"running": false})).faults(), []);
    live.scene.now = live.scene.after(3);
    assert_eq!(
        (live.settle().faults(), live.take_calls()),
        (vec![(EditPostponed, "running")], vec![])
    );
    live.later_step = |_| {};
    assert_eq!(
        (live.settle().faults(), live.take_calls()),
        (vec![], vec![Stop])
    );
}
