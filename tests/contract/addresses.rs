//! An Elastic IP and a DNS record, through a box's life.

use function_upbox::api::Reason::*;
use serde_json::json;
use testkit::provider::Call::*;
use testkit::provider::{DOMAIN, Kind, OVER_QUOTA_TAG, TAKEN_NAME, ZONE_ID, text};

use crate::twins::Site;

pub fn an_address_outlasts_a_stop_a_reset_and_its_undo(site: Site) {
    let mut twins = site.running_box(json!({"stableAddress": true, "bootScript": "true"}));
    let address = twins.in_aws("elastic-ip")["publicIp"].take();
    twins.assert_no_drift(&[]);
    // The first boot has had its time.
    twins.change(|scene| scene.now = scene.after(15));
    for (edit, phase, calls, instance) in [
        (
            json!({"running": false}),
            "Stopped",
            &[Stop][..],
            "instance",
        ),
        (json!({"running": null}), "Running", &[Start], "instance"),
        (
            json!({"resetCount": 1}),
            "Running",
            &[Stop, Launch],
            "instance-r1",
        ),
        (
            json!({"resetCount": 0}),
            "Running",
            &[Start, Stop],
            "instance",
        ),
    ] {
        let outcome = twins.edit(edit).is(phase, calls);
        twins.assert_no_drift(&[]);
        assert_eq!(outcome.answer.status["publicIp"], address);
        assert_eq!(twins.in_aws(instance)["publicIp"], address);
        assert_eq!(
            twins.in_aws("elastic-ip")["instance"],
            twins.in_aws(instance)["id"]
        );
    }
    let restored = twins.restore().is("Running", &[]);
    assert_eq!(restored.answer.status["publicIp"], address);
    twins.assert_no_drift(&[]);

    let kept = twins
        .edit(json!({"stableAddress": null}))
        .is("Running", &[]);
    assert_eq!(kept.answer.status["publicIp"], address);
    twins.change(|scene| scene.now = scene.after(72 * 60));
    // The function has the provider read the instance again until it shows another address.
    let released = twins
        .change(|scene| scene.now = scene.after(1))
        .is("Running", &[]);
    let own = twins.in_aws("instance")["publicIp"].take();
    assert!(own != address && released.answer.status["publicIp"] == own);
    twins.assert_no_drift(&[]);
}

pub fn an_address_over_the_quota_is_explained_and_the_box_works(site: Site) {
    let mut twins = site.new_box(json!({"stableAddress": true, "tags": {OVER_QUOTA_TAG: "yes"}}));
    let refused = twins
        .settle()
        .has("Running", &[Launch], &[(CloudError, "stableAddress")]);
    assert_eq!(
        refused.answer.status["publicIp"],
        twins.in_aws("instance")["publicIp"]
    );
    let granted = twins.edit(json!({"tags": null})).is("Running", &[]);
    assert_eq!(
        granted.answer.status["publicIp"],
        twins.in_aws("elastic-ip")["publicIp"]
    );
}

pub fn an_address_is_attached_again_after_the_console_took_it_off(site: Site) {
    let mut twins = site.running_box(json!({"stableAddress": true}));
    let id = twins.model.instance_id();
    twins
        .model
        .provider
        .terraform
        .ec2
        .disassociate("instanceId", &id);
    let association = twins.in_aws(&format!("elastic-ip-{}", twins.real.instance_id()));
    site.moto.ask(
        "DisassociateAddress",
        &[("AssociationId", text(&association["id"]))],
    );
    twins.poll().is("Running", &[]);
    twins.assert_no_drift(&[]);
    assert_eq!(
        twins.in_aws("instance")["publicIp"],
        association["publicIp"]
    );
    assert_eq!(twins.model.provider.terraform.ec2.all(Kind::Eip).count(), 1);
}

pub fn a_name_follows_a_box_that_sleeps(site: Site) {
    let mut twins = site.running_box(json!({
        "dns": {"zoneId": ZONE_ID, "domain": DOMAIN},
        "schedule": {"timeZone": "UTC", "start": "8:00", "stop": "10:00"},
    }));
    let host = twins.settle().answer.status["host"].take();
    let key = format!("dns-{ZONE_ID}-{}", text(&host));
    assert_eq!(
        twins.in_aws(&key)["records"][0],
        twins.in_aws("instance")["publicIp"]
    );
    twins
        .change(|scene| scene.now = scene.after(60))
        .is("Stopped", &[Stop]);
    assert_eq!(twins.in_aws(&key)["records"], json!(["192.0.2.1"]));
    twins.restore().is("Stopped", &[]);
    twins.assert_no_drift(&[]);
    twins.edit(json!({"dns": null})).is("Stopped", &[]);
}

pub fn a_name_that_route_53_refuses_is_explained(site: Site) {
    let mut twins = site.new_box(json!({"dns": {"zoneId": "Z404", "domain": DOMAIN}}));
    let refused = twins
        .settle()
        .has("Running", &[Launch], &[(CloudError, "dns")]);
    assert!(
        refused.answer.said().contains("give as zoneId"),
        "{}",
        refused.answer.said()
    );
    let taken = twins.edit(json!({"dns": {"zoneId": ZONE_ID, "name": TAKEN_NAME}}));
    let taken = taken.has("Running", &[], &[(CloudError, "dns")]);
    assert!(
        taken.answer.said().contains("another dns.name"),
        "{}",
        taken.answer.said()
    );
    let outside = twins.edit(json!({"dns": {"name": null, "domain": "example.com"}}));
    let outside = outside.has("Running", &[], &[(InvalidValue, "dns.domain")]);
    assert!(outside.answer.status["host"].is_null());
}
