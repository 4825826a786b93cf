//! `additionalPublicKeys`: text for an `authorized_keys` file.

use std::borrow::Cow;

use super::refusal::Refusal;
use super::scan;
use crate::crossplane::Value;
use crate::first_boot::MAX_USER_DATA_BYTES;
use crate::problem::{Field, MAX_ENTRIES, Parsed};
use crate::spec::env;

pub fn read_authorized<'a>(field: &Field<'a, '_>) -> Parsed<Vec<Cow<'a, str>>> {
    let texts = field
        .value
        .items()
        .take(MAX_ENTRIES)
        .filter_map(Value::text);
    let size: usize = texts.map(str::len).sum();
    if size > MAX_USER_DATA_BYTES {
        return Err(env::too_large(field));
    }
    field.items(|entry| parse(entry.text()?).map_err(|refusal| refusal.at(entry)))
}

/// The key itself in a valid line of authorized_keys, whatever its options and its comment.
pub fn blob_in(line: &str) -> Option<&str> {
    let words = line
        .split_ascii_whitespace()
        .filter(|_| !holds_no_key(line));
    let mut pairs = words.clone().zip(words.skip(1));
    let is_key = |&(key_type, blob): &(&str, &str)| {
        scan::decode(blob).is_some_and(|it| it.as_str() == key_type)
    };
    pairs.find(is_key).map(|(_, blob)| blob)
}

pub fn parse(text: &str) -> Result<Cow<'_, str>, Refusal> {
    scan::refuse_private(text)?;
    if text.split('\n').all(is_valid_as_typed) {
        return Ok(text.into());
    }
    let text = scan::normalize(text);
    let records = records(text.trim());
    let lines: Result<Vec<_>, _> = records.iter().map(|record| mend(record)).collect();
    Ok(lines?.join("\n").into())
}

fn holds_no_key(line: &str) -> bool {
    matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#'))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ').filter(|word| !word.is_empty())
}

fn is_valid_as_typed(line: &str) -> bool {
    let spaced = line.replace('\t', " ");
    let is_key = |key: scan::Key| {
        // Mending must have had nothing to do.
        are_options(key.options) && words(&key.line()).eq(words(&spaced))
    };
    !line.contains(scan::is_control)
        && (holds_no_key(line) || scan::find_key(&spaced).is_ok_and(is_key))
}

/// sshd ignores a whole line whose options it does not know, as when a name stands before the key.
pub fn are_options(text: &str) -> bool {
    const OPTIONS: &str = "agent-forwarding cert-authority command environment expiry-time from permitlisten \
        permitopen port-forwarding principals pty restrict touch-required tunnel user-rc verify-required x11-forwarding";
    let text = text.replace("\\\"", "").to_ascii_lowercase();
    let unquoted: String = text.split('"').step_by(2).collect();
    let is_known = |option: &str| {
        let name = option.trim_start_matches("no-").trim_end_matches('=');
        OPTIONS.split(' ').any(|known| known == name)
    };
    text.is_empty()
        || (text.matches('"').count().is_multiple_of(2)
            && !text.contains('\n')
            && unquoted.split(',').all(is_known))
}

/// Groups lines so that each group is one key, with the lines that it was wrapped over, or no key.
fn records(text: &str) -> Vec<String> {
    let mut records: Vec<String> = Vec::new();
    let mut in_block = false;
    for line in text.lines() {
        let starts_one =
            holds_no_key(line) || line.contains(scan::BEGIN) || scan::names_a_key_type(line);
        match records.last_mut() {
            Some(open)
                if in_block || !(starts_one || holds_no_key(open) || open.contains(scan::END)) =>
            {
                open.extend(["\n", line]);
            }
            _ => records.push(line.to_owned()),
        }
        in_block = (in_block || line.contains(scan::BEGIN)) && !line.contains(scan::END);
    }
    records
}

fn mend(record: &str) -> Result<String, Refusal> {
    if holds_no_key(record) && !record.contains('\n') {
        return Ok(record.to_owned());
    }
    let key = scan::find_key(record)?;
    // A line after the key is its wrapped comment only if it has no other.
    let has_stray_line = key.comment.contains('\n') && !record.contains(scan::BEGIN);
    let mut later_lines = record.lines().skip(1);
    if later_lines.any(|line| line.contains(key.comment) && scan::is_fingerprint(line)) {
        Err(Refusal::FINGERPRINT)
    } else if has_stray_line || !are_options(key.options) {
        Err(Refusal::NOT_A_KEY)
    } else {
        Ok(key.line())
    }
}
