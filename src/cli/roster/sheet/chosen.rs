//! The flags that say how to read a sheet.

use super::labels::{self, words};
use super::row::Row;
use crate::cli::fold::folded;

/// What flags say of a sheet.
#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Columns, each by its header, its letter, or its number from 1")]
pub struct Chosen {
    /// The names; repeat it to join columns, such as first and last names
    #[arg(long, value_name = "COLUMN")]
    pub name_column: Vec<String>,

    /// The public keys
    #[arg(long, value_name = "COLUMN")]
    pub key_column: Option<String>,

    /// The email addresses, by which a person is known
    #[arg(long, value_name = "COLUMN")]
    pub email_column: Option<String>,

    /// Know people by name alone, and store no address
    #[arg(long, conflicts_with = "email_column")]
    pub no_email: bool,

    /// Name the users by this column, and store the names as displayName
    #[arg(long, value_name = "COLUMN")]
    pub id_column: Option<String>,

    /// GitHub handles or profile URLs; for a row with no key, fetch those that GitHub publishes
    #[arg(long, value_name = "COLUMN")]
    pub github_column: Option<String>,

    /// Whether each person is coming, as in "approved" or "declined"
    #[arg(long, value_name = "COLUMN")]
    pub status_column: Option<String>,

    /// A status that gets a box; repeat it for each [default: approved, attending, yes and the like]
    #[arg(long, value_name = "STATUS")]
    pub status: Vec<String>,

    /// Give everyone a box, whatever their status
    #[arg(long, conflicts_with_all = ["status_column", "status"])]
    pub no_status: bool,

    /// The row of the header, such as 3 or 3-4; 0 if there is none [default: found by the rows below it]
    #[arg(long, value_name = "ROW", value_parser = header_rows)]
    pub header_row: Option<HeaderRows>,

    /// The sheet of a workbook, by its name [default: the one that has these columns]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

/// By their numbers. No row has the number 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeaderRows {
    pub first: usize,
    pub last: usize,
}

/// What the words of a row say for its being the header.
#[derive(Clone, Copy)]
pub struct KnownLabels {
    /// How many of the kinds of column that are looked for it has a label for.
    pub count: usize,
    pub has_names: bool,
}

impl Chosen {
    fn all(&self) -> impl Iterator<Item = &String> {
        let others = [
            &self.key_column,
            &self.email_column,
            &self.id_column,
            &self.github_column,
            &self.status_column,
        ];
        self.name_column.iter().chain(others.into_iter().flatten())
    }

    /// The columns of names and of ids.
    pub fn naming(&self) -> impl Iterator<Item = &String> {
        self.name_column.iter().chain(&self.id_column)
    }

    pub fn names_by_position(&self) -> bool {
        self.naming().any(|it| by_position(it).is_some())
    }

    pub fn known_labels(&self, row: &Row) -> KnownLabels {
        let texts = Vec::from_iter(row.cells.iter().filter(|it| !it.is_empty()));
        let has = |fits: &dyn Fn(&str) -> bool| texts.iter().any(|it| fits(it));
        let is_name = |it: &str| labels::is_name(it) || labels::is_last_name(it);
        let has_usual_names = has(&is_name);
        let usual = [
            has_usual_names,
            has(&labels::is_key),
            has(&labels::is_plainly_email),
        ];
        let has_flagged = |chosen: &&String| {
            by_position(chosen).is_none() && has(&|cell| is_called(cell, chosen))
        };
        let has_names = match self.naming().next().map(|it| (it, by_position(it))) {
            Some((_, Some(column))) => {
                is_name(row.cell(column)) || labels::is_first_name(row.cell(column))
            }
            Some((chosen, None)) => has_flagged(&chosen),
            None => has_usual_names,
        };
        let count = self
            .all()
            .filter(has_flagged)
            .count()
            .saturating_add(usual.iter().filter(|it| **it).count());
        KnownLabels { count, has_names }
    }
}

fn header_rows(text: &str) -> Result<HeaderRows, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(HeaderRows { first, last }),
        _ => Err("give a row's number, or the first and the last as in 1-2"),
    }
}

pub fn is_called(header: &str, chosen: &str) -> bool {
    !header.is_empty() && words(&folded(header)) == words(&folded(chosen))
}

/// `3` and `C` are both the third column.
pub fn by_position(chosen: &str) -> Option<usize> {
    match chosen.parse::<usize>() {
        Ok(number) => number.checked_sub(1),
        Err(_) => ('A'..='Z').position(|letter| chosen.eq_ignore_ascii_case(&letter.to_string())),
    }
}
