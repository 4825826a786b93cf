//! Readers for the simple parameters. Each refuses what EC2 or Kubernetes would refuse later.

use std::collections::BTreeMap;

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use crate::crossplane::Value;
use crate::names;
use crate::problem::{Field, Parsed, Reason, redact};

pub const SIZES: &[&str] = &["micro", "small", "medium", "large", "xlarge"];
pub const ON_EXPIRY: &[&str] = &[OnExpiry::STOP, OnExpiry::DELETE];
pub const DEFAULT_PROVIDER_CONFIG_KIND: &str = "ClusterProviderConfig";
pub const PROVIDER_CONFIG_KINDS: &[&str] = &[DEFAULT_PROVIDER_CONFIG_KIND, "ProviderConfig"];

pub const MAX_USERS: usize = 1000;

/// EC2's 50, less `Name` and the provider's three.
pub const MAX_TAGS: usize = 46;
const RESERVED_TAGS: &[&str] = &[
    "Name",
    "crossplane-kind",
    "crossplane-name",
    "crossplane-providerconfig",
];

pub const MAX_RESET_COUNT: u32 = i32::MAX.unsigned_abs();
const MAX_DISK_GIB: u32 = 65_536;
const MAX_DURATION: SignedDuration = SignedDuration::from_hours(365 * 24);
const MAX_NAME_PART_BYTES: usize = 1024;
const MAX_URL_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnExpiry {
    Stop,
    Delete,
}

impl OnExpiry {
    pub const STOP: &str = "Stop";
    pub const DELETE: &str = "Delete";

    /// For a value that is passed on as written, and so is never parsed.
    pub fn deletes(value: Value) -> bool {
        value.text() == Some(Self::DELETE)
    }
}

fn matching<'a>(
    field: &Field<'a, '_>,
    is_valid: impl Fn(&str) -> bool,
    message: &str,
) -> Parsed<&'a str> {
    let text = field.text()?;
    match is_valid(text) {
        true => Ok(text),
        false => field.invalid(message),
    }
}

pub(super) fn one_of<'a>(field: &Field<'a, '_>, choices: &[&str]) -> Parsed<&'a str> {
    match field.text()? {
        text if choices.contains(&text) => Ok(text),
        _ => field.invalid(format_args!(
            "is not a choice; give one of {}",
            choices.join(", ")
        )),
    }
}

/// Anyone who reads the Instance or is on the box sees it, so it has no room for a login or a signed query.
pub(super) fn mirror<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    let url = field.text()?.trim().trim_end_matches('/');
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/%+=,".contains(&byte);
    let is_http = |scheme: &str| {
        ["http", "https"]
            .iter()
            .any(|it| scheme.eq_ignore_ascii_case(it))
    };
    match url.split_once("://") {
        _ if url.ends_with(".tar.gz") => field.invalid("names a file; give the URL of the folder that holds it"),
        Some((scheme, rest)) if is_http(scheme) && !rest.starts_with('/') && rest.bytes().all(is_plain) && url.len() <= MAX_URL_BYTES => Ok(url),
        _ => field.invalid(format_args!(
            "is not a URL of at most {MAX_URL_BYTES} bytes with no login or query; write it as https://mirror.example.org/code-server"
        )),
    }
}

fn is_lower_kebab(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !text.is_empty() && text.bytes().all(allowed)
}

/// Free text from which names are derived.
pub fn name_part<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    match field.text()? {
        text if text.trim().is_empty() => {
            Err(field.refuse(Reason::MissingField, "is blank; give it a value"))
        }
        text if is_name_part(text) => Ok(text),
        _ => field.invalid(NOT_A_NAME),
    }
}

pub const NOT_A_NAME: &str =
    "is not a name: it is over 1,024 bytes or holds a private key; give a short name";

pub fn is_name_part(text: &str) -> bool {
    text.len() <= MAX_NAME_PART_BYTES && !redact::holds_private_key(text)
}

pub fn object_name<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    let message = "cannot be a Kubernetes name; use lower-case letters, digits, '-' and '.'";
    let is_name = |text: &str| names::is_object_name(text, names::MAX_OBJECT_NAME);
    matching(field, is_name, message)
}

pub fn network_id<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    let message = "cannot be a label's value; give the VPC's network-id label, at most 63 letters, digits, '-', '_' and '.'";
    matching(field, names::is_label, message)
}

pub fn ami_id<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    if field.text()?.starts_with("resolve:ssm:") {
        return Err(field.refuse(
            Reason::UnsupportedAmi,
            "is an SSM reference, which makes the provider ask for a new instance for ever; \
             give the id that `aws ssm get-parameter --name <parameter>` prints",
        ));
    }
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    let is_hex = |id: &str| matches!(id.len(), 8 | 17) && id.bytes().all(is_digit);
    let message = "is not an AMI id; give 'ami-' and 17 (or 8) lower-case hex digits";
    let is_id = |text: &str| text.strip_prefix("ami-").is_some_and(is_hex);
    matching(field, is_id, message)
}

pub fn size<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    one_of(field, SIZES)
}

pub fn provider_config_kind<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    one_of(field, PROVIDER_CONFIG_KINDS)
}

pub fn on_expiry(field: &Field) -> Parsed<OnExpiry> {
    Ok(match one_of(field, ON_EXPIRY)? {
        OnExpiry::DELETE => OnExpiry::Delete,
        _ => OnExpiry::Stop,
    })
}

pub fn instance_type<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    // On a live box the provider may stop the instance before it learns that the size is misspelt.
    let is_size = |family: &str, size: &str| match size.strip_suffix("xlarge") {
        Some(times) if family == "t4g" => matches!(times, "" | "2"),
        Some(times) => times.bytes().all(|byte| byte.is_ascii_digit()),
        None => {
            size == "nano"
                || SIZES.contains(&size)
                || (size.split('-').next() == Some("metal") && family != "t4g")
        }
    };
    let is_type = |text: &str| {
        let (family, size) = text.split_once('.').unwrap_or_default();
        text.len() <= 64
            && family.starts_with(|first: char| first.is_ascii_lowercase())
            && is_lower_kebab(family)
            && is_lower_kebab(size)
            && is_size(family, size)
    };
    let message = "is not an EC2 instance type; write it like m7g.large";
    matching(field, is_type, message)
}

pub fn zone<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    let is_suffix = |text: &str| match text.as_bytes() {
        [letter] => letter.is_ascii_lowercase(),
        [b'-', .., last] => text.len() <= 32 && is_lower_kebab(text) && *last != b'-',
        _ => false,
    };
    let message = "is not what follows the region in a zone's name; for us-west-2a give a, for us-west-2-lax-1a give -lax-1a";
    matching(field, is_suffix, message)
}

pub fn flag(field: &Field) -> Parsed<bool> {
    let wrong = || field.wrong_type("true or false, without quotes");
    field.value.bool().ok_or_else(wrong)
}

pub(super) fn whole(field: &Field, min: u32, max: u32) -> Parsed<u32> {
    match (field.value, field.value.whole()) {
        (_, Some(number)) if (min..=max).contains(&number) => Ok(number),
        (Value::Number(_), _) => field.invalid(format_args!(
            "is out of range; give a whole number from {min} to {max}"
        )),
        _ => Err(field.wrong_type("a whole number, without quotes")),
    }
}

pub fn disk_gib(field: &Field) -> Parsed<u32> {
    whole(field, 1, MAX_DISK_GIB)
}

pub fn reset_count(field: &Field) -> Parsed<u32> {
    whole(field, 0, MAX_RESET_COUNT)
}

pub fn spares(field: &Field) -> Parsed<u32> {
    whole(field, 0, MAX_USERS as u32)
}

pub fn time(field: &Field) -> Parsed<Timestamp> {
    parse_time(field.text()?).ok_or_else(|| {
        field.refuse(
            Reason::InvalidExpiry,
            "is not a date and time with a zone; write it like 2030-01-31T18:00:00Z or 2030-01-31T18:00:00+01:00",
        )
    })
}

pub fn parse_time(text: &str) -> Option<Timestamp> {
    // The parser also takes ISO 8601's forms without separators, which are easy to mistype.
    let is_spelt_out = matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', ..]
    );
    text.parse().ok().filter(|_| is_spelt_out)
}

/// The offset that a time is written with.
pub fn offset_in(text: &str) -> Offset {
    let offset = Pieces::parse(text)
        .ok()
        .and_then(|it| it.to_numeric_offset());
    offset.unwrap_or(Offset::UTC)
}

pub fn duration(field: &Field) -> Parsed<SignedDuration> {
    parse_duration(field.text()?).ok_or_else(|| {
        field.refuse(
            Reason::InvalidDuration,
            "is not a duration of at most 365 days; give a number and a unit, like 90m, 72h or 3d",
        )
    })
}

pub fn parse_duration(text: &str) -> Option<SignedDuration> {
    let text = text.trim();
    // `3M` may be meant as months, and `3ms` too; either would be read as next to nothing.
    if text.ends_with('M') || text.to_ascii_lowercase().ends_with("ms") {
        return None;
    }
    let span: Span = text.to_ascii_lowercase().parse().ok()?;
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    (SignedDuration::ZERO..=MAX_DURATION)
        .contains(&duration)
        .then_some(duration)
}

pub fn is_reserved_tag(key: &str) -> bool {
    let is_for_aws = key
        .get(..4)
        .is_some_and(|it| it.eq_ignore_ascii_case("aws:"));
    is_for_aws || RESERVED_TAGS.contains(&key)
}

pub fn tags<'a>(field: &Field<'a, '_>) -> Parsed<BTreeMap<&'a str, &'a str>> {
    field.entries(|key, value| {
        let tag = field.child(key, value);
        let value = tag.text()?;
        if is_reserved_tag(key) {
            tag.invalid("is a tag that AWS, the provider or the function sets; choose another key")
        } else if !(1..=127).contains(&key.chars().count()) || value.chars().count() > 256 {
            tag.invalid("does not fit in an EC2 tag; give a key of 1 to 127 characters and a value of at most 256")
        } else if [key, value].into_iter().any(names::provider_would_evaluate) {
            tag.invalid("holds '${', which the provider would evaluate; remove it")
        } else {
            Ok(value)
        }
    })
}

pub fn check_tag_count(count: usize, field: &Field) -> Parsed<()> {
    if count <= MAX_TAGS {
        return Ok(());
    }
    let message = format_args!(
        "gives a box more than the {MAX_TAGS} tags that EC2 has room for; remove some"
    );
    Err(field.refuse(Reason::TooManyEntries, message))
}

/// The entries of `users` in order of name, each as it was written.
pub fn users<'a>(field: &Field<'a, '_>) -> Parsed<Vec<(&'a str, Value<'a>)>> {
    field.map_or_absent()?;
    let mut users = Vec::from_iter(field.value.entries().take(const { MAX_USERS + 1 }));
    if users.len() > MAX_USERS {
        return Err(field.refuse(
            Reason::TooManyUsers,
            format_args!("has more than {MAX_USERS} users; put the new ones in another UpboxSet"),
        ));
    }
    // The last of a repeated key wins, and `dedup` keeps the first.
    users.reverse();
    users.sort_by_key(|&(name, _)| name);
    users.dedup_by_key(|&mut (name, _)| name);
    Ok(users)
}
