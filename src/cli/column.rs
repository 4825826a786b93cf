//! Columns of text in a terminal.

use unicode_width::UnicodeWidthStr;

pub const GAP: &str = "   ";

/// Makes each cell as wide as the widest.
pub fn padded(mut cells: Vec<String>) -> Vec<String> {
    let widest = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
    for cell in &mut cells {
        cell.push_str(&" ".repeat(widest.saturating_sub(cell.width())));
    }
    cells
}

/// Each column is a header and its cells.
pub fn table(columns: Vec<(&str, Vec<String>)>) -> String {
    let with_header =
        |(header, cells): (&str, Vec<_>)| padded([vec![header.into()], cells].concat());
    let columns = Vec::from_iter(columns.into_iter().map(with_header));
    let row = |number| {
        let cells = columns
            .iter()
            .filter_map(|it| it.get(number).map(String::as_str));
        Vec::from_iter(cells).join(GAP).trim_end().to_owned() + "\n"
    };
    (0..columns.first().map_or(0, Vec::len)).map(row).collect()
}
