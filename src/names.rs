//! Names and labels derived from free text.
//!
//! One that is valid as typed stays as typed. Any other becomes a valid one, always the same.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// The longest label value, and the longest name of an XR.
const MAX_LABEL: usize = 63;
pub const MAX_DNS_LABEL: usize = 63;
pub const MAX_OBJECT_NAME: usize = 253;
const MAX_AWS_NAME: usize = 255;

/// The provider tries any string with `${name(...)}` in it as an HCL template.
pub fn provider_would_evaluate(text: &str) -> bool {
    // The first test is much the cheaper, and nearly always enough.
    text.contains('$') && text.contains("${")
}

/// Not empty, at most `max` bytes, a letter or digit at each end, and only `allowed` bytes.
fn is_word(text: &str, max: usize, allowed: impl Fn(u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    let ends = [bytes.first(), bytes.last()];
    let is_end = |end: Option<&u8>| end.is_some_and(u8::is_ascii_alphanumeric);
    bytes.len() <= max && ends.into_iter().all(is_end) && text.bytes().all(allowed)
}

pub fn is_label(text: &str) -> bool {
    is_word(text, MAX_LABEL, |byte| {
        byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
    })
}

/// An RFC 1123 subdomain of at most `max` bytes.
pub fn is_object_name(text: &str, max: usize) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    text.len() <= max && text.split('.').all(|part| is_word(part, max, allowed))
}

/// The one of `known` that `word` is most like, if that is at least `alike`, from 0 to 1.
pub fn nearest<T: AsRef<str>>(
    word: &str,
    known: impl IntoIterator<Item = T>,
    alike: f64,
) -> Option<T> {
    let word = word.to_lowercase();
    let rate = |it: T| (strsim::jaro_winkler(&word, &it.as_ref().to_lowercase()), it);
    let near = known.into_iter().map(rate).filter(|it| it.0 >= alike);
    near.max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

/// What stands between two dots of a host's name.
pub fn is_dns_label(text: &str) -> bool {
    is_object_name(text, MAX_DNS_LABEL) && !text.contains('.')
}

pub fn is_host(text: &str) -> bool {
    text.len() <= MAX_OBJECT_NAME && text.split('.').all(is_dns_label)
}

/// A name that a person can read and type, of at most `max` bytes. Two texts may give the same one.
pub fn dns_label(text: &str, max: usize) -> String {
    let ascii = deunicode::deunicode(text).replace(['\'', '`'], "");
    let mut label = kebab_case(&ascii);
    label.truncate(max);
    match label.trim_end_matches('-') {
        "" => "user".into(),
        label => label.into(),
    }
}

pub fn label(text: &str) -> Cow<'_, str> {
    valid(text, is_label(text), MAX_LABEL)
}

pub fn object_name(text: &str, max: usize) -> Cow<'_, str> {
    valid(text, is_object_name(text, max), max)
}

pub fn security_group_name(text: &str) -> Cow<'_, str> {
    let allowed =
        |byte: u8| byte.is_ascii_alphanumeric() || b" ._-:/()#,@[]+=&;{}!$*".contains(&byte);
    let is_valid = text.len() <= MAX_AWS_NAME && text.bytes().all(allowed);
    aws_name(text, is_valid)
}

pub fn tag_value(text: &str) -> Cow<'_, str> {
    let is_valid = text.chars().count() <= 256 && !text.contains(char::is_control);
    aws_name(text, is_valid)
}

/// The name that a set gives a user's new Upbox.
pub fn box_name(company: &str, owner: &str, user: &str) -> String {
    object_name(&[company, owner, user].join("-"), MAX_LABEL).into_owned()
}

fn aws_name(text: &str, is_valid: bool) -> Cow<'_, str> {
    let is_valid = is_valid && !provider_would_evaluate(text);
    valid(text, is_valid, MAX_AWS_NAME)
}

fn valid(text: &str, is_valid: bool, max: usize) -> Cow<'_, str> {
    match is_valid {
        true => text.into(),
        false => slug(text, max).into(),
    }
}

/// The runs of ASCII letters and digits, in lower case and joined by `-`.
fn kebab_case(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

/// In kebab case, ending in a hash of `text` if letters had to go.
fn slug(text: &str, max: usize) -> String {
    let mut slug = kebab_case(text);
    if text.is_ascii() && (1..=max).contains(&slug.len()) {
        return slug;
    }
    let digest = Sha256::digest(text);
    let hash = String::from_iter(digest.iter().take(4).map(|it| format!("{it:02x}")));
    slug.truncate(max.saturating_sub(hash.len()).saturating_sub(1));
    match slug.trim_end_matches('-') {
        "" => hash,
        prefix => format!("{prefix}-{hash}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These are stored in clusters, so they may never change.
    #[test]
    fn box_names_are_fixed() {
        let long = "a".repeat(60);
        for (user, expected) in [
            ("user-01", "acme-lab-user-01"),
            ("user.01", "acme-lab-user.01"),
            ("User_01", "acme-lab-user-01"),
            ("user 01 ", "acme-lab-user-01"),
            ("üser-01", "acme-lab-ser-01-06d7cb96"),
            (
                &long,
                "acme-lab-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-a381364c",
            ),
        ] {
            assert_eq!(box_name("acme", "lab", user), expected);
        }
    }

    #[test]
    fn any_text_gives_valid_names_that_then_stay_as_they_are() {
        let mut rng = fastrand::Rng::with_seed(1);
        let letters: Vec<char> = "aZ09-_. ü語${'".chars().collect();
        for _ in 0..2000 {
            let text: String = (0..rng.usize(0..90))
                .map(|_| rng.choice(&letters).unwrap())
                .collect();
            let (name, value) = (object_name(&text, 63), label(&text));
            assert!(is_object_name(&name, 63) && is_label(&value), "{text:?}");
            assert_eq!(
                (object_name(&name, 63), label(&value)),
                (name.clone(), value.clone())
            );
            assert!(is_dns_label(&dns_label(&text, 63)), "{text:?}");
            assert!(!provider_would_evaluate(&tag_value(&text)), "{text:?}");
            assert!(
                !security_group_name(&text).contains(['\'', 'ü']),
                "{text:?}"
            );
        }
    }
}
