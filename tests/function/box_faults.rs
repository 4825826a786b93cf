//! What AWS refuses of a box, and what people do to it behind the function's back.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::proto::Severity;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::provider::Call::*;
use crate::provider::{Kind, MISSING_TYPE, Model, SOLD_OUT_TYPE, Version};
use crate::support::{Answer, KEY, LiveBox, Scene, UPSTREAM_KEYS, vpc};

const RSA_KEY: &str = include_str!("fixtures/keys/rsa-3000.pub").trim_ascii();

fn stopped() -> LiveBox {
    let mut live = LiveBox::running(Scene::upbox());
    live.edit(json!({"running": false}));
    assert_eq!(live.take_calls(), [Stop]);
    live
}

/// Settles, and returns how often it warned of a new disk on the way.
fn count_replacements(live: &mut LiveBox) -> usize {
    let mut count = 0;
    live.settle_watching(|it| {
        count += usize::from(
            it.events()
                .contains(&(Severity::Warning, "InstanceReplaced")),
        )
    });
    count
}

#[test]
fn a_refused_resize_gives_its_real_cause_and_the_undo_starts_the_box() {
    for (start, refused, cause) in [
        ("t4g.small", SOLD_OUT_TYPE, "InsufficientInstanceCapacity"),
        ("m7g.large", MISSING_TYPE, "InvalidInstanceAttributeValue"),
    ] {
        for was_ever_stopped in [false, true] {
            let mut live = LiveBox::running(Scene::upbox().with(json!({"instanceType": start})));
            if was_ever_stopped {
                live.edit(json!({"running": false}));
                live.edit(json!({"running": null}));
            }
            let answer = live.edit(json!({"instanceType": refused}));
            assert_eq!(
                (answer.faults(), answer.is_ready()),
                (vec![(CloudError, "instanceType")], false)
            );
            assert!(
                answer.said().contains(cause) && !answer.said().contains("outside"),
                "{}",
                answer.said()
            );

            live.take_calls();
            live.poll();
            assert!(
                refused == SOLD_OUT_TYPE || !live.take_calls().contains(&Start),
                "it is started only to be stopped"
            );

            let answer = live.edit(json!({"instanceType": start}));
            assert_eq!(
                (answer.faults(), answer.is_ready()),
                (vec![], true),
                "{refused}"
            );
            assert_eq!(live.provider.replacements, [].into());
        }
    }
}

#[test]
fn a_box_is_not_ready_and_has_no_address_until_its_resize_is_done() {
    let mut live = LiveBox::running(Scene::upbox());
    live.scene.edit(json!({"size": "large"}));
    live.reconcile();
    for _ in 0..3 {
        let answer = live.reconcile();
        assert_eq!(
            (answer.keys(), answer.is_ready(), &answer.status["publicIp"]),
            (UPSTREAM_KEYS.to_vec(), false, &json!(""))
        );
        live.step(|_| true);
    }
    assert_eq!(live.settle().status["publicIp"], "203.0.113.2");
}

#[test]
fn a_box_that_a_resize_starts_is_stopped_again_at_once_and_is_not_ready_before() {
    let mut live = stopped();
    live.scene.edit(json!({"size": "large"}));
    let is_off = |live: &LiveBox| {
        live.provider
            .terraform
            .ec2
            .all(Kind::Instance)
            .all(|it| it.address.is_none())
    };
    for _ in 0..12 {
        assert!(!live.reconcile().is_ready() || is_off(&live));
        live.step(|_| true);
    }
    assert!(live.reconcile().is_ready());
    assert_eq!(
        live.take_calls(),
        [Stop, Resize("t4g.large".into()), Start, Stop]
    );
}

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
    let mut live = stopped();
    live.scene.edit(json!({"running": true}));
    live.settle_watching(|it| assert!(!it.said().contains("set running"), "{}", it.said()));

    let mut live = LiveBox::running(Scene::upbox());
    live.set_state("stopped");
    assert!(active(&live.poll()).contains("stopped outside Crossplane"));
    live.scene.edit(json!({"running": true}));
    live.settle_watching(|it| assert!(!it.said().contains("set running"), "{}", it.said()));

    let mut live = stopped();
    live.set_state("shutting-down");
    let answer = live.poll();
    assert!(active(&answer).contains("terminated") && !answer.is_ready());
}

#[test]
fn a_box_that_was_once_stopped_is_started_again_when_powered_off_by_hand() {
    let mut live = stopped();
    live.edit(json!({"running": null}));
    live.set_state("stopped");
    assert!(live.poll().is_ready());
    assert_eq!(live.take_calls(), [Start, Start]);
}

#[test]
fn a_terminated_instance_is_announced_once_and_its_replacement_takes_updates() {
    for (version, scene) in [
        (Version::V1, Scene::upbox()),
        (Version::V2, Scene::upbox()),
        (Version::V2, Scene::upbox().in_namespace("labs")),
    ] {
        let mut live = LiveBox::on(Model::new(version), scene);
        live.settle();
        for round in ["first", "second"] {
            live.set_state("terminated");
            live.provider.poll();
            live.step(|_| true);
            assert_eq!(live.scene.call().status["publicIp"], "");
            assert_eq!(count_replacements(&mut live), 1);

            let answer = live.edit(json!({"tags": {"round": round}}));
            assert_eq!((answer.faults(), answer.is_ready()), (vec![], true));
            assert_eq!(
                live.scene.observed["instance"]["status"]["atProvider"]["tags"]["round"],
                round
            );
            // The older provider's CRD does not have the field.
            assert_eq!(
                answer.for_provider("instance")["primaryNetworkInterface"].is_null(),
                version == Version::V1
            );
        }
    }
}

#[test]
fn a_replacement_is_noticed_however_late_the_function_looks() {
    for has_status in [true, false] {
        let mut live = LiveBox::running(Scene::upbox());
        live.set_state("terminated");
        live.provider.poll();
        live.provide(|_| true);
        if !has_status {
            live.scene.xr["status"].take();
        }
        assert_eq!(
            live.scene.call().faults(),
            [],
            "the refusal's remedy would wipe the new disk"
        );
        assert_eq!(count_replacements(&mut live), 1);
        assert!(live.poll().is_ready());
    }
}

#[test]
fn a_reset_or_an_expiry_is_not_announced_as_a_loss() {
    let mut live = LiveBox::running(Scene::upbox());
    let expiry = json!({"expiresAt": live.scene.now.to_string(), "onExpiry": "Delete"});
    for edit in [json!({"resetCount": 1}), expiry, json!({"expiresAt": null})] {
        live.scene.edit(edit);
        assert_eq!(count_replacements(&mut live), 0);
    }
    assert_eq!(live.take_calls(), [Terminate, Launch, Terminate, Launch]);
}

#[test]
fn no_instance_is_built_for_an_expired_box() {
    let expire = |live: &mut LiveBox| live.edit(json!({"expiresAt": live.scene.now.to_string()}));
    let mut refused = LiveBox::new(Scene::upbox().with(json!({"zone": "f"})));
    refused.settle();
    let answer = expire(&mut refused);
    assert_eq!(
        (answer.keys(), answer.faults(), answer.is_ready()),
        (UPSTREAM_KEYS[1..].to_vec(), vec![], true)
    );
    refused.edit(json!({"zone": "a"}));
    assert_eq!(refused.take_calls(), []);

    for has_object in [true, false] {
        let mut live = LiveBox::running(Scene::upbox());
        expire(&mut live);
        live.set_state("shutting-down");
        if !has_object {
            live.scene.observed.remove("instance");
        }
        assert_eq!(live.poll().keys(), UPSTREAM_KEYS[1..]);
        assert!(!live.take_calls().contains(&Launch));
    }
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
fn a_resize_that_works_leaves_the_box_as_a_new_one_of_that_size() {
    let mut live = LiveBox::running(Scene::upbox());
    assert_eq!(live.edit(json!({"size": "large"})).keys(), UPSTREAM_KEYS);
    live.scene.now = live.scene.after(20);
    assert_eq!(
        live.settle().resources,
        Scene::upbox()
            .with(json!({"size": "large"}))
            .call()
            .resources
    );
}

#[test]
fn a_refused_resize_that_is_undone_before_it_fails_does_not_leave_the_box_off() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"instanceType": "m7g.large"})));
    live.scene.edit(json!({"instanceType": MISSING_TYPE}));
    live.reconcile();
    live.step(|_| true);
    live.scene.edit(json!({"instanceType": "m7g.large"}));
    (0..3).for_each(|_| _ = live.reconcile());
    assert!(live.settle().is_ready());
    assert_eq!(
        live.take_calls(),
        [Stop, Resize(MISSING_TYPE.into()), Start]
    );
}

#[test]
fn expiry_keeps_an_instance_that_the_provider_may_only_have_lost_sight_of() {
    let mut live = LiveBox::running(Scene::upbox());
    let conditions = json!([
        {"type": "Ready", "status": "False", "reason": "Creating"},
        {"type": "Synced", "status": "False", "message": "InvalidSubnetID.NotFound"},
    ]);
    live.tamper("instance", json!({"status": {"conditions": conditions}}));
    live.scene
        .edit(json!({"expiresAt": live.scene.now.to_string()}));
    let answer = live.reconcile();
    assert_eq!(
        (answer.keys(), answer.is_ready()),
        (UPSTREAM_KEYS.to_vec(), false)
    );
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
