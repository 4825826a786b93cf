//! `doctor`: each thing that a class needs is taken away in turn. The end-to-end test has a real cluster.
#![cfg(unix)]

use serde_json::{Value, json};
use testkit::crossplane::{patch, policy};
use testkit::programs::write_program;

use crate::cluster;
use crate::support::{Edit, Folder, Output, documents, read, set};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A cluster that has all that the admin's page sets up, for the team `labs`.
fn sound() -> Vec<Value> {
    let object = |api_version: &str, kind, name| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    let image = json!({"spec": {"containers": [{"image": "xpkg.crossplane.io/crossplane/crossplane:v2.4.3"}]}});
    let mut objects = vec![
        object("apps/v1", "Deployment", "crossplane").with("/spec/template", image),
        object(
            "apiextensions.crossplane.io/v1alpha1",
            "ManagedResourceDefinition",
            "any",
        ),
        object(
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
            "crossplane-no-usages",
        ),
        object("pkg.crossplane.io/v1", "Function", "function-upbox").with(
            "/spec/package",
            format!("localhost:5000/acme/function-upbox:v{VERSION}"),
        ),
        set(0).in_namespace("labs"),
    ];
    for file in [
        "examples/operating/configuration.yaml",
        "examples/shared-cluster/provider.yaml",
        "examples/shared-cluster/provider-config.yaml",
        "examples/shared-cluster/policy.yaml",
        "examples/shared-cluster/team.yaml",
        "examples/network/namespaced/network.yaml",
        "package/apis/namespaced/upbox/composition.yaml",
        "package/apis/namespaced/upboxset/composition.yaml",
    ] {
        objects.extend(documents(&read(file).replace("team-a", "labs")));
    }
    let conditions = ["Ready", "Healthy"].map(|it| json!({"type": it, "status": "True"}));
    objects
        .into_iter()
        .map(|it| it.with("/status/conditions", conditions.to_vec()))
        .collect()
}

fn desk(objects: &[Value]) -> Folder {
    let folder = cluster::with(objects);
    write_program(
        &folder.path().join("ssh"),
        "#!/bin/sh\necho 'OpenSSH_9.6p1, OpenSSL 3' >&2\n",
    );
    write_program(&folder.path().join("ssh-add"), "#!/bin/sh\n");
    folder
}

/// Asserts that just one check fails, with this fault and a remedy.
#[track_caller]
fn assert_fails(output: Output, fault: &str) {
    let output = output.says(1, &["error: 1 check has failed"]);
    let mut lines = output
        .stdout
        .lines()
        .skip_while(|it| !it.starts_with("FAILED"));
    assert!(
        lines.next().unwrap().contains(fault),
        "{fault}:\n{}",
        output.stdout
    );
    assert!(lines.next().unwrap().trim_start().starts_with("To fix: "));
}

#[test]
fn a_sound_cluster_passes_each_check() {
    let output = desk(&sound()).run_with_stand_ins("doctor").clean();
    assert!(
        output.stdout.lines().all(|it| it.starts_with("ok ")),
        "{}",
        output.stdout
    );
    for found in [
        "v2.4.3",
        "in the namespace labs",
        "from PodIdentity",
        "lab-network in eu-west-1, zones a",
        "OpenSSH_9.6p1",
    ] {
        assert!(output.stdout.contains(found), "{found}:\n{}", output.stdout);
    }
}

#[test]
fn each_object_that_is_missing_or_wrong_fails_its_own_check() {
    let package = |it: &str| json!({"spec": {"package": it}});
    let not_yet = json!({"status": {"conditions": [{"type": "Synced", "status": "False", "message": "UnauthorizedOperation"}]}});
    let old_image = json!({"spec": {"template": {"spec": {"containers": [{"image": "crossplane:v2.0.2-up.1"}]}}}});
    for (kind, change, fault) in [
        (
            "Deployment",
            old_image,
            "v2.0.2-up.1 is too old for the namespaced API",
        ),
        (
            "UpboxSet",
            Value::Null,
            "does not serve aws.m.platform.upbound.io",
        ),
        (
            "Composition",
            json!({"spec": {"pipeline": []}}),
            "do not follow the policy",
        ),
        ("Function", Value::Null, "function-upbox is not installed"),
        ("Function", not_yet.clone(), "is not Healthy"),
        (
            "Function",
            package("acme/function-upbox:v0.1.0"),
            "the function is v0.1.0",
        ),
        ("Provider", Value::Null, "provider-aws-ec2 is not installed"),
        (
            "Provider",
            package("upbound/provider-aws-ec2:v1.21.1"),
            "this API needs v2",
        ),
        (
            "Provider",
            package("upbound/provider-aws-ec2:v3.0.0@sha256:0"),
            "this API needs v2",
        ),
        (
            "ClusterProviderConfig",
            Value::Null,
            "there is no ClusterProviderConfig default",
        ),
        (
            "EnvironmentConfig",
            policy(json!({"namespaces": {"other": {"limit": {}}}})),
            "data.namespaces.other.limit is not",
        ),
        (
            "EnvironmentConfig",
            policy(json!({"namespaces": {"team a": {}}})),
            "team a cannot be a namespace",
        ),
        (
            "EnvironmentConfig",
            policy(json!({"prices": {"addressHour": "$1"}})),
            "data.prices.addressHour is not",
        ),
        (
            "EnvironmentConfig",
            policy(
                json!({"defaults": {"diskGiB": 100}, "namespaces": {"other": {"limits": {"maxDiskGiB": 50}}}}),
            ),
            "defaults.diskGiB is refused: the platform team allows a disk of at most 50 GiB (namespaces.other.",
        ),
        ("VPC", Value::Null, "no VPC has the label"),
        ("VPC", not_yet, "is not Ready: UnauthorizedOperation"),
        (
            "Subnet",
            Value::Null,
            "has no Subnet with the labels access=public and zone=eu-west-1a",
        ),
        (
            "ValidatingWebhookConfiguration",
            Value::Null,
            "does not enforce Usages",
        ),
        ("Usage", Value::Null, "has no Usage"),
        (
            "ValidatingAdmissionPolicyBinding",
            Value::Null,
            "deleting the namespace",
        ),
    ] {
        let mut objects = sound();
        objects
            .iter_mut()
            .filter(|it| it["kind"] == kind)
            .for_each(|it| patch(it, change.clone()));
        objects.retain(|it| !it.is_null());
        assert_fails(desk(&objects).run_with_stand_ins("doctor -n labs"), fault);
    }
    let mut objects = sound();
    objects.retain(|it| it["metadata"]["name"] != "upbox-trainers-labs");
    assert_fails(
        desk(&objects).run_with_stand_ins("doctor"),
        "could pause a box",
    );
}

#[test]
fn the_remedy_for_a_vpc_that_is_only_observed_keeps_it_so() {
    let mut objects = sound();
    objects.retain(|it| it["kind"] != "Subnet" && it["kind"] != "VPC");
    let network =
        "network --region eu-west-1 --vpc vpc-01234567 --subnet a=subnet-01234567 -n labs";
    let vpc = Folder::new().run(network).of_kind("VPC").remove(0);
    objects.push(vpc.with(
        "/status/conditions",
        json!([{"type": "Ready", "status": "True"}]),
    ));
    let said = desk(&objects).run_with_stand_ins("doctor").stdout;
    let remedy =
        "`function-upbox network lab-network --region eu-west-1 --vpc vpc-01234567 -n labs`";
    assert!(said.contains(remedy), "{said}");
}

#[test]
fn a_class_file_says_what_else_is_needed() {
    for (path, value, fault) in [
        ("networkId", json!("other"), "network-id=other"),
        ("zones", json!(["a", "b"]), "zone=eu-west-1b"),
        (
            "users/user-01/providerConfigName",
            json!("other"),
            "no ClusterProviderConfig other",
        ),
        (
            "providerConfigKind",
            json!("ProviderConfig"),
            "no ProviderConfig default",
        ),
        (
            "dns",
            json!({"domain": "lab.example.org"}),
            "provider-aws-route53 is not installed",
        ),
    ] {
        let class = set(1).in_namespace("labs").with_parameter(path, value);
        assert_fails(
            desk(&sound())
                .with_objects("class.json", &[class])
                .run_with_stand_ins("doctor class.json"),
            fault,
        );
    }
}

#[test]
fn a_right_or_a_key_that_is_missing_fails_and_what_may_not_be_read_does_not_pass() {
    assert_fails(
        desk(&sound())
            .with("denied", "patch\n")
            .run_with_stand_ins("doctor"),
        "you may not patch upboxsets, patch upboxes",
    );

    let folder = desk(&sound());
    write_program(&folder.path().join("ssh-add"), "#!/bin/sh\nexit 1\n");
    assert_fails(folder.run_with_stand_ins("doctor"), "ssh has no key");

    let folder = folder
        .with(".ssh/id_ed25519", "")
        .with("forbidden", "^get Usage\n^get Deployment\n");
    let said = folder.run_with_stand_ins("doctor").clean().stdout;
    assert!(
        said.contains("\nunknown   guards ") && said.contains("v2, by the kinds"),
        "{said}"
    );
    folder
        .with("forbidden", ".\n")
        .run_with_stand_ins("doctor")
        .says(2, &["error: cannot reach the cluster"]);
}
