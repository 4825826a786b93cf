//! A box's remedies, as they must read on its set.
//!
//! There `spec.parameters.resetCount` is the whole class's, so a box's own words, followed to the
//! letter, would replace everyone's disk.

const LOW_COUNT: &str = "is lower than the box's generation; set it to ";

/// For when the set's own count is not known, and so neither is the right one for the user.
const LOW_COUNT_IN_SET: &str =
    "is lower than the box's generation; undo the edit that lowered it to keep the box";

/// What a box says of a `resetCount` below `right`.
pub fn for_low_count(right: u32) -> String {
    format!("{LOW_COUNT}{right} to keep the box, or higher to replace it")
}

/// Takes the sentence of [`for_low_count`] out of a box's `message`. Returns the box's generation,
/// and the rest of the message.
pub fn split_low_count(message: &str) -> Option<(u32, String)> {
    let (_, after) = message.split_once(LOW_COUNT)?;
    let generation = after.split_once(' ')?.0.parse().ok()?;
    let sentence = for_low_count(generation);
    let rest = message.split(". ").filter(|it| !it.ends_with(&sentence));
    Some((generation, rest.collect::<Vec<_>>().join(". ")))
}

/// What a set says of the `resetCount` in a user's entry. The box's count is that and `shared` together.
pub fn for_low_count_of_user(generation: u32, shared: u32) -> Option<String> {
    generation.checked_sub(shared).map(for_low_count)
}

/// A box's `message` about one user, with none of the box's paths or counts in it.
pub fn in_set(message: &str) -> String {
    let message = match split_low_count(message) {
        Some((generation, _)) => &message.replace(&for_low_count(generation), LOW_COUNT_IN_SET),
        None => message,
    };
    message
        .replace("spec.parameters: ", "")
        .replace("spec.parameters.", "")
        .replace("spec.resourceRefs: ", "")
        .replace("raise resetCount", RAISE_IN_SET)
}

pub const RAISE_IN_SET: &str = "raise resetCount in the user's own entry";
