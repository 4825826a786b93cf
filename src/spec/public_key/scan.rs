//! Finds one key in text that mail, YAML or a word processor has been through.

use ssh_key::Algorithm;

use super::refusal::Refusal;
use crate::problem::redact;

/// A 16,384-bit RSA key, wrapped at 64 columns, has 43.
const MAX_PIECES: usize = 100;

/// How the blobs of RSA and DSA, Ed25519, ECDSA and the two `sk-` types start.
pub const BLOB_STARTS: &[&str] = &[
    "AAAAB3NzaC1",
    "AAAAC3NzaC1",
    "AAAAE2VjZHN",
    "AAAAGnNrLXN",
    "AAAAInNrLWV",
];

/// The first and last line of PuTTYgen's format (RFC 4716), less the dashes, which mail may change.
pub const BEGIN: &str = "BEGIN SSH2 PUBLIC KEY";
pub const END: &str = "END SSH2 PUBLIC KEY";

pub struct Key<'a> {
    pub options: &'a str,
    pub algorithm: Algorithm,
    blob: String,
    pub comment: &'a str,
}

impl Key<'_> {
    /// As one line of `authorized_keys`.
    pub fn line(&self) -> String {
        // RFC 4716 continues a header with a backslash.
        let comment = self.comment.replace("\\\n", "");
        let comment = comment.lines().map(str::trim);
        let fields = [self.options, self.algorithm.as_str(), &self.blob]
            .into_iter()
            .chain(comment);
        fields
            .filter(|field| !field.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub fn is_control(letter: char) -> bool {
    letter.is_control() && letter != '\t'
}

/// One kind of line break, plain spaces, nothing invisible, and no quotes around it all.
pub fn normalize(text: &str) -> String {
    let mend = |letter| match letter {
        '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}' => {
            None
        }
        _ if letter.is_whitespace() => Some(' '),
        _ if letter.is_control() => None,
        _ => Some(letter),
    };
    let text: String = text
        .replace("\r\n", "\n")
        .chars()
        .filter_map(mend)
        .collect();
    let quotes = ['"', '\'', '`', '“', '”', '‘', '’'];
    match text.trim() {
        quoted if quoted.starts_with(quotes) && quoted.ends_with(quotes) => {
            quoted.trim_matches(quotes).to_owned()
        }
        _ => text,
    }
}

/// Splits at the first run of spaces or tabs.
pub fn split_field(text: &str) -> Option<(&str, &str)> {
    let (field, rest) = text.split_at_checked(memchr::memchr2(b' ', b'\t', text.as_bytes())?)?;
    Some((field, rest.trim_start_matches([' ', '\t'])))
}

/// The type of the key, if `blob` is a whole one.
pub fn decode(blob: &str) -> Option<Algorithm> {
    if is_ed25519(blob) {
        return Some(Algorithm::Ed25519);
    }
    let bytes = base64_simd::STANDARD.decode_to_vec(blob).ok()?;
    ssh_key::PublicKey::from_bytes(&bytes)
        .ok()
        .map(|key| key.algorithm())
}

/// A set checks each user's key on each call, and most are of this one form: the type, the length
/// 32, and any 32 bytes. The length's last two bits, both zero, begin the letter after this text.
fn is_ed25519(blob: &str) -> bool {
    let key = blob.as_bytes().strip_prefix(b"AAAAC3NzaC1lZDI1NTE5AAAAI");
    matches!(key, Some([b'A'..=b'P', rest @ .., last]) if rest.len() == 41 && *last != b'=')
        && base64_simd::STANDARD.check(blob.as_bytes()).is_ok()
}

pub fn refuse_private(text: &str) -> Result<(), Refusal> {
    if redact::holds_private_key(text) {
        Err(Refusal::PRIVATE)
    } else {
        Ok(())
    }
}

/// A comment is opaque, unless another key hides in it.
pub fn check_comment(comment: &str) -> Result<(), Refusal> {
    refuse_private(comment)?;
    if comment.contains('A') && BLOB_STARTS.iter().any(|start| comment.contains(start)) {
        return Err(Refusal::SEVERAL);
    }
    Ok(())
}

pub fn names_a_key_type(text: &str) -> bool {
    text.split_whitespace().any(|word| {
        word.to_ascii_lowercase()
            .parse::<Algorithm>()
            .is_ok_and(|it| !matches!(it, Algorithm::Other(_)))
    })
}

pub fn is_fingerprint(text: &str) -> bool {
    let is_md5 = |word: &str| word.split(':').filter(|pair| pair.len() == 2).count() == 16;
    text.contains("SHA256:") || text.split_whitespace().any(is_md5)
}

/// Reads normalized text that should hold exactly one key.
pub fn find_key(text: &str) -> Result<Key<'_>, Refusal> {
    let (before, rest) = split_at_blob(text).ok_or_else(|| why_no_blob(text))?;
    let (algorithm, blob, after) = join_blob(rest).ok_or(Refusal::TRUNCATED)?;
    check_comment(after)?;
    let (options, comment) = match before.split_once(BEGIN) {
        Some((_, headers)) => ("", comment_header(headers)),
        None => (options_before(before, &algorithm)?, after.trim()),
    };
    Ok(Key {
        options,
        algorithm,
        blob,
        comment,
    })
}

/// Every blob starts with the length of its type's name, which base64 spells `AAAA`.
fn split_at_blob(text: &str) -> Option<(&str, &str)> {
    let parts = text
        .match_indices("AAAA")
        .filter_map(|(start, _)| text.split_at_checked(start));
    let mut parts = parts.filter(|(before, _)| before.is_empty() || before.ends_with([' ', '\n']));
    // An option's value or a header may have such a word too.
    let is_known = |rest: &str| BLOB_STARTS.iter().any(|start| rest.starts_with(start));
    parts
        .clone()
        .find(|(_, rest)| is_known(rest))
        .or_else(|| parts.next())
}

/// Joins words until they make a whole key, and returns what is left.
pub fn join_blob(mut rest: &str) -> Option<(Algorithm, String, &str)> {
    let mut blob = String::new();
    for _ in 0..MAX_PIECES {
        let words = Some(rest.trim_start()).filter(|words| !words.is_empty())?;
        let (piece, after) = words.split_once([' ', '\n']).unwrap_or((words, ""));
        blob.push_str(piece);
        rest = after;
        if let Some(algorithm) = decode(&blob) {
            return Some((algorithm, blob, rest));
        }
    }
    None
}

fn why_no_blob(text: &str) -> Refusal {
    if is_fingerprint(text) {
        Refusal::FINGERPRINT
    } else if names_a_key_type(text) || text.contains(BEGIN) {
        Refusal::TRUNCATED
    } else if text.contains("PUBLIC KEY") || text.trim_start().starts_with("MII") {
        Refusal::PEM
    } else {
        Refusal::NOT_A_KEY
    }
}

/// What stands before the key's type. A blob alone has one reading, as it names its own type.
fn options_before<'a>(before: &'a str, algorithm: &Algorithm) -> Result<&'a str, Refusal> {
    let before = before.trim();
    let (options, key_type) = before.rsplit_once([' ', '\n']).unwrap_or(("", before));
    if key_type.is_empty() || key_type.eq_ignore_ascii_case(algorithm.as_str()) {
        Ok(options.trim_end())
    } else {
        Err(Refusal::TRUNCATED)
    }
}

fn comment_header(headers: &str) -> &str {
    let comment = headers
        .split_once("Comment:")
        .map_or("", |(_, rest)| rest.trim_start());
    match comment
        .strip_prefix('"')
        .and_then(|quoted| quoted.split_once('"'))
    {
        Some((quoted, _)) => quoted,
        None => comment.lines().next().unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_check_of_an_ed25519_key_agrees_with_the_library() {
        let key = "AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb";
        for (place, letter) in (0..=key.len()).flat_map(|it| (' '..='~').map(move |to| (it, to))) {
            let (before, after) = key.split_at(place);
            let changed = format!("{before}{letter}{}", after.get(1..).unwrap_or_default());
            for blob in [before, &changed] {
                let bytes = base64_simd::STANDARD
                    .decode_to_vec(blob)
                    .unwrap_or_default();
                let is_whole = ssh_key::PublicKey::from_bytes(&bytes)
                    .is_ok_and(|it| it.algorithm() == Algorithm::Ed25519);
                assert_eq!(is_ed25519(blob), is_whole, "{blob}");
            }
        }
    }
}
