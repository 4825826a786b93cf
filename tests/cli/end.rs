//! When `end` deletes nothing. The end-to-end test has it delete classes.

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, Scene};
use testkit::kubectl;
use testkit::programs::write_program;

use crate::support::{Folder, Output};

/// Runs `end` on a cluster whose answer to a deletion is the shell command `deletion`. Returns what it wrote there too.
fn end(class: &mut Class, deletion: &str, arguments: &str) -> (Output, String) {
    let folder = Folder::new().with("cluster/writes", "");
    kubectl::serve(class, &folder.path().join("cluster"));
    let script = format!(
        "#!/bin/sh\ncase $1 in delete | patch) echo \"$1 $4\" >> cluster/writes ;; *) exec cluster/kubectl \"$@\" ;; esac\n[ $1 = patch ] || {{ {deletion}; }}\n"
    );
    write_program(&folder.path().join("kubectl"), &script);
    testkit::local_ssh::install(folder.path());
    (
        folder.run_with_stand_ins(&format!("end {arguments}")),
        folder.read("cluster/writes"),
    )
}

#[test]
fn it_says_what_would_go_and_needs_a_yes_the_whole_set_and_every_home() {
    let mut class = Class::running(Scene::set(3));
    class.edit(json!({"users": {"user-01": {"resetCount": 1}, "user-02": {"running": false}, "user-03": null}}));
    let (output, writes) = end(&mut class, "true", "class");
    let expected = "This deletes UpboxSet class for good: 3 boxes, 4 disks and 0 stable addresses.\n\
        What is retired goes too, and cannot be collected: user-01, user-03.\n\
        Nothing is collected; --collect DIR would save each attendee's home.\n";
    assert_eq!(
        (
            &*output
                .says(2, &["error: nothing is deleted, as there is no terminal"])
                .stdout,
            &*writes
        ),
        (expected, "")
    );

    let (output, writes) = end(&mut class, "true", "class --yes --collect work");
    output.says(
        1,
        &[
            "error: user-02: the box is not running",
            "note: nothing is deleted",
        ],
    );
    assert_eq!(writes, "");
    let (output, writes) = end(&mut class, "true", "acme-training-user-01 --yes");
    output.says(
        2,
        &["error: Upbox acme-training-user-01 belongs to UpboxSet class"],
    );
    assert_eq!(writes, "");
}

#[test]
fn the_protection_is_put_back_if_the_class_stays_and_what_is_left_is_named() {
    let mut class = Class::running(Scene::set(1));
    let refusal = r#"echo 'Error from server (Conflict): admission webhook "nousages.protection.crossplane.io" denied the request' >&2; false"#;
    let (output, writes) = end(&mut class, refusal, "class --yes --timeout 1s");
    output.says(2, &["error: nothing is deleted"]);
    let patches = Vec::from_iter(
        writes
            .lines()
            .filter_map(|it| it.split_once("deletionProtection\":"))
            .map(|it| it.1),
    );
    assert_eq!(patches, ["false}}}", "null}}}"]);

    class
        .box_of("user-01")
        .tamper("instance", json!({"spec": {"deletionPolicy": "Orphan"}}));
    let (output, writes) = end(&mut class, "true", "class --yes --timeout 0s");
    output.says(
        1,
        &[
            "warning: these stay in AWS and may be billed",
            "error: these are not gone yet, and may still be billed: Instance",
        ],
    );
    assert_eq!(writes, "delete --wait=false\n");
}

#[test]
fn a_class_that_is_being_deleted_is_waited_for_and_cannot_be_collected() {
    let mut class = Class::running(Scene::set(1));
    class.scene.xr["metadata"]["deletionTimestamp"] = json!("2030-01-01T09:00:00Z");
    let (output, writes) = end(&mut class, "true", "class --collect work --timeout 0s");
    output.says(
        1,
        &[
            "error: nothing is collected now",
            "error: these are not gone yet",
        ],
    );
    assert_eq!(writes, "");
}
