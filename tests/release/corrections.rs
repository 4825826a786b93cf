//! The only ways in which a resource may differ from the recorded one. Each corrects a wrong result.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use testkit::crossplane::{DELETE_AT, Scene, patch};
use testkit::provider::{items, text};

use crate::frames::Recorded;

const EMAIL_DIGEST: &str = "upbox.aws.platform.upbound.io/email-digest";
const RUNNING_UNSET: &str = "upbox.aws.platform.upbound.io/running-unset";
const RESIZED_AT: &str = "upbox.aws.platform.upbound.io/resized-at";
const RECHECK: &str = "upbox.aws.platform.upbound.io/recheck";
const RETIRED: &str = "upbox.aws.platform.upbound.io/retired";
const PAUSED: &str = "crossplane.io/paused";
const USER: &str = "upbox.aws.platform.upbound.io/user";

type Resources = BTreeMap<String, Value>;

/// Changes the resources that a release gave `then` into those that are right.
pub fn apply(scene: &Scene, then: &mut Resources, now: &Resources) {
    keep_renamed_boxes(scene, then, now);
    follow_a_changing_instance(scene, then, now);
    boot_new_instances_in_full(scene, then, now);
    change_the_ttl_with_the_address(scene, then, now);
    mark_retired_boxes_under_other_xrds(scene, then, now);
    // An invalid `webTerminal` opened a terminal that was closed.
    let parameters = &scene.xr["spec"]["parameters"];
    if parameters["webTerminal"] == true && parameters["passwordSecretRef"].is_null() {
        then.retain(|key, _| !key.starts_with("sgr-tcp-443-") || scene.observed.contains_key(key));
    }
    // A set knew nobody by email, and a box whose `running` it was removing left its schedule.
    adopt(EMAIL_DIGEST, then, now);
    adopt(RUNNING_UNSET, then, now);
}

/// A Fatal kept an instance, or the boxes of a set, from stopping. The answer in its place leaves each instance
/// as it was built, unless its time has come.
pub fn stops_a_box_that_was_refused(scene: &Scene, then: &Recorded, now: &Recorded) -> bool {
    let (None, Some(now)) = (&then.resources, &now.resources) else {
        return false;
    };
    let is_made =
        |it: &Value| it["kind"] == "Instance" && it["status"]["atProvider"]["id"].is_string();
    for (key, instance) in scene.observed.iter().filter(|it| is_made(it.1)) {
        let Some(desired) = now.get(key) else {
            let times = [
                &instance["metadata"]["annotations"][DELETE_AT],
                &scene.xr["spec"]["parameters"]["expiresAt"],
            ];
            assert!(
                times.iter().any(|it| text(it)
                    .parse()
                    .is_ok_and(|it: jiff::Timestamp| it <= scene.now)),
                "{key}"
            );
            continue;
        };
        for field in ["ami", "keyName", "region", "userData"] {
            assert_eq!(
                desired["spec"]["forProvider"][field], instance["spec"]["forProvider"][field],
                "{key}"
            );
        }
    }
    for (key, upbox) in scene.observed.iter().filter(|it| it.1["kind"] == "Upbox") {
        let is_retired = upbox["metadata"]["annotations"][DELETE_AT].is_string();
        let has_left = scene.xr["spec"]["parameters"]["users"][&key["upbox-".len()..]].is_null();
        assert!(now.contains_key(key) || is_retired || has_left, "{key}");
    }
    scene
        .observed
        .values()
        .any(|it| it["kind"] == "Instance" || it["kind"] == "Upbox")
}

/// A box went with its name, although the key that only it had was now another user's.
pub fn gives_a_box_to_its_key(scene: &Scene, now: &Recorded) -> bool {
    let users = &scene.xr["spec"]["parameters"]["users"];
    let key_of = |upbox: &Value| upbox["spec"]["parameters"]["publicKey"].clone();
    let moved = scene.observed.iter().filter(|(key, upbox)| {
        let (Some(name), Some(desired)) = (
            key.strip_prefix("upbox-"),
            now.resources.as_ref().and_then(|it| it.get(*key)),
        ) else {
            return false;
        };
        let heir = text(&desired["metadata"]["annotations"][USER]);
        let holders = scene
            .observed
            .values()
            .filter(|it| key_of(it) == key_of(upbox));
        users[name].is_object() && users[heir]["publicKey"] == key_of(upbox) && holders.count() == 1
    });
    moved.count() > 0
}

/// A held `bootScript` was reported at `spec.parameters`. A set repeats a low count at the user's
/// entry until the box has said what it was built with.
pub fn held_fields(answer: &Recorded) -> BTreeSet<String> {
    let coarse = |field: &String| match field.starts_with("spec.parameters.users.") {
        true => field.trim_end_matches(".resetCount").into(),
        false => field.trim_end_matches(".bootScript").into(),
    };
    answer.reset_required.iter().map(coarse).collect()
}

/// provider-aws-route53 v1.17 to v2.5 refused a new address that came with the same TTL.
fn change_the_ttl_with_the_address(scene: &Scene, then: &mut Resources, now: &Resources) {
    for (key, record) in then.iter_mut().filter(|(_, it)| it["kind"] == "Record") {
        let Some((observed, now)) = scene.observed.get(key).zip(now.get(key)) else {
            continue;
        };
        let addresses = [
            &observed["spec"]["forProvider"],
            &observed["status"]["atProvider"],
        ]
        .map(|it| &it["records"]);
        if addresses
            .iter()
            .any(|&it| *it != record["spec"]["forProvider"]["records"])
        {
            record["spec"]["forProvider"]["ttl"] = now["spec"]["forProvider"]["ttl"].clone();
        }
    }
}

/// A set stopped a box with `running`, for which upstream's XRD refuses the whole box.
fn mark_retired_boxes_under_other_xrds(scene: &Scene, then: &mut Resources, now: &Resources) {
    let is_retired = |it: &Value| {
        it["kind"] == "Upbox" && !text(&it["metadata"]["annotations"][DELETE_AT]).is_empty()
    };
    for (key, upbox) in then
        .iter_mut()
        .filter(|(_, it)| scene.input.is_none() && is_retired(it))
    {
        let running = &scene.observed[key]["spec"]["parameters"]["running"];
        let mark = &now[key]["metadata"]["annotations"][RETIRED];
        assert_eq!(mark, "true");
        patch(
            upbox,
            json!({"metadata": {"annotations": {RETIRED: mark}}, "spec": {"parameters": {"running": running}}}),
        );
    }
}

/// A user who was given another name lost the box, and got a blank one.
fn keep_renamed_boxes(scene: &Scene, then: &mut Resources, now: &Resources) {
    let key_of = |upbox: &Value| upbox["spec"]["parameters"]["publicKey"].clone();
    for (old_key, upbox) in &scene.observed {
        let is_heir = |(key, it): &(&String, &Value)| {
            !scene.observed.contains_key(*key) && key_of(it) == key_of(upbox)
        };
        let is_saved =
            upbox["kind"] == "Upbox" && !then.contains_key(old_key) && now.contains_key(old_key);
        if let Some(new_key) = then
            .iter()
            .find(is_heir)
            .filter(|_| is_saved)
            .map(|it| it.0.clone())
        {
            let mut heir = then.remove(&new_key).unwrap();
            let user = new_key.strip_prefix("upbox-");
            patch(
                &mut heir["metadata"],
                json!({"name": upbox["metadata"]["name"], "annotations": {USER: user}}),
            );
            then.insert(old_key.clone(), heir);
        }
    }
}

fn follow_a_changing_instance(scene: &Scene, then: &mut Resources, now: &Resources) {
    let is_instance =
        |(key, it): &(&String, &Value)| it["kind"] == "Instance" && then.contains_key(*key);
    let Some((key, instance)) = scene.observed.iter().find(is_instance) else {
        return;
    };
    let in_aws = &instance["status"]["atProvider"];

    // A resize that AWS refused left the box off for good, as the flag was still in `forProvider`.
    let types = [instance, &then[key]].map(|it| &it["spec"]["forProvider"]["instanceType"]);
    if types.iter().any(|&it| *it != in_aws["instanceType"]) {
        let flag = |value| json!({"associatePublicIpAddress": value});
        let moved = json!({"forProvider": flag(Value::Null), "initProvider": flag(json!(true))});
        patch(&mut then.get_mut(key).unwrap()["spec"], moved);
        adopt(RESIZED_AT, then, now);
    }

    // A box that a resize had started was called stopped until the provider's next poll.
    let states = scene
        .observed
        .values()
        .filter(|it| it["kind"] == "InstanceState");
    let mut readings = states.map(|it| &it["status"]["atProvider"]["state"]);
    let is_at_rest = (in_aws["instanceState"] == "running" || in_aws["instanceState"] == "stopped")
        && readings.all(|it| *it == in_aws["instanceState"]);
    if !is_at_rest {
        adopt(RECHECK, then, now);
    }
}

/// `env` was unset under `ssh BOX COMMAND` and in `bootScript`, which a stop also cut off for good, and
/// which did not wait for a stable address.
/// An instance that is in AWS, or on its way there, keeps its script all the same.
fn boot_new_instances_in_full(scene: &Scene, then: &mut Resources, now: &Resources) {
    let parameters = &scene.xr["spec"]["parameters"];
    if [
        "env",
        "envSecretRef",
        "bootScript",
        "passwordSecretRef",
        "schedule",
    ]
    .iter()
    .all(|it| parameters[it].is_null())
    {
        return;
    }
    let is_refused = |it: &Value| {
        let mut conditions = items(&it["status"]["conditions"]).iter();
        conditions.any(|it| it["type"] == "Synced" && it["status"] == "False")
    };
    let is_begun = |it: &Value| {
        it["metadata"]["annotations"]["crossplane.io/external-name"].is_string()
            || (it["spec"]["forProvider"]["subnetId"].is_string() && !is_refused(it))
    };
    for (key, resource) in then.iter_mut().filter(|(key, _)| now.contains_key(*key)) {
        let script = resource.pointer_mut("/spec/forProvider/userData");
        if let Some(script) = script.filter(|_| !scene.observed.get(key).is_some_and(is_begun)) {
            *script = now[key]["spec"]["forProvider"]["userData"].clone();
        }
    }
    if parameters["stableAddress"] == true {
        adopt(PAUSED, then, now);
    }
}

fn adopt(annotation: &str, then: &mut Resources, now: &Resources) {
    for (key, resource) in then {
        if let Some(time) = now
            .get(key)
            .and_then(|it| it["metadata"]["annotations"].get(annotation))
        {
            patch(
                resource,
                json!({"metadata": {"annotations": {annotation: time}}}),
            );
        }
    }
}
