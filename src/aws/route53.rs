//! The AWS provider's Route 53 `Record`. Its provider is optional, so a cluster may lack the kind.

use serde::Serialize;

use crate::crossplane::{Conditions, Scope, Value};

/// The API version and the kind of what tells whether a cluster has records.
pub const CRD: (&str, &str) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
pub const VERSION: &str = "v1beta1";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    pub name: &'a str,
    pub records: [&'a str; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<&'a str>,
    pub ttl: u32,
    #[serde(rename = "type")]
    pub record_type: &'static str,
    pub zone_id: &'a str,
}

/// Provider v1 requires `region` in a Record, and v2 has no such field. The API server refuses either slip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    WithRegion,
    WithoutRegion,
}

impl Shape {
    /// `None` unless `crd` lets a Record be created now.
    pub fn of_crd(crd: Value) -> Option<Self> {
        let [spec, status] = crd.pick(["spec", "status"]);
        let [established] = Conditions(status.get("conditions")).pick(["Established"]);
        let is_ours = |it: &Value| it.get("name").text() == Some(VERSION);
        let version = spec.get("versions").items().find(is_ours)?;
        let is_served = established.is_true() && version.get("served").bool() == Some(true);
        let schema = version.get("schema").get("openAPIV3Schema");
        let path = ["spec", "forProvider", "region"].into_iter();
        let region = path.fold(schema, |schema, key| schema.get("properties").get(key));
        is_served.then(|| Self::with_region(!region.is_null()))
    }

    pub fn with_region(has_region: bool) -> Self {
        match has_region {
            true => Self::WithRegion,
            false => Self::WithoutRegion,
        }
    }
}

pub fn crd_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Cluster => "records.route53.aws.upbound.io",
        Scope::Namespace(_) => "records.route53.aws.m.upbound.io",
    }
}
