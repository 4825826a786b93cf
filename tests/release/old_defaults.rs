//! The upgrade steps of `CHANGELOG.md` for 0.2.0. With them, an edit does what it did in version 0.1.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use testkit::crossplane::{DELETE_AT, Scene, patch};

use crate::frames::Recorded;

const KEEP_FOR: &str = "upbox.aws.platform.upbound.io/keep-for";
const ALLOWED_CIDRS: &str = "upbox.aws.platform.upbound.io/allowed-cidrs";

/// Makes the scene that of a class that had taken those steps before this edit.
pub fn ask_for(scene: &mut Scene, then: &Recorded) {
    let is_set = scene.xr["kind"] == "UpboxSet";
    let parameters = &mut scene.xr["spec"]["parameters"];
    fill(&mut parameters["keepFor"], json!("0s"));
    if !is_set {
        fill(&mut parameters["allowedCidrs"], json!(["0.0.0.0/0"]));
        if parameters["envSecretRef"].is_object() {
            parameters["envSecretRef"]["delivery"] = json!("UserData");
        }
    }
    for (key, object) in &mut scene.observed {
        let is_dropped = then
            .resources
            .as_ref()
            .is_some_and(|it| !it.contains_key(key));
        match object["kind"].as_str() {
            Some("Upbox") => fill(&mut object["spec"]["parameters"]["keepFor"], json!("0s")),
            Some("Instance") => fill(
                &mut object["metadata"]["annotations"][KEEP_FOR],
                json!("0s"),
            ),
            Some("EIP") if is_dropped => {
                object["metadata"]["annotations"][DELETE_AT] = json!(scene.now.to_string())
            }
            _ => {}
        }
    }
}

/// The edit is not over while the Instance has the value from before it.
pub fn is_removing_keep_for(scene: &Scene) -> bool {
    let mut remembered =
        (scene.observed.values()).filter_map(|it| it["metadata"]["annotations"][KEEP_FOR].as_str());
    scene.xr["spec"]["parameters"]["keepFor"].is_null() && remembered.any(|it| !it.is_empty())
}

fn fill(field: &mut Value, value: Value) {
    if field.is_null() || *field == "" {
        *field = value;
    }
}

/// Version 0.1 wrote nothing down for `keepFor: 0s` and `allowedCidrs: []`, which no longer go without saying.
pub fn leave_unsaid(then: &mut BTreeMap<String, Value>, now: &mut BTreeMap<String, Value>) {
    for resource in then.values_mut().chain(now.values_mut()) {
        if resource["spec"]["parameters"]["keepFor"] == "0s" {
            patch(resource, json!({"spec": {"parameters": {"keepFor": null}}}));
        }
        let Some(Value::Object(annotations)) = resource.pointer_mut("/metadata/annotations") else {
            continue;
        };
        let unsaid = [(KEEP_FOR, "0s"), (KEEP_FOR, ""), (ALLOWED_CIDRS, "none")];
        annotations.retain(|key, value| !unsaid.iter().any(|it| it.0 == key && *value == it.1));
        if annotations.is_empty() {
            patch(resource, json!({"metadata": {"annotations": null}}));
        }
        if resource["metadata"] == json!({}) {
            patch(resource, json!({"metadata": null}));
        }
    }
}
