//! Searches the rows below a header for the column of names, of keys, of emails or of statuses.
//!
//! It never guesses between two: the wrong column renames users, and so replaces their boxes.

use std::collections::HashSet;

use anyhow::{Error, Result, anyhow};

use super::chosen::{Chosen, by_position};
use super::header::Header;
use super::row::{Row, letter};
use super::shape::{Shape, looks_like_key};
use super::{labels, status};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;
use crate::cli::roster::sign_up::email_in;

pub struct Table<'a> {
    pub header: Header<'a>,
    /// The rows below it that the trainer sees.
    pub answers: Vec<&'a Row>,
    width: usize,
}

impl<'a> Table<'a> {
    pub fn of(rows: &'a [Row], chosen: &Chosen) -> Self {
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

    fn labelled(&self, fits: impl Fn(&str) -> bool) -> Vec<usize> {
        Vec::from_iter((0..self.header.labels.len()).filter(|it| fits(self.header.label(*it))))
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

    pub fn chosen(&self, flag: &str, chosen: &str) -> Result<usize> {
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

    pub fn name(&self, id: Option<usize>) -> Result<Vec<usize>> {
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
    pub fn readings_of_names(&self, id: Option<usize>) -> Vec<Vec<usize>> {
        let mut whole = self.labelled(labels::is_name);
        let has_names = |it: usize| self.values(it).any(|it| Shape::of(it) != Shape::Number);
        whole.retain(|&it| {
            Some(it) != id && (labels::says_name(self.header.label(it)) || has_names(it))
        });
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
        let is_just_name = labels::is_just_name(self.header.label(only));
        // A label that is merged over two columns is saved in the first.
        let next = only.saturating_add(1);
        let may_span = self.header.labels.get(next).is_some_and(String::is_empty)
            && self.holds_mostly(Shape::Text, next)
            && self.values(next).count() > self.answers.len() / 2;
        match (first.as_slice(), last.as_slice(), pair) {
            _ if may_span => vec![vec![only], vec![only, next]],
            (.., Some(pair))
                if is_just_name || !labels::is_about_names(self.header.label(only)) =>
            {
                vec![vec![only], pair]
            }
            _ if !is_just_name => vec![vec![only]],
            (&[first], [], _) => vec![vec![first, only]],
            ([], &[last], _) => vec![vec![only, last]],
            _ => alone(
                self.labelled(|it| it == self.header.label(only) || labels::mentions_a_part(it)),
            ),
        }
    }

    pub fn doubt_of_names(&self, name: &[usize]) -> Option<String> {
        let &[column] = name else { return None };
        let has_digits = self.values(column).all(|it| it.contains(char::is_numeric));
        (has_digits && !labels::is_about_names(self.header.label(column))).then(|| {
            format!("users are named by column {}, which may hold tickets or ids; if it does, pass --name-column", letter(column))
        })
    }

    pub fn key(&self, is_needed: bool) -> Result<Option<usize>> {
        let found = self.readings_of_keys();
        let cause = match found.as_slice() {
            &[column] => return Ok(Some(column)),
            [] if !is_needed => return Ok(None),
            [] => "no header says which column holds the keys".into(),
            _ => format!("the keys could be in column {}", either(&alone(found))),
        };
        Err(self.question(&cause, "--key-column"))
    }

    pub fn readings_of_keys(&self) -> Vec<usize> {
        let holds_keys = |column: &usize| self.answers.iter().any(|row| row.has_key_in(*column));
        let mut found = self.labelled(labels::is_key);
        if found.iter().any(holds_keys) {
            found.retain(holds_keys);
        } else {
            found.retain(|it| !labels::asks_yes_or_no(self.header.label(*it)));
        }
        if found.is_empty() {
            let has_damaged_keys = |it: &usize| self.values(*it).any(looks_like_key);
            // A cell past the header's last has been pushed there by a separator without quotes.
            let width = self.header.width.unwrap_or(self.width).min(self.width);
            found.extend((0..width).filter(|it| holds_keys(it) || has_damaged_keys(it)));
        }
        found
    }

    /// A column whose label says so comes first. Any other is known by its cells.
    pub fn email(&self) -> Result<Option<usize>> {
        let addresses = |column| Vec::from_iter(self.values(column).filter_map(email_in));
        let mut found = self.labelled(labels::is_email);
        found.retain(|&it| !addresses(it).is_empty());
        if !found
            .iter()
            .any(|it| labels::is_plainly_email(self.header.label(*it)))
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
                    && !labels::is_of_someone_else(self.header.label(it))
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
    pub fn statuses(&self, name: &[usize], is_wanted: bool) -> Result<Vec<usize>> {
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
