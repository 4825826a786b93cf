//! A box's life. Each start gives a new address, so an equal address means no restart.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use testkit::provider::Kind;

use super::problem;
use crate::class::{Class, Site, public_key};
use crate::plane::api::{condition, is_true, text};

pub fn a_box_stops_and_starts_with_its_disk(site: Site) {
    let class = site.running_class("nights", 1);
    let evening = class.machine("user-01");

    class.edit(json!({"running": false}));
    let status = class.wait_for_phase("user-01", "Stopped");
    assert_eq!(class.machine("user-01").address, None);
    let stopped = &status["boxes"]["user-01"];
    assert!(
        stopped["publicIp"].is_null() && stopped["ssh"].is_null(),
        "{stopped}"
    );
    class.wait_until_ready(1);

    class.edit(json!({"running": null}));
    let status = class.wait_for_phase("user-01", "Running");
    let morning = class.machine("user-01");
    assert_eq!(morning.id, evening.id);
    assert_ne!(morning.address, evening.address);
    assert_eq!(
        status["boxes"]["user-01"]["publicIp"],
        morning.address.unwrap().to_string()
    );
}

pub fn ports_disks_and_tags_change_on_a_running_box(site: Site) {
    let class = site.running_class("shaped", 1);
    let before = class.machine("user-01");

    class.edit(json!({"openPorts": [8080, "53/udp"], "diskGiB": 30, "tags": {"course": "k8s"}}));
    wait_for_ingress(
        &class,
        &["tcp 22 0.0.0.0/0", "tcp 8080 0.0.0.0/0", "udp 53 0.0.0.0/0"],
    );
    let settings = || class.machine("user-01").settings;
    site.plane.wait_for(
        "the disk grows, and it and the instance are tagged",
        settings,
        |it| {
            it["rootBlockDevice"]["volumeSize"] == 30
                && it["tags"]["course"] == "k8s"
                && it["volumeTags"]["course"] == "k8s"
        },
    );

    let cidrs = ["203.0.113.7/24", "2001:db8::/32"];
    class.edit(json!({"openPorts": null, "allowedCidrs": cidrs, "diskGiB": 20}));
    wait_for_ingress(&class, &["tcp 22 2001:db8::/32", "tcp 22 203.0.113.0/24"]);
    class.wait_for("the smaller disk is held", |status| {
        problem(status, "ResetRequired").is_some_and(|message| message.contains("diskGiB"))
    });
    let after = class.machine("user-01");
    assert_eq!((after.id, after.address), (before.id, before.address));
    assert_eq!(after.settings["rootBlockDevice"]["volumeSize"], 30);
}

/// Waits until the group of `user-01` lets in exactly this, in sorted order.
#[track_caller]
fn wait_for_ingress(class: &Class, expected: &[&str]) {
    let plane = class.site.plane;
    let group = class.machine("user-01").settings["vpcSecurityGroupIds"][0].take();
    let ingress = || {
        let cloud = plane.provider.ec2();
        let mut rules: Vec<_> = (cloud
            .all(Kind::SecurityGroupRule)
            .map(|rule| &rule.settings))
        .filter(|rule| rule["securityGroupId"] == group && rule["type"] == "ingress")
        .map(|rule| {
            let source = [
                text(&rule["cidrBlocks"][0]),
                text(&rule["ipv6CidrBlocks"][0]),
            ];
            format!(
                "{} {} {}",
                text(&rule["protocol"]),
                rule["fromPort"],
                source.concat()
            )
        })
        .collect();
        rules.sort();
        json!(rules)
    };
    plane.wait_for(&format!("the rules are {expected:?}"), ingress, |it| {
        *it == json!(expected)
    });
}

pub fn one_attendee_is_reset_alone(site: Site) {
    let class = site.class("reset").running(2, json!({"keepFor": "0s"}));
    let (bystander, old) = (class.machine("user-01"), class.machine("user-02"));
    let new_key = public_key("a-new-laptop");

    class.edit(json!({"users": {"user-02": {"publicKey": new_key}}}));
    class.wait_for("the key is held", |it| {
        it["boxes"]["user-02"]["problem"] == "ResetRequired"
    });
    assert_eq!(class.machine("user-02"), old);

    class.edit(json!({"users": {"user-02": {"resetCount": 1}}}));
    let new_generation = [
        "instance-r1",
        "key-r1",
        "sg-r1",
        "sgr-outbound-all-r1",
        "sgr-ssh-r1",
    ];
    wait_for_keys(&class, "user-02", &new_generation);
    class.wait_for("the new box runs", |status| {
        let upbox = &status["boxes"]["user-02"];
        let is_new = upbox["publicIp"] != old.address.unwrap().to_string();
        is_new && upbox["phase"] == "Running" && is_true(status, "SpecApplied")
    });

    let new = class.machine("user-02");
    let resources = class.resources_of("user-02");
    let group = &resources["sg-r1"]["status"]["atProvider"]["id"];
    assert_eq!(new.settings["vpcSecurityGroupIds"], json!([group]));
    assert_eq!(
        &resources["sgr-ssh-r1"]["spec"]["forProvider"]["securityGroupId"],
        group
    );
    assert_eq!(class.machine("user-01"), bystander);
    let cloud = site.plane.provider.ec2();
    let key_pair = cloud.find(Kind::KeyPair, &new.settings["keyName"]).unwrap();
    assert_eq!(key_pair.settings["publicKey"], new_key);
    assert_eq!(cloud.find(Kind::Instance, &json!(old.id)), None);
}

/// Waits until a user's box has exactly these resources, in sorted order.
#[track_caller]
fn wait_for_keys(class: &Class, user: &str, expected: &[&str]) {
    let keys = || {
        let mut resources = class.resources_of(user);
        resources.sort_all_objects();
        resources.as_object().unwrap().keys().cloned().collect()
    };
    let what = format!("{user} has {expected:?}");
    class
        .site
        .plane
        .wait_for(&what, keys, |keys| *keys == json!(expected));
}

pub fn boxes_expire_by_stopping_or_by_deletion(site: Site) {
    let class = site.class("expiry").running(2, json!({"keepFor": "0s"}));
    let (kept, deleted) = (class.machine("user-01"), class.machine("user-02"));
    let from_now = |seconds| Timestamp::now() + SignedDuration::from_secs(seconds);
    let in_cloud = |id: &str| {
        site.plane
            .provider
            .ec2()
            .find(Kind::Instance, &json!(id))
            .cloned()
    };

    let users = json!({"user-02": {"onExpiry": "Delete"}});
    class.edit(json!({"expiresAt": from_now(1800).to_string(), "users": users}));
    let active = || condition(&class.upbox("user-02")["status"], "Active").clone();
    site.plane.wait_for("the box warns", active, |active| {
        active["reason"] == "ExpiringSoon"
    });
    assert_eq!(class.machine("user-02"), deleted);

    let due = from_now(20);
    class.edit(json!({"expiresAt": due.to_string()}));
    let is_up = |id| in_cloud(id).is_some_and(|machine| machine.address.is_some());
    let up = || json!([is_up(&kept.id), is_up(&deleted.id)]);
    site.plane
        .wait_within(Duration::from_secs(20 + 60), "both go down", up, |up| {
            assert!(
                *up == json!([true, true]) || Timestamp::now() >= due,
                "a box expired early"
            );
            *up == json!([false, false])
        });
    class.wait_for_phase("user-01", "Expired");
    class.wait_for_phase("user-02", "Expired");
    class.wait_until_ready(2);
    wait_for_keys(
        &class,
        "user-02",
        &["key", "sg", "sgr-outbound-all", "sgr-ssh"],
    );
    assert_eq!(in_cloud(&deleted.id), None);

    class.edit(json!({"expiresAt": from_now(86_400).to_string()}));
    class.wait_for_phase("user-01", "Running");
    class.wait_for_phase("user-02", "Running");
    assert_eq!(class.machine("user-01").id, kept.id);
    assert_ne!(class.machine("user-02").id, deleted.id);
}
