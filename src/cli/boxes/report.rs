//! Says what came of a job, with each thing once for all whom it concerns.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::Result;

use crate::cli::attendee::Attendee;
use crate::cli::console;
use crate::cli::diagnostics::Diagnostics;
use crate::problem::redact;

pub const BOXES: [&str; 2] = ["box", "boxes"];

/// Reports each error with everyone whom it concerns, and returns the rest.
pub fn name_missed<'a, T>(
    outcomes: Vec<(&'a Attendee<'a>, Result<T>)>,
    diagnostics: &mut Diagnostics,
) -> Vec<(&'a Attendee<'a>, T)> {
    let (mut done, mut missed) = (Vec::new(), Vec::new());
    for (attendee, outcome) in outcomes {
        match outcome {
            Ok(it) => done.push((attendee, it)),
            Err(error) => missed.push((attendee.user, format!("{error:#}"))),
        }
    }
    name_errors(missed, diagnostics);
    done
}

/// One line for each error, with all the users who have it.
pub fn name_errors<'a>(
    errors: impl IntoIterator<Item = (&'a str, impl Ord + Display)>,
    diagnostics: &mut Diagnostics,
) {
    for (users, error) in grouped(errors) {
        diagnostics.error(format_args!("{users}: {error}"));
    }
}

/// Each value once, with all the users who have it, in order of the first of them.
pub fn grouped<'a, T: Ord>(values: impl IntoIterator<Item = (&'a str, T)>) -> Vec<(String, T)> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (user, value) in values {
        users.entry(value).or_default().push(redact::name(user));
    }
    let mut groups = Vec::from_iter(
        users
            .into_iter()
            .map(|(value, users)| (users.join(", "), value)),
    );
    groups.sort();
    groups
}

/// Everyone for whom `is_it` holds, unless that is nobody.
pub fn users_where<T>(done: &[(&Attendee, T)], is_it: impl Fn(&T) -> bool) -> Option<String> {
    let users = done
        .iter()
        .filter(|it| is_it(&it.1))
        .map(|it| (it.0.user, ()));
    grouped(users).pop().map(|it| it.0)
}

/// Such as `39 of 40 boxes`.
pub fn tally(done: usize, all: &[Attendee]) -> String {
    format!("{done} of {}", console::count(all.len(), BOXES))
}

/// What a box has printed, set apart so that it cannot pass for a line of ours or of another box.
pub fn indented(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines
        .into_iter()
        .map(|it| format!("  {}\n", it.as_ref()))
        .collect()
}
