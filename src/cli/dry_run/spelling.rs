//! Warns of fields that the API server would drop or refuse, and so the function never sees.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::cli::diagnostics::Diagnostics;
use crate::cli::fold::folded;
use crate::cli::object::{Object, USERS};
use crate::names;
use crate::problem::redact;
use crate::spec::{Parameter, Place, Schema};

/// How alike two names must be, from 0 to 1, to suggest one for the other.
const ALIKE: f64 = 0.85;

pub fn check(xr: &Object, diagnostics: &mut Diagnostics) {
    let mut warn = |field: String, advice: String| {
        let (file, identity) = (&xr.file, xr.identity());
        diagnostics.warning(format_args!("{file}: {identity}: {field}: {advice}"));
    };
    let (place, namespaced) = (xr.place(), xr.is_namespaced());

    for name in xr.map("/spec").into_iter().flat_map(Map::keys) {
        if Parameter::named(name).is_some() {
            let advice = "move it under spec.parameters";
            warn(format!("spec.{name}"), advice.into());
        } else if name != "parameters" && nearest(name, ["parameters"]).is_some() {
            let advice = "unknown field; did you mean parameters?";
            warn(format!("spec.{}", shown(name)), advice.into());
        }
    }
    for (name, advice) in strays(xr.map("/spec/parameters"), place, namespaced) {
        warn(format!("spec.parameters.{name}"), advice);
    }
    let users = xr.map("/spec/parameters/users");
    let mut spellings = HashMap::new();
    for (user, entry) in users.filter(|_| place == Place::Set).into_iter().flatten() {
        let field = format!("{USERS}{}", redact::name(user));
        if let Some(other) = spellings.insert(folded(user), user) {
            let other = redact::name(other);
            let advice = format!(
                "differs from {other} only in case, spacing or how an accent is encoded; if they are one person, keep one"
            );
            warn(field.clone(), advice);
        }
        if entry.is_null() {
            let advice = "is null, so client-side `kubectl apply` drops the user and retires the box; give it a publicKey, or with passwords {}";
            warn(field.clone(), advice.into());
        }
        for (name, advice) in strays(entry.as_object(), Place::User, namespaced) {
            warn(format!("{field}.{name}"), advice);
        }
    }
}

/// The fields that are not parameters of this place, each with advice.
fn strays(
    fields: Option<&Map<String, Value>>,
    place: Place,
    namespaced: bool,
) -> Vec<(String, String)> {
    let mut strays = Vec::new();
    for (name, value) in fields.into_iter().flatten() {
        strays.extend(advice(name, place, namespaced).map(|it| (shown(name).to_owned(), it)));
        let parts = match Parameter::named(name).map(|it| it.definition().schema) {
            Some(Schema::Object(parts)) => Vec::from_iter(parts.iter().map(|it| it.name)),
            Some(Schema::SecretRef(part)) => vec!["name", "namespace", part.name],
            _ => continue,
        };
        let known = || parts.iter().copied();
        let keys = value.as_object().into_iter().flat_map(Map::keys);
        for key in keys.filter(|&key| known().all(|it| it != key)) {
            let advice = match nearest(key, known()) {
                Some(nearest) => format!("unknown field; did you mean {nearest}?"),
                None => format!("unknown field; the fields are {}", parts.join(", ")),
            };
            strays.push((format!("{name}.{}", shown(key)), advice));
        }
    }
    strays
}

fn nearest(name: &str, known: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
    names::nearest(shown(name), known, ALIKE)
}

fn advice(name: &str, place: Place, namespaced: bool) -> Option<String> {
    let Some(parameter) = Parameter::named(name) else {
        let known = Parameter::ALL.iter();
        let known = known.filter(|it| it.belongs_in(place, namespaced));
        return Some(match nearest(name, known.map(|it| it.name())) {
            Some(nearest) => format!("unknown parameter; did you mean {nearest}?"),
            None => "unknown parameter".into(),
        });
    };
    let whose = match place {
        _ if parameter.belongs_in(place, namespaced) => return None,
        _ if parameter.belongs_in(place, !namespaced) => "the cluster-scoped API",
        Place::Upbox => "an Upbox",
        Place::Set => "the whole set",
        Place::User => "a single user",
    };
    Some(format!("not a parameter of {whose}"))
}

/// A missing space, as in `{anthropicApiKey:abc}`, makes a secret part of the name.
fn shown(name: &str) -> &str {
    name.split([':', '=', ' ']).next().unwrap_or(name)
}
