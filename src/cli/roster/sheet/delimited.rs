//! The rows of a CSV or TSV export.

use anyhow::Result;
use csv_core::{ReadFieldResult, ReaderBuilder};

use super::grid::Grid;
use super::row::Row;

/// The last wins a tie, as it is the least likely to stand inside a cell.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// Enough for a title not to outweigh the rows below it.
const LINES_THAT_SHOW_THE_SEPARATOR: usize = 100;

#[derive(Debug)]
pub struct Delimited {
    pub rows: Vec<Row>,
    /// The row whose quote is never closed, so that it has taken in all below it.
    pub unclosed: Option<Row>,
    pub separator: char,
}

pub fn read(text: &str) -> Result<Delimited> {
    let separator = separator_of(text);
    let mut reader = ReaderBuilder::new().delimiter(separator).build();
    let (mut grid, mut buffer) = (Grid::new(), vec![0; text.len().saturating_add(1)]);
    let mut rest = text.as_bytes();
    // The row and the line of the cell that is next. A cell of several lines puts them apart.
    let (mut number, mut line) = (1_usize, 1_usize);
    let mut is_unclosed = false;
    loop {
        let blank_lines = line_breaks(skip(&mut rest, b" \r\n"));
        if rest.is_empty() {
            break;
        }
        number = number.saturating_add(blank_lines);
        line = line.saturating_add(blank_lines);
        let first_line = line;
        for width in 1_usize.. {
            // People type `a, "b, c"`, where the reader would keep the quotes and split between them.
            skip(&mut rest, b" ");
            let (mut result, read, length) = reader.read_field(rest, &mut buffer);
            let (raw, after) = rest.split_at_checked(read).unwrap_or_default();
            // The line break is left to be counted with the blank lines that follow it.
            rest = match (&result, raw.last()) {
                (ReadFieldResult::Field { .. }, Some(b'\r' | b'\n')) => {
                    rest.get(read.saturating_sub(1)..).unwrap_or(after)
                }
                _ => after,
            };
            if result == ReadFieldResult::InputEmpty {
                // The file ends with no line break. Within quotes, one would not end the cell either.
                (result, ..) = reader.read_field(b"\n", &mut [0]);
                is_unclosed = result == ReadFieldResult::InputEmpty;
            }
            let cell = buffer.get(..length).unwrap_or_default();
            line = line.saturating_add(line_breaks(cell));
            let column = width.saturating_sub(1);
            grid.put(number, column, &String::from_utf8_lossy(cell), None)?;
            if result != (ReadFieldResult::Field { record_end: false }) {
                if let Some(row) = grid.row(number) {
                    (row.line, row.width) = (Some(first_line), width);
                }
                break;
            }
        }
    }
    let mut rows = grid.take_rows();
    Ok(Delimited {
        unclosed: rows.pop_if(|it| is_unclosed && it.number == number),
        rows,
        separator: separator.into(),
    })
}

/// The one that most lines have outside quotes. It counts for less before a space, as in a sentence
/// or in `User | Company`.
fn separator_of(text: &str) -> u8 {
    let (mut unquoted, mut is_quoted) = (String::new(), false);
    for piece in text.split('"') {
        unquoted.extend((!is_quoted).then_some(piece));
        // A quote opens only at the start of a cell, and so not in `15" laptops`.
        let starts_a_cell = |last: u8| SEPARATORS.contains(&last) || last.is_ascii_whitespace();
        is_quoted = !is_quoted && piece.bytes().next_back().is_none_or(starts_a_cell);
    }
    let lines = unquoted.split(['\r', '\n']).filter(|it| !it.is_empty());
    let lines = Vec::from_iter(lines.take(LINES_THAT_SHOW_THE_SEPARATOR));
    let score = |&separator: &u8| {
        let weight = |line: &&str| {
            let after = line.split(char::from(separator)).skip(1);
            after
                .map(|it| match it.starts_with(' ') {
                    true if separator == b'|' => 0,
                    true => 2,
                    false => 3,
                })
                .max()
        };
        lines.iter().filter_map(weight).sum::<usize>()
    };
    SEPARATORS.into_iter().max_by_key(score).unwrap_or(b',')
}

/// Takes the `unwanted` bytes off the start of `text`.
fn skip<'a>(text: &mut &'a [u8], unwanted: &[u8]) -> &'a [u8] {
    let count = text.iter().take_while(|it| unwanted.contains(it)).count();
    text.split_off(..count).unwrap_or_default()
}

/// Excel for Mac ends a line with a carriage return alone.
fn line_breaks(text: &[u8]) -> usize {
    let breaks = text.iter().filter(|it| b"\r\n".contains(it)).count();
    breaks.saturating_sub(text.windows(2).filter(|it| it == b"\r\n").count())
}
