//! A row of a sheet, whatever file it came from.

use super::sign_up::Place;
use crate::spec::public_key;

/// Ten times the users that a set takes, which leaves room for repeats and cancellations.
pub const MAX_ROWS: usize = 10_000;

/// A row that is not empty, with its cells trimmed.
#[derive(Debug)]
pub struct Row {
    /// As a spreadsheet counts them.
    pub number: usize,
    /// Where it starts in a text file, in which one cell may take several lines.
    pub line: Option<usize>,
    pub cells: Vec<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The cells of several columns as one text, as for a first and a last name.
    pub fn joined(&self, columns: &[usize]) -> String {
        let cells = columns.iter().map(|it| self.cell(*it));
        Vec::from_iter(cells.filter(|it| !it.is_empty())).join(" ")
    }

    pub fn has_key_in(&self, column: usize) -> bool {
        let cell = self.cell(column);
        cell.contains("AAAA") && public_key::find_in(cell).is_ok()
    }

    pub fn has_key(&self) -> bool {
        (0..self.cells.len()).any(|column| self.has_key_in(column))
    }

    /// Whether it holds a key, even a damaged one, as no title does.
    pub fn is_sign_up(&self) -> bool {
        self.has_key() || self.cells.iter().any(|cell| looks_like_key(cell))
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Where to find it, in an editor and in a spreadsheet.
    pub fn place(&self, file: &str) -> Place {
        let text = match self.line {
            Some(line) if line == self.number => format!("{file}:{line}"),
            Some(line) => format!("{file}:{line}: row {}", self.number),
            None => format!("{file}: row {}", self.number),
        };
        let row = self.number;
        Place { row, text }
    }
}

pub fn looks_like_key(text: &str) -> bool {
    text.contains("ssh-") && text.contains(" AAAA")
}
