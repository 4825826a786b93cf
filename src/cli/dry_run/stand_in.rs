//! Objects that take the place of what a cluster would have.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::aws::route53;
use crate::crossplane::proto::ResourceSelector;

pub fn vpc(selector: &ResourceSelector, labels: &BTreeMap<String, String>, region: &str) -> Value {
    json!({
        "apiVersion": selector.api_version,
        "kind": selector.kind,
        "metadata": {"name": "stand-in", "namespace": selector.namespace, "labels": labels},
        "spec": {"forProvider": {"region": region}},
    })
}

/// That of provider v2's Route 53 record, as far as the function reads it.
pub fn record_crd() -> Value {
    json!({
        "spec": {"versions": [{"name": route53::VERSION, "served": true}]},
        "status": {"conditions": [{"type": "Established", "status": "True"}]},
    })
}
