//! Makes text that others wrote fit to appear in a message.

use std::borrow::Cow;

const MAX_NAME_CHARS: usize = 64;
const MAX_CAUSE_CHARS: usize = 600;

/// Shorter secrets are likely to be ordinary words of the message.
const MIN_SECRET_BYTES: usize = 6;

/// Whether `text` holds a private key: in PEM, OpenSSH, ssh.com or PuTTY form, or just the body of one.
pub fn holds_private_key(text: &str) -> bool {
    const MARKS: &[&str] = &[
        "PuTTY-User-Key-File",
        "Private-Lines:",
        "b3BlbnNzaC1rZXktdjE",      // "openssh-key-v1"
        "LS0tLS1CRUdJTiBPUEVOU1NI", // "-----BEGIN OPENSSH", as a Secret holds it
        "LS0tLS1CRUdJTiBSU0EgUFJJ", // "-----BEGIN RSA PRI"
        "LS0tLS1CRUdJTiBQUklWQVRF", // "-----BEGIN PRIVATE"
        "MC4CAQAwBQYDK2V",          // PKCS #8, Ed25519
        "MHcCAQEE",                 // SEC 1
        "MIGHAgEAMBMG",             // PKCS #8, ECDSA
    ];
    // A long DER sequence that starts with version 0: PKCS #1 or #8.
    let is_der_body = |word: &str| word.starts_with("MII") && word.get(6..9) == Some("IBA");
    let is_armoured = || {
        let mut after_private = text.split("PRIVATE").skip(1);
        after_private.any(|rest| rest.trim_start().starts_with("KEY"))
            && (text.contains("BEGIN") || text.contains("END"))
    };
    // Most text is too short to hold even a header.
    text.len() >= "-----END PRIVATE KEY-----".len()
        && (is_armoured()
            || MARKS.iter().any(|mark| text.contains(mark))
            || text.split_whitespace().any(is_der_body))
}

/// A map's key, for a field path.
pub fn name(text: &str) -> Cow<'_, str> {
    if holds_private_key(text) {
        return "(private key)".into();
    }
    match shorten(text, MAX_NAME_CHARS) {
        name if name.contains(char::is_control) => name.escape_debug().to_string().into(),
        name => name,
    }
}

/// The cause in a controller's error, without secrets and without what changes on each retry.
pub fn cause<'a>(message: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    // What follows these quotes a field's value, or is different every time.
    const ENDS: &[&str] = &[
        "\" from \"",
        "#!/bin/bash",
        "IyEvYmluL2Jhc2g",
        "export ",
        "ANTHROPIC_API_KEY",
        "anthropicApiKey",
        "-----BEGIN",
        "Encoded authorization failure message",
    ];
    // Bounds the work; a message is cut far shorter below.
    let mut message = shorten(message, 20_000).into_owned();
    let is_telling = |it: &&str| it.len() >= MIN_SECRET_BYTES;
    for secret in secrets.into_iter().filter(is_telling) {
        message = message.replace(secret, "***");
    }
    if let Some(end) = ENDS.iter().filter_map(|end| message.find(end)).min() {
        let closes_a_quote = message.get(end..).is_some_and(|rest| rest.starts_with('"'));
        message.truncate(end.saturating_add(closes_a_quote.into()));
    }
    if holds_private_key(&message) {
        return "its message quotes a private key; read it on the resource".into();
    }
    let words = message.split_whitespace().filter(|word| !is_volatile(word));
    let message = words.collect::<Vec<_>>().join(" ");
    let message = message
        .replace(" RequestID:", "")
        .replace(" request id:", "");
    shorten(message.trim_end_matches([',', ':', '.']), MAX_CAUSE_CHARS).into_owned()
}

/// A request id, or an encoded blob.
fn is_volatile(word: &str) -> bool {
    let word = word.trim_matches(|letter: char| !letter.is_ascii_alphanumeric());
    let is_uuid = word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    is_uuid || (word.len() >= 60 && word.chars().all(is_base64))
}

pub fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// At most `max` characters, and an ellipsis if there were more.
pub fn shorten(text: &str, max: usize) -> Cow<'_, str> {
    let end = text.char_indices().nth(max);
    match end.and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…").into(),
        None => text.into(),
    }
}

/// The first few of a list, for one sentence.
pub fn names(all: &[impl AsRef<str>]) -> String {
    const MAX_NAMED: usize = 10;
    let named = all.iter().take(MAX_NAMED).map(|it| name(it.as_ref()));
    let named = named.collect::<Vec<_>>().join(", ");
    match all.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
