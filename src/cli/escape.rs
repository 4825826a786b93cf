//! Keeps what others wrote from steering a terminal. An attendee's name may hold anything.

use std::fmt::Write;

/// These turn the text after them around, or set it apart to be turned.
pub const REVERSING: [char; 9] = [
    '\u{202a}', '\u{202b}', '\u{202c}', '\u{202d}', '\u{202e}', '\u{2066}', '\u{2067}', '\u{2068}',
    '\u{2069}',
];

/// Whether a terminal would take it for a command or a line break, or reverse the text after it.
pub fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') || REVERSING.contains(&c)
}

/// The same, but for tabs and line ends.
pub fn steers_a_page(c: char) -> bool {
    steers(c) && !matches!(c, '\t' | '\n')
}

/// Spells such characters out, as in `\u{1b}`.
pub fn one_line(text: &str) -> String {
    escaped(text, steers, |c, line| line.extend(c.escape_default()))
}

/// For CSV and HTML, which keep their lines.
pub fn page(text: &str) -> String {
    escaped(text, steers_a_page, |c, page| {
        page.extend(c.escape_default())
    })
}

/// For what a box has printed. Colours are dropped, and each redrawing of a progress bar gets a line.
pub fn printed(text: &str) -> String {
    let lines = text.replace("\r\n", "\n").replace('\r', "\n");
    page(&anstream::adapter::strip_str(&lines).to_string())
}

/// For JSON or YAML that has them only within double quotes. It reads back as it was.
pub fn quoted(text: &str) -> String {
    escaped(text, steers_a_page, |c, text| {
        _ = write!(text, "\\u{:04x}", u32::from(c))
    })
}

fn escaped(text: &str, is_unfit: fn(char) -> bool, escape: fn(char, &mut String)) -> String {
    let mut fit = String::with_capacity(text.len());
    for c in text.chars() {
        match is_unfit(c) {
            true => escape(c, &mut fit),
            false => fit.push(c),
        }
    }
    fit
}
