//! A network's managed resources, with the labels that a box's selectors ask for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::aws::Role;
use crate::cli::object::Object;
use crate::crossplane::Scope;
use crate::spec::read::DEFAULT_PROVIDER_CONFIG_KIND;
use crate::xr::label;

pub struct Network<'a> {
    pub id: &'a str,
    pub region: &'a str,
    pub scope: Scope<'a>,
    pub provider_config: Option<&'a str>,
}

impl Network<'_> {
    /// A new VPC, with a public subnet for 1,019 boxes in each zone.
    pub fn managed(&self, zones: &BTreeSet<char>) -> Vec<Value> {
        let own = json!({"name": self.id});
        let vpc = json!({"cidrBlock": "10.80.0.0/16", "enableDnsHostnames": true, "tags": {"Name": self.id}});
        let mut objects = vec![self.vpc(vpc)];
        // A zone's range follows from its letter, so that adding a zone later moves no other.
        let ranges = ('a'..='z').zip((0_u8..).step_by(4));
        for (zone, third) in ranges.filter(|it| zones.contains(&it.0)) {
            let subnet = json!({
                "availabilityZone": format!("{}{zone}", self.region),
                "cidrBlock": format!("10.80.{third}.0/22"),
                "mapPublicIpOnLaunch": true,
                "vpcIdRef": own,
            });
            objects.push(self.subnet(zone, subnet));
        }
        let route = json!({"destinationCidrBlock": "0.0.0.0/0", "gatewayIdRef": own, "routeTableIdRef": own});
        objects.extend([
            self.object("InternetGateway", "", json!({"vpcIdRef": own})),
            self.object("RouteTable", "", json!({"vpcIdRef": own})),
            self.object("Route", "-internet", route),
        ]);
        for zone in zones {
            let link = json!({"routeTableIdRef": own, "subnetIdRef": {"name": format!("{}-{zone}", self.id)}});
            objects.push(self.object("RouteTableAssociation", &format!("-{zone}"), link));
        }
        objects.into_iter().map(Object::into_json).collect()
    }

    /// Objects that only read a VPC and its subnets, so that any number of namespaces can have them.
    pub fn observed(&self, vpc: &str, subnets: &BTreeMap<char, String>) -> Vec<Value> {
        let subnets =
            (subnets.iter()).map(|(&zone, id)| (self.subnet(zone, json!({})), id.as_str()));
        let objects = [(self.vpc(json!({})), vpc)].into_iter().chain(subnets);
        let observe = |(mut object, id): (Object, &str)| {
            object.set(
                &["metadata", "annotations"],
                "crossplane.io/external-name",
                id,
            );
            object.set(&["spec"], "managementPolicies", json!(["Observe"]));
            object.into_json()
        };
        objects.map(observe).collect()
    }

    fn vpc(&self, for_provider: Value) -> Object {
        let mut vpc = self.object("VPC", "", for_provider);
        vpc.set(&["metadata", "labels"], label::NETWORK_ID, self.id);
        vpc
    }

    fn subnet(&self, zone: char, for_provider: Value) -> Object {
        let mut subnet = self.object("Subnet", &format!("-{zone}"), for_provider);
        let labels = json!({label::NETWORK_ID: self.id, "access": "public", "zone": format!("{}{zone}", self.region)});
        subnet.set(&["metadata"], "labels", labels);
        subnet
    }

    fn object(&self, kind: &str, suffix: &str, for_provider: Value) -> Object {
        let api_version = match (kind, self.scope) {
            // The provider stores this version, so it needs no conversion.
            ("Route", Scope::Cluster) => "ec2.aws.upbound.io/v1beta2",
            _ => Role::Group.api_version(self.scope),
        };
        let object = json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": format!("{}{suffix}", self.id)},
            "spec": {"forProvider": for_provider},
        });
        let mut object = Object::new("".into(), object);
        object.set(&["spec", "forProvider"], "region", self.region);
        object.settle_namespace(self.scope.namespace().unwrap_or_default());
        if let Some(name) = self.provider_config {
            if self.scope.is_namespaced() {
                object.set(
                    &["spec", "providerConfigRef"],
                    "kind",
                    DEFAULT_PROVIDER_CONFIG_KIND,
                );
            }
            object.set(&["spec", "providerConfigRef"], "name", name);
        }
        object
    }
}
