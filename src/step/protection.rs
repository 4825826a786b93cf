//! `deletionProtection`: a Usage of the XR itself, for which Crossplane's webhook refuses to delete it.
//!
//! The function is not called for an XR that is being deleted, so `keepFor` could not save its disks.

use std::collections::BTreeMap;

use serde::Serialize;

use super::call::Call;
use crate::crossplane::{EncodeError, Metadata, Reply, Scope, Value};
use crate::problem::{Problems, Reason, redact};
use crate::spec::{Parameter::DeletionProtection, Parameters};
use crate::xr::{self, annotation};

const KEY: &str = "deletion-protection";

/// Crossplane puts it on what a Usage protects. The webhook sees only objects that have it.
const IN_USE_LABEL: &str = "crossplane.io/in-use";

/// Whoever tries to delete the XR is shown this.
const REASON: &str = "deleting it deletes its disks for good; to do that, first set spec.parameters.deletionProtection to false";

/// Each is an API version and a kind.
const NAMESPACED: [&str; 2] = ["protection.crossplane.io/v1beta1", "Usage"];
const CLUSTER: [&str; 2] = ["protection.crossplane.io/v1beta1", "ClusterUsage"];
/// The only one that Crossplane v1 has. It is deprecated in v2.
const LEGACY: [&str; 2] = ["apiextensions.crossplane.io/v1alpha1", "Usage"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Usage<'a> {
    api_version: &'static str,
    kind: &'static str,
    metadata: Metadata<'a>,
    spec: Spec<'a>,
}

#[derive(Serialize)]
struct Spec<'a> {
    of: Target<'a>,
    reason: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Target<'a> {
    api_version: Value<'a>,
    kind: Value<'a>,
    resource_ref: BTreeMap<&'static str, &'a str>,
}

/// What an XR would lose if it were deleted now.
#[derive(Clone, Copy, Debug)]
pub enum AtStake {
    /// It has expired, or has no box.
    Nothing,
    /// A box that shows no disk. Protection does not begin for it, nor end: it may be between two.
    Box,
    Disk,
}

pub fn compose(
    call: &Call,
    spec: &Parameters,
    at_stake: impl FnOnce() -> AtStake,
    reply: &mut Reply,
) -> Result<(), EncodeError> {
    let is_wanted = match spec.deletion_protection {
        _ if call.is_box_of_a_set() => false,
        Ok(Some(is_wanted)) => is_wanted,
        Ok(None) | Err(_) => can_be_lifted(call),
    };
    match is_wanted.then(at_stake) {
        Some(AtStake::Disk) => compose_usage(call, reply),
        Some(AtStake::Box) => repeat(call, reply),
        _ => Ok(()),
    }
}

/// For the reconcile that takes back what `kubectl replace` has dropped from `resourceRefs`. A Usage that
/// stayed unlisted could never be lifted.
pub fn take_back(call: &Call, reply: &mut Reply) -> Result<(), EncodeError> {
    let given = (call.spec.get("parameters")).get(DeletionProtection.name());
    match (!given.is_null() || can_be_lifted(call)) && !call.is_box_of_a_set() {
        true => compose_usage(call, reply),
        false => repeat(call, reply),
    }
}

/// Composes the Usage that the XR has, whatever the spec says.
fn repeat(call: &Call, reply: &mut Reply) -> Result<(), EncodeError> {
    observed(call).map_or(Ok(()), |_| compose_usage(call, reply))
}

/// After a Fatal, Crossplane deletes nothing, and so not the Usage either.
pub fn report_if_stuck(call: &Call, spec: &Parameters, problems: &Problems) {
    let Some([api_version, kind]) =
        observed(call).filter(|_| spec.deletion_protection == Ok(Some(false)))
    else {
        return;
    };
    let (group, _) = api_version.split_once('/').unwrap_or_default();
    let namespace = call.scope.namespace().map(|it| format!(" -n {it}"));
    let message = format!(
        "is lifted only once the other problems are fixed; fix them, or run `kubectl delete {}.{group} {}{}`",
        kind.to_ascii_lowercase(),
        redact::name(&name(call)),
        namespace.unwrap_or_default(),
    );
    problems.add(Reason::EditPostponed, DeletionProtection, message);
}

/// Only this project's XRDs are known to have the parameter. Upstream's, for one, would drop it.
fn can_be_lifted(call: &Call) -> bool {
    call.extended_status && call.xr().get("apiVersion").text() == Some(xr::api_version(call.scope))
}

/// The type of the Usage that the XR has.
fn observed(call: &Call) -> Option<[&'static str; 2]> {
    let usage = call.reader.resource(call.observed().get(KEY)?);
    let mut types = [NAMESPACED, CLUSTER, LEGACY].into_iter();
    types.find(|[api_version, kind]| !usage.is_other_than(api_version, kind))
}

/// It is always the same, so that composing it again finds one that is unlisted.
fn name(call: &Call) -> String {
    let parts = [call.xr().get("kind"), call.name].map(|it| it.text().unwrap_or_default());
    parts.join("-").to_ascii_lowercase()
}

fn compose_usage(call: &Call, reply: &mut Reply) -> Result<(), EncodeError> {
    // Crossplane lists its capabilities from v2.2. A Usage that exists keeps its type, as Crossplane
    // would leave the old one behind.
    let is_recent = (call.request.meta.as_ref()).is_some_and(|it| !it.capabilities.is_empty());
    let [api_version, kind] = observed(call).unwrap_or(match call.scope {
        Scope::Namespace(_) => NAMESPACED,
        Scope::Cluster if is_recent => CLUSTER,
        Scope::Cluster => LEGACY,
    });
    let [xr_api_version, xr_kind, metadata] = call.xr().pick(["apiVersion", "kind", "metadata"]);
    let [labels, generation] = metadata.pick(["labels", "generation"]);
    // `kubectl replace` drops the label. A change to the Usage brings it back now, and not in a minute.
    let generation = generation
        .whole()
        .filter(|_| labels.get(IN_USE_LABEL).is_null());
    let (generation, name) = (generation.map(|it| it.to_string()), name(call));
    let usage = Usage {
        api_version,
        kind,
        metadata: Metadata {
            name: Some(&name),
            namespace: call.scope.namespace(),
            annotations: BTreeMap::from_iter(
                generation.as_deref().map(|it| (annotation::RECHECK, it)),
            ),
            ..Metadata::default()
        },
        spec: Spec {
            of: Target {
                api_version: xr_api_version,
                kind: xr_kind,
                resource_ref: BTreeMap::from([("name", call.name.text().unwrap_or_default())]),
            },
            reason: REASON,
        },
    };
    // Where Usages are turned off it never becomes ready, and the class must not wait for that.
    reply.compose(KEY.into(), &usage, true)
}
