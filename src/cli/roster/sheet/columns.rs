//! Which columns of a sheet are read: those that flags name, and otherwise those that are found.

use std::slice;

use anyhow::{Result, bail, ensure};

use super::chosen::Chosen;
use super::header::{Certainty, Header};
use super::labels;
use super::row::{Row, letter};
use super::shape::{Shape, is_sign_up};
use super::table::Table;

#[derive(Debug)]
pub struct Columns<'a> {
    pub header: Header<'a>,
    /// One column, or those to join. With an `id` there may be none.
    pub name: Vec<usize>,
    pub id: Option<usize>,
    pub key: Option<usize>,
    pub github: Option<usize>,
    pub email: Option<usize>,
    pub statuses: Vec<usize>,
    /// What the trainer should check of this choice.
    pub doubt_of_names: Option<String>,
}

/// Whether a sheet of a workbook has names and, if they are needed, keys. It may yet raise a question.
pub fn may_hold_sign_ups(rows: &[Row], chosen: &Chosen, needs_keys: bool) -> bool {
    let table = Table::of(rows, chosen);
    let has_names = match chosen.naming().next() {
        Some(column) => table.chosen("", column).is_ok(),
        None => !table.readings_of_names(None).is_empty(),
    };
    let has_keys = match chosen.key_column.as_ref().or(chosen.github_column.as_ref()) {
        Some(column) => table.chosen("", column).is_ok(),
        None => !needs_keys || !table.readings_of_keys().is_empty(),
    };
    // Its names may stand under a word that is not known.
    let has_people = table.answers.iter().filter(|it| is_sign_up(it)).count() > 1;
    (has_names || has_people) && has_keys
}

impl<'a> Columns<'a> {
    /// `needs_keys` is false in a class with passwords.
    pub fn find(rows: &'a [Row], chosen: &Chosen, needs_keys: bool) -> Result<Self> {
        let table = Table::of(rows, chosen);
        let flagged = |flag, column: &Option<String>| {
            column.as_ref().map(|it| table.chosen(flag, it)).transpose()
        };

        let id = flagged("--id-column", &chosen.id_column)?;
        let github = flagged("--github-column", &chosen.github_column)?;
        let name = match chosen.name_column.as_slice() {
            [] => table.name(id)?,
            parts => {
                (parts.iter().map(|it| table.chosen("--name-column", it))).collect::<Result<_>>()?
            }
        };
        let key = match flagged("--key-column", &chosen.key_column)? {
            None => table.key(needs_keys && github.is_none())?,
            key => key,
        };
        if let Some(key) = key {
            let is_apart = !name.contains(&key) && id != Some(key);
            ensure!(
                is_apart,
                "names and keys cannot both be in column {}",
                letter(key)
            );
        }
        let email = match flagged("--email-column", &chosen.email_column)? {
            None if !chosen.no_email => table.email()?,
            email => email,
        };
        let statuses = match flagged("--status-column", &chosen.status_column)? {
            None if !chosen.no_status => table.statuses(&name, !chosen.status.is_empty())?,
            status => Vec::from_iter(status),
        };
        let doubt_of_names = table.doubt_of_names(&name);
        let columns = Self {
            doubt_of_names: doubt_of_names.filter(|_| chosen.name_column.is_empty()),
            header: table.header,
            name,
            id,
            key,
            github,
            email,
            statuses,
        };
        columns.ensure_one_header()?;
        Ok(columns)
    }

    /// A header that is taken for a sign-up gets a box, and a sign-up that is taken for one gets none.
    fn ensure_one_header(&self) -> Result<()> {
        let Header { above, rows, .. } = self.header;
        let number = rows.first().map_or(0, |it| it.number);
        let is_like_the_rest = |row: &&Row| {
            let has = |shape, column: Option<usize>| {
                column.is_some_and(|it| Shape::of(row.cell(it)) == shape)
            };
            // A title may give the trainer's own address.
            let name = row.joined(self.user());
            !name.is_empty()
                && !name.ends_with(':')
                && !labels::is_of_someone_else(&name)
                && (has(Shape::Key, self.key) || has(Shape::Address, self.email))
        };
        match (self.header.certainty, above.iter().find(is_like_the_rest)) {
            (Certainty::Given, _) | (Certainty::Sure | Certainty::Likely, None) => Ok(()),
            (Certainty::MayBe(other), _) => bail!(
                "the header could be row {number} or {other}; choose one with --header-row, or pass --header-row 0 if there is none"
            ),
            (Certainty::MayBeNone, _) => bail!(
                "row {number} could be the header or a sign-up; pass --header-row {number}, or --header-row 0 if there is none"
            ),
            (_, Some(row)) => bail!(
                "row {number} looks like the header, but row {} above it like a sign-up; move the header to the top, \
                 pass --header-row {number} to leave out all above it, or --header-row 0 if there is none",
                row.number
            ),
        }
    }

    /// Each that is read.
    pub fn all(&self) -> impl Iterator<Item = usize> {
        let single = [self.id, self.email, self.key, self.github]
            .into_iter()
            .flatten();
        (self.name.iter().copied().chain(single)).chain(self.statuses.iter().copied())
    }

    /// The columns that name a user.
    pub fn user(&self) -> &[usize] {
        self.id.as_ref().map_or(&self.name, slice::from_ref)
    }
}
