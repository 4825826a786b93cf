//! The network that `network` prints, and the objects with which another team observes it.

use std::env;
use std::path::Path;

use heck::ToSnakeCase;
use serde_json::{Value, json};
use testkit::crossplane::patch;
use testkit::programs::{function_binary, run};
use testkit::provider::{EXTERNAL_NAME, Managed, Plan, text};

use crate::twins::Site;

pub fn the_printed_network_carries_a_box_also_when_it_is_only_observed(site: Site) {
    let mut objects = printed(site, "--zones a,b");
    let mut made = Vec::<(String, Value)>::new();
    for index in 0..objects.len() {
        let (name, config) = (
            type_name(&objects[index]),
            config(&objects[index], &objects),
        );
        let state = site.real.apply_as(&name, None, &config).unwrap();
        patch(
            &mut objects[index],
            json!({"metadata": {"annotations": {EXTERNAL_NAME: state["id"]}}}),
        );
        made.push((name, state));
    }
    for (object, (name, state)) in objects.iter().zip(&mut made) {
        *state = site.real.read_as(name, state).unwrap().unwrap();
        assert_eq!(
            site.real.plan_as(name, state, &config(object, &objects)),
            Ok(Plan::UpToDate),
            "{name}"
        );
    }

    // It finds only subnets whose route leads to a gateway, so this checks the routes too.
    let vpc = text(&made[0].1["id"]);
    let observers = printed(site, &format!("--vpc {vpc}"));
    assert_eq!(observers.len(), 3);
    for (observer, owner) in observers.iter().zip(&objects) {
        assert_eq!(observer["metadata"], owner["metadata"]);
        assert_eq!(observer["spec"]["managementPolicies"], json!(["Observe"]));
        let id = json!({"id": observer["metadata"]["annotations"][EXTERNAL_NAME]});
        let seen = site
            .real
            .read_as(&type_name(observer), &id)
            .unwrap()
            .unwrap();
        assert_eq!(seen["cidrBlock"], owner["spec"]["forProvider"]["cidrBlock"]);
    }

    for (network, zone, subnet) in [(&objects, "a", 1), (&observers, "b", 2)] {
        let mut twins =
            site.new_box(json!({"zone": zone, "keepFor": "0s", "tags": {"team": "labs"}}));
        twins.real.network = network.iter().cloned().filter_map(Managed::new).collect();
        assert!(twins.real.settle().is_ready());
        let instance = twins.in_aws("instance");
        assert_eq!(instance["subnetId"], made[subnet].1["id"]);
        assert_ne!(text(&instance["publicIp"]), "");
        twins.delete();
    }
    for (name, state) in made.iter().rev() {
        site.real.destroy_as(name, state).unwrap();
        assert_eq!(site.real.read_as(name, state), Ok(None), "{name}");
    }
}

/// The real `aws` finds the subnets, in moto.
fn printed(site: Site, flags: &str) -> Vec<Value> {
    let python = env::var("MOTO_PYTHON").unwrap();
    let mut network = std::process::Command::new(function_binary());
    network
        .env_clear()
        .env("PATH", Path::new(&python).parent().unwrap());
    network.envs([
        ("AWS_ENDPOINT_URL", &*site.moto.url),
        ("AWS_ACCESS_KEY_ID", "console"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_CONFIG_FILE", "/dev/null"),
    ]);
    network
        .args(["network", "--region", "eu-west-1"])
        .args(flags.split(' '));
    let yaml = run(network.args(site.namespace.map(|it| format!("--namespace={it}"))));
    serde_saphyr::from_multiple(&yaml).unwrap()
}

fn type_name(object: &Value) -> String {
    format!("aws_{}", text(&object["kind"]).to_snake_case())
}

/// What Terraform is given, with the id in the place of each reference.
fn config(object: &Value, all: &[Value]) -> Value {
    let fields = object["spec"]["forProvider"].as_object().unwrap().iter();
    let resolve = |(name, value): (&String, &Value)| {
        let kind = match name.as_str() {
            "vpcIdRef" => "VPC",
            "subnetIdRef" => "Subnet",
            "gatewayIdRef" => "InternetGateway",
            "routeTableIdRef" => "RouteTable",
            _ => return (name.clone(), value.clone()),
        };
        let target = all
            .iter()
            .find(|it| it["kind"] == kind && it["metadata"]["name"] == value["name"]);
        let id = &target.unwrap()["metadata"]["annotations"][EXTERNAL_NAME];
        (name.replace("Ref", ""), id.clone())
    };
    fields.map(resolve).collect()
}
