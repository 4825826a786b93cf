//! The remedies that name `resetCount`, worded for the file that their reader edits.
//!
//! A set's own `resetCount` is the whole class's, so a box's words, followed there to the letter,
//! would replace everyone's disk. A box in a set therefore words them for the set from the start,
//! and whoever repeats its conditions has nothing to change.

/// What the reader of a box's messages edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Upbox,
    Set,
}

#[derive(Clone, Copy, Debug)]
pub enum Remedy {
    Reset,
    /// The spec's count is below this one, which the box was built with.
    RestoreCount(u32),
    /// The same with the number for the user's own entry, which only the set can work out.
    RestoreUsersCount(u32),
    /// For the retired disk that this count built.
    UndoReset(u32),
}

impl Remedy {
    pub fn worded_for(self, audience: Audience) -> String {
        const REPLACE: &str = "to replace the box and its disk";
        const LOW: &str = "is lower than the box's generation";
        match (self, audience) {
            (Self::Reset, Audience::Upbox) => format!("raise resetCount {REPLACE}"),
            (Self::Reset, Audience::Set) => {
                format!("raise resetCount in the user's own entry {REPLACE}")
            }
            (Self::RestoreCount(count), Audience::Upbox) | (Self::RestoreUsersCount(count), _) => {
                format!("{LOW}; set it to {count} to keep the box, or higher to replace it")
            }
            (Self::RestoreCount(_), Audience::Set) => {
                format!("{LOW}; undo the edit that lowered it to keep the box")
            }
            (Self::UndoReset(count), Audience::Upbox) => {
                format!("set resetCount to {count} to have it back")
            }
            (Self::UndoReset(_), Audience::Set) => "undo that edit to have it back".into(),
        }
    }
}
