//! Finds the columns of names, emails, keys and statuses.
//!
//! It never guesses between two: the wrong column renames users, and so replaces their boxes.

use std::collections::HashSet;
use std::slice;

use anyhow::{Error, Result, anyhow, bail, ensure};

use super::chosen::{Chosen, by_position};
use super::header::{Certainty, Header};
use super::row::{Row, letter};
use super::shape::{Shape, is_sign_up, looks_like_key};
use super::{labels, status};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;
use crate::cli::roster::sign_up::email_in;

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

/// The sheet that is being searched.
struct Table<'a> {
    header: Header<'a>,
    /// The rows below it that the trainer sees.
    answers: Vec<&'a Row>,
    width: usize,
}

/// Whether a sheet of a workbook has names and, if they are needed, keys. It may yet raise a question.
pub fn may_hold_sign_ups(rows: &[Row], chosen: &Chosen, needs_keys: bool) -> bool {
    let table = Table::of(rows, chosen);
    let mut flagged = chosen.name_column.iter().chain(&chosen.id_column);
    let has_names = match flagged.next() {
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

impl<'a> Table<'a> {
    fn of(rows: &'a [Row], chosen: &Chosen) -> Self {
        let header = Header::find(rows, chosen);
        let answers =
            (header.below.iter()).filter(|it| !it.is_hidden && !header.is_repeated_by(it));
        let answers = Vec::from_iter(answers);
        let widest = answers.iter().map(|it| it.cells.len()).max().unwrap_or(0);
        let width = widest.max(header.labels.len());
        Self {
            header,
            answers,
            width,
        }
    }

    fn label(&self, column: usize) -> &str {
        self.header.labels.get(column).map_or("", String::as_str)
    }

    fn labelled(&self, fits: impl Fn(&str) -> bool) -> Vec<usize> {
        Vec::from_iter((0..self.header.labels.len()).filter(|it| fits(self.label(*it))))
    }

    /// Whether over half of the column's filled cells have this shape.
    fn holds_mostly(&self, shape: Shape, column: usize) -> bool {
        let shapes = self.values(column).map(Shape::of);
        let (alike, others): (Vec<_>, Vec<_>) = shapes
            .filter(|it| *it != Shape::Nothing)
            .partition(|it| *it == shape);
        alike.len() > others.len()
    }

    fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.answers.iter().map(move |row| row.cell(column));
        cells.filter(|it| !it.is_empty())
    }

    fn holds_only_emails(&self, column: usize) -> bool {
        self.values(column).all(|it| email_in(it).is_some())
    }

    fn chosen(&self, flag: &str, chosen: &str) -> Result<usize> {
        let found = match by_position(chosen) {
            Some(column) => Vec::from_iter((column < self.width).then_some(column)),
            None => self.header.called(chosen),
        };
        let cause = match found.as_slice() {
            &[column] => return Ok(column),
            [] => format!("there is no column {}", excerpt(chosen)),
            _ => format!(
                "{} could be column {}",
                excerpt(chosen),
                either(&alone(found))
            ),
        };
        Err(self.question(&cause, flag))
    }

    fn name(&self, id: Option<usize>) -> Result<Vec<usize>> {
        let mut readings = self.readings_of_names(id);
        self.drop_repeats(&mut readings, |row, it| folded(&row.joined(it)));
        let cause = match readings.as_slice() {
            [only] => return Ok(only.clone()),
            [] if id.is_some() => return Ok(Vec::new()),
            [] => "no header says which column holds the names".into(),
            _ => format!("the names could be in column {}", either(&readings)),
        };
        Err(self.question(&cause, "--name-column"))
    }

    /// Each column, or pair of columns, that the names may be in.
    fn readings_of_names(&self, id: Option<usize>) -> Vec<Vec<usize>> {
        let mut whole = self.labelled(labels::is_name);
        let has_names = |it: usize| self.values(it).any(|it| Shape::of(it) != Shape::Number);
        whole.retain(|&it| Some(it) != id && (labels::says_name(self.label(it)) || has_names(it)));
        let [first, last] =
            [labels::is_first_name, labels::is_last_name].map(|it| self.labelled(it));
        let pair = match (first.as_slice(), last.as_slice()) {
            (&[first], &[last]) => Some(vec![first, last]),
            _ => None,
        };
        // Microsoft Forms adds a "Name" that may be empty, and Google Forms a "Username" of addresses.
        if pair.is_some() || whole.iter().any(|it| !self.holds_only_emails(*it)) {
            whole.retain(|it| !self.holds_only_emails(*it));
        }
        let &[only] = whole.as_slice() else {
            return alone(whole).into_iter().chain(pair).collect();
        };
        let is_just_name = labels::is_just_name(self.label(only));
        // A label that is merged over two columns is saved in the first.
        let next = only.saturating_add(1);
        let may_span = self.header.labels.get(next).is_some_and(String::is_empty)
            && self.holds_mostly(Shape::Text, next)
            && self.values(next).count() > self.answers.len() / 2;
        match (first.as_slice(), last.as_slice(), pair) {
            _ if may_span => vec![vec![only], vec![only, next]],
            (.., Some(pair)) if is_just_name || !labels::is_about_names(self.label(only)) => {
                vec![vec![only], pair]
            }
            _ if !is_just_name => vec![vec![only]],
            (&[first], [], _) => vec![vec![first, only]],
            ([], &[last], _) => vec![vec![only, last]],
            _ => alone(self.labelled(|it| it == self.label(only) || labels::mentions_a_part(it))),
        }
    }

    fn doubt_of_names(&self, name: &[usize]) -> Option<String> {
        let &[column] = name else { return None };
        let has_digits = self.values(column).all(|it| it.contains(char::is_numeric));
        (has_digits && !labels::is_about_names(self.label(column))).then(|| {
            format!("users are named by column {}, which may hold tickets or ids; if it does, pass --name-column", letter(column))
        })
    }

    fn key(&self, is_needed: bool) -> Result<Option<usize>> {
        let found = self.readings_of_keys();
        let cause = match found.as_slice() {
            &[column] => return Ok(Some(column)),
            [] if !is_needed => return Ok(None),
            [] => "no header says which column holds the keys".into(),
            _ => format!("the keys could be in column {}", either(&alone(found))),
        };
        Err(self.question(&cause, "--key-column"))
    }

    fn readings_of_keys(&self) -> Vec<usize> {
        let holds_keys = |column: &usize| self.answers.iter().any(|row| row.has_key_in(*column));
        let mut found = self.labelled(labels::is_key);
        if found.iter().any(holds_keys) {
            found.retain(holds_keys);
        } else {
            found.retain(|it| !labels::asks_yes_or_no(self.label(*it)));
        }
        if found.is_empty() {
            let has_damaged_keys = |it: &usize| self.values(*it).any(looks_like_key);
            // A cell past the header's last has been pushed there by a separator without quotes.
            let width = self.header.width().unwrap_or(self.width).min(self.width);
            found.extend((0..width).filter(|it| holds_keys(it) || has_damaged_keys(it)));
        }
        found
    }

    /// A column whose label says so comes first. Any other is known by its cells.
    fn email(&self) -> Result<Option<usize>> {
        let addresses = |column| Vec::from_iter(self.values(column).filter_map(email_in));
        let mut found = self.labelled(labels::is_email);
        found.retain(|&it| !addresses(it).is_empty());
        if !found
            .iter()
            .any(|it| labels::is_plainly_email(self.label(*it)))
        {
            // An address that many rows share is a tutor's or a buyer's. One person may answer twice.
            let are_personal = |all: Vec<String>| {
                let distinct = HashSet::<&String>::from_iter(&all).len();
                distinct > all.len() / 2 || all.len() == 2
            };
            let labelled = found.clone();
            found.extend((0..self.width).filter(|&it| {
                !labelled.contains(&it)
                    && self.holds_mostly(Shape::Address, it)
                    && !labels::is_of_someone_else(self.label(it))
                    && are_personal(addresses(it))
            }));
            found.sort_unstable();
        }
        let mut readings = alone(found);
        self.drop_repeats(&mut readings, |row, it| email_in(&row.joined(it)));
        if readings.len() < 2 {
            return Ok(readings.concat().pop());
        }
        let cause = format!("the emails could be in column {}", either(&readings));
        Err(self.question(&cause, "--email-column, or pass --no-email"))
    }

    /// `is_wanted` if flags have named statuses.
    fn statuses(&self, name: &[usize], is_wanted: bool) -> Result<Vec<usize>> {
        let labelled = self.labelled(|it| labels::is_status(it) || status::is_not_coming(it));
        if !labelled.is_empty() {
            return Ok(labelled);
        }
        // "Declined" may as well be about a photo.
        let may_be = |it: &usize| !name.contains(it) && self.values(*it).any(status::is_not_coming);
        let cause = match (Vec::from_iter((0..self.width).filter(may_be)), is_wanted) {
            (found, false) if found.is_empty() => return Ok(found),
            (found, true) if found.len() == 1 => return Ok(found),
            (found, true) if found.is_empty() => {
                "no header says which column holds the statuses".into()
            }
            (found, _) => format!("column {} may say who is not coming", either(&alone(found))),
        };
        Err(self.question(&cause, "--status-column, or pass --no-status"))
    }

    /// Between readings that give the same in every row, there is nothing to choose.
    fn drop_repeats<T: Eq>(&self, readings: &mut Vec<Vec<usize>>, read: fn(&Row, &[usize]) -> T) {
        readings.dedup_by(|a, b| self.answers.iter().all(|row| read(row, a) == read(row, b)));
    }

    fn question(&self, cause: &str, flag: &str) -> Error {
        let cells = match (self.header.rows, self.answers.first()) {
            ([], Some(first)) => &first.cells,
            _ => &self.header.labels,
        };
        let listed = cells.iter().enumerate();
        let listed = listed.map(|(column, cell)| format!("{} {}", letter(column), excerpt(cell)));
        let listed = Vec::from_iter(listed).join(", ");
        // Below a title, a report may have a summary that looks like a header.
        let hint = match (self.header.above, self.header.rows.first()) {
            ([_, ..], Some(row)) => format!(
                "; if row {} is not the header, pass --header-row",
                row.number
            ),
            _ => String::new(),
        };
        anyhow!("{cause}; choose one with {flag}. The columns are {listed}{hint}")
    }
}

fn alone(columns: Vec<usize>) -> Vec<Vec<usize>> {
    columns.into_iter().map(|it| vec![it]).collect()
}

/// Such as `A or B+C`.
fn either(readings: &[Vec<usize>]) -> String {
    let joined = |it: &Vec<usize>| Vec::from_iter(it.iter().copied().map(letter)).join("+");
    Vec::from_iter(readings.iter().map(joined)).join(" or ")
}
