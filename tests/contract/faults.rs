//! What AWS refuses, and what people do behind the provider's back.

use function_upbox::api::Reason::*;
use serde_json::json;
use testkit::crossplane::{AMI, OTHER_KEY};
use testkit::provider::Call::*;
use testkit::provider::{Kind, MISSING_TYPE, SOLD_OUT_TYPE, Terraform, Version, text};

use crate::twins::Site;

pub fn a_size_with_no_capacity_is_explained_and_undone(site: Site) {
    let mut twins = site.running_box(json!({}));
    let calls = [Stop, Resize(SOLD_OUT_TYPE.into()), Start];
    let refused = twins
        .edit(json!({"instanceType": SOLD_OUT_TYPE}))
        .without_retries();
    let refused = refused.has("Stopped", &calls, &[(CloudError, "instanceType")]);
    assert!(
        refused
            .answer
            .said()
            .contains("InsufficientInstanceCapacity")
    );
    let undone = twins.edit(json!({"instanceType": null}));
    undone.is("Running", &[Stop, Resize("t4g.small".into()), Start]);
    twins.assert_no_drift(&[]);
}

pub fn a_size_that_does_not_exist_is_explained_and_undone(site: Site) {
    let mut twins = site.running_box(json!({"instanceType": "m7g.large"}));
    let calls = [Stop, Resize(MISSING_TYPE.into())];
    let refused = twins
        .edit(json!({"instanceType": MISSING_TYPE}))
        .without_retries();
    refused.has("Stopped", &calls, &[(CloudError, "instanceType")]);
    twins
        .edit(json!({"instanceType": "m7g.large"}))
        .is("Running", &[Start]);
    twins.assert_no_drift(&[]);
}

pub fn a_stopped_box_is_stopped_again_after_a_resize(site: Site) {
    let mut twins = site.new_box(json!({"running": false}));
    twins.settle().is("Stopped", &[Launch, Stop]);
    let calls = [Stop, Resize("t4g.large".into()), Start, Stop];
    twins.edit(json!({"size": "large"})).is("Stopped", &calls);
    twins.assert_no_drift(&[]);
}

pub fn a_box_that_is_powered_off_stays_off_unless_it_was_ever_stopped(site: Site) {
    let mut twins = site.running_box(json!({}));
    twins.set_state("stopping");
    twins.poll().has("Stopping", &[], &[]);
    twins.set_state("stopped");
    // The function has the provider look again, well before its next poll.
    twins.change(|scene| scene.now = scene.after(1)).has(
        "Stopped",
        &[],
        &[(CloudError, "running")],
    );
    twins.edit(json!({"running": true})).is("Running", &[Start]);
    twins.edit(json!({"running": null})).is("Running", &[]);
    twins.assert_no_drift(&["associate_public_ip_address"]);

    twins.set_state("stopped");
    twins.poll().is("Running", &[Start]);
}

pub fn a_terminated_instance_is_replaced_and_takes_updates(site: Site) {
    let mut twins = site.running_box(json!({}));
    let old = twins.real.instance_id();
    twins.set_state("shutting-down");
    let dying = twins.poll().has("Creating", &[], &[]);
    assert_eq!(dying.answer.status["publicIp"], "");
    assert!(dying.events.contains(&"InstanceReplaced".into()));
    twins.set_state("terminated");
    twins.poll().is("Running", &[Launch]);
    assert_ne!(twins.real.instance_id(), old);
    twins.edit(json!({"tags": {"a": "1"}})).is("Running", &[]);
    assert_eq!(twins.in_aws("instance")["tags"]["a"], "1");
    twins.assert_no_drift(match site.version {
        Version::V1 => &[],
        Version::V2 => &["primary_network_interface"],
    });
}

pub fn an_expired_box_stops_the_replacement_for_a_terminated_instance(site: Site) {
    let mut twins = site.running_box(json!({"expiresAt": "2030-01-01T10:00:00Z"}));
    twins
        .change(|scene| scene.now = scene.after(120))
        .is("Expired", &[Stop]);
    twins.set_state("terminated");
    // The provider begins the launch in the reconcile that finds the instance gone. Credentials for
    // another account look the same, so the Instance must not be deleted.
    let replaced = twins.poll().is("Expired", &[Launch, Stop]);
    assert!(replaced.events.contains(&"InstanceReplaced".into()));
    assert_eq!(twins.in_aws("instance")["instanceState"], "stopped");
}

pub fn a_wrong_image_or_zone_is_pointed_at_and_corrected(site: Site) {
    let mut twins =
        site.new_box(json!({"amiId": "ami-0000000000000dead", "diskGiB": 20, "zone": "f"}));
    twins
        .settle()
        .has("Creating", &[], &[(CloudError, "amiId")]);
    twins
        .edit(json!({"diskGiB": null}))
        .has("Creating", &[], &[(CloudError, "amiId")]);
    twins
        .edit(json!({"amiId": AMI}))
        .has("Creating", &[], &[(CloudError, "zone")]);
    twins.edit(json!({"zone": "b"})).is("Running", &[Launch]);
    assert_eq!(twins.in_aws("instance")["availabilityZone"], "eu-west-1b");
    twins.assert_no_drift(&[]);
}

pub fn a_leftover_key_pair_is_noticed(site: Site) {
    let mut twins = site.new_box(json!({}));
    let name = twins.real.scene.call().for_provider("instance")["keyName"].clone();
    let leftover = json!({"keyName": name, "publicKey": OTHER_KEY});
    twins
        .model
        .provider
        .terraform
        .apply(Kind::KeyPair, None, &leftover)
        .unwrap();
    twins
        .real
        .provider
        .terraform
        .apply(Kind::KeyPair, None, &leftover)
        .unwrap();
    let adopted = twins
        .settle()
        .has("Running", &[Launch], &[(KeyMismatch, "publicKey")]);
    assert!(!adopted.answer.is_ready());
    twins
        .edit(json!({"resetCount": 1}))
        .is("Running", &[Stop, Launch]);
}

pub fn a_group_that_was_made_again_is_noticed_and_its_remedy_works(site: Site) {
    let mut twins = site.running_box(json!({}));
    let (instance, group) = (twins.in_aws("instance"), twins.in_aws("sg"));
    let other = json!({"name": "by-hand", "vpcId": group["vpcId"]});
    let other = twins
        .real
        .provider
        .terraform
        .apply(Kind::SecurityGroup, None, &other)
        .unwrap();
    site.moto.ask(
        "ModifyNetworkInterfaceAttribute",
        &[
            (
                "NetworkInterfaceId",
                text(&instance["primaryNetworkInterfaceId"]),
            ),
            ("SecurityGroupId.1", text(&other["id"])),
        ],
    );
    site.moto
        .ask("DeleteSecurityGroup", &[("GroupId", text(&group["id"]))]);
    twins.model.delete_group();

    let stale = twins
        .poll()
        .has("Running", &[], &[(GroupReplaced, "spec.resourceRefs"); 3]);
    assert!(!stale.answer.is_ready());
    let remove = |field: &str| json!({"spec": {"forProvider": {field: null}}});
    twins.tamper(&["sgr-ssh", "sgr-outbound-all"], remove("securityGroupId"));
    twins
        .tamper(&["instance"], remove("vpcSecurityGroupIds"))
        .is("Running", &[]);
    assert_eq!(
        twins.in_aws("instance")["vpcSecurityGroupIds"],
        json!([twins.in_aws("sg")["id"]])
    );
    twins.assert_no_drift(&[]);
}
