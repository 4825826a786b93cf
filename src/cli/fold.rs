//! When two spellings are one name.

use unicode_normalization::UnicodeNormalization;

use crate::names;

/// How alike two words must be, from 0 to 1. One slip in four letters passes.
const ALIKE: f64 = 0.85;

/// The same for names that differ only in case, spacing, or how Unicode spells an accent.
pub fn folded(name: &str) -> String {
    let is_invisible = |it: &char| matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}');
    let name = String::from_iter(name.nfkd().filter(|it| !is_invisible(it)));
    // In upper case, `ß` is `SS` and both of Greek's sigmas are one.
    Vec::from_iter(name.split_whitespace())
        .join(" ")
        .to_uppercase()
}

/// Whether one name could be a correction of the other: they have a word that is nearly the same.
pub fn are_alike(one: &str, other: &str) -> bool {
    let words = |name: &str| {
        let name = deunicode::deunicode(name).to_lowercase();
        let words = name
            .split(|it: char| !it.is_alphabetic())
            .filter(|it| !it.is_empty());
        Vec::from_iter(words.map(String::from))
    };
    let (ones, others) = (words(one), words(other));
    let is_near = |word: &String| names::nearest(word, &others, ALIKE).is_some();
    folded(one) == folded(other) || ones.iter().any(is_near)
}
