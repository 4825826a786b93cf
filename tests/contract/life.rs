//! A box's life when nothing goes wrong.

use function_upbox::api::Reason::*;
use serde_json::json;
use testkit::crossplane::{KEY, OTHER_AMI, OTHER_KEY};
use testkit::provider::Call::*;
use testkit::provider::Plan::{InPlace, Replace, UpToDate};
use testkit::provider::items;

use crate::twins::Site;

pub fn tags_disk_and_ports_change_with_no_restart(site: Site) {
    let mut twins = site.running_box(json!({}));
    twins.assert_no_drift(&[]);
    for tags in [
        json!({"a": "1", "ü k": ""}),
        json!({"ü k": null}),
        json!(null),
    ] {
        twins.edit(json!({"tags": tags})).is("Running", &[]);
    }
    let tags = twins.in_aws("instance")["volumeTags"].take();
    assert!(tags["Name"].is_string() && tags["a"].is_null(), "{tags}");
    for size in [30, 40] {
        twins.edit(json!({"diskGiB": size})).is("Running", &[]);
        assert_eq!(
            twins.in_aws("instance")["rootBlockDevice"]["volumeSize"],
            size
        );
    }
    let firewall = json!({"openPorts": ["30000-32767", "53/udp"], "allowedCidrs": ["10.1.2.3/8", "2001:DB8:0:0::1"]});
    twins.edit(firewall).is("Running", &[]);
    twins.assert_no_drift(&[]);
    assert_eq!(items(&twins.in_aws("sg")["ingress"]).len(), 3);
    twins.edit(json!({"allowedCidrs": []})).is("Running", &[]);
    twins.assert_no_drift(&[]);
    assert_eq!(twins.in_aws("sg")["ingress"], json!([]));
}

pub fn a_box_is_resized_stopped_and_started(site: Site) {
    let mut twins = site.running_box(json!({}));
    let id = twins.real.instance_id();
    twins
        .edit(json!({"size": "large"}))
        .is("Running", &[Stop, Resize("t4g.large".into()), Start]);
    twins.assert_no_drift(&[]);
    // The public IP flag moves back, which must ask nothing of EC2.
    twins
        .change(|scene| scene.now = scene.after(20))
        .is("Running", &[]);
    twins.assert_no_drift(&[]);
    twins.edit(json!({"running": false})).is("Stopped", &[Stop]);
    twins
        .edit(json!({"tags": {"a": "1"}, "diskGiB": 20}))
        .is("Stopped", &[]);
    twins.assert_no_drift(&[]);
    let started = twins.edit(json!({"running": null})).is("Running", &[Start]);
    assert_eq!(
        started.answer.status["publicIp"],
        twins.in_aws("instance")["publicIp"]
    );
    twins.assert_no_drift(&[]);
    assert_eq!(twins.real.instance_id(), id);
}

pub fn a_box_with_a_password_and_no_key_is_set_up_stopped_and_given_one(site: Site) {
    let mut twins = site.new_box(json!({
        "publicKey": null,
        "passwordSecretRef": {"name": "lab-password", "namespace": "labs"},
        "webTerminal": true,
        "bootScript": "echo \"${HOME}\" é",
        "running": false,
    }));
    twins.settle().has("Running", &[Launch], &[]);
    twins.assert_no_drift(&[]);
    twins
        .change(|it| it.now = it.after(15))
        .is("Stopped", &[Stop]);
    let with_key = twins.edit(json!({"publicKey": KEY}));
    with_key.has("Stopped", &[], &[(ResetRequired, "publicKey")]);
    twins.assert_no_drift(&[]);
}

pub fn every_held_edit_changes_nothing_until_a_reset(site: Site) {
    let mut twins = site.running_box(json!({
        "diskGiB": 20, "encryptDisk": true, "env": {"A": "x'y ${upper(\"z\")} é"}, "bootScript": "echo ${HOME}\r\n",
        "anthropicApiKey": "test-key", "additionalPublicKeys": [OTHER_KEY], "tags": {"a": "1"},
    }));
    twins.assert_no_drift(&[]);
    let edit = json!({
        "company": "other", "publicKey": OTHER_KEY, "amiId": OTHER_AMI, "instanceType": "m7g.large", "zone": "b",
        "encryptDisk": false, "diskGiB": 10, "env": {"A": "2"},
    });
    let fields = [
        "company",
        "publicKey",
        "amiId",
        "instanceType",
        "zone",
        "encryptDisk",
        "diskGiB",
        "spec.parameters",
    ];
    let held = fields.map(|it| (ResetRequired, it));
    twins.edit(edit).has("Running", &[], &held);
    twins.restore().has("Running", &[], &held);
    twins
        .change(|scene| scene.drop_resource_refs())
        .has("Running", &[], &held);
    assert_eq!(twins.real.provider.operations, [""; 0]);

    twins
        .edit(json!({"resetCount": 1}))
        .is("Running", &[Stop, Launch]);
    assert_eq!(twins.in_aws("instance-r1")["ami"], OTHER_AMI);
    twins.assert_no_drift(&[]);
}

pub fn a_box_expires_and_comes_back(site: Site) {
    let mut twins = site.running_box(json!({"expiresAt": "2030-01-01T10:00:00Z", "keepFor": "0s"}));
    twins
        .change(|scene| scene.now = scene.after(120))
        .is("Expired", &[Stop]);
    twins.restore().is("Expired", &[]);
    twins.assert_no_drift(&[]);
    twins
        .edit(json!({"onExpiry": "Delete"}))
        .is("Expired", &[Terminate]);
    twins
        .edit(json!({"expiresAt": null}))
        .is("Running", &[Launch]);
    twins.assert_no_drift(&[]);
}

pub fn a_reset_and_an_expiry_are_undone_with_the_same_instance(site: Site) {
    let mut twins = site.running_box(json!({"keepFor": "2h"}));
    let id = twins.real.instance_id();
    twins
        .edit(json!({"resetCount": 1}))
        .is("Running", &[Stop, Launch]);
    twins.assert_no_drift(&[]);
    let undone = twins
        .edit(json!({"resetCount": 0}))
        .is("Running", &[Start, Stop]);
    assert_eq!(undone.answer.status["instanceId"], id);
    twins
        .change(|scene| scene.now = scene.after(120))
        .is("Running", &[Terminate]);
    twins.assert_no_drift(&[]);

    let expiry = json!({"expiresAt": "2030-01-01T10:00:00Z", "onExpiry": "Delete"});
    twins.edit(expiry).is("Retired", &[Stop]);
    let undone = twins
        .edit(json!({"expiresAt": null}))
        .is("Running", &[Start]);
    assert_eq!(undone.answer.status["instanceId"], id);
    twins.assert_no_drift(&[]);
}

/// Why each held field is held, and why the others need not be.
pub fn the_provider_plans_each_edit_as_the_docs_say(site: Site) {
    let mut twins = site.running_box(json!({"diskGiB": 20, "env": {"A": "1"}}));
    let replace = |argument: &str| Replace(argument.into());
    for (key, change, expected) in [
        ("instance", json!({}), UpToDate),
        ("instance", json!({"ami": OTHER_AMI}), replace("ami")),
        ("instance", json!({"keyName": "other"}), replace("key_name")),
        (
            "instance",
            json!({"subnetId": "subnet-01"}),
            replace("subnet_id"),
        ),
        (
            "instance",
            json!({"rootBlockDevice": {"encrypted": true}}),
            replace("root_block_device"),
        ),
        (
            "instance",
            json!({"rootBlockDevice": {"volumeSize": 30}}),
            InPlace,
        ),
        ("instance", json!({"rootBlockDevice": null}), UpToDate),
        (
            "instance",
            json!({"associatePublicIpAddress": false}),
            replace("associate_public_ip_address"),
        ),
        ("instance", json!({"userData": "#!/bin/sh"}), InPlace),
        ("instance", json!({"instanceType": "m7g.large"}), InPlace),
        (
            "instance",
            json!({"instanceType": "t3.small"}),
            replace("instance_type"),
        ),
        (
            "instance",
            json!({"vpcSecurityGroupIds": ["sg-01"]}),
            InPlace,
        ),
        (
            "key",
            json!({"publicKey": OTHER_KEY}),
            replace("public_key"),
        ),
        (
            "key",
            json!({"publicKey": format!("{KEY} comment")}),
            replace("public_key"),
        ),
        ("sg", json!({"name": "other"}), replace("name")),
        (
            "sg",
            json!({"description": "other"}),
            replace("description"),
        ),
        ("sg", json!({"vpcId": "vpc-01"}), replace("vpc_id")),
        ("sgr-ssh", json!({"description": "other"}), InPlace),
        (
            "sgr-ssh",
            json!({"cidrBlocks": ["10.0.0.0/8"]}),
            replace("cidr_blocks"),
        ),
        ("sgr-ssh", json!({"fromPort": 21}), replace("from_port")),
    ] {
        assert_eq!(twins.plan(key, change.clone()), expected, "{key}: {change}");
    }
}
