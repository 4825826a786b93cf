//! Upstream's script. Boxes are compared with it for as long as they exist, so no byte may change.
//!
//! Plain values give upstream's bytes exactly. Any other is quoted so that it stays text.

use shlex::{QuoteError, Shlex, try_quote};

use super::access::Variables;
use super::quote::word;
use crate::names;
use crate::xr::LOGIN;

pub const FIRST_LINE: &str = "#!/bin/bash";

/// A key cannot end the here-document: no line of valid authorized_keys text is the word KEYS.
const APPEND_KEYS: &str = include_str!("append_keys.sh");

/// How version 0.1 ran a `bootScript`. Boxes that it built still have this.
const RUN_BOOT_SCRIPT: &str = include_str!("run_boot_script.sh");

const PLACEHOLDER: &str = "@TEXT@";

pub fn script(keys: &[&str], variables: &Variables) -> Result<String, QuoteError> {
    let mut parts = vec![FIRST_LINE.to_owned()];
    if !keys.is_empty() {
        let keys = keys.join("\n");
        parts.push(match names::provider_would_evaluate(&keys) {
            false => fill(APPEND_KEYS, &keys),
            true => format!("{} >> /home/{LOGIN}/.ssh/authorized_keys", print(&keys)?),
        });
    }
    for (name, value) in variables {
        let command = match is_plain(value) {
            true => format!("echo 'export {name}={value}'"),
            false => print(&format!("export {name}={}", try_quote(value)?))?,
        };
        parts
            .extend([".zshrc", ".bashrc"].map(|file| format!("{command} >> /home/{LOGIN}/{file}")));
    }
    Ok(parts.join("\n"))
}

pub fn boot_part(boot_script: &str) -> Result<String, QuoteError> {
    // CRLF would break the #! line and every other.
    let text = word(&boot_script.replace("\r\n", "\n"))?;
    Ok(fill(RUN_BOOT_SCRIPT, &text))
}

/// What comes before the boot script's part of `script`, if it has one.
pub fn before_boot_part(script: &str) -> Option<&str> {
    let (start, end) = around_text(RUN_BOOT_SCRIPT);
    Some(script.strip_suffix(end)?.split_once(start)?.0)
}

/// Each text that `script` appends to the login user's `file`.
pub fn appended_to(script: &str, file: &str) -> Vec<String> {
    let path = format!("/home/{LOGIN}/{file}");
    let (start, end) = around_text(APPEND_KEYS);
    let body = script.strip_prefix(FIRST_LINE).unwrap_or_default();
    let (keys, commands) = (body.trim_start().strip_prefix(start))
        .and_then(|it| it.split_once(end))
        .map_or((None, body), |(keys, rest)| (Some(keys), rest));
    let words = Vec::from_iter(Shlex::new(commands));
    let printed = (words.array_windows())
        .filter(|[_, operator, target]| operator == ">>" && *target == path)
        .map(|[text, _, _]| text.clone());
    let keys = keys.filter(|_| start.contains(&path)).map(String::from);
    keys.into_iter().chain(printed).collect()
}

fn fill(part: &str, text: &str) -> String {
    part.trim_end().replacen(PLACEHOLDER, text, 1)
}

fn around_text(part: &str) -> (&str, &str) {
    part.trim_end().split_once(PLACEHOLDER).unwrap_or_default()
}

/// Whether bash and zsh both read `value`, unquoted, as itself.
fn is_plain(value: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:@%+,=".contains(&byte);
    // zsh expands `=name` to the path of a command.
    value.bytes().all(allowed) && !value.split(':').any(|part| part.starts_with('='))
}

/// A command that prints `text` and a line break.
fn print(text: &str) -> Result<String, QuoteError> {
    Ok(format!("printf '%s\\n' {}", word(text)?))
}
