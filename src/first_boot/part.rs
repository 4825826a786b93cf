//! The fixed parts of a script. Each is a file, so that shellcheck reads it.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

/// A part's text. Each further file takes the place of the line that has its name between two `@`.
macro_rules! part {
    ($part:literal $(, $file:literal)*) => {{
        static TEXT: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let text = include_str!($part)$(.replace(concat!("@", $file, "@\n"), include_str!($file)))*;
            $crate::first_boot::part::without_comments(&text)
        });
        TEXT.as_str()
    }};
}
pub(super) use part;

/// Comments, blank lines and indentation would take the room of the trainer's own script.
pub(super) fn without_comments(part: &str) -> String {
    let lines = part.lines().map(str::trim_start);
    let code = lines.filter(|it| !it.is_empty() && !it.starts_with("# ") && !it.starts_with("// "));
    code.flat_map(|line| [line, "\n"]).collect()
}

/// What the shell expands to `text`, but for the line breaks at its end.
pub(super) fn in_base64(text: &str) -> Option<String> {
    let encoded = base64_simd::STANDARD.encode_to_string(gzip(text, Compression::default())?);
    Some(format!("$(echo {encoded} | base64 -d | gunzip)"))
}

/// The same in a sixteenth less room, for an image that is new enough to have `basenc`.
pub(super) fn in_z85(text: &str) -> Option<String> {
    // This text is compressed once, not at every call, so it can have the slowest level.
    let mut bytes = gzip(text, Compression::best())?;
    // Z85 takes four bytes at a time, and gunzip ignores zeros at the end.
    bytes.resize(bytes.len().checked_next_multiple_of(4)?, 0);
    // It has no quote, but may have the `${` that the provider would evaluate.
    let encoded = z85::encode(bytes).replace("${", "$''{");
    Some(format!("$(echo '{encoded}' | basenc -d --z85 | gunzip)"))
}

fn gzip(text: &str, level: Compression) -> Option<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), level);
    encoder.write_all(text.as_bytes()).ok()?;
    encoder.finish().ok()
}
