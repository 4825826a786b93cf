//! Reads `dns`.

use super::definition::{Part, Place, Schema};
use crate::names::{self, MAX_DNS_LABEL, MAX_OBJECT_NAME};
use crate::problem::{Field, Parsed, Reason};

pub const ZONE_ID: &str = "zoneId";
pub const DOMAIN: &str = "domain";
pub const NAME: &str = "name";

#[rustfmt::skip]
pub const PARTS: &[Part] = &[
    Part::new(ZONE_ID, Schema::Text, "The id of a public Route 53 hosted zone, such as Z0123456789. Required."),
    Part::new(DOMAIN, Schema::Text, "The zone's domain or one below it, such as lab.example.org. Required."),
    Part::new(NAME, Schema::Text, "What comes before the domain. Unset means the user's name, or that of a box alone. Not for a whole set."),
];

/// Leaves room for any name, and its dot.
const MAX_DOMAIN: usize = MAX_OBJECT_NAME - MAX_DNS_LABEL - 1;
const MAX_ZONE_ID: usize = 32;

/// `dns` as one place has it. A user's may leave out what the set's has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dns {
    pub zone_id: Option<String>,
    pub domain: Option<String>,
    pub name: Option<String>,
}

pub fn read(field: &Field) -> Parsed<Dns> {
    field.map_or_absent()?;
    let zone_id = field.optional(ZONE_ID, zone_id);
    let domain = field.optional(DOMAIN, domain);
    let name = field.optional(NAME, name);
    Ok(Dns {
        zone_id: zone_id?,
        domain: domain?,
        name: name?,
    })
}

impl Dns {
    /// These parts, and the `set`'s where these have none.
    pub fn over(&self, set: &Self) -> Self {
        Self {
            zone_id: self.zone_id.clone().or(set.zone_id.clone()),
            domain: self.domain.clone().or(set.domain.clone()),
            name: self.name.clone(),
        }
    }

    /// Checks that it has all that a record needs.
    pub fn check(&self, place: Place, field: &Field) -> Parsed<()> {
        let mut result = Ok(());
        let required = [
            (ZONE_ID, &self.zone_id, "Z0123456789"),
            (DOMAIN, &self.domain, "lab.example.org"),
        ];
        for (part, _, example) in required.into_iter().filter(|it| it.1.is_none()) {
            let message = format_args!("is required; write it like {example}");
            result = Err(field.get(part).refuse(Reason::MissingField, message));
        }
        if place == Place::Set && self.name.is_some() {
            let message = "would give every box the same name; move it to one user's entry, or make it part of the domain";
            return field.get(NAME).invalid(message);
        }
        result
    }
}

fn zone_id(field: &Field) -> Parsed<String> {
    // `aws route53 list-hosted-zones` prints it with this prefix.
    let id = field.text()?.trim().trim_start_matches("/hostedzone/");
    let is_id = id.starts_with(['Z', 'z'])
        && id.len() <= MAX_ZONE_ID
        && id.bytes().all(|it| it.is_ascii_alphanumeric());
    match is_id {
        true => Ok(id.to_ascii_uppercase()),
        false => field.invalid(
            "is not a hosted zone's id; give the one that `aws route53 list-hosted-zones` prints, like Z0123456789",
        ),
    }
}

fn domain(field: &Field) -> Parsed<String> {
    let domain = field.text()?.trim().trim_matches('.').to_ascii_lowercase();
    match domain.contains('.') && domain.len() <= MAX_DOMAIN && names::is_host(&domain) {
        true => Ok(domain),
        false => field.invalid(format_args!(
            "is not a domain; write it like lab.example.org, in at most {MAX_DOMAIN} letters, digits, '-' and '.'"
        )),
    }
}

pub fn tidy_name(text: &str) -> String {
    text.trim().to_ascii_lowercase()
}

fn name(field: &Field) -> Parsed<String> {
    let name = tidy_name(field.text()?);
    match names::is_dns_label(&name) {
        true => Ok(name),
        false => field.invalid(
            "cannot begin a host's name; give at most 63 letters, digits and '-', without the domain",
        ),
    }
}
