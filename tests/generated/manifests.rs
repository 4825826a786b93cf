//! The XRDs and Compositions. Live XRs refer to them by name, so the names are upstream's.

use function_upbox::api::Kind;
use function_upbox::internals::{Scope, api_version};
use serde_json::{Value, json};

use crate::schema;

fn group_and_version(scope: Scope) -> (&'static str, &'static str) {
    api_version(scope).split_once('/').unwrap()
}

fn name(kind: Kind, scope: Scope) -> String {
    format!("{}.{}", kind.plural(), group_and_version(scope).0)
}

pub fn xrd(kind: Kind, scope: Scope) -> Value {
    let (group, version) = group_and_version(scope);
    let mut xrd = json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": name(kind, scope)},
        "spec": {
            "group": group,
            "names": {"kind": kind.name(), "plural": kind.plural(), "categories": ["crossplane"]},
            "versions": [{
                "name": version,
                "served": true,
                "referenceable": true,
                "additionalPrinterColumns": columns(kind),
                "schema": {"openAPIV3Schema": schema::of(kind, scope.is_namespaced())},
            }],
        },
    });
    if scope.is_namespaced() {
        xrd["apiVersion"] = "apiextensions.crossplane.io/v2".into();
        xrd["spec"]
            .as_object_mut()
            .unwrap()
            .shift_insert(0, "scope".into(), "Namespaced".into());
    }
    xrd
}

fn columns(kind: Kind) -> Vec<Value> {
    let own = match kind {
        Kind::Upbox => [
            ("PHASE", "string", ".status.phase"),
            ("ADDRESS", "string", ".status.publicIp"),
        ],
        Kind::UpboxSet => [
            ("BOXES", "integer", ".status.total"),
            ("BOXES-READY", "integer", ".status.ready"),
        ],
    };
    // A Fatal drops the status, and then only the condition is current.
    let shared = [
        (
            "VALID",
            "string",
            ".status.conditions[?(@.type=='Valid')].status",
        ),
        ("PROBLEM", "string", ".status.problems[0].reason"),
        // As a `date` column it would be shown as an age, which a time to come does not have.
        ("NEXT", "string", ".status.nextAction"),
        ("AT", "string", ".status.nextChange"),
    ];
    // After the others, so that those keep their places.
    let of_a_set = [
        ("RUNNING", "integer", ".status.running"),
        ("EXPIRES", "string", ".status.expiresAt"),
    ];
    let last = of_a_set.into_iter().filter(|_| kind == Kind::UpboxSet);
    let column = |(name, kind, path)| json!({"name": name, "type": kind, "jsonPath": path});
    own.into_iter()
        .chain(shared)
        .chain(last)
        .map(column)
        .collect()
}

pub fn composition(kind: Kind, scope: Scope) -> Value {
    json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": name(kind, scope)},
        "spec": {
            "compositeTypeRef": {"apiVersion": api_version(scope), "kind": kind.name()},
            "mode": "Pipeline",
            "pipeline": [{
                "step": kind.name().to_lowercase(),
                "functionRef": {"name": "function-upbox"},
                "input": {"apiVersion": "upbox.fn.crossplane.io/v1alpha1", "kind": "Input", "extendedStatus": true, "policy": true},
            }],
        },
    })
}
