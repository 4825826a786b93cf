//! `publicKey`: the one key that EC2 imports.

use std::borrow::Cow;

use ssh_key::Algorithm;

use super::refusal::Refusal;
use super::scan;
use crate::first_boot::MAX_USER_DATA_BYTES;
use crate::names;
use crate::problem::{Field, Parsed};

/// One line that EC2 imports.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicKey<'a>(Cow<'a, str>);

impl<'a> PublicKey<'a> {
    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn into_text(self) -> Cow<'a, str> {
        self.0
    }

    /// Whether `other` is this key, whatever its comment or form.
    pub fn is_same_as(&self, other: &str) -> bool {
        self.text() == other || parse(other).is_ok_and(|other| other.blob() == self.blob())
    }

    pub(crate) fn blob(&self) -> Option<&str> {
        self.0.split_ascii_whitespace().nth(1)
    }
}

/// Checks and mends the value of `publicKey`.
pub fn parse(text: &str) -> Result<PublicKey<'_>, Refusal> {
    if is_importable_as_typed(text) {
        return Ok(PublicKey(text.into()));
    }
    scan::refuse_private(text)?;
    if text.len() > MAX_USER_DATA_BYTES {
        return Err(Refusal::NOT_A_KEY);
    }
    let text = scan::normalize(text);
    let mut key = scan::find_key(&text)?;
    if !is_importable(&key.algorithm) {
        return Err(Refusal::UNSUPPORTED);
    }
    if !key.options.is_empty() {
        return Err(Refusal::OPTIONS);
    }
    // A comment means nothing to EC2, so this one can go.
    if names::provider_would_evaluate(key.comment) {
        key.comment = "";
    }
    Ok(PublicKey(key.line().into()))
}

pub fn read_one<'a>(field: &Field<'a, '_>) -> Parsed<PublicKey<'a>> {
    parse(field.text()?).map_err(|refusal| refusal.at(field))
}

fn is_importable(algorithm: &Algorithm) -> bool {
    matches!(algorithm, Algorithm::Rsa { .. } | Algorithm::Ed25519)
}

/// Nearly every key, on every call, so it reads the blob only once.
fn is_importable_as_typed(text: &str) -> bool {
    let Some((key_type, rest)) = scan::split_field(text) else {
        return false;
    };
    let (blob, comment) = scan::split_field(rest).unwrap_or((rest, ""));
    text.len() <= MAX_USER_DATA_BYTES
        && !text.ends_with(char::is_whitespace)
        && !comment.contains(scan::is_control)
        && !names::provider_would_evaluate(comment)
        && scan::check_comment(comment).is_ok()
        && scan::decode(blob).is_some_and(|it| is_importable(&it) && it.as_str() == key_type)
}
