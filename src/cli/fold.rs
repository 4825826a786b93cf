//! When two spellings are one name.

use unicode_normalization::UnicodeNormalization;

/// The same for names that differ only in case, spacing, or how Unicode spells an accent.
pub fn folded(name: &str) -> String {
    let is_invisible = |it: &char| matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}');
    let name = String::from_iter(name.nfkd().filter(|it| !is_invisible(it)));
    // In upper case, `ß` is `SS` and both of Greek's sigmas are one.
    Vec::from_iter(name.split_whitespace())
        .join(" ")
        .to_uppercase()
}
