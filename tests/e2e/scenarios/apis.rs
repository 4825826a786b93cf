//! Our XRDs, as the API server treats them.

use std::fs;

use serde_json::{Value, json};
use testkit::programs::in_repository;

use crate::class::Site;

/// The package manager drops a field that it does not know; strict validation names it.
pub fn our_files_pass_strict_validation(site: Site) {
    let (apis, examples) = match site.namespace {
        None => ("package/apis/cluster", "examples"),
        Some(_) => ("package/apis/namespaced", "examples/namespaced"),
    };
    let mut files = vec!["package/function/input.yaml".to_owned()];
    for kind in ["upbox", "upboxset"] {
        files.push(format!("{apis}/{kind}/definition.yaml"));
        files.push(format!("{apis}/{kind}/composition.yaml"));
        files.push(format!("{examples}/{kind}/xr.yaml"));
    }
    let file_flags = files
        .iter()
        .map(|it| format!("--filename={}", in_repository(it).display()));
    let file_flags: Vec<_> = file_flags.collect();
    let mut arguments = vec!["apply", "--server-side", "--force-conflicts"];
    arguments.extend(["--dry-run=server", "--validate=strict"]);
    arguments.extend(file_flags.iter().map(String::as_str));
    assert_eq!(site.plane.kubectl(&arguments).lines().count(), files.len());
}

pub fn an_empty_entry_survives_only_server_side_apply(site: Site) {
    let class = site.class("empty-entry");
    let file = site.plane.folder.join("empty-entry.json");
    let apply = |manifest: &Value, server_side: &str| {
        fs::write(&file, manifest.to_string()).unwrap();
        site.plane
            .kubectl(&["apply", server_side, "--filename", file.to_str().unwrap()]);
        class.set()["spec"]["parameters"]["users"].take()
    };
    let whole = class.manifest(2, json!({}));
    let mut emptied = whole.clone();
    emptied["spec"]["parameters"]["users"]["user-02"] = Value::Null;

    site.create_network(class.name);
    apply(&whole, "--server-side=true");
    class.wait_until_ready(2);
    let before = class.inventory();
    assert_eq!(
        apply(&emptied, "--server-side=true").get("user-02"),
        Some(&Value::Null)
    );
    class.wait_for("the key is missed", |it| {
        it["boxes"]["user-02"]["problem"] == "MissingField"
    });
    assert_eq!(class.inventory(), before);

    apply(&whole, "--server-side=false");
    assert_eq!(apply(&emptied, "--server-side=false").get("user-02"), None);
    class.wait_until_ready(1);
}
