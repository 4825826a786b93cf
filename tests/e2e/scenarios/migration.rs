//! Moving a live class from a Configuration shaped like upstream's to ours.

use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::programs::function_binary;
use testkit::provider::Kind;

use super::deletion;
use crate::class::{Class, Site, all_ready, public_key};
use crate::plane::ControlPlane;
use crate::plane::api::{is_true, text};

const UPSTREAM: &str = "upbound/configuration-upbox";
const OLD_FUNCTIONS: [&str; 2] = [
    "upbound-configuration-upboxupbox",
    "upbound-configuration-upboxupboxset",
];
const OLD_FUNCTION_PORT: u16 = 9453;

pub fn no_box_notices_the_move(plane: &ControlPlane) {
    let [configuration, upbox, upboxset] =
        ["", "_upbox", "_upboxset"].map(|suffix| format!("{UPSTREAM}{suffix}:v0.0.1"));
    plane.publish_stand_in("upstream-function", &[&upbox, &upboxset]);
    plane.publish_stand_in("upstream", &[&configuration]);
    plane.set_configuration(&format!("xpkg.upbound.io/{configuration}"));
    let old_function = plane.serve(&function_binary(), &OLD_FUNCTIONS, OLD_FUNCTION_PORT);
    plane.wait_for_apis();

    let site = Site::cluster(plane);
    let class = site.class("moving");
    site.create_network("moving");
    let keys = [public_key("trainer")];
    class.apply(
        5,
        json!({"additionalPublicKeys": keys, "anthropicApiKey": "example-key"}),
    );
    let status = class.wait_for("the class is ready", |status| is_true(status, "Ready"));
    assert!(
        status["boxes"].is_null(),
        "upstream's XRD has no place for our status"
    );
    a_user_who_is_left_out_keeps_their_disk(&class);
    class.wait_until_quiet_for(Duration::from_secs(2));
    let before = identities(&class);
    assert_eq!(before.len(), 5 * 5 + 1, "one box has been stopped");
    let stored_by_upstream = odd_xrs_as_stored(plane);

    let _function = plane.move_to("configuration-upbox");
    drop(old_function);
    class.wait_for("ours composes the set", |status| {
        all_ready(status, 5) && is_true(status, "Synced")
    });
    let phases = || {
        class
            .boxes()
            .iter()
            .map(|it| it["status"]["phase"].clone())
            .collect()
    };
    plane.wait_for("ours composes each box", phases, |it| {
        *it == json!(vec!["Running"; 5])
    });
    class.wait_until_quiet_for(Duration::from_secs(2));
    assert_eq!(identities(&class), before);
    assert_eq!(odd_xrs_as_stored(plane), stored_by_upstream);
    deletion::assert_class_and_configuration_are_protected(&class);
}

/// Our function serves upstream's XRDs here, which have neither `keepFor` nor `running`.
fn a_user_who_is_left_out_keeps_their_disk(class: &Class) {
    let instance = &class.resources_of("user-05")["instance"];
    let id = &instance["status"]["atProvider"]["id"];
    let plane = class.site.plane;
    let state = || {
        json!(
            plane
                .provider
                .ec2()
                .find(Kind::Instance, id)
                .map(|it| &it.settings["instanceState"])
        )
    };
    class.edit(json!({"users": {"user-05": null}}));
    plane.wait_for("it is stopped", state, |it| it == "stopped");
    class.wait_for("the set says so", |it| is_true(it, "Retired"));
    class.add_user("user-05");
    plane.wait_for("it runs again", state, |it| it == "running");
    class.wait_for("the class is ready", |it| {
        is_true(it, "Ready") && !is_true(it, "Retired")
    });
}

/// The generation also shows a change to a spec that was later undone.
pub fn identities(class: &Class) -> Vec<Value> {
    let identity = |it: &Value| {
        let metadata = &it["metadata"];
        json!([
            metadata["uid"],
            metadata["generation"],
            metadata["deletionTimestamp"],
            it["spec"]
        ])
    };
    class.all_managed().iter().map(identity).collect()
}

/// The spec that the API server would store for each XR at the edge of upstream's schema.
fn odd_xrs_as_stored(plane: &ControlPlane) -> Vec<Value> {
    let long = "x".repeat(5000);
    let many_users: Value = (0..1001)
        .map(|number| (format!("u{number}"), json!({})))
        .collect();
    let odd_users = json!({"User_01": {"publicKey": "hello"}, "": {}, "José Ñ": {"publicKey": ""}});
    let mut xrs = vec![("Upbox", json!({})), ("UpboxSet", json!({}))];
    for (value, users) in [
        ("", json!({})),
        ("Not a/Name!", odd_users),
        (&long, many_users),
    ] {
        for size in [
            None,
            Some("micro"),
            Some("small"),
            Some("medium"),
            Some("large"),
            Some("xlarge"),
        ] {
            let required = ["company", "owner", "networkId", "amiId"];
            let mut shared: Value = required.into_iter().map(|name| (name, value)).collect();
            if let Some(size) = size {
                for optional in ["zone", "providerConfigName", "anthropicApiKey"] {
                    shared[optional] = json!(value);
                }
                shared["additionalPublicKeys"] = json!([value, value]);
                shared["size"] = json!(size);
            }
            let (mut upbox, mut set) = (shared.clone(), shared);
            upbox["publicKey"] = json!(value);
            set["users"] = users.clone();
            xrs.push(("Upbox", json!({"parameters": upbox})));
            xrs.push(("UpboxSet", json!({"parameters": set})));
        }
    }
    let dry_run = |(kind, spec): (&str, Value)| {
        let xr = json!({
            "apiVersion": "aws.platform.upbound.io/v1alpha1",
            "kind": kind,
            "metadata": {"name": "odd"},
            "spec": spec,
        });
        let plural = if kind == "Upbox" {
            "upboxes"
        } else {
            "upboxsets"
        };
        let path = format!("/apis/{}/{plural}?dryRun=All", text(&xr["apiVersion"]));
        plane.api.create(&path, &xr).unwrap()["spec"].take()
    };
    xrs.into_iter().map(dry_run).collect()
}
