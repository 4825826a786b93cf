//! Crossplane's own `render`, on the examples, against the running server.

use std::collections::BTreeMap;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::server::process::{Server, binary};

use crate::shell::{documents, locate, run, tool};

const KEY: &str = "crossplane.io/composition-resource-name";

/// Checks that both engines compose `keys`, with the same contents.
fn check(examples: &str, api: &str, kind: &str, keys: &[&str]) {
    let xr = format!("{examples}/{kind}/xr.yaml");
    let vpc = format!("{examples}/vpc.yaml");
    let server = Server::start(&["--insecure"]);
    let core = locate("crossplane-core", "crossplane-core");
    let target = "render.crossplane.io/runtime-development-target";

    let real = documents(&run(tool("crossplane")
        .args(["render", &xr])
        .arg(format!("package/apis/{api}/{kind}/composition.yaml"))
        .arg("examples/functions.yaml")
        .arg(format!("--xrd=package/apis/{api}/{kind}/definition.yaml"))
        .args(["--required-resources", &vpc, "--crossplane-binary", &core])
        .arg(format!(
            "--function-annotations={target}={}",
            server.address
        ))));
    let preview = documents(&run(binary()
        .args(["render", &xr, "--show-secrets"])
        .args(["--required-resources", &vpc])));

    let resources = composed(&real);
    assert_eq!(Vec::from_iter(resources.keys().copied()), keys, "{xr}");
    assert_eq!(resources, composed(&preview), "{xr}");

    let mut status = real[0]["status"].as_object().unwrap().clone();
    let conditions = status.remove("conditions").unwrap();
    assert_eq!(Value::from(status), preview[0]["status"], "{xr}");
    for (name, expected) in [("Synced", "True"), ("Valid", "True"), ("Ready", "False")] {
        let mut all = conditions.as_array().unwrap().iter();
        let condition = all.find(|it| it["type"] == name).unwrap();
        assert_eq!(condition["status"], expected, "{xr}: {condition}");
    }
}

/// What the first object composes, by key, without the metadata that Crossplane adds.
fn composed(objects: &[Value]) -> BTreeMap<&str, Value> {
    let mut resources = BTreeMap::new();
    for object in objects {
        let metadata = &object["metadata"];
        if metadata["ownerReferences"][0]["kind"] != objects[0]["kind"] {
            continue;
        }
        let mut labels = metadata["labels"].as_object().cloned().unwrap_or_default();
        labels.remove("crossplane.io/composite");
        let resource = json!({
            "apiVersion": object["apiVersion"],
            "kind": object["kind"],
            "namespace": metadata["namespace"],
            "labels": labels,
            "annotations": metadata["annotations"],
            "spec": object["spec"],
        });
        resources.insert(metadata["annotations"][KEY].as_str().unwrap(), resource);
    }
    resources
}

#[test]
#[ignore = "needs the crossplane CLI and Crossplane's core"]
fn crossplane_renders_the_example_boxes_as_our_preview_does() {
    let keys = ["instance", "key", "sg", "sgr-outbound-all", "sgr-ssh"];
    check("examples", "cluster", "upbox", &keys);
    check("examples/namespaced", "namespaced", "upbox", &keys);
}

#[test]
#[ignore = "needs the crossplane CLI and Crossplane's core"]
fn crossplane_renders_the_example_classes_as_our_preview_does() {
    let keys = [1, 2, 3, 4, 5].map(|user| format!("upbox-user-0{user}"));
    let keys = keys.each_ref().map(String::as_str);
    check("examples", "cluster", "upboxset", &keys);
    check("examples/namespaced", "namespaced", "upboxset", &keys);
}
