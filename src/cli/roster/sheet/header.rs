//! Finds the rows that head a sheet.
//!
//! A header has plain text above the columns of keys, addresses and numbers, in any language. Words
//! that are known, or that a flag names, count for it too.

use super::chosen::{Chosen, HeaderRows, KnownLabels, is_called};
use super::grid::MAX_COLUMNS;
use super::labels;
use super::row::Row;
use super::shape::{Shape, is_sign_up};

/// A title or a report's summary may stand above the header.
const MAX_ROWS_ABOVE: usize = 100;
/// A gradebook has up to this many rows of its own below the header.
const MAX_CAPTIONS: usize = 3;

#[derive(Debug)]
pub struct Header<'a> {
    pub above: &'a [Row],
    /// None, one, or several as where "Name" spans "First" and "Last".
    pub rows: &'a [Row],
    pub below: &'a [Row],
    /// What the rows say of each column, together.
    pub labels: Vec<String>,
    pub certainty: Certainty,
    /// How many cells a row below may have. `None` if there is no header.
    pub width: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// `--header-row` says so.
    Given,
    Sure,
    /// It might be a sign-up whose email or key is some other text.
    Likely,
    /// It is as likely to be a sign-up.
    MayBeNone,
    /// The row of this number is as likely.
    MayBe(usize),
}

/// A row that may be the header.
struct Candidate<'a> {
    index: usize,
    row: &'a Row,
    known: KnownLabels,
    evidence: usize,
}

impl<'a> Header<'a> {
    pub fn find(rows: &'a [Row], chosen: &Chosen) -> Self {
        if let Some(HeaderRows { first, last }) = chosen.header_row {
            let start = rows.partition_point(|it| it.number < first);
            let end = rows.partition_point(|it| it.number <= last);
            return Self::at(rows, start, end, Certainty::Given);
        }
        let width = rows.iter().map(|it| it.cells.len()).max().unwrap_or(0);
        let shapes =
            (0..width).map(|column| Shape::of_column(rows.iter().map(|it| it.cell(column))));
        let typed = Vec::from_iter(shapes.enumerate().filter(|it| it.1.is_unlike_a_label()));
        let is_answer = |row: &Row| typed.iter().any(|it| Shape::of(row.cell(it.0)) == it.1);

        let best = likeliest(rows, &typed, chosen);
        let Some(first) = best.first() else {
            let start = match rows.iter().position(is_answer) {
                Some(0) => return Self::at(rows, 0, 0, Certainty::Sure),
                Some(first_answer) => first_answer.saturating_sub(1),
                None => (rows.iter().take(2).position(|it| it.filled() > 1)).unwrap_or(0),
            };
            return Self::at(rows, start, start.saturating_add(1), Certainty::MayBeNone);
        };

        // So it is with a header that is repeated, and with one whose cells are merged downwards.
        let shares_a_label = |row: &Row| {
            let mut cells = typed
                .iter()
                .map(|it| (row.cell(it.0), first.row.cell(it.0)));
            cells.any(|(own, firsts)| !own.is_empty() && own == firsts)
        };
        let rival =
            (best.iter()).find(|it| it.row.cells != first.row.cells && !shares_a_label(it.row));
        let certainty = match rival {
            Some(rival) if first.known.count == 0 => Certainty::MayBe(rival.row.number),
            _ if first.known.count > 1 => Certainty::Sure,
            // In a bare list of names, someone may be called "Student".
            _ if first.evidence == 1 && first.index > 0 && chosen.names_by_position() => {
                Certainty::Likely
            }
            _ if first.known.has_names => Certainty::Sure,
            _ => Certainty::Likely,
        };
        let next = first.index.saturating_add(1);
        let goes_on = |row: &&Row| {
            let is_label = shares_a_label(row) || labels::are_both_parts(&row.cells);
            is_label && !is_answer(row) && row.cells != first.row.cells
        };
        let end = (rows.get(next).filter(goes_on)).map_or(next, |_| next.saturating_add(1));
        Self::at(rows, first.index, end, certainty)
    }

    fn at(all: &'a [Row], start: usize, end: usize, certainty: Certainty) -> Self {
        let (rest, below) = all.split_at_checked(end).unwrap_or((all, &[]));
        let (above, rows) = rest.split_at_checked(start).unwrap_or((rest, &[]));
        let own = rows.iter().map(|it| it.width).max();
        let labels = (0..own.unwrap_or(0).min(MAX_COLUMNS)).map(|it| joined_label(rows, it));
        // The flag may name a title, above rows that have no header.
        let at_least = match certainty {
            Certainty::Given => below.iter().map(|it| it.width).min().unwrap_or(0),
            _ => 0,
        };
        Self {
            above,
            rows,
            below,
            labels: labels.collect(),
            certainty,
            width: own.map(|it| it.max(at_least)),
        }
    }

    pub fn label(&self, column: usize) -> &str {
        self.labels.get(column).map_or("", String::as_str)
    }

    /// The columns that a flag may mean by `name`.
    pub fn called(&self, name: &str) -> Vec<usize> {
        let labels = self.labels.iter().enumerate();
        let is_it = |&(column, label): &(usize, &String)| {
            is_called(label, name) || self.rows.iter().any(|it| is_called(it.cell(column), name))
        };
        labels.filter(is_it).map(|it| it.0).collect()
    }

    pub fn is_repeated_by(&self, row: &Row) -> bool {
        self.rows.iter().any(|it| it.cells == row.cells)
    }

    /// The first rows below, if they may be more of the header. "Points Possible" lacks the id that all
    /// the rest have, but so does an attendee whom the trainer has typed in at the top.
    pub fn possible_captions(&self) -> &'a [Row] {
        let leading = self.below.iter().take(MAX_CAPTIONS);
        let most = leading.take_while(|it| !is_sign_up(it)).count();
        let splits = (1..=most).filter_map(|it| self.below.split_at_checked(it));
        let mut splits = splits.rev().filter(|(_, rest)| rest.len() > 1);
        let found = splits.find(|(captions, rest)| {
            (0..self.labels.len()).any(|column| {
                let has_number = |row: &Row| Shape::of(row.cell(column)) == Shape::Number;
                !captions.iter().any(has_number) && rest.iter().all(has_number)
            })
        });
        // Or it may name the halves of a label that is merged over two columns.
        let fills_a_gap = |row: &Row| {
            let mut columns = self.labels.iter().enumerate().skip(1);
            let is_filled = |column| {
                self.below
                    .iter()
                    .take(2)
                    .all(|it| !it.cell(column).is_empty())
            };
            most > 0
                && self.below.iter().any(is_sign_up)
                && row.filled() > 1
                && columns.any(|(column, label)| label.is_empty() && is_filled(column))
        };
        let halves = self
            .below
            .split_at_checked(1)
            .filter(|it| it.0.iter().any(fills_a_gap));
        found.or(halves).map_or(&[], |it| it.0)
    }
}

/// The rows that have the most to say for themselves, from the top. `typed` are the columns that a
/// label stands out in.
fn likeliest<'a>(rows: &'a [Row], typed: &[(usize, Shape)], chosen: &Chosen) -> Vec<Candidate<'a>> {
    let rows = Vec::from_iter(
        rows.iter()
            .take(MAX_ROWS_ABOVE)
            .map(|it| (it, is_sign_up(it))),
    );
    let first_sign_up = rows.iter().position(|it| it.1).unwrap_or(rows.len());
    let others = rows.into_iter().enumerate().filter(|(_, it)| !it.1);
    let candidates = others.map(|(index, (row, _))| {
        let shapes = Vec::from_iter(typed.iter().map(|it| (Shape::of(row.cell(it.0)), it.1)));
        let labels = shapes.iter().filter(|it| it.0 == Shape::Text).count();
        let known = chosen.known_labels(row);
        // Below "Name", a date is the label of a day's attendance.
        let answers = shapes
            .iter()
            .filter(|it| it.0 == it.1 && !known.has_names)
            .count();
        Candidate {
            index,
            row,
            known,
            evidence: known.count.saturating_add(labels).saturating_sub(answers),
        }
    });
    let mut candidates = Vec::from_iter(candidates.filter(|it| it.evidence > 0));
    // A title has one cell.
    let rank = |it: &Candidate| (it.evidence, it.index < first_sign_up, it.row.filled() > 1);
    let best = candidates.iter().map(rank).max();
    candidates.retain(|it| Some(rank(it)) == best);
    candidates
}

/// An empty cell above a filled one is taken for part of the cell to its left.
fn joined_label(rows: &[Row], column: usize) -> String {
    let Some((last, upper)) = rows.split_last() else {
        return String::new();
    };
    let own = last.cell(column);
    let mut parts = Vec::from_iter(upper.iter().map(|row| {
        match own {
            "" => row.cell(column),
            _ => ((0..=column).rev().map(|it| row.cell(it)))
                .find(|it| !it.is_empty())
                .unwrap_or_default(),
        }
    }));
    parts.push(own);
    parts.retain(|it| !it.is_empty());
    parts.dedup();
    parts.join(" ")
}
