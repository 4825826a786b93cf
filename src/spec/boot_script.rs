//! `bootScript`. What people paste there from elsewhere is often user data of another kind, and a
//! shell would run it line by line as root.

use super::env;
use crate::problem::{Field, Parsed};

const MIME_HEADERS: [&str; 2] = ["content-type:", "mime-version:"];
const GZIP: &[u8] = b"\x1f\x8b";

pub fn read<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    let text = env::read_script_text(field)?;
    let start = text.trim_start_matches('\u{feff}').trim_start();
    let lines = start.lines().map(|it| it.trim().to_ascii_lowercase());
    // People put a comment or YAML's `---` above the line that names the format.
    let mut heading = lines.take_while(|it| it.is_empty() || it.starts_with('#') || it == "---");
    let starts_with = |header: &str| {
        (start.get(..header.len())).is_some_and(|it| it.eq_ignore_ascii_case(header))
    };
    if !start.starts_with("#!") && heading.any(|it| names_a_format(&it)) {
        field.invalid(
            "is #cloud-config or another of cloud-init's own formats, which a shell would run line by line; \
             write a script that does the same",
        )
    } else if MIME_HEADERS.into_iter().any(starts_with) {
        field.invalid(
            "is a MIME archive, which a shell would run line by line; give only the script in it",
        )
    } else if is_base64(text) {
        field.invalid("is base64; give the script itself, as `base64 --decode` prints it")
    } else {
        Ok(text)
    }
}

/// Whether `line`, in lower case, is how one of cloud-init's other formats starts.
fn names_a_format(line: &str) -> bool {
    let mut words = line.trim_start_matches('#').split_whitespace();
    let is_tight = !line.starts_with("# ");
    match (words.next().unwrap_or_default(), words.next()) {
        ("cloud-config", next) => is_tight || next.is_none(),
        ("cloud-config-archive" | "cloud-config-jsonp" | "cloud-boothook" | "part-handler", _) => {
            is_tight
        }
        // `#include the tools` is a comment.
        ("include" | "include-once", next) => is_tight && next.is_none_or(|it| it.contains("://")),
        ("template:", Some("jinja")) | ("template:jinja", _) => true,
        _ => false,
    }
}

/// A command such as `true` is base64 too, but not of any text.
fn is_base64(text: &str) -> bool {
    let is_script = |text: &str| {
        text.contains([' ', '\n'])
            && !text.contains(|it: char| it.is_control() && !it.is_whitespace())
    };
    !text.trim().contains(' ')
        && base64_simd::forgiving_decode_to_vec(text.as_bytes())
            .is_ok_and(|it| it.starts_with(GZIP) || str::from_utf8(&it).is_ok_and(is_script))
}
