//! What a cell or a column looks like, which is the same in every language.

use super::row::Row;
use crate::cli::roster::sign_up::is_nothing;
use crate::problem::redact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Empty, or a word such as `n/a`.
    Nothing,
    Text,
    /// Mostly digits, as an id, a date or a phone number is.
    Number,
    /// An email address, even a mistyped one.
    Address,
    /// Even a damaged or a private one.
    Key,
}

impl Shape {
    pub fn of(cell: &str) -> Self {
        let count = |is_it: fn(char) -> bool| cell.matches(is_it).count();
        if is_nothing(cell) {
            Self::Nothing
        } else if looks_like_key(cell) || cell.contains("SSH2 ") || redact::holds_private_key(cell)
        {
            Self::Key
        } else if is_address(cell) {
            Self::Address
        } else if count(char::is_numeric) > count(char::is_alphabetic) {
            Self::Number
        } else {
            Self::Text
        }
    }

    /// Many leave out a key or an address, or say why they have none, so one is enough to tell.
    pub fn of_column<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let shapes = Vec::from_iter(cells.map(Self::of));
        let count = |shape| shapes.iter().filter(|it| **it == shape).count();
        match [Self::Key, Self::Address, Self::Number].map(count) {
            [(1..), ..] => Self::Key,
            [_, (1..), ..] => Self::Address,
            // Not a column that only a report's summary or the header itself has a number in.
            [.., numbers] if numbers > 0 && numbers >= shapes.len().div_ceil(2) => Self::Number,
            _ => Self::Text,
        }
    }

    /// Whether a header stands out from cells of this shape.
    pub fn is_unlike_a_label(self) -> bool {
        matches!(self, Self::Number | Self::Address | Self::Key)
    }
}

/// Whether the row has a key or an address, as no header does.
pub fn is_sign_up(row: &Row) -> bool {
    row.has_key() || row.cells.iter().any(|it| Shape::of(it) == Shape::Address)
}

pub fn looks_like_key(text: &str) -> bool {
    text.contains("ssh-") && text.contains(" AAAA")
}

/// Alone or as `Name <address>`. A header may give an example, as in `Email (like a@example.org)`.
fn is_address(cell: &str) -> bool {
    let in_brackets = cell.strip_suffix('>').and_then(|it| it.rsplit('<').next());
    let address = in_brackets.unwrap_or(cell);
    !address.contains([' ', '(']) && address.find('@').is_some_and(|at| at > 0)
}
