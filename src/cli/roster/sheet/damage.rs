//! What a mistake with quotes does to the rows of a text file. Each would lose or rename a user unnoticed.

use super::columns::Columns;
use super::row::Row;
use super::shape::looks_like_key;
use crate::problem::redact;

pub fn in_row(row: &Row, columns: &Columns, separator: char) -> Option<&'static str> {
    let width = columns.header.width.unwrap_or(usize::MAX);
    let runs_on = |(column, cell): (usize, &String)| {
        let lines = cell.split(['\r', '\n']);
        if Some(column) == columns.key {
            let mut below_key = lines.skip_while(|it| !it.contains("AAAA")).skip(1);
            return below_key.any(|line| is_like_a_row(line.trim(), separator, 2));
        }
        (lines.skip(1)).any(|line| looks_like_key(line) || is_like_a_row(line, separator, width))
    };
    // An empty cell too many is harmless unless the name may have moved. A key after it rules that out.
    let name = columns.user().last().copied().unwrap_or_default();
    let may_be_shifted = row.width > width
        && columns.key.is_none_or(|key| key < name)
        && row.cells.len() > name.saturating_add(1);
    let has_moved_key = columns
        .key
        .is_some_and(|it| !row.has_key_in(it) && row.has_key());
    if row.cells.iter().enumerate().any(runs_on) {
        Some("a cell runs on over other rows; close its quote")
    } else if may_be_shifted || row.cells.len() > width {
        Some("the row has more cells than the header; put quotes around one that holds a separator")
    } else if has_moved_key {
        Some(
            "the key is in another column; move it, or put quotes around a cell that holds a separator",
        )
    } else {
        None
    }
}

/// In a sentence, a space follows each comma.
fn is_like_a_row(line: &str, separator: char, width: usize) -> bool {
    let cells = line.split(separator);
    let is_tight = |cell: &str| !cell.is_empty() && !cell.starts_with(' ');
    cells.clone().count() >= width && cells.skip(1).any(is_tight)
}

/// A private key pasted without quotes gives a row for each line. This takes out all but the first.
pub fn take_private_key_bodies(rows: &mut Vec<Row>) -> Vec<Row> {
    let mut is_in_key = false;
    let is_body = |row: &mut Row| {
        let text = row.cells.join(" ");
        let is_private = redact::holds_private_key(&text);
        let is_last = is_private && text.contains("END ") || text.contains("Private-MAC:");
        let is_field = row.cell(0).contains(": ");
        // A row of one cell may also be the next attendee, whose name has a space or an accent.
        let is_encoded = row.filled() == 1 && row.cell(0).chars().all(redact::is_base64);
        let is_body = is_in_key && !row.has_key() && (is_last || is_field || is_encoded);
        is_in_key = (is_body || is_private) && !is_last;
        is_body
    };
    rows.extract_if(.., is_body).collect()
}
