//! The script that a box runs at first boot.
//!
//! Plain values give upstream's bytes exactly, as one changed byte restarts a box. Any other
//! value is quoted so that it stays text to root's shell, the login shell and the provider.
//!
//! A part of several lines is a `.sh` file, so that shellcheck reads it. All of a file reaches the
//! box, so its comments stand here.

use std::collections::BTreeMap;

use shlex::{QuoteError, try_quote};

use crate::names;
use crate::xr::LOGIN;

/// EC2's limit, before base64.
pub const MAX_USER_DATA_BYTES: usize = 16_384;

/// A key cannot end the here-document: no line of valid authorized_keys text is the word KEYS.
const APPEND_KEYS: &str = include_str!("append_keys.sh");

/// The script gets a file of its own, so that its #! line counts.
const RUN_BOOT_SCRIPT: &str = include_str!("run_boot_script.sh");

/// `None` when there is nothing to do.
pub fn script(
    keys: &[&str],
    env: &BTreeMap<&str, &str>,
    boot_script: Option<&str>,
) -> Result<Option<String>, QuoteError> {
    if keys.is_empty() && env.is_empty() && boot_script.is_none() {
        return Ok(None);
    }
    let mut parts = vec!["#!/bin/bash".to_owned()];
    if !keys.is_empty() {
        let keys = keys.join("\n");
        parts.push(match names::provider_would_evaluate(&keys) {
            false => fill(APPEND_KEYS, &keys),
            true => format!("{} >> /home/{LOGIN}/.ssh/authorized_keys", print(&keys)?),
        });
    }
    for (name, value) in env {
        let command = match is_plain(value) {
            true => format!("echo 'export {name}={value}'"),
            false => print(&format!("export {name}={}", try_quote(value)?))?,
        };
        parts
            .extend([".zshrc", ".bashrc"].map(|file| format!("{command} >> /home/{LOGIN}/{file}")));
    }
    if let Some(text) = boot_script {
        // CRLF would break the #! line and every other.
        parts.push(fill(RUN_BOOT_SCRIPT, &word(&text.replace("\r\n", "\n"))?));
    }
    Ok(Some(parts.join("\n")))
}

fn fill(part: &str, text: &str) -> String {
    part.trim_end().replacen("@TEXT@", text, 1)
}

/// Whether bash and zsh both read `value`, unquoted, as itself.
fn is_plain(value: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:@%+,=".contains(&byte);
    // zsh expands `=name` to the path of a command.
    value.bytes().all(allowed) && !value.split(':').any(|part| part.starts_with('='))
}

/// `text` as one shell word. Quotes end after each `$`, so the provider never sees `${`.
fn word(text: &str) -> Result<String, QuoteError> {
    text.split_inclusive('$').map(try_quote).collect()
}

/// A command that prints `text` and a line break.
fn print(text: &str) -> Result<String, QuoteError> {
    Ok(format!("printf '%s\\n' {}", word(text)?))
}
