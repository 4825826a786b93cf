//! A row of a sheet, whatever file it came from.

use crate::cli::roster::sign_up::Place;
use crate::spec::public_key;

/// A row that is not empty, with its cells trimmed.
#[derive(Debug, Default)]
pub struct Row {
    /// As a spreadsheet counts them.
    pub number: usize,
    /// Where it starts in a text file, in which one cell may take several lines.
    pub line: Option<usize>,
    /// Up to the last that is filled.
    pub cells: Vec<String>,
    /// With the empty cells after those, which a text file or a merged cell may have.
    pub width: usize,
    /// By a filter or by hand.
    pub is_hidden: bool,
    /// By column.
    pub marks: Vec<(usize, Mark)>,
}

/// One sheet of a workbook.
#[derive(Debug)]
pub struct Tab {
    pub name: String,
    pub rows: Vec<Row>,
}

/// What a workbook says of a cell, apart from its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    StruckThrough,
    /// Some of its text, which may be a name that another has replaced.
    HasStruckText,
    /// A formula that a program wrote, and no spreadsheet has worked out yet.
    Uncomputed,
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

    pub fn has(&self, mark: Mark, column: usize) -> bool {
        self.marks.contains(&(column, mark))
    }

    pub fn has_key_in(&self, column: usize) -> bool {
        let cell = self.cell(column);
        cell.contains("AAAA") && public_key::find_in(cell).is_ok()
    }

    pub fn has_key(&self) -> bool {
        (0..self.cells.len()).any(|column| self.has_key_in(column))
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

/// A column as a spreadsheet labels it; past Z, its number.
pub fn letter(column: usize) -> String {
    let letter = ('A'..='Z').nth(column);
    letter.map_or_else(|| column.saturating_add(1).to_string(), String::from)
}
