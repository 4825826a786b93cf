//! Gathers cells into rows, and counts them as they come. A few kilobytes of a workbook can stand for
//! gigabytes of cells, so a count at the end would be too late.

use std::collections::BTreeMap;
use std::mem;

use anyhow::{Context, Result};

use super::row::{Mark, Row};

/// Ten times the users that a set takes, which leaves room for repeats and cancellations.
pub const MAX_ROWS: usize = 10_000;
/// A form has a column for each question. What stands further right is passed over.
pub const MAX_COLUMNS: usize = 1000;
/// Each row counts up to its last filled cell.
const MAX_CELLS: usize = 1_000_000;
/// Room for the largest RSA key in each row.
pub const MAX_TEXT_MIB: usize = 16;

/// Its limits are for a whole file, however many sheets that has.
pub struct Grid {
    rows: BTreeMap<usize, Row>,
    rows_left: usize,
    cells_left: usize,
    bytes_left: usize,
}

impl Grid {
    pub fn new() -> Self {
        Self {
            rows: BTreeMap::new(),
            rows_left: MAX_ROWS,
            cells_left: MAX_CELLS,
            bytes_left: MAX_TEXT_MIB << 20,
        }
    }

    /// Rows are numbered from 1, and columns from 0.
    pub fn put(&mut self, row: usize, column: usize, text: &str, mark: Option<Mark>) -> Result<()> {
        if column >= MAX_COLUMNS {
            return Ok(());
        }
        self.bytes_left = (self.bytes_left.checked_sub(text.len()))
            .with_context(|| format!("its cells hold over {MAX_TEXT_MIB} MiB of text"))?;
        let text = text.trim();
        if text.is_empty() && mark != Some(Mark::Uncomputed) {
            return Ok(());
        }
        if !self.rows.contains_key(&row) {
            self.rows_left = (self.rows_left.checked_sub(1))
                .with_context(|| format!("it has over {MAX_ROWS} rows"))?;
        }
        let (number, row) = (row, self.rows.entry(row).or_default());
        let length = row.cells.len().max(column.saturating_add(1));
        let added = length.saturating_sub(row.cells.len()).max(1);
        self.cells_left = self.cells_left.checked_sub(added).with_context(|| {
            format!("it has over {MAX_CELLS} cells, with the empty ones left of a filled one")
        })?;
        row.cells.resize(length, String::new());
        if let Some(cell) = row.cells.get_mut(column) {
            text.clone_into(cell);
        }
        (row.number, row.width) = (number, row.width.max(length));
        row.marks.extend(mark.map(|it| (column, it)));
        Ok(())
    }

    /// `None` for an empty row.
    pub fn row(&mut self, number: usize) -> Option<&mut Row> {
        self.rows.get_mut(&number)
    }

    /// A cell that is merged downwards is seen beside each of its rows, so each gets its text.
    pub fn merge(
        &mut self,
        (top, left): (usize, usize),
        (bottom, right): (usize, usize),
    ) -> Result<()> {
        let Some(first) = self.row(top).filter(|it| !it.cell(left).is_empty()) else {
            return Ok(());
        };
        first.width = first.width.max(right.saturating_add(1).min(MAX_COLUMNS));
        let text = first.cell(left).to_owned();
        let mark = first.marks.iter().find(|it| it.0 == left).map(|it| it.1);
        let below = self.rows.range(top..=bottom.max(top)).skip(1);
        (Vec::from_iter(below.map(|it| *it.0)).into_iter())
            .try_for_each(|row| self.put(row, left, &text, mark))
    }

    /// The rows so far, which leaves it empty for the next sheet.
    pub fn take_rows(&mut self) -> Vec<Row> {
        mem::take(&mut self.rows).into_values().collect()
    }
}
