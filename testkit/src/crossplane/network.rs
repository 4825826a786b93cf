//! The VPCs and subnets that a box's selectors ask for.

use serde_json::{Value, json};

use crate::provider::{EXTERNAL_NAME, Kind, Managed, Terraform, text};

const NETWORK_ID: &str = "networks.aws.platform.upbound.io/network-id";

/// Adds to `network` the VPC or the subnet that `resource` selects, unless it is there.
pub fn provide_for(resource: &Managed, network: &mut Vec<Managed>, terraform: &mut impl Terraform) {
    let settings = resource.for_provider();
    let selector = settings
        .get("vpcIdSelector")
        .or(settings.get("subnetIdSelector"));
    let Some(labels) = selector.map(|it| &it["matchLabels"]) else {
        return;
    };
    let cidr = format!("10.0.{}.0/24", network.len());
    let mut provide = |kind, name, labels: &Value, config: Value| {
        let is_there =
            |it: &&Managed| it.kind == kind && it.object["metadata"]["labels"] == *labels;
        if let Some(found) = network.iter().find(is_there) {
            return json!(found.annotation(EXTERNAL_NAME));
        }
        let id = terraform.apply(kind, None, &config).unwrap()["id"].take();
        network.extend(Managed::new(json!({
            "apiVersion": resource.api_version(),
            "kind": name,
            "metadata": {
                "name": id,
                "namespace": resource.object["metadata"]["namespace"],
                "labels": labels,
                "annotations": {EXTERNAL_NAME: id},
            },
        })));
        id
    };
    let vpc_labels = json!({NETWORK_ID: labels[NETWORK_ID]});
    let vpc = provide(
        Kind::Vpc,
        "VPC",
        &vpc_labels,
        json!({"cidrBlock": "10.0.0.0/16"}),
    );
    if resource.kind == Kind::Instance {
        let zone = text(&labels["zone"]);
        let config = json!({"vpcId": vpc, "cidrBlock": cidr, "availabilityZone": zone});
        provide(Kind::Subnet, "Subnet", labels, config);
    }
}
