//! Selectors and references, resolved as crossplane-runtime does: once, all or none, and to an external name.

use serde_json::{Map, Value, json};

use super::managed::{EXTERNAL_NAME, Kind, Managed};

const NO_MATCH: &str = "no resources matched selector";
const NOT_READY: &str = "referenced field was empty (referenced resource may not yet be ready)";

/// A field's name in the API, its name in the provider's messages, and the kind that it refers to.
fn references(kind: Kind) -> &'static [(&'static str, &'static str, Kind)] {
    match kind {
        Kind::Vpc | Kind::KeyPair | Kind::Eip | Kind::EipAssociation | Kind::Record => &[],
        Kind::Subnet | Kind::SecurityGroup => &[("vpcId", "VPCID", Kind::Vpc)],
        Kind::SecurityGroupRule => &[("securityGroupId", "SecurityGroupID", Kind::SecurityGroup)],
        Kind::InstanceState => &[("instanceId", "InstanceID", Kind::Instance)],
        Kind::Instance => &[
            ("subnetId", "SubnetID", Kind::Subnet),
            (
                "vpcSecurityGroupIds",
                "VPCSecurityGroupIds",
                Kind::SecurityGroup,
            ),
        ],
    }
}

/// The fields to add to `forProvider`, or the provider's message while it waits.
pub fn resolve<'a>(
    from: &Managed,
    all: impl Iterator<Item = &'a Managed> + Clone,
) -> Result<Map<String, Value>, String> {
    let mut resolved = Map::new();
    for &(field, go_name, kind) in references(from.kind) {
        let singular = field.trim_end_matches('s');
        let selector = &from.for_provider()[format!("{singular}Selector")];
        let named = &from.for_provider()[format!("{singular}Ref")]["name"];
        if from.is_deleted()
            || (selector.is_null() && named.is_null())
            || !from.for_provider()[field].is_null()
        {
            continue;
        }
        let is_list = singular != field;
        let matches = all
            .clone()
            .filter(|to| to.kind == kind && selects(from, selector, to))
            .filter(|to| !selector.is_null() || named == to.metadata("name"));
        let (ids, names): (Vec<_>, Vec<_>) = matches
            .take(if is_list { usize::MAX } else { 1 })
            .map(|to| {
                (
                    to.annotation(EXTERNAL_NAME),
                    json!({"name": to.metadata("name")}),
                )
            })
            .unzip();
        if ids.is_empty() || ids.contains(&"") {
            let why = if ids.is_empty() { NO_MATCH } else { NOT_READY };
            return Err(format!(
                "cannot resolve references: mg.Spec.ForProvider.{go_name}: {why}"
            ));
        }
        resolved.extend(if is_list {
            [
                (field.into(), json!(ids)),
                (format!("{singular}Refs"), json!(names)),
            ]
        } else {
            [
                (field.into(), json!(ids[0])),
                (format!("{singular}Ref"), json!(names[0])),
            ]
        });
    }
    Ok(resolved)
}

/// As in the provider, a resource that is being deleted still matches.
fn selects(from: &Managed, selector: &Value, to: &Managed) -> bool {
    let namespace = selector["namespace"]
        .as_str()
        .unwrap_or(from.metadata("namespace"));
    let same_controller = from.controller().is_some() && from.controller() == to.controller();
    let mut labels = selector["matchLabels"].as_object().into_iter().flatten();
    to.api_version() == from.api_version()
        && to.metadata("namespace") == namespace
        && (same_controller || selector["matchControllerRef"] != true)
        && labels.all(|(key, value)| &to.object["metadata"]["labels"][key] == value)
}
