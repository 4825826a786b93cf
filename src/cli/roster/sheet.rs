//! Sign-ups as the rows of a sheet.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::chosen::Chosen;
use super::columns::Columns;
use super::delimited::Delimited;
use super::report::Report;
use super::row::{MAX_ROWS, Row};
use super::sign_up::{Keys, SignUp, email_in};
use super::workbook::{self, Format, Sheet};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;
use crate::cli::source::Source;

pub fn read(
    path: &Path,
    chosen: &Chosen,
    needs_keys: bool,
    report: &mut Report,
) -> Result<Vec<SignUp>> {
    if let Some(format) = Format::of(path) {
        let (file, sheet) = pick(workbook::read(path, format)?, path, chosen, needs_keys)?;
        return sign_ups(&file, &sheet.rows, None, chosen, needs_keys, report);
    }
    ensure!(
        chosen.sheet.is_none(),
        "--sheet is for an .xlsx or .ods file"
    );
    let Source {
        name,
        text,
        encoding,
        ..
    } = Source::in_any_encoding(path)?;
    // Only these are certain. UTF-8 with one stray byte is taken for another encoding too.
    if ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
        let encoding = encoding.name();
        report.diagnostics.warning(format_args!(
            "{name} is read as {encoding}; if an accent looks wrong, save it as .xlsx or as UTF-8"
        ));
    }
    let text = Delimited::read(&text).with_context(|| name.clone())?;
    if let Some(row) = &text.unclosed {
        let fault = "a quote is never closed, so this row and all below it are left out";
        report.reject_place(&row.place(&name), fault);
    }
    sign_ups(&name, &text.rows, Some(&text), chosen, needs_keys, report)
}

/// The sheet that holds the sign-ups, and what to call it in a message.
fn pick(
    mut sheets: Vec<Sheet>,
    path: &Path,
    chosen: &Chosen,
    needs_keys: bool,
) -> Result<(String, Sheet)> {
    let file = path.display();
    sheets.retain(|it| !it.rows.is_empty());
    ensure!(!sheets.is_empty(), "{file} holds no sign-ups");
    let names = Vec::from_iter(sheets.iter().map(|it| excerpt(&it.name)));
    match &chosen.sheet {
        Some(wanted) => sheets.retain(|it| folded(&it.name) == folded(wanted)),
        None if names.len() == 1 => {}
        None => sheets.retain(|it| Columns::find(&it.rows, chosen, needs_keys).is_ok()),
    }
    match <[Sheet; 1]>::try_from(sheets) {
        Ok([sheet]) if names.len() == 1 => Ok((file.to_string(), sheet)),
        Ok([sheet]) => Ok((format!("{file}: sheet {}", excerpt(&sheet.name)), sheet)),
        Err(_) => bail!(
            "{file}: choose the sheet of sign-ups with --sheet. The sheets are {}",
            names.join(", ")
        ),
    }
}

fn sign_ups(
    file: &str,
    rows: &[Row],
    text: Option<&Delimited>,
    chosen: &Chosen,
    needs_keys: bool,
    report: &mut Report,
) -> Result<Vec<SignUp>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    ensure!(rows.len() <= MAX_ROWS, "{file} has over {MAX_ROWS} rows");
    let columns = Columns::find(rows, chosen, needs_keys).with_context(|| file.to_owned())?;
    if let Some(header) = columns.header.filter(|_| columns.header_is_assumed) {
        report.diagnostics.warning(format_args!(
            "{}: taken as the header; it and any rows above it are left out",
            header.place(file)
        ));
    }
    for doubt in &columns.doubts {
        report.diagnostics.warning(format_args!("{file}: {doubt}"));
    }

    let mut sign_ups = Vec::new();
    for row in &columns.answers {
        let cell = |column: Option<usize>| column.map_or("", |it| row.cell(it));
        let display_name = Some(row.joined(&columns.name)).filter(|_| columns.id.is_some());
        let sign_up = SignUp {
            place: row.place(file),
            name: row.joined(columns.user()),
            display_name: display_name.filter(|it| !it.is_empty()),
            email: email_in(cell(columns.email)),
            keys: Keys::pasted(cell(columns.key)),
            github: cell(columns.github).into(),
        };
        if let Some(damage) = text.and_then(|it| it.damage(row, &columns)) {
            report.reject_unnamed(&sign_up, damage);
            continue;
        }
        // Microsoft Forms has "anonymous" for whoever did not sign in.
        if sign_up.email.is_none() && !["", "anonymous"].contains(&cell(columns.email)) {
            report.warn(&sign_up, "the email is not one address, and is left out");
        }
        sign_ups.push(sign_up);
    }
    Ok(sign_ups)
}
