//! Sign-ups as the rows of a CSV or TSV export.

use anyhow::{Context, Result};
use csv::ReaderBuilder;

use super::columns::{Chosen, Columns};
use super::sign_up::SignUp;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::source::Source;
use crate::parameters::public_key;
use crate::problem::redact;

/// The last wins a tie, as it is the least likely to stand inside a cell.
const SEPARATORS: [u8; 3] = *b",;\t";

/// A last row of our own, which an open quote swallows. No source holds a NUL.
const END_MARK: &str = "\0";

/// A row that is not empty, with its cells trimmed.
#[derive(Debug)]
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn has_key_in(&self, column: usize) -> bool {
        public_key::parse(self.cell(column)).is_ok()
    }

    pub fn has_key(&self) -> bool {
        (0..self.cells.len()).any(|column| self.has_key_in(column))
    }

    /// Whether it holds a key, even a damaged one, as no title or header does.
    pub fn is_sign_up(&self) -> bool {
        self.has_key() || self.cells.iter().any(|cell| looks_like_key(cell))
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub fn read(source: &Source, chosen: Chosen, diagnostics: &mut Diagnostics) -> Result<Vec<SignUp>> {
    let file = &source.name;
    let mut rows = split(&source.text).with_context(|| file.clone())?;
    if let Some(Row { line, .. }) = rows.pop().filter(|last| last.cells != [END_MARK]) {
        diagnostics.error(format_args!(
            "{file}:{line}: a quote is never closed, so this row and all below it are left out"
        ));
    }
    drop_private_key_bodies(&mut rows);
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let columns = Columns::find(&rows, chosen).with_context(|| file.clone())?;
    let header = columns.header;
    if let Some(Row { line, .. }) = header.filter(|_| columns.header_is_assumed) {
        diagnostics.warning(format_args!(
            "{file}:{line}: taken as the header; it and any rows above it are left out"
        ));
    }

    let is_data = |row: &&Row| header.is_none_or(|it| row.line > it.line && row.cells != it.cells);
    let mut sign_ups = Vec::new();
    for row in rows.iter().filter(is_data) {
        let place = format!("{file}:{}", row.line);
        match damage(row, &columns) {
            Some(damage) => diagnostics.error(format_args!("{place}: {damage}")),
            None => sign_ups.push(SignUp {
                place,
                name: row.cell(columns.name).into(),
                key: row.cell(columns.key).into(),
                encoding: source.encoding,
            }),
        }
    }
    Ok(sign_ups)
}

/// Splits at the separator that leaves the most keys in a cell of their own.
fn split(text: &str) -> Result<Vec<Row>> {
    // The reader counts lines by line feeds, which Excel for Mac leaves out.
    let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n" + END_MARK;
    let readings = SEPARATORS.iter().map(|separator| rows(&text, *separator));
    let readings = readings.collect::<Result<Vec<_>>>()?;
    let best = readings.into_iter().max_by_key(|rows| {
        let split = rows.iter().filter(|row| row.cells.len() > 1);
        (
            split.clone().filter(|row| row.has_key()).count(),
            split.count(),
        )
    });
    Ok(best.unwrap_or_default())
}

fn rows(text: &str, separator: u8) -> Result<Vec<Row>> {
    let text = without_space_before_quotes(text, separator.into());
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record?;
        let start = record.position().context("a row has no position")?;
        // The position is that of any blank lines before the row.
        let rest = text.get(usize::try_from(start.byte())?..).unwrap_or("");
        let blank_lines = rest.bytes().take_while(|byte| *byte == b'\n').count();
        let line = usize::try_from(start.line())?.saturating_add(blank_lines);
        let cells: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push(Row { line, cells });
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

fn looks_like_key(text: &str) -> bool {
    text.contains("ssh-") && text.contains(" AAAA")
}

/// What a mistake with quotes leaves behind. Either would lose or rename a user unnoticed.
fn damage(row: &Row, columns: &Columns) -> Option<&'static str> {
    let width = columns.header.map_or(usize::MAX, |it| it.cells.len());
    let others = row.cells.iter().enumerate();
    let mut later_lines = others
        .filter(|(column, _)| *column != columns.key)
        .flat_map(|(_, cell)| cell.lines().skip(1));
    let from_key = row
        .cell(columns.key)
        .lines()
        .skip_while(|line| !line.contains("AAAA"));
    let mut below_key = from_key.skip(1).flat_map(|line| line.trim().bytes());
    // An empty cell too many is harmless unless the name may have moved. A key after it rules that out.
    let mut after_name = row.cells.iter().skip(columns.name).skip(1);
    let may_be_shifted = row.cells.len() > width
        && columns.key < columns.name
        && after_name.any(|cell| !cell.is_empty());
    if later_lines.any(looks_like_key) || below_key.any(|byte| SEPARATORS.contains(&byte)) {
        Some("a cell runs on over other rows; close its quote")
    } else if may_be_shifted || row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
        Some("the row has more cells than the header; put quotes around one that holds a separator")
    } else {
        None
    }
}
