//! The flags that choose a sheet's columns, and the row that is its header by them.

use super::header::{self, words};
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

    /// The sheet of a workbook, by its name [default: the one that has these columns]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Chosen {
    fn all(&self) -> impl Iterator<Item = &String> {
        let others = [
            &self.key_column,
            &self.email_column,
            &self.id_column,
            &self.github_column,
        ];
        self.name_column.iter().chain(others.into_iter().flatten())
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.all().filter_map(|it| by_position(it))
    }

    pub fn header_among<'a>(&self, rows: &'a [Row]) -> Option<&'a Row> {
        // Where the flags give places, a row that is wider than those is no likelier to be the header.
        let enough = self
            .places()
            .max()
            .map_or(usize::MAX, |it| it.saturating_add(1));
        // A title may stand above the header, but no key does. A question may show how one starts.
        let rows = rows.iter().map(|row| (row, self.known_headers(row)));
        let above_keys =
            Vec::from_iter(rows.take_while(|(row, known)| *known > 1 || !row.is_sign_up()));
        // Of equals, the first wins.
        let best = above_keys.into_iter().rev();
        let best =
            best.max_by_key(|(row, known)| (row.filled() > 1, *known, row.filled().min(enough)));
        best.map(|(row, _)| row)
    }

    /// How many of the kinds of column that are looked for this row has a header for.
    pub fn known_headers(&self, row: &Row) -> usize {
        let is_name = |it: &str| header::is_name(it) || header::is_last_name(it);
        let has = |fits: &dyn Fn(&str) -> bool| row.cells.iter().any(|it| fits(it));
        let usual = [has(&is_name), has(&header::is_key), has(&header::is_email)];
        let flagged = self.all().filter(|it| by_position(it).is_none());
        let flagged = flagged.map(|chosen| has(&|cell| is_called(cell, chosen)));
        flagged.chain(usual).filter(|it| *it).count()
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
