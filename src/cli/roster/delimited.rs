//! The rows of a CSV or TSV export, and what a mistake with quotes does to them.

use anyhow::{Context, Result, ensure};
use csv::ReaderBuilder;

use super::columns::Columns;
use super::row::{MAX_ROWS, Row, looks_like_key};
use crate::problem::redact;
use crate::spec::public_key;

/// The last wins a tie, as it is the least likely to stand inside a cell.
const SEPARATORS: [u8; 3] = *b",;\t";

/// A last row of our own, which an open quote swallows. No source holds a NUL.
const END_MARK: &str = "\0";

/// A key in a cell may take many lines, and is as many rows to the wrong separator.
const MAX_LINES: usize = 100 * MAX_ROWS;

#[derive(Debug)]
pub struct Delimited {
    pub rows: Vec<Row>,
    /// The row whose quote is never closed, so that it has taken in all below it.
    pub unclosed: Option<Row>,
    separator: char,
}

impl Delimited {
    /// Splits at the separator that leaves the most keys in a cell of their own.
    pub fn read(text: &str) -> Result<Self> {
        // The reader counts lines by line feeds, which Excel for Mac leaves out.
        let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n" + END_MARK;
        ensure!(
            text.lines().nth(MAX_LINES).is_none(),
            "it has over {MAX_LINES} lines"
        );
        let readings = SEPARATORS.map(|it| Ok((rows(&text, it)?, char::from(it))));
        let readings = readings.into_iter().collect::<Result<Vec<_>>>()?;
        let best = readings.into_iter().max_by_key(|(rows, _)| {
            let is_key = |cell: &String| cell.contains("AAAA") && public_key::parse(cell).is_ok();
            let split = rows.iter().filter(|row| row.cells.len() > 1);
            let with_key = split.clone().filter(|row| row.cells.iter().any(is_key));
            (with_key.count(), split.count())
        });
        let (mut rows, separator) = best.unwrap_or_default();
        let unclosed = rows.pop().filter(|last| last.cells != [END_MARK]);
        drop_private_key_bodies(&mut rows);
        Ok(Self {
            rows,
            unclosed,
            separator,
        })
    }

    /// What a mistake with quotes leaves behind. Each would lose or rename a user unnoticed.
    pub fn damage(&self, row: &Row, columns: &Columns) -> Option<&'static str> {
        let width = columns.header.map_or(usize::MAX, |it| it.cells.len());
        let runs_on = |(column, cell): (usize, &String)| {
            if Some(column) == columns.key {
                let mut below_key = cell.lines().skip_while(|it| !it.contains("AAAA")).skip(1);
                return below_key.any(|line| self.is_like_a_row(line.trim(), 2));
            }
            let mut later_lines = cell.lines().skip(1);
            later_lines.any(|line| looks_like_key(line) || self.is_like_a_row(line, width))
        };
        // An empty cell too many is harmless unless the name may have moved. A key after it rules that out.
        let name = columns.user().last().copied().unwrap_or_default();
        let mut after_name = row.cells.iter().skip(name).skip(1);
        let may_be_shifted = row.cells.len() > width
            && columns.key.is_none_or(|key| key < name)
            && after_name.any(|cell| !cell.is_empty());
        let has_moved_key = columns
            .key
            .is_some_and(|it| !row.has_key_in(it) && row.has_key());
        if row.cells.iter().enumerate().any(runs_on) {
            Some("a cell runs on over other rows; close its quote")
        } else if may_be_shifted || row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            Some(
                "the row has more cells than the header; put quotes around one that holds a separator",
            )
        } else if has_moved_key {
            Some(
                "the key is in another column; move it, or put quotes around a cell that holds a separator",
            )
        } else {
            None
        }
    }

    /// In a sentence, a space follows each comma.
    fn is_like_a_row(&self, line: &str, width: usize) -> bool {
        let cells = line.split(self.separator);
        let is_tight = |cell: &str| !cell.is_empty() && !cell.starts_with(' ');
        cells.clone().count() >= width && cells.skip(1).any(is_tight)
    }
}

fn rows(text: &str, separator: u8) -> Result<Vec<Row>> {
    let text = without_space_before_quotes(text, separator.into());
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut rows, mut number) = (Vec::new(), 0_usize);
    for record in reader.records() {
        let record = record?;
        let start = record.position().context("a row has no position")?;
        // The position is that of any blank lines before the row.
        let rest = text.get(usize::try_from(start.byte())?..).unwrap_or("");
        let blank_lines = rest.bytes().take_while(|byte| *byte == b'\n').count();
        number = number.saturating_add(blank_lines).saturating_add(1);
        if record.iter().any(|cell| !cell.trim().is_empty()) {
            rows.push(Row {
                number,
                line: Some(usize::try_from(start.line())?.saturating_add(blank_lines)),
                cells: record.iter().map(|cell| cell.trim().into()).collect(),
            });
        }
    }
    Ok(rows)
}

/// People type `a, "b, c"`, where the reader would keep the quotes and split between them.
fn without_space_before_quotes(text: &str, separator: char) -> String {
    let spaced = format!("{separator} \"");
    let mut pieces = text.split(&spaced);
    let mut tight = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        // A doubled quote is text within a cell.
        let is_in_cell = piece.starts_with('"');
        tight.push(separator);
        tight.extend([if is_in_cell { " \"" } else { "\"" }, piece]);
    }
    tight
}

/// A private key pasted without quotes gives a row for each line. The first stands for them all.
fn drop_private_key_bodies(rows: &mut Vec<Row>) {
    let mut is_in_key = false;
    rows.retain(|row| {
        let text = row.cells.join(" ");
        let is_private = redact::holds_private_key(&text);
        let is_last = is_private && text.contains("END ") || text.contains("Private-MAC:");
        let is_field = row.cell(0).contains(": ");
        let is_body = is_in_key && !row.has_key() && (is_last || is_field || row.filled() == 1);
        is_in_key = (is_body || is_private) && !is_last;
        !is_body
    });
}
