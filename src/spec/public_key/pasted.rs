//! The one key in a form's answer, which may also hold a sentence or a pasted terminal.

use super::refusal::Refusal;
use super::{authorized, parse, scan};
use crate::first_boot::MAX_USER_DATA_BYTES;
use crate::problem::redact;

/// Returns the key as one line that EC2 imports.
pub fn find_in(answer: &str) -> Result<String, Refusal> {
    let whole = parse(answer).map(|key| key.text().to_owned());
    if whole == Err(Refusal::PRIVATE) || answer.len() > MAX_USER_DATA_BYTES {
        return whole;
    }
    let text = scan::normalize(answer);
    // Read whole, the lines below a key would become its comment.
    if whole.is_ok() && (!text.trim().contains('\n') || text.contains(scan::BEGIN)) {
        return whole;
    }
    let Some(line) = only_key(&text)? else {
        return whole;
    };
    Ok(parse(&line)?.text().into())
}

fn only_key(text: &str) -> Result<Option<String>, Refusal> {
    // Punctuation may touch the key. Each byte keeps its place, so that `text` still has the comment.
    let is_kept = |byte: &u8| redact::is_base64(char::from(*byte));
    let words = text.bytes().map(|it| Some(it).filter(is_kept));
    let words = String::from_iter(words.map(|it| it.map_or(' ', char::from)));
    let starts = scan::BLOB_STARTS.iter();
    let starts = starts.flat_map(|it| words.match_indices(it).map(|(at, _)| at));

    let mut found: Option<(String, String)> = None;
    for start in starts {
        let from_blob = words.get(start..).unwrap_or_default();
        let (algorithm, blob, rest) = scan::join_blob(from_blob).ok_or(Refusal::TRUNCATED)?;
        if has_options(text.get(..start).unwrap_or_default()) {
            return Err(Refusal::OPTIONS);
        }
        match &found {
            Some((first, _)) if *first != blob => return Err(Refusal::SEVERAL),
            Some(_) => {}
            None => {
                let end = text.len().saturating_sub(rest.len()).saturating_sub(1);
                let comment = comment(text.get(end..).unwrap_or_default());
                let line = format!("{algorithm} {blob} {comment}");
                found = Some((blob, line.trim_end().into()));
            }
        }
    }
    Ok(found.map(|(_, line)| line))
}

/// Whether the key's line limits it, as `from="203.0.113.7"` does. Without that it would allow more.
fn has_options(before_blob: &str) -> bool {
    let line = before_blob.rsplit('\n').next().unwrap_or_default();
    let before_type = line.trim().rsplit_once(' ').map(|it| it.0.trim());
    before_type.is_some_and(authorized::are_options)
}

/// What `ssh-keygen` puts after a key, as in `user@laptop`. Other words are part of the sentence.
fn comment(after_blob: &str) -> &str {
    let rest_of_line = after_blob.lines().next().unwrap_or_default();
    let word = rest_of_line.strip_prefix(' ');
    let word = word.and_then(|it| it.split_whitespace().next());
    let word = word.filter(|it| it.contains('@')).unwrap_or_default();
    word.trim_end_matches(|it: char| !it.is_alphanumeric())
}
