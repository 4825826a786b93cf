//! Reads `envSecretRef` and `passwordSecretRef`, and the Secrets that they name.

use std::collections::BTreeMap;

use super::definition::{Part, Schema};
use super::env::{self, SecretRef};
use super::read;
use crate::crossplane::Value;
use crate::first_boot::Delivery;
use crate::first_boot::password::{MIN_SEED_BYTES, Seed};
use crate::problem::{Field, Parsed, Reason, redact};
use crate::xr::label;

pub const SEED: &str = "seed";

/// Linux starts no program whose environment has a variable of 128 KiB.
const MAX_VARIABLES_BYTES: usize = 64 << 10;

const USER_DATA: &str = "UserData";
const DELIVERIES: &[&str] = &["Sync", USER_DATA];

pub const DELIVERY: Part = Part::new(
    "delivery",
    Schema::OneOf(DELIVERIES),
    "Sync, or unset, has `sync` bring the values over ssh, and bootScript wait for them. UserData copies them into each new Instance's user data, where they are readable.",
);

pub const CREATE: Part = Part::new(
    "create",
    Schema::Flag,
    "True makes the Secret, with a random seed, if there is none and no box has a password yet. It is deleted with the class. Not for one user.",
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EnvRef<'a> {
    pub secret: SecretRef<'a>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeedRef<'a> {
    pub secret: SecretRef<'a>,
    pub create: bool,
}

/// What the Secret of `envSecretRef` holds. It has no `Debug`, so that it cannot reach a log.
#[derive(Default)]
pub struct Variables<'a> {
    pub values: BTreeMap<&'a str, String>,
    pub uid: &'a str,
}

pub fn read_env_ref<'a>(field: &Field<'a, '_>) -> Parsed<EnvRef<'a>> {
    let secret = env::read_secret_ref(field);
    let delivery = field.optional(DELIVERY.name, |it| read::one_of(it, DELIVERIES));
    Ok(EnvRef {
        secret: secret?,
        delivery: match delivery? {
            Some(USER_DATA) => Delivery::UserData,
            _ => Delivery::Sync,
        },
    })
}

pub fn read_seed_ref<'a>(field: &Field<'a, '_>) -> Parsed<SeedRef<'a>> {
    let secret = env::read_secret_ref(field);
    let create = field.optional(CREATE.name, read::flag);
    let (secret, create) = (secret?, create?.unwrap_or_default());
    Ok(SeedRef { secret, create })
}

/// The variables in `secret`, which is null if there is no such Secret. `field` names it.
pub fn variables<'a>(secret: Value<'a>, name: SecretRef, field: &Field) -> Parsed<Variables<'a>> {
    check_labels(secret, label::ENV, name, field)?;
    let read = |part: &str, decode: fn(&str) -> Option<String>| {
        let field = field.with_value(secret.get(part));
        field.entries(|name, value| {
            let value = (value.text().and_then(decode)).filter(|text| !text.contains('\0'));
            let flaw = match (env::name_flaw(name), value) {
                (None, Some(value)) => return Ok(value),
                (None, None) => "holds something other than text; store text in it",
                (Some(flaw), _) => flaw,
            };
            let name = redact::name(env::shown_name(name));
            let message = format_args!("the Secret's key {name} {flaw}");
            Err(field.refuse(Reason::InvalidSecret, message))
        })
    };
    let data = read("data", |text| String::from_utf8(decode(text)?).ok());
    // Only a file that is given to a command still has this.
    let typed = read("stringData", |text| Some(text.to_owned()));
    let values: BTreeMap<_, _> = data?.into_iter().chain(typed?).collect();
    if values.values().map(String::len).sum::<usize>() > MAX_VARIABLES_BYTES {
        let message = format_args!(
            "the Secret's values come to over {MAX_VARIABLES_BYTES} bytes, too much for a shell's variables; \
             have bootScript download the rest"
        );
        return Err(field.refuse(Reason::InvalidSecret, message));
    }
    let uid = secret.get("metadata").get("uid").text().unwrap_or_default();
    Ok(Variables { values, uid })
}

/// The seed in `secret`, likewise.
pub fn seed(secret: Value, name: SecretRef, field: &Field) -> Parsed<Seed> {
    check_labels(secret, label::PASSWORD, name, field)?;
    let [data, typed] = secret
        .pick(["data", "stringData"])
        .map(|it| it.get(SEED).text());
    let bytes = typed.map(Vec::from).or_else(|| decode(data?));
    bytes.and_then(|it| Seed::new(&it)).ok_or_else(|| {
        field.refuse(
            Reason::InvalidSecret,
            format_args!(
                "the Secret needs a key {SEED} of at least {MIN_SEED_BYTES} bytes; \
                 put the output of `openssl rand -hex 32` in it"
            ),
        )
    })
}

/// The label is how a Secret's owner offers it: Crossplane itself can read every Secret.
fn check_labels(secret: Value, wanted: &str, name: SecretRef, field: &Field) -> Parsed<()> {
    let labels = secret.get("metadata").get("labels");
    let has = |label| labels.get(label).text() == Some("true");
    if !has(wanted) {
        let (name, namespace) = (name.name, name.namespace.unwrap_or_default());
        // One message for both causes, so that an XR cannot probe for Secrets.
        let message = format_args!(
            "the Secret does not exist or lacks its label; create it, and run \
             `kubectl -n {namespace} label secret {name} {wanted}=true`"
        );
        return Err(field.refuse(Reason::SecretNotFound, message));
    }
    if has(label::ENV) && has(label::PASSWORD) {
        let message = format_args!(
            "the Secret has both the labels {} and {}, so its seed would reach the attendees' shells; \
             keep the seed in a Secret of its own",
            label::ENV,
            label::PASSWORD
        );
        return Err(field.refuse(Reason::InvalidSecret, message));
    }
    Ok(())
}

fn decode(text: &str) -> Option<Vec<u8>> {
    base64_simd::STANDARD.decode_to_vec(text).ok()
}
