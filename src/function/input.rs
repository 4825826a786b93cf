//! Reads the step's input and the XR's type, which together say what to run.

use jiff::Timestamp;

use crate::crossplane::proto::RunFunctionRequest;
use crate::crossplane::{Conditions, Reader, Scope, Value};
use crate::names;
use crate::problem::{Field, Parsed, Problems, Reason};
use crate::spec::read;
use crate::step::Call;
use crate::xr::{self, Kind};

pub fn read<'a>(
    request: &'a RunFunctionRequest,
    reader: &'a Reader,
    now: Timestamp,
    problems: &Problems,
) -> Parsed<(Kind, Call<'a>)> {
    let xr = reader.xr(request);
    let [api_version, kind, metadata, spec, status] =
        xr.pick(["apiVersion", "kind", "metadata", "spec", "status"]);
    let [name, namespace, created] = metadata.pick(["name", "namespace", "creationTimestamp"]);
    let group = (api_version.text()).and_then(|it| Some(it.split_once('/')?.0));

    let input = (request.input.as_ref()).map_or(Value::Null, |it| Value::Object(reader.open(it)));
    let input = Field::root("input", input, problems);
    let kind = step(&input.get("step"), group, kind);
    let [extended_status, reads_policy] = ["extendedStatus", "policy"].map(|name| {
        input
            .optional(name, read::flag)
            .map(Option::unwrap_or_default)
    });
    let namespace = Field::root("metadata.namespace", namespace, problems);
    let scope = scope(group, &namespace);

    let call = Call {
        request,
        reader,
        now,
        scope: scope?,
        extended_status: extended_status?,
        reads_policy: reads_policy?,
        name,
        created: created.time(),
        spec,
        conditions: Conditions(status.get("conditions")),
        requirements: Default::default(),
        is_box_of_a_set: Default::default(),
    };
    Ok((kind?, call))
}

fn step(field: &Field, group: Option<&str>, kind: Value) -> Parsed<Kind> {
    let is_ours = matches!(group, Some(xr::GROUP | xr::NAMESPACED_GROUP));
    let mut kinds = Kind::ALL.into_iter();
    let (found, message) = match field.value {
        Value::Null => (
            kinds.find(|it| is_ours && kind.text() == Some(it.name())),
            "is required, as the XR is not an Upbox or an UpboxSet; set it to upbox or upboxset in the Composition",
        ),
        step => (
            kinds.find(|it| it.name().eq_ignore_ascii_case(step.text().unwrap_or(""))),
            "is not a step; set it to upbox or upboxset in the Composition",
        ),
    };
    found.ok_or_else(|| field.refuse(Reason::UnsupportedKind, message))
}

fn scope<'a>(group: Option<&str>, namespace: &Field<'a, '_>) -> Parsed<Scope<'a>> {
    let is_absent = namespace.value.is_null() || namespace.value.text() == Some("");
    match (group, is_absent) {
        (Some(xr::GROUP), _) => Ok(Scope::Cluster),
        // Only a file can lack one, and kubectl would put it here.
        (Some(xr::NAMESPACED_GROUP), true) => Ok(Scope::Namespace("default")),
        (_, true) => Ok(Scope::Cluster),
        (_, false) => match namespace.text()? {
            name if names::is_dns_label(name) => Ok(Scope::Namespace(name)),
            _ => namespace.invalid(
                "cannot be a namespace; use at most 63 lower-case letters, digits and '-'",
            ),
        },
    }
}
