//! What a hurried trainer, or someone at the AWS console, does to a class.

use std::fs;

use serde_json::{Value, json};
use testkit::provider::{IMAGES, Kind, Managed, SOLD_OUT_TYPE, UNSUPPORTED_ZONE};

use super::{assert_contains, problem};
use crate::class::{Class, Site};
use crate::plane::api::{is_true, items, text};

/// `kubectl replace`, with a file that has no `resourceRefs`.
fn replace(class: &Class, manifest: &Value) {
    let (plane, mut manifest) = (class.site.plane, manifest.clone());
    let metadata = manifest["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| ["name", "namespace", "labels"].contains(&key.as_str()));
    manifest["spec"] = json!({"parameters": manifest["spec"]["parameters"]});
    let file = plane.folder.join(format!("{}.json", class.name));
    fs::write(&file, manifest.to_string()).unwrap();
    // kubectl reads the version and then writes, and Crossplane may write in between.
    let try_once = || {
        let mut kubectl = plane.command("kubectl");
        let output = kubectl
            .args(["replace", "--filename"])
            .arg(&file)
            .output()
            .unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() || error.contains("(Conflict)"),
            "{error}"
        );
        json!(output.status.success())
    };
    plane.wait_for("the object is replaced", try_once, |it| it == true);
}

pub fn a_replaced_set_retires_only_the_user_who_left(site: Site) {
    let class = site.running_class("replaced", 2);
    let (kept, removed) = (class.machine("user-01"), class.machine("user-02"));

    replace(&class, &class.manifest(1, json!({"env": {"A": "b"}})));
    class.wait_for("the edit is held", |it| {
        it["total"] == 1 && problem(it, "ResetRequired").is_some()
    });
    class.wait_for_phase("user-02", "Retired");
    site.wait_until_protected(&class.path(), true);
    assert_eq!(
        (class.machine("user-01"), class.machine("user-02").id),
        (kept, removed.id)
    );
}

pub fn a_replaced_box_keeps_its_resources_and_holds_the_edit(site: Site) {
    let class = site.class("alone");
    site.create_network("alone");
    let (mut upbox, path) = class.lone_box(json!({"openPorts": [80]}));
    site.plane.api.apply(&path, "trainer", &upbox).unwrap();
    let status = || site.plane.api.get(&path)["status"].take();
    let id = site
        .plane
        .wait_for("it runs", status, |it| is_true(it, "Ready"))["instanceId"]
        .take();
    let machine = site.plane.provider.ec2().find(Kind::Instance, &id).cloned();
    let specs = || {
        class
            .all_managed()
            .into_iter()
            .map(|mut it| it["spec"].take())
    };
    let expected: Value = specs()
        .filter(|it| it["forProvider"]["fromPort"] != 80)
        .collect();

    let edit = json!({"amiId": IMAGES[1], "env": {"A": "b"}, "openPorts": null});
    json_patch::merge(&mut upbox["spec"]["parameters"], &edit);
    replace(&class, &upbox);
    site.plane.wait_for("the edit is held", status, |it| {
        is_true(it, "Ready") && problem(it, "ResetRequired").is_some()
    });
    site.plane.wait_for(
        "only the port's rule goes",
        || specs().collect(),
        |it| *it == expected,
    );
    assert_eq!(
        site.plane.provider.ec2().find(Kind::Instance, &id),
        machine.as_ref()
    );
}

pub fn a_zone_that_lacks_the_type_is_corrected(site: Site) {
    let class = site.class("zoned");
    site.create_network("zoned");
    site.create_subnet("zoned", UNSUPPORTED_ZONE);
    class.apply(1, json!({"zone": "f"}));
    let status = class.wait_for("AWS refuses", |it| {
        problem(it, "CloudError").is_some_and(|it| it.contains("Unsupported"))
    });
    assert_contains(
        problem(&status, "CloudError").unwrap(),
        "zone: the instance failed",
    );

    class.edit(json!({"zone": "a"}));
    class.wait_for("it runs with no problem", |it| {
        it["ready"] == 1 && it["problems"].is_null()
    });
    assert_eq!(
        class.machine("user-01").settings["availabilityZone"],
        "eu-west-1a"
    );
}

pub fn a_refused_resize_is_undone_and_a_stopped_box_stays_stopped(site: Site) {
    let class = site.running_class("resized", 1);
    let id = class.machine("user-01").id;
    class.edit(json!({"instanceType": SOLD_OUT_TYPE}));
    class.wait_for("the real cause shows", |it| {
        problem(it, "CloudError").is_some_and(|it| it.contains("InsufficientInstanceCapacity"))
    });
    class.edit(json!({"instanceType": null}));
    class.wait_for("the undo starts it", |it| {
        it["boxes"]["user-01"]["phase"] == "Running" && it["problems"].is_null()
    });

    class.edit(json!({"running": false}));
    class.wait_for_phase("user-01", "Stopped");
    class.edit(json!({"size": "large"}));
    let settings = || class.machine("user-01").settings;
    site.plane
        .wait_for("it is large and stopped", settings, |it| {
            it["instanceType"] == "t4g.large" && it["instanceState"] == "stopped"
        });
    class.wait_for_phase("user-01", "Stopped");
    assert_eq!(class.machine("user-01").id, id);
}

pub fn a_terminated_instance_is_announced_and_its_replacement_takes_updates(site: Site) {
    let class = site.running_class("terminated", 1);
    let old = class.machine("user-01").id;
    site.plane.provider.terminate(&old);
    // This stands in for the provider's next poll.
    let instance = Managed::new(class.managed(Kind::Instance).remove(0)).unwrap();
    let touch = json!({"metadata": {"annotations": {"polled": "true"}}});
    site.plane.api.merge(&instance.path(), &touch).unwrap();

    let status = || class.upbox("user-01")["status"].take();
    site.plane.wait_for("a new instance runs", status, |it| {
        it["phase"] == "Running" && it["instanceId"] != old
    });
    class.edit(json!({"tags": {"after": "termination"}}));
    let tags = || class.machine("user-01").settings["tags"].take();
    site.plane
        .wait_for("it takes the tag", tags, |it| it["after"] == "termination");
    let events = site
        .plane
        .api
        .get("/api/v1/events?fieldSelector=reason=InstanceReplaced,type=Warning");
    assert!(
        items(&events["items"])
            .iter()
            .any(|it| text(&it["message"]).contains(&old)),
        "{events}"
    );
}

/// As after a restore from `kubectl get`, the first apply that Crossplane owns is the one that stops.
pub fn a_box_stops_although_its_instance_has_lost_its_managed_fields(site: Site) {
    let class = site.running_class("restored", 1);
    let (api, name) = (
        &site.plane.api,
        class.upbox("user-01")["metadata"]["name"].take(),
    );
    let upbox = class
        .path()
        .replace("upboxsets/restored", &format!("upboxes/{}", text(&name)));
    let pause = |value: Value| {
        let patch = json!({"metadata": {"annotations": {"crossplane.io/paused": value}}});
        api.merge(&upbox, &patch).unwrap();
    };
    pause(json!("true"));
    class.edit(json!({"running": false}));
    site.plane.wait_for(
        "the paused box has the edit",
        || api.get(&upbox),
        |it| it["spec"]["parameters"]["running"] == false && !is_true(&it["status"], "Synced"),
    );
    let instance = Managed::new(class.managed(Kind::Instance).remove(0)).unwrap();
    api.merge(
        &instance.path(),
        &json!({"metadata": {"managedFields": [{}]}}),
    )
    .unwrap();

    pause(Value::Null);
    class.wait_for_phase("user-01", "Stopped");
    class.wait_until_ready(1);
    assert_eq!(class.machine("user-01").address, None);
}
