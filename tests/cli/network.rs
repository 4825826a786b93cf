//! `network`. The contract suite plays what it prints, and runs the real `aws`.
#![cfg(unix)]

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::programs::write_program;

use crate::support::{Folder, documents, read};

const OBSERVE: &str = "network --region eu-west-1 --vpc vpc-01234567";

fn aws(tables: Value) -> Folder {
    let subnet = |id, zone, free| json!({"SubnetId": id, "AvailabilityZone": format!("eu-west-1{zone}"), "AvailableIpAddressCount": free});
    let subnets = [
        subnet("subnet-0000000a", "a", 200),
        subnet("subnet-1111111a", "a", 10),
        subnet("subnet-2222222a", "a", 4000),
        subnet("subnet-0000000b", "b", 4000),
        subnet("subnet-0000000c", "c", 200),
        subnet("subnet-0000000d", "-lax-1a", 200),
    ];
    let folder = Folder::new()
        .with("describe-subnets", json!({"Subnets": subnets}).to_string())
        .with(
            "describe-route-tables",
            json!({"RouteTables": tables}).to_string(),
        );
    write_program(&folder.path().join("aws"), "#!/bin/sh\nexec cat \"$2\"\n");
    folder
}

fn table(associations: Value, gateway: &str) -> Value {
    json!({"Associations": associations, "Routes": [{"DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway}]})
}

fn ids(objects: &[Value]) -> Vec<&Value> {
    let annotations = objects.iter().map(|it| &it["metadata"]["annotations"]);
    annotations
        .map(|it| &it["crossplane.io/external-name"])
        .collect()
}

#[test]
fn the_examples_are_what_it_prints() {
    for (flag, folder) in [("", "network"), ("-n default", "network/namespaced")] {
        let printed = Folder::new()
            .run(&format!("network --region eu-west-1 {flag}"))
            .clean();
        assert_eq!(
            printed.documents(),
            documents(&read(&format!("examples/{folder}/network.yaml")))
        );
    }
}

#[test]
fn zones_may_be_typed_in_any_way_and_adding_one_moves_no_other() {
    let print = |zones: &str| {
        Folder::new()
            .run(&format!("network --region EU-west-1 --zones {zones}"))
            .clean()
            .documents()
    };
    let both = print("a,c");
    for zones in ["c,a,a,", "A c", "'eu-west-1a, eu-west-1c'", "a --zones c"] {
        assert_eq!(print(zones), both, "{zones}");
    }
    assert!(print("c").iter().all(|it| both.contains(it)));
    let ranges = Vec::from_iter(
        both.iter()
            .filter_map(|it| it["spec"]["forProvider"]["cidrBlock"].as_str()),
    );
    assert_eq!(ranges, ["10.80.0.0/16", "10.80.0.0/22", "10.80.8.0/22"]);
}

#[test]
fn of_a_vpc_that_exists_it_observes_the_roomiest_public_subnet_of_each_zone() {
    let private = json!([{"SubnetId": "subnet-2222222a"}, {"SubnetId": "subnet-0000000b"}]);
    let folder = aws(json!([
        table(json!([{"Main": true}]), "igw-1"),
        table(private, "vgw-1")
    ]));
    let objects = folder
        .run_with_stand_ins(&format!("{OBSERVE} -n team-b --provider-config labs"))
        .clean()
        .documents();
    assert_eq!(
        ids(&objects),
        ["vpc-01234567", "subnet-0000000a", "subnet-0000000c"]
    );
    for object in &objects {
        let config = json!({"kind": "ClusterProviderConfig", "name": "labs"});
        let spec = json!({"forProvider": {"region": "eu-west-1"}, "providerConfigRef": config, "managementPolicies": ["Observe"]});
        assert_eq!(
            (&object["spec"], &object["metadata"]["namespace"]),
            (&spec, &json!("team-b"))
        );
    }
    let only = folder
        .run_with_stand_ins(&format!("{OBSERVE} --zones c"))
        .clean()
        .documents();
    assert_eq!(ids(&only), ["vpc-01234567", "subnet-0000000c"]);
    let error =
        "error: vpc-01234567 has no subnet in eu-west-1b with a route to an internet gateway";
    folder
        .run_with_stand_ins(&format!("{OBSERVE} --zones a,b"))
        .says(2, &[error]);
    aws(json!([]))
        .run_with_stand_ins(OBSERVE)
        .says(2, &["error: vpc-01234567 has no subnet with a route"]);
}

#[test]
fn named_subnets_need_no_aws_and_each_slip_is_named() {
    let run = |flags: &str| Folder::new().run(&format!("{OBSERVE} {flags}"));
    let objects = run("--subnet b=subnet-0000000b").clean().documents();
    assert_eq!(objects[1]["metadata"]["labels"]["zone"], "eu-west-1b");
    for (flags, error) in [
        (
            "",
            "error: cannot find the subnets; name them with --subnet ZONE=ID: cannot run aws",
        ),
        ("--subnet subnet-0000000b", "error: --subnet needs its zone"),
        ("--subnet a=vpc-01234567", "error: give an id like subnet-"),
        (
            "--subnet a=subnet-0000000a,a=subnet-0000000b",
            "error: --subnet names two subnets in zone a",
        ),
        (
            "--zones us-east-1a",
            "error: us-east-1a is not a zone of eu-west-1",
        ),
    ] {
        assert_eq!(run(flags).says(2, &[error]).stdout, "");
    }
}
