//! Warns of fields that the API server would drop or refuse, and so the function never sees.

use serde_json::{Map, Value};

use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::{Object, USERS};
use crate::parameters::{Parameter, Place};
use crate::problem::redact;
use crate::xr::Kind;

/// How alike two names must be, from 0 to 1, to suggest one for the other.
const ALIKE: f64 = 0.85;

pub fn check(xr: &Object, diagnostics: &mut Diagnostics) {
    let mut warn = |field: String, advice: String| {
        let (file, identity) = (&xr.file, xr.identity());
        diagnostics.warning(format_args!("{file}: {identity}: {field}: {advice}"));
    };
    let place = match xr.our_kind() {
        Some(Kind::UpboxSet) => Place::Set,
        _ => Place::Upbox,
    };
    let namespaced = xr.is_namespaced();

    for name in xr.map("/spec").into_iter().flat_map(Map::keys) {
        if Parameter::named(name).is_some() {
            warn(
                format!("spec.{name}"),
                "move it under spec.parameters".into(),
            );
        } else if name != "parameters" && likeness(name, "parameters") >= ALIKE {
            let advice = "unknown field; did you mean parameters?";
            warn(format!("spec.{}", shown(name)), advice.into());
        }
    }
    for (name, advice) in strays(xr.map("/spec/parameters"), place, namespaced) {
        warn(format!("spec.parameters.{name}"), advice);
    }
    let null_cidrs =
        |whom| format!("is null, which lets in {whom}; list addresses, or write [] for nobody");
    let shared_cidrs = xr.value.pointer("/spec/parameters/allowedCidrs");
    if shared_cidrs.is_some_and(Value::is_null) {
        warn(
            "spec.parameters.allowedCidrs".into(),
            null_cidrs("everyone"),
        );
    }
    let users = xr.map("/spec/parameters/users");
    for (user, entry) in users.filter(|_| place == Place::Set).into_iter().flatten() {
        let field = format!("{USERS}{}", redact::name(user));
        if entry.is_null() {
            let advice = "is null, so client-side `kubectl apply` drops the user and deletes the box; give it a publicKey";
            warn(field.clone(), advice.into());
        }
        if entry.get("allowedCidrs").is_some_and(Value::is_null) {
            let whom = match shared_cidrs {
                None | Some(Value::Null) => "everyone",
                Some(_) => "those whom the set allows",
            };
            warn(format!("{field}.allowedCidrs"), null_cidrs(whom));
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
) -> impl Iterator<Item = (&str, String)> {
    let names = fields.into_iter().flat_map(Map::keys);
    names.filter_map(move |name| Some((shown(name), advice(name, place, namespaced)?)))
}

fn advice(name: &str, place: Place, namespaced: bool) -> Option<String> {
    let Some(parameter) = Parameter::named(name) else {
        let known = Parameter::ALL.iter();
        let known = known.filter(|it| it.belongs_in(place, namespaced));
        let nearest = known
            .map(|it| (likeness(name, it.name()), it.name()))
            .filter(|(likeness, _)| *likeness >= ALIKE)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        return Some(match nearest {
            Some((_, nearest)) => format!("unknown parameter; did you mean {nearest}?"),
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

fn likeness(a: &str, b: &str) -> f64 {
    strsim::jaro_winkler(&shown(a).to_lowercase(), &b.to_lowercase())
}

/// A missing space, as in `{anthropicApiKey:abc}`, makes a secret part of the name.
fn shown(name: &str) -> &str {
    name.split([':', '=', ' ']).next().unwrap_or(name)
}
