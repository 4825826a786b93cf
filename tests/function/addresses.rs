//! `stableAddress`.

use function_upbox::api::Reason::*;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, KEY, LiveBox, Scene, vpc};
use testkit::provider::{Call, EXTERNAL_NAME, Kind, OVER_QUOTA_TAG, text};

fn stable() -> Scene {
    Scene::upbox().with(json!({"stableAddress": true}))
}

fn elastic_ips(live: &LiveBox) -> Vec<Value> {
    let all = live.provider.terraform.ec2.all(Kind::Eip);
    all.map(|it| it.settings["publicIp"].clone()).collect()
}

/// The address that the instance in the status has in EC2.
fn in_ec2(live: &LiveBox, answer: &Answer) -> Value {
    let ec2 = &live.provider.terraform.ec2;
    json!(
        ec2.address_of(
            ec2.find(Kind::Instance, &answer.status["instanceId"])
                .unwrap()
        )
    )
}

#[test]
fn the_address_is_the_same_at_every_moment_of_every_edit() {
    for keep_for in [json!(null), json!("0s")] {
        for scene in stable().with(json!({"keepFor": keep_for})).in_both_apis() {
            let mut live = LiveBox::running(scene);
            let address = elastic_ips(&live).remove(0);
            for edit in [
                json!({"running": false}),
                json!({"resetCount": 1}),
                json!({"running": null}),
                json!({"size": "large"}),
                json!({"resetCount": 2, "company": "other"}),
                json!({"resetCount": if keep_for.is_null() { 3 } else { 1 }, "company": "acme"}),
                json!({"expiresAt": "2030-01-01T08:30:00Z"}),
                json!({"expiresAt": null}),
                json!({"stableAddress": "yes"}),
            ] {
                live.scene.edit(edit.clone());
                let answer =
                    live.settle_watching(|it| assert_eq!(it.status["publicIp"], address, "{edit}"));
                assert!(answer.is_ready(), "{edit}: {}", answer.said());
                live.poll();
                assert_eq!(
                    (elastic_ips(&live), in_ec2(&live, &answer)),
                    (vec![address.clone()], address.clone())
                );
                live.take_calls();
            }
        }
    }
}

#[test]
fn a_new_box_is_running_and_ready_only_once_it_has_the_address() {
    let mut live = LiveBox::new(stable());
    for _ in 0..4 {
        live.reconcile();
        live.provide(|key| !key.starts_with("elastic-ip-"));
    }
    let answer = live.reconcile();
    assert!(!answer.is_ready() && answer.status["phase"] == "Creating");
    assert!(answer.message("Active").contains("stable address"));
    assert!(live.settle().is_ready());
}

#[test]
fn the_provider_stores_the_id_before_it_is_kept_from_filling_in_the_instance() {
    let mut live = LiveBox::new(stable());
    let mut stages = Vec::new();
    for _ in 0..12 {
        let answer = live.reconcile();
        let is_stored =
            live.scene.observed["elastic-ip"]["metadata"]["annotations"][EXTERNAL_NAME].is_string();
        let policies = &answer.resources["elastic-ip"]["spec"]["managementPolicies"];
        let is_associated = answer.keys().iter().any(|it| it.starts_with("elastic-ip-"));
        stages.push((is_stored, *policies == json!(["*"]), is_associated));
        live.step(|_| true);
    }
    stages.dedup();
    assert_eq!(
        stages,
        [
            (false, true, false),
            (true, false, false),
            (true, false, true)
        ]
    );
    live.provider.restart();
    live.settle();
    assert_eq!(elastic_ips(&live).len(), 1);
    assert!(live.scene.observed["elastic-ip"]["spec"]["forProvider"]["instance"].is_null());
}

#[test]
fn it_is_released_when_the_parameter_goes_and_is_not_shown_again() {
    for edit in [
        json!({"stableAddress": null}),
        json!({"stableAddress": false, "running": false}),
    ] {
        let mut live = LiveBox::running(stable().keeping_nothing());
        let address = elastic_ips(&live).remove(0);
        live.scene.edit(edit);
        live.settle_watching(|it| assert_ne!(it.status["publicIp"], address));
        let answer = live.wait(1);
        assert!(answer.is_ready() && elastic_ips(&live).is_empty());
        assert_eq!(
            text(&answer.status["publicIp"]),
            text(&in_ec2(&live, &answer))
        );
    }
}

#[test]
fn while_aws_has_given_no_other_address_the_box_waits_with_no_error() {
    let mut live = LiveBox::running(stable().keeping_nothing());
    live.scene.edit(json!({"stableAddress": null}));
    live.reconcile();
    let refusal = "requires replacing it: cannot change the value of the argument \"associate_public_ip_address\"";
    let conditions = json!([{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False", "message": refusal}]);
    live.tamper(
        "instance",
        json!({"status": {"atProvider": {"publicIp": ""}, "conditions": conditions}}),
    );
    let answer = live.reconcile();
    assert_eq!((answer.faults(), answer.is_ready()), (vec![], false));
    live.settle();
    assert!(live.wait(1).is_ready());
}

#[test]
fn expiry_releases_it_only_with_the_disk() {
    let expiry =
        json!({"expiresAt": "2030-01-01T10:00:00Z", "onExpiry": "Delete", "keepFor": "2h"});
    let mut live = LiveBox::running(stable().with(expiry));
    let retired = live.wait(60).status;
    assert!(retired["phase"] == "Retired" && retired["ssh"].is_null());
    assert_eq!(elastic_ips(&live).len(), 1);
    let deleted = live.wait(120);
    assert!(deleted.is_ready() && elastic_ips(&live).is_empty());
    assert_eq!(live.wait(1).status["publicIp"], "");
}

#[test]
fn a_box_that_has_expired_unbuilt_gets_none() {
    let answer = stable()
        .with(json!({"expiresAt": "2030-01-01T08:30:00Z"}))
        .call();
    assert!(answer.fatal().is_none() && !answer.keys().contains(&"elastic-ip"));
}

#[test]
fn over_the_quota_a_box_works_at_its_own_address_and_says_what_to_do() {
    let mut live = LiveBox::running(stable().with(json!({"tags": {OVER_QUOTA_TAG: "yes"}})));
    let answer = live.settle();
    assert_eq!(answer.faults(), [(CloudError, "stableAddress")]);
    assert!(!answer.is_ready() && answer.message("CloudAccepted").contains("Service Quotas"));
    assert_eq!(answer.status["publicIp"], in_ec2(&live, &answer));
    assert_eq!(
        live.edit(json!({"running": false})).status["phase"],
        "Stopped"
    );

    let answer = live.edit(json!({"running": null, "tags": null}));
    assert!(answer.is_ready() && elastic_ips(&live) == [in_ec2(&live, &answer)]);
}

#[test]
fn it_comes_through_what_is_done_behind_the_functions_back() {
    let mishaps: [fn(&mut LiveBox); 4] = [
        |live| live.restore(),
        |live| live.scene.drop_resource_refs(),
        |live| live.set_state("terminated"),
        |live| {
            let id = live.instance_id();
            live.provider.terraform.ec2.disassociate("instanceId", &id);
        },
    ];
    for (index, mishap) in mishaps.iter().enumerate() {
        let mut live = LiveBox::running(stable());
        let before = elastic_ips(&live);
        mishap(&mut live);
        live.poll();
        let answer = live.wait(1);
        assert!(answer.is_ready(), "{index}: {}", answer.said());
        assert!(
            elastic_ips(&live) == before && before == [in_ec2(&live, &answer)],
            "{index}"
        );
        assert!(live.scene.unlisted.is_empty());
    }
}

#[test]
fn an_instance_that_the_provider_finds_again_gets_the_address_again() {
    let mut live = LiveBox::running(stable());
    let unready = json!([{"type": "Ready", "status": "False", "reason": "Creating"}]);
    live.tamper("instance", json!({"status": {"conditions": unready}}));
    live.reconcile();
    live.poll();
    let answer = live.wait(1);
    assert!(answer.is_ready() && elastic_ips(&live) == [in_ec2(&live, &answer)]);
}

#[test]
fn a_restore_that_the_provider_cannot_read_yet_leaves_the_address_on_the_instance() {
    let mut live = LiveBox::running(stable());
    let key = format!("elastic-ip-{}", live.instance_id());
    live.restore();
    let failed = json!([{"type": "Synced", "status": "False", "message": "cannot get referenced ProviderConfig"}]);
    live.tamper(&key, json!({"status": {"conditions": failed}}));
    assert!(live.reconcile().keys().contains(&&*key));
}

#[test]
fn a_replace_that_removes_the_parameter_leaves_no_address_behind() {
    let mut live = LiveBox::running(stable().keeping_nothing());
    live.scene.drop_resource_refs();
    live.edit(json!({"stableAddress": null}));
    assert!(elastic_ips(&live).is_empty());
}

#[test]
fn one_that_was_released_at_the_console_is_replaced_once() {
    let mut live = LiveBox::running(stable());
    let ec2 = &mut live.provider.terraform.ec2;
    let id = ec2.all(Kind::Eip).next().unwrap().id.clone();
    ec2.delete(&id).unwrap();
    live.poll();
    live.provider.restart();
    let answer = live.wait(1);
    assert!(answer.is_ready() && elastic_ips(&live) == [in_ec2(&live, &answer)]);
}

#[test]
fn after_a_reset_into_another_region_it_is_kept_and_the_remedy_works() {
    let mut live = LiveBox::running(stable());
    let before = elastic_ips(&live);
    live.scene.cluster.push(vpc("far-network", "us-east-1"));
    let answer = live.edit(json!({"networkId": "far-network", "resetCount": 1}));
    assert_eq!(
        (answer.faults(), elastic_ips(&live)),
        (vec![(InvalidValue, "stableAddress")], before)
    );
    assert_eq!(answer.status["publicIp"], in_ec2(&live, &answer));
    let answer = live.edit(json!({"stableAddress": false}));
    assert_eq!((answer.faults(), answer.is_ready()), (vec![], true));
    live.wait(72 * 60);
    let answer = live.edit(json!({"stableAddress": true}));
    assert!(answer.is_ready() && answer.for_provider("elastic-ip")["region"] == "us-east-1");
}

#[test]
fn another_steps_address_under_the_same_key_is_not_the_boxs() {
    let mut live = LiveBox::running(Scene::upbox());
    let theirs = json!({"apiVersion": "ec2.aws.upbound.io/v1beta1", "kind": "EIP", "status": {"atProvider": {"publicIp": "198.51.100.1"}}});
    live.scene.observed.insert("elastic-ip".into(), theirs);
    let answer = live.scene.with(json!({"stableAddress": "yes"})).call();
    assert!(!answer.keys().contains(&"elastic-ip"));
}

#[test]
fn in_a_class_no_slip_that_keeps_the_box_releases_its_address() {
    let scene = Scene::set(2)
        .with(json!({"keepFor": "72h", "users": {"user-01": {"stableAddress": true}}}));
    let mut class = Class::running(scene);
    let before = elastic_ips(class.box_of("user-01"));
    let entry = json!({"publicKey": KEY, "stableAddress": true});
    for slip in [
        json!(null),
        json!({"publicKey": null, "stableAddress": null}),
        json!({"stableAddress": "true"}),
    ] {
        class.edit(json!({"users": {"user-01": slip}}));
        let answer = class.edit(json!({"users": {"user-01": entry}}));
        assert!(
            answer.is_ready() && elastic_ips(class.box_of("user-01")) == before,
            "{slip}"
        );
        assert_eq!(answer.status["boxes"]["user-01"]["publicIp"], before[0]);
    }
    assert!(elastic_ips(class.box_of("user-02")).is_empty());
}

fn user_data(answer: &Answer, key: &str) -> String {
    text(&answer.for_provider(key)["userData"]).into()
}

#[test]
fn a_box_with_a_boot_script_is_launched_knowing_its_address() {
    for scene in stable().with(json!({"bootScript": "true"})).in_both_apis() {
        let mut live = LiveBox::new(scene);
        live.reconcile();
        live.provide(|key| key != "elastic-ip");
        assert_eq!(
            (live.reconcile().faults(), live.take_calls()),
            (vec![], vec![])
        );

        let answer = live.settle_watching(|it| assert_eq!(it.faults(), []));
        let line = format!("\nstable_address={}\n", text(&elastic_ips(&live)[0]));
        assert!(answer.is_ready() && user_data(&answer, "instance").contains(&line));
        assert_eq!(live.take_calls(), [Call::Launch]);
        let annotations = &live.scene.observed["instance"]["metadata"]["annotations"];
        assert_eq!(annotations["crossplane.io/paused"], Value::Null);
        assert!(user_data(&live.edit(json!({"resetCount": 1})), "instance-r1").contains(&line));
    }
}

#[test]
fn over_the_quota_a_boot_script_waits_for_no_address_and_the_status_says_that_one_is_to_come() {
    let parameters = json!({"bootScript": "true", "tags": {OVER_QUOTA_TAG: "true"}});
    let mut live = LiveBox::new(stable().with(parameters));
    let answer = live.settle();
    assert_eq!(
        [&answer.status["phase"], &answer.status["addressPending"]],
        [&json!("Running"), &json!(true)]
    );
    assert!(!user_data(&answer, "instance").contains("stable_address"));
    assert_eq!(
        live.edit(json!({"tags": null})).status["addressPending"],
        Value::Null
    );
}
