//! Finds the columns of names, emails and keys.
//!
//! It never guesses between two: the wrong column renames users, and so replaces their boxes.

use std::slice;

use anyhow::{Error, Result, anyhow, ensure};

use super::chosen::{Chosen, by_position, is_called};
use super::header;
use super::row::{Row, looks_like_key};
use super::sign_up::email_in;
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;

#[derive(Debug)]
pub struct Columns<'a> {
    pub header: Option<&'a Row>,
    /// Whether nothing but its place says that the header is one.
    pub header_is_assumed: bool,
    /// The rows below it.
    pub answers: Vec<&'a Row>,
    /// One column, or those to join. With an `id` there may be none.
    pub name: Vec<usize>,
    pub id: Option<usize>,
    pub key: Option<usize>,
    pub github: Option<usize>,
    pub email: Option<usize>,
    /// What the trainer should check of this choice.
    pub doubts: Vec<String>,
}

/// The sheet that is being searched.
struct Table<'a, 't> {
    /// Empty if there is no header.
    headers: &'a [String],
    answers: &'t [&'a Row],
    /// The cells that a message lists the columns by.
    listed: &'a [String],
}

impl<'a> Columns<'a> {
    /// `needs_keys` is false in a class with passwords.
    pub fn find(rows: &'a [Row], chosen: &Chosen, needs_keys: bool) -> Result<Self> {
        let header = chosen.header_among(rows);
        let is_answer =
            |row: &&Row| header.is_none_or(|it| row.number > it.number && row.cells != it.cells);
        let answers = Vec::from_iter(rows.iter().filter(is_answer));
        let table = Table {
            headers: header.map_or(&[], |it| &it.cells),
            answers: &answers,
            listed: header.or(rows.first()).map_or(&[], |it| &it.cells),
        };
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
        let (email, doubt_of_emails) = match flagged("--email-column", &chosen.email_column)? {
            None if !chosen.no_email => table.email(),
            email => (email, None),
        };
        let doubt_of_names = table
            .doubt_of_names(&name)
            .filter(|_| chosen.name_column.is_empty());
        let placed = chosen.places().count().min(2);
        Ok(Self {
            header,
            header_is_assumed: header.is_some_and(|it| chosen.known_headers(it) < placed),
            answers,
            name,
            id,
            key,
            github,
            email,
            doubts: doubt_of_names.into_iter().chain(doubt_of_emails).collect(),
        })
    }

    /// The columns that name a user.
    pub fn user(&self) -> &[usize] {
        self.id.as_ref().map_or(&self.name, slice::from_ref)
    }
}

impl Table<'_, '_> {
    fn header(&self, column: usize) -> &str {
        self.headers.get(column).map_or("", String::as_str)
    }

    fn headed(&self, fits: impl Fn(&str) -> bool) -> Vec<usize> {
        Vec::from_iter((0..self.headers.len()).filter(|it| fits(self.header(*it))))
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
            Some(column) => Vec::from_iter((column < self.listed.len()).then_some(column)),
            None => self.headed(|it| is_called(it, chosen)),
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
        let mut whole = self.headed(header::is_name);
        let has_letters = |it: usize| self.values(it).any(|it| it.contains(char::is_alphabetic));
        whole.retain(|&it| {
            Some(it) != id && (header::says_name(self.header(it)) || has_letters(it))
        });
        let [first, last] = [header::is_first_name, header::is_last_name].map(|it| self.headed(it));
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
        let is_just_name = header::is_just_name(self.header(only));
        match (first.as_slice(), last.as_slice(), pair) {
            (.., Some(pair)) if is_just_name || !header::says_name(self.header(only)) => {
                vec![vec![only], pair]
            }
            _ if !is_just_name => vec![vec![only]],
            (&[first], [], _) => vec![vec![first, only]],
            ([], &[last], _) => vec![vec![only, last]],
            _ => alone(self.headed(|it| it == self.header(only) || header::mentions_a_part(it))),
        }
    }

    fn doubt_of_names(&self, name: &[usize]) -> Option<String> {
        let &[column] = name else { return None };
        let has_digits = self.values(column).all(|it| it.contains(char::is_numeric));
        (has_digits && !header::says_name(self.header(column))).then(|| {
            format!("users are named by column {}, which may hold tickets or ids; if it does, pass --name-column", letter(column))
        })
    }

    fn key(&self, is_needed: bool) -> Result<Option<usize>> {
        let holds_keys = |column: &usize| self.answers.iter().any(|row| row.has_key_in(*column));
        let mut found = self.headed(header::is_key);
        if found.iter().any(holds_keys) {
            found.retain(holds_keys);
        } else {
            found.retain(|it| !header::asks_yes_or_no(self.header(*it)));
        }
        if found.is_empty() {
            let has_damaged_keys = |it: &usize| self.values(*it).any(looks_like_key);
            found
                .extend((0..self.listed.len()).filter(|it| holds_keys(it) || has_damaged_keys(it)));
        }
        let cause = match found.as_slice() {
            &[column] => return Ok(Some(column)),
            [] if !is_needed => return Ok(None),
            [] => "no header says which column holds the keys".into(),
            _ => format!("the keys could be in column {}", either(&alone(found))),
        };
        Err(self.question(&cause, "--key-column"))
    }

    /// A sheet can do without, so a doubt does not stop it.
    fn email(&self) -> (Option<usize>, Option<String>) {
        let mut found = self.headed(|it| header::is_email(it) || header::is_name(it));
        found.retain(|&column| {
            self.values(column).any(|it| email_in(it).is_some())
                && (header::is_email(self.header(column)) || self.holds_only_emails(column))
        });
        let mut readings = alone(found);
        self.drop_repeats(&mut readings, |row, it| email_in(&row.joined(it)));
        if readings.len() < 2 {
            return (readings.concat().pop(), None);
        }
        let doubt = format!(
            "the emails could be in column {}, so people are known by name; choose one with --email-column",
            either(&readings)
        );
        (None, Some(doubt))
    }

    /// Between readings that give the same in every row, there is nothing to choose.
    fn drop_repeats<T: Eq>(&self, readings: &mut Vec<Vec<usize>>, read: fn(&Row, &[usize]) -> T) {
        readings.dedup_by(|a, b| self.answers.iter().all(|row| read(row, a) == read(row, b)));
    }

    fn question(&self, cause: &str, flag: &str) -> Error {
        let listed = self.listed.iter().enumerate();
        let listed = listed.map(|(column, cell)| format!("{} {}", letter(column), excerpt(cell)));
        let listed = Vec::from_iter(listed).join(", ");
        anyhow!("{cause}; choose one with {flag}. The columns are {listed}")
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

/// A column as a spreadsheet labels it; past Z, its number.
fn letter(column: usize) -> String {
    let letter = ('A'..='Z').nth(column);
    letter.map_or_else(|| column.saturating_add(1).to_string(), String::from)
}
