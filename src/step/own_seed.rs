//! `passwordSecretRef.create`: the Secret with the seed that a set, or a box alone, makes for itself.
//!
//! A seed cannot be made again, so once it is composed it stays until its XR is deleted, whatever the
//! spec says by then.

use std::collections::BTreeMap;

use serde::Serialize;

use super::call::Call;
use crate::crossplane::{EncodeError, Metadata, Reply, Value};
use crate::problem::{Field, Invalid, Parsed, Problems, Reason, redact};
use crate::spec::secret::{SEED, SeedRef};
use crate::spec::{Parameter, Parameters};
use crate::xr::label;

/// The Secret's namespace and name follow, so that a Secret of a new name leaves the old one alone.
const KEY_PREFIX: &str = "password-seed-";
const SEED_BYTES: usize = 32;

/// What is to be done for the Secret that the spec names, if it is not among the composed resources.
pub enum OwnSeed<'a> {
    Nothing,
    /// Crossplane has not said yet whether it exists.
    Wait,
    /// With a new seed, in base64.
    Make(SeedRef<'a>, String),
    /// It is this XR's, and `kubectl replace` has dropped it from `resourceRefs`.
    TakeBack(Value<'a>),
    /// It is gone, and a new seed would not give the passwords that are in use.
    Gone,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Secret<'a> {
    api_version: &'static str,
    kind: &'static str,
    metadata: Metadata<'a>,
    /// So the API server refuses a file that would put another seed in it.
    immutable: bool,
    data: BTreeMap<&'a str, Value<'a>>,
}

impl<'a> OwnSeed<'a> {
    pub fn of(
        call: &Call<'a>,
        spec: &Parameters<'a>,
        has_password: impl FnOnce() -> bool,
        problems: &Problems,
    ) -> Self {
        let named = spec.password_secret_ref.unwrap_or_default();
        let Some(named) = named.filter(|it| it.create && !call.is_box_of_a_set()) else {
            return Self::Nothing;
        };
        let (namespace, name) = (named.secret.namespace, named.secret.name);
        if call.observed().contains_key(&key(namespace, name)) {
            return Self::Nothing;
        }
        let own_uid = call.xr().get("metadata").get("uid").text();
        let is_own = |it: Value| own_uid.is_some() && it.get("uid").text() == own_uid;
        match call.require_secret(named.secret) {
            None => Self::Wait,
            Some(Value::Null) if has_password() => Self::Gone,
            Some(Value::Null) => {
                random_seed(problems).map_or(Self::Nothing, |it| Self::Make(named, it))
            }
            Some(secret) if secret.controller().is_some_and(is_own) => Self::TakeBack(secret),
            Some(_) => Self::Nothing,
        }
    }

    pub fn compose(&self, call: &Call<'a>, reply: &mut Reply) -> Result<(), EncodeError> {
        repeat(call, reply)?;
        let secret = match self {
            Self::Make(SeedRef { secret: it, .. }, seed) => {
                Secret::new(it.namespace, Some(it.name), [(SEED, Value::Text(seed))])
            }
            Self::TakeBack(secret) => Secret::as_it_is(*secret),
            Self::Nothing | Self::Wait | Self::Gone => return Ok(()),
        };
        let (namespace, name) = (secret.metadata.namespace, secret.metadata.name);
        reply.compose(key(namespace, name.unwrap_or_default()), &secret, true)
    }
}

/// Composes each Secret that the XR has made before, as it is.
pub fn repeat(call: &Call, reply: &mut Reply) -> Result<(), EncodeError> {
    let observed = call.observed().range(KEY_PREFIX.to_owned()..);
    let observed = observed.take_while(|(key, _)| key.starts_with(KEY_PREFIX));
    let observed = observed.map(|(key, it)| (key.clone(), call.reader.resource(it)));
    for (key, secret) in observed.filter(|(_, it)| !it.is_other_than("v1", "Secret")) {
        reply.compose(key, &Secret::as_it_is(secret), true)?;
    }
    Ok(())
}

impl<'a> Secret<'a> {
    fn new(
        namespace: Option<&'a str>,
        name: Option<&'a str>,
        data: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Self {
        Self {
            api_version: "v1",
            kind: "Secret",
            metadata: Metadata {
                name,
                namespace,
                labels: BTreeMap::from([(label::PASSWORD, "true")]),
                ..Metadata::default()
            },
            immutable: true,
            data: data.into_iter().collect(),
        }
    }

    fn as_it_is(secret: Value<'a>) -> Self {
        let [metadata, data] = secret.pick(["metadata", "data"]);
        let [namespace, name] = metadata.pick(["namespace", "name"]).map(Value::text);
        Self::new(namespace, name, data.entries())
    }
}

fn key(namespace: Option<&str>, name: &str) -> String {
    [KEY_PREFIX, namespace.unwrap_or_default(), "/", name].concat()
}

fn random_seed(problems: &Problems) -> Option<String> {
    let mut seed = [0; SEED_BYTES];
    if let Err(error) = getrandom::fill(&mut seed) {
        let message = format_args!(
            "the system gave no random bytes for a seed ({error}); restart the function"
        );
        problems.add(Reason::InternalError, Parameter::PasswordSecretRef, message);
        return None;
    }
    Some(base64_simd::STANDARD.encode_to_string(seed))
}

/// For a box whose class makes its own seed: `secret` is what has that name, or null.
///
/// A file that is copied for a second class names the first one's Secret, which goes with that class.
pub fn check<'a>(call: &Call<'a>, secret: Value<'a>, field: &Field) -> Parsed<()> {
    if secret.is_null() {
        return Err(report_gone(field));
    }
    let name_of = |it: Value<'a>| it.pick(["kind", "name"]).map(Value::text);
    let class = match (call.is_box_of_a_set(), call.xr().controller()) {
        (true, Some(set)) => name_of(set),
        // It is back from a backup, and its set has not claimed it yet.
        (true, None) => return Ok(()),
        (false, _) => [call.xr().get("kind"), call.name].map(Value::text),
    };
    let Some(other) = secret.controller().map(name_of).filter(|it| *it != class) else {
        return Ok(());
    };
    let [kind, name] = other.map(|it| redact::name(it.unwrap_or_default()));
    let message = format_args!(
        "the Secret belongs to the {kind} {name}, and is deleted with it; give this one's another name"
    );
    Err(field.refuse(Reason::NameConflict, message))
}

pub fn report_gone(field: &Field) -> Invalid {
    let message = "the Secret does not exist, and is not made, as a new seed would not give the passwords that are in use; \
                   name the Secret that the class was built with, or restore it from your backup";
    field.refuse(Reason::SecretNotFound, message)
}
