//! CSV whose cells stay text when a spreadsheet opens it.

use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};

use super::escape;

pub fn print<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<String> {
    // Where Excel splits at semicolons, an unquoted `a;=b` would start a formula.
    let mut writer = WriterBuilder::new()
        .quote_style(QuoteStyle::Always)
        .from_writer(Vec::new());
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.map(as_text))?;
    }
    Ok(escape::page(&String::from_utf8(writer.into_inner()?)?))
}

/// Puts an apostrophe before what a spreadsheet would run as a formula.
fn as_text(cell: String) -> String {
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    if cell.trim_start().starts_with(signs) {
        format!("'{cell}")
    } else {
        cell
    }
}
