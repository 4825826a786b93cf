//! An answer that changes nothing. Unlike a Fatal, it lets Crossplane list a resource again.

use std::collections::BTreeMap;

use serde::Serialize;

use super::call::Call;
use super::own_seed;
use crate::crossplane::{EncodeError, Metadata, Reply, Value};
use crate::status::retirement;
use crate::xr::{METADATA_PREFIX, annotation};

/// The parts of a spec that a step writes. The rest, such as a box's `resourceRefs`, is Crossplane's.
const SPEC_FIELDS: [&str; 6] = [
    "deletionPolicy",
    "forProvider",
    "initProvider",
    "managementPolicies",
    "parameters",
    "providerConfigRef",
];

/// The parts of a status that Crossplane writes.
const CROSSPLANES_STATUS: [&str; 4] = [
    "claimConditionTypes",
    "conditions",
    "connectionDetails",
    "crossplane",
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Unchanged<'a> {
    api_version: Value<'a>,
    kind: Value<'a>,
    metadata: Metadata<'a>,
    spec: BTreeMap<&'a str, Value<'a>>,
}

/// Composes `objects` and the XR's seed as they are, and leaves the conditions alone.
pub fn keep<'a>(
    call: &Call<'a>,
    objects: impl Iterator<Item = (&'a str, Value<'a>)>,
) -> Result<Reply, EncodeError> {
    let mut reply = Reply::default();
    reply.incomplete = true;
    compose(call, objects, &mut reply)?;
    own_seed::repeat(call, &mut reply)?;
    // Crossplane would remove a field that is left out.
    let status = call.xr().get("status").entries();
    let status = BTreeMap::from_iter(status.filter(|it| !CROSSPLANES_STATUS.contains(&it.0)));
    if !status.is_empty() {
        reply.set_status(&status)?;
    }
    Ok(reply)
}

/// Each of `objects` as it is, and as not ready.
pub fn compose<'a>(
    call: &Call<'a>,
    mut objects: impl Iterator<Item = (&'a str, Value<'a>)>,
    reply: &mut Reply,
) -> Result<(), EncodeError> {
    objects.try_for_each(|(key, it)| reply.compose(key.into(), &unchanged(call, it), false))
}

fn unchanged<'a>(call: &Call<'a>, object: Value<'a>) -> Unchanged<'a> {
    let [api_version, kind, metadata, spec] =
        object.pick(["apiVersion", "kind", "metadata", "spec"]);
    let own = |part| {
        let entries = metadata.get(part).entries();
        // What a command has written stays by itself, and repeating it could undo the next command.
        let own = entries.filter(|(key, _)| {
            key.starts_with(METADATA_PREFIX) && !annotation::is_from_a_command(key)
        });
        own.filter_map(|(key, value)| Some((key, value.text()?)))
            .collect()
    };
    Unchanged {
        api_version,
        kind,
        metadata: Metadata {
            name: metadata.get("name").text(),
            namespace: call.scope.namespace(),
            resource_version: (object.annotation(annotation::DELETE_AT))
                .and_then(|_| retirement::version_to_pin(object)),
            labels: own("labels"),
            annotations: own("annotations"),
        },
        spec: BTreeMap::from_iter(spec.entries().filter(|it| SPEC_FIELDS.contains(&it.0))),
    }
}
