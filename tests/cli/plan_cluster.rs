//! How `plan` reads a cluster. A script stands in for `kubectl`; the end-to-end test has the real one.
#![cfg(unix)]

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, SEED, password_secret, policy, secret};
use testkit::programs::write_program;
use testkit::provider::Version;

use crate::plan::{file, scene};
use crate::support::{Edit, Folder, Output};

/// Prints the file that is named after the first kind that it is asked for.
const KUBECTL: &str = r#"#!/bin/sh
echo "$*" >> calls
[ "$1" != api-resources ] || exec cat kinds
cat "${2%%[./]*}.json"
"#;

fn cluster(class: &mut Class, file: Value) -> Folder {
    let is_xr = |it: &Value| it["kind"].as_str().unwrap().starts_with("Upbox");
    let (mut xrs, managed): (Vec<_>, Vec<_>) = class.objects().into_iter().partition(is_xr);
    for xr in &mut xrs {
        let uid = &xr["metadata"]["uid"];
        let own = (managed.iter()).filter(|it| it["metadata"]["ownerReferences"][0]["uid"] == *uid);
        let reference = |it: &Value| json!({"apiVersion": it["apiVersion"], "kind": it["kind"], "name": it["metadata"]["name"]});
        xr["spec"]["resourceRefs"] = own.map(reference).collect();
    }
    let (records, managed): (Vec<_>, Vec<_>) =
        managed.into_iter().partition(|it| it["kind"] == "Record");
    let folder = Folder::new()
        .with("kinds", "")
        .with_objects("class.json", &[file])
        .with_objects("Upbox.json", &xrs)
        .with_objects("Instance.json", &managed)
        .with_objects("VPC.json", &class.scene.cluster[..1])
        .with_objects("Record.json", &records)
        .with_objects("Secret.json", &class.scene.cluster[1..]);
    write_program(&folder.path().join("kubectl"), KUBECTL);
    folder
}

fn with_policy(folder: Folder, data: Value) -> Folder {
    folder
        .with("kinds", "environmentconfigs.apiextensions.crossplane.io\n")
        .with_objects("EnvironmentConfig.json", &[policy(data)])
}

fn plan(folder: &Folder, flags: &str) -> Output {
    folder.run_with_stand_ins(&format!("plan class.json {flags}"))
}

fn calls(folder: &Folder) -> String {
    fs::read_to_string(folder.path().join("calls")).unwrap()
}

#[test]
fn the_class_its_vpc_its_secret_and_the_policy_are_each_read_once_in_the_named_context() {
    let mut scene = scene(
        json!({"envSecretRef": {"name": "lab-env", "namespace": "labs", "delivery": "UserData"}}),
    );
    scene.cluster.push(secret(&[("A", "never-printed")]));
    let mut class = Class::running(scene);
    let file = file(&class, json!({"resetCount": 1}));
    let folder = with_policy(cluster(&mut class, file), json!({}));
    let output = plan(&folder, "--context lab").says(3, &[]);
    assert!(
        output
            .stdout
            .ends_with("Plan: 3 retired, 3 new, 0 unchanged.\n")
    );

    let calls = calls(&folder);
    let mut kinds = Vec::new();
    for call in calls.lines() {
        assert!(call.contains(" --context=lab "), "{call}");
        if !call.starts_with("api-resources ") {
            kinds.extend(
                call.strip_prefix("get ")
                    .unwrap()
                    .split([' ', '.', '/'])
                    .next(),
            );
        }
    }
    kinds.sort();
    assert_eq!(
        kinds,
        ["EnvironmentConfig", "Instance", "Secret", "Upbox", "VPC"]
    );
}

#[test]
fn the_clusters_policy_is_heard_and_one_that_may_not_be_read_gives_a_warning() {
    let mut class = Class::running(scene(json!({})));
    let file = file(&class, json!({"diskGiB": 500}));
    let folder = with_policy(
        cluster(&mut class, file),
        json!({"limits": {"maxDiskGiB": 100}}),
    );
    let error = "error: class.json: UpboxSet class: spec.parameters.diskGiB (all 3 users): RefusedByPolicy: ";
    plan(&folder, "").says(1, &[error]);

    let refusing = KUBECTL.replace(
        "\ncat ",
        "\ncase $2 in Env*) echo 'Error from server (Forbidden): no' >&2; exit 1; esac\ncat ",
    );
    write_program(&folder.path().join("kubectl"), &refusing);
    plan(&folder, "").says(0, &["warning: you may not read the EnvironmentConfig"]);
}

#[test]
fn a_file_with_no_namespace_is_planned_where_kubectl_would_apply_it() {
    let mut class = Class::running(scene(json!({})).in_namespace("labs"));
    let file = file(&class, json!({"users": {"user-01": null}})).with("/metadata/namespace", ());
    let config = json!({"contexts": [{"context": {"namespace": "labs"}}]});
    let folder = cluster(&mut class, file).with("view.json", config.to_string());
    plan(&folder, "").says(3, &[]);
    assert!(calls(&folder).contains("--namespace=labs"));

    fs::remove_file(folder.path().join("view.json")).unwrap();
    plan(&folder, "-n labs").says(3, &[]);
}

#[test]
fn a_class_that_the_cluster_lacks_is_all_new() {
    let mut class = Class::new(scene(json!({})));
    let file = file(&class, json!({}));
    let folder = cluster(&mut class, file).with_objects("Upbox.json", &[]);
    assert_eq!(
        plan(&folder, "").clean().stdout,
        format!(
            "user-01   new\nuser-02   new\nuser-03   new\nPlan: 3 new, 0 unchanged. No disk is lost.\n"
        )
    );
}

#[test]
fn the_cluster_is_asked_once_whether_it_has_route_53() {
    let mut class = Class::running(scene(json!({})));
    let file = scene(json!({})).with_dns(Version::V2).manifest();
    let folder = cluster(&mut class, file).with("kinds", "records.route53.aws.upbound.io\n");
    assert!(plan(&folder, "").clean().stdout.contains("3 changed"));
    assert_eq!(calls(&folder).matches("--api-group=route53").count(), 1);

    let error =
        "error: class.json: UpboxSet class: spec.parameters.dns (all 3 users): ProviderNotFound: ";
    plan(&folder.with("kinds", ""), "").says(1, &[error]);
}

#[test]
fn addresses_and_records_are_read_where_a_box_has_them() {
    let scene = scene(json!({"stableAddress": true})).with_dns(Version::V2);
    let mut class = Class::running(scene);
    let file = file(&class, json!({}));
    let folder = cluster(&mut class, file);
    assert!(plan(&folder, "").clean().stdout.contains("3 unchanged"));
    let calls = calls(&folder);
    for kind in [",EIP.", ",EIPAssociation.", "get Record."] {
        assert!(calls.contains(kind), "{calls}");
    }
}

#[test]
fn any_read_that_fails_leaves_no_plan() {
    let mut class = Class::running(scene(json!({})));
    for kind in ["Upbox", "Instance", "VPC"] {
        let file = file(&class, json!({"resetCount": 1}));
        let folder = cluster(&mut class, file);
        fs::remove_file(folder.path().join(format!("{kind}.json"))).unwrap();
        let output = plan(&folder, "").says(2, &["cat: ", "error: "]);
        assert!(
            output.stderr.ends_with("failed, so there is no plan\n"),
            "{output:?}"
        );
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn with_no_kubectl_it_says_what_to_do() {
    let folder = Folder::new().with_objects("class.json", &[scene(json!({})).manifest()]);
    let mut command = folder.command("plan class.json");
    let error = "error: cannot run kubectl; install it, or pass what exists with -o";
    Output::of(command.env("PATH", folder.path()), "").says(2, &[error]);
}

#[test]
fn a_file_that_would_replace_the_seed_is_a_loss_and_no_other_secret_in_a_file_is() {
    let mut class = Class::running(scene(json!({})).with_password());
    let (set, other) = (file(&class, json!({})), password_secret(&SEED.repeat(2)));
    let folder = cluster(&mut class, set.clone());
    let folder = folder.with_objects("class.json", &[password_secret(SEED), set.clone()]);
    plan(&folder, "").clean();

    let folder = folder.with_objects("class.json", &[other.clone(), set]);
    let folder = folder.with_objects("live.json", &class.objects());
    for flags in ["", "-o live.json"] {
        let output = plan(&folder, flags);
        assert_eq!(
            (
                output.status,
                output.stdout.matches("   PASSWORD LOST (").count()
            ),
            (3, 3)
        );
    }
    // That harm is done, and the apply adds none.
    assert_eq!(
        plan(&folder.with_objects("Secret.json", &[other]), "").status,
        0
    );
}
