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

/// Whether two names with one email or id are one person's. A shared surname alone does not say so.
///
/// The same words do, whatever their order, accents and punctuation. So does a correction, in which each
/// word of the shorter is nearly one of the longer; but with two keys, "Maria" and "Mario" are no slip.
pub fn are_one_person(one: &str, other: &str, has_two_keys: bool) -> bool {
    let mut both = [one, other].map(|name| {
        let name = deunicode::deunicode(name).to_lowercase();
        let words = name.split(|it: char| !it.is_alphanumeric());
        let mut words = Vec::from_iter(words.filter(|it| !it.is_empty()).map(String::from));
        words.sort();
        words
    });
    both.sort_by_key(Vec::len);
    let [shorter, longer] = both;
    // "user01" and "user02" differ by one slip, and are two people.
    let digits = |word: &str| word.replace(|it: char| !it.is_numeric(), "");
    let is_near = |word: &String| {
        let others = longer.iter().filter(|it| digits(it) == digits(word));
        names::nearest(word, others, ALIKE).is_some()
    };
    let is_a_correction = || !has_two_keys && shorter.iter().all(is_near);
    folded(one) == folded(other) || !shorter.is_empty() && (shorter == longer || is_a_correction())
}
