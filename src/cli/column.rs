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
