//! Sign-ups as the rows of a sheet.
//!
//! ```text
//! delimited, workbook  ->  grid of rows  ->  header  ->  columns  ->  status  ->  sign-ups
//! ```

mod chosen;
mod columns;
mod damage;
mod delimited;
mod grid;
mod header;
mod labels;
mod row;
mod shape;
mod status;
mod table;
mod workbook;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::report::{Fate, Report};
use super::sign_up::{Keys, SignUp, email_in};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;
use crate::cli::source::Source;
pub use chosen::Chosen;
use columns::Columns;
pub use grid::MAX_ROWS;
use header::Certainty;
use row::{Mark, Row, Tab, letter};
use workbook::Format;

struct Sheet {
    /// What to call it in a message.
    name: String,
    rows: Vec<Row>,
    /// Of a text file.
    separator: Option<char>,
}

/// `needs_keys` is false in a class with passwords.
pub fn read(
    path: &Path,
    chosen: &Chosen,
    needs_keys: bool,
    report: &mut Report,
) -> Result<Vec<SignUp>> {
    let sheet = match Format::of(path) {
        Some(format) => Sheet::of_workbook(path, format, chosen, needs_keys, report)?,
        None => Sheet::of_text(path, chosen, report)?,
    };
    if sheet.rows.is_empty() {
        return Ok(Vec::new());
    }
    (sheet.sign_ups(chosen, needs_keys, report)).with_context(|| sheet.name.clone())
}

impl Sheet {
    fn of_text(path: &Path, chosen: &Chosen, report: &mut Report) -> Result<Self> {
        ensure!(
            chosen.sheet.is_none(),
            "--sheet is for an .xlsx or .ods file"
        );
        let source = Source::in_any_encoding(path, grid::MAX_TEXT_MIB)?;
        let name = source.name;
        // Only these are certain. UTF-8 with one stray byte is taken for another encoding too.
        if ![UTF_8, UTF_16LE, UTF_16BE].contains(&source.encoding) {
            let encoding = source.encoding.name();
            report.diagnostics.warning(format_args!(
                "{name} is read as {encoding}; if an accent looks wrong, save it as .xlsx or as UTF-8"
            ));
        }
        let mut text = delimited::read(&source.text).with_context(|| name.clone())?;
        if let Some(row) = &text.unclosed {
            let fault = "a quote is never closed, so this row and all below it are left out";
            report.reject_place(&row.place(&name), fault);
        }
        // The error for the key's first line stands for these too.
        for row in damage::take_private_key_bodies(&mut text.rows) {
            report.count(&row.place(&name), Fate::Refused);
        }
        Ok(Self {
            name,
            rows: text.rows,
            separator: Some(text.separator),
        })
    }

    /// The one that holds the sign-ups.
    fn of_workbook(
        path: &Path,
        format: Format,
        chosen: &Chosen,
        needs_keys: bool,
        report: &mut Report,
    ) -> Result<Self> {
        let (file, wanted) = (path.display(), chosen.sheet.as_deref().map(folded));
        let is_wanted = |name: &str| wanted.as_ref().is_none_or(|it| *it == folded(name));
        let mut sheets = workbook::read(path, format, &is_wanted)?;
        sheets.retain(|it| !it.rows.is_empty() || !is_wanted(&it.name));
        ensure!(!sheets.is_empty(), "{file} holds no sign-ups");
        let names = Vec::from_iter(sheets.iter().map(|it| excerpt(&it.name)));
        sheets.retain(|it| is_wanted(&it.name));
        if sheets.len() > 1 {
            // One that only raises a question may be this year's, beside last year's that does not.
            sheets.retain(|it| columns::may_hold_sign_ups(&it.rows, chosen, needs_keys));
        }
        let Ok([sheet]) = <[Tab; 1]>::try_from(sheets) else {
            let names = names.join(", ");
            bail!("{file}: choose the sheet of sign-ups with --sheet. The sheets are {names}");
        };
        if names.len() > 1 && wanted.is_none() {
            let name = excerpt(&sheet.name);
            (report.diagnostics).note(format_args!(
                "{file}: reading sheet {name}; choose another with --sheet"
            ));
        }
        Ok(Self {
            name: match names.len() {
                1 => file.to_string(),
                _ => format!("{file}: sheet {}", excerpt(&sheet.name)),
            },
            rows: sheet.rows,
            separator: None,
        })
    }

    fn sign_ups(
        &self,
        chosen: &Chosen,
        needs_keys: bool,
        report: &mut Report,
    ) -> Result<Vec<SignUp>> {
        let columns = Columns::find(&self.rows, chosen, needs_keys)?;
        let header = &columns.header;
        if let (Certainty::Likely, Some(row)) = (header.certainty, header.rows.first()) {
            report.diagnostics.warning(format_args!(
                "{}: taken as the header; if it is a sign-up, pass --header-row 0",
                row.place(&self.name)
            ));
        }
        if let Some(doubt) = &columns.doubt_of_names {
            (report.diagnostics).warning(format_args!("{}: {doubt}", self.name));
        }
        let is_no_title = |row: &Row| header.rows.iter().all(|it| it.filled() <= row.filled());
        let may_be_a_sign_up = |row: &&Row| {
            shape::is_sign_up(row) || header.certainty == Certainty::Likely && is_no_title(row)
        };
        for row in header.above.iter().filter(may_be_a_sign_up) {
            report.leave_out(&row.place(&self.name), "", "it stands above the header");
        }

        let rows = header.below.iter();
        let sign_ups = rows.filter_map(|row| Some((row, self.sign_up(row, &columns, report)?)));
        let sign_ups = Vec::from_iter(sign_ups);
        // With no key it would be refused, but with passwords a name is all that it takes.
        if !needs_keys
            && header.certainty != Certainty::Given
            && let (Some(first), Some(last)) =
                (header.rows.first(), header.possible_captions().last())
            && let Some((row, sign_up)) = sign_ups.first().filter(|it| it.0.number <= last.number)
        {
            bail!(
                "row {}, {}, could be a sign-up or a part of the header; pass --header-row {first} if it is a \
                 sign-up, and otherwise --header-row {first}-{}",
                row.number,
                excerpt(sign_up.own_name()),
                last.number,
                first = first.number,
            );
        }
        if chosen.no_status {
            return Ok(sign_ups.into_iter().map(|it| it.1).collect());
        }
        let statuses = Vec::from_iter(columns.statuses.iter().map(|&it| (it, header.label(it))));
        status::sift(sign_ups, &statuses, &chosen.status, report)
    }

    /// `None` for a row that is left out or refused, which `report` then has.
    fn sign_up(&self, row: &Row, columns: &Columns, report: &mut Report) -> Option<SignUp> {
        let cell = |column: Option<usize>| column.map_or("", |it| row.cell(it));
        let display_name = Some(row.joined(&columns.name)).filter(|_| columns.id.is_some());
        let sign_up = SignUp {
            place: row.place(&self.name),
            name: row.joined(columns.user()),
            display_name: display_name.filter(|it| !it.is_empty()),
            email: email_in(cell(columns.email)),
            keys: Keys::pasted(cell(columns.key)),
            github: cell(columns.github).into(),
        };
        let (place, name) = (&sign_up.place, sign_up.own_name());
        let name_has = |mark| (columns.name.iter().chain(&columns.id)).any(|it| row.has(mark, *it));
        if row.is_hidden {
            report.leave_out(place, name, "the row is hidden");
        } else if name_has(Mark::StruckThrough) {
            report.leave_out(place, name, "the name is struck through");
        } else if name_has(Mark::HasStruckText) {
            report.reject(
                &sign_up,
                "text in the name is struck through; delete that text, or the row",
            );
        } else if columns.header.is_repeated_by(row) {
            report.leave_out(place, "", "it repeats the header");
        } else if let Some(column) = columns.all().find(|it| row.has(Mark::Uncomputed, *it)) {
            let reason = format_args!(
                "cell {}{} is a formula with no saved result; open the workbook in a spreadsheet, and save it again",
                letter(column),
                row.number
            );
            report.reject(&sign_up, reason);
        } else if let Some(damage) = self
            .separator
            .and_then(|it| damage::in_row(row, columns, it))
        {
            report.reject_unnamed(&sign_up, damage);
        } else if sign_up.is_nobody() && !shape::is_sign_up(row) || sign_up.is_test_student() {
            report.leave_out(place, name, "it names no attendee");
        } else {
            // Microsoft Forms has "anonymous" for whoever did not sign in.
            if sign_up.email.is_none() && !["", "anonymous"].contains(&cell(columns.email)) {
                report.warn(&sign_up, "the email is not one address, and is not stored");
            }
            return Some(sign_up);
        }
        None
    }
}
