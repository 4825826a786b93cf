//! Leaves out those whom a ticket service lists, but who are not coming.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};

use super::labels::plain_words;
use super::row::{Row, letter};
use crate::cli::diagnostics::{excerpt, quotable};
use crate::cli::fold::folded;
use crate::cli::roster::report::Report;
use crate::cli::roster::sign_up::SignUp;

/// Each status is given whole, without its accents. One that ends in `*` may go on in any way.
const COMING: &str = "accepted, active, approved, attended, attending, checked in, complete, completed, \
    confirmed, enrolled, going, paid, registered, valid, yes, y, true, angemeldet, bestatigt, zugesagt, ja, \
    aceptado, aprobado, confirmada, confirmado, inscrita, inscrito, si, sim, confirme, confirmee, oui, confermato";
const NOT_COMING: &str = "cancel*, declined, denied, dropped, not attending, not going, refunded, rejected, \
    wait list*, waiting list, waitlist*, withdrawn, abgesagt, storniert, warteliste, annul*, liste d attente, \
    lista de espera, rechazad*, recusad*";
/// The same, but only in a column that is known to hold statuses.
const NOT_YET: &str = "invited, pending*, unconfirmed, no, n, false, nein, non, nao";

/// How many unknown statuses a question lists.
const MAX_LISTED: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Coming,
    NotComing,
    Unknown,
}

/// Whether these cells are statuses, whatever their header is.
pub fn are_statuses<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    // A sentence in a column of comments may start with "Cancel".
    let mut cells = cells.filter(|it| it.len() < 20 && it.matches(' ').count() < 3);
    cells.any(|it| is_among(&plain(it), NOT_COMING))
}

/// `admitted` are the statuses that flags give a box. With none, the usual words decide.
pub fn sift(
    sign_ups: Vec<(&Row, SignUp)>,
    columns: &[usize],
    admitted: &[String],
    report: &mut Report,
) -> Result<Vec<SignUp>> {
    let admitted = match admitted {
        [] => usual(&sign_ups, columns)?,
        given => given.iter().map(|it| plain(it)).collect(),
    };
    // A person's last row wins here too, so the rows are taken from the bottom.
    let (mut coming, mut withdrawals) = (Vec::new(), HashMap::new());
    for (row, sign_up) in sign_ups.into_iter().rev() {
        let mut statuses = columns.iter().map(|it| row.cell(*it));
        let person = (folded(&sign_up.name), sign_up.email.clone());
        let status = statuses
            .find(|it| !admitted.contains(&plain(it)))
            .map(excerpt);
        let reason = match (status, withdrawals.get(&person)) {
            (Some(status), _) => {
                let later = format!("row {} is theirs too, with the status {status}", row.number);
                withdrawals.insert(person, later);
                format!("the status is {status}")
            }
            (None, Some(later)) => later.clone(),
            (None, None) => {
                coming.push(sign_up);
                continue;
            }
        };
        report.leave_out(&sign_up.place, sign_up.own_name(), reason);
    }
    coming.reverse();
    Ok(coming)
}

/// The statuses of this sheet that get a box, unless one is unknown.
fn usual(sign_ups: &[(&Row, SignUp)], columns: &[usize]) -> Result<HashSet<String>> {
    let mut admitted = BTreeMap::new();
    let mut unknown = Vec::new();
    for &column in columns {
        let cells = sign_ups.iter().map(|it| it.0.cell(column));
        let statuses = BTreeMap::from_iter(cells.map(|it| (plain(it), it)));
        // Where only those who cancel are marked, the rest are coming.
        let marks_the_coming = statuses.keys().any(|it| meaning(it) == Meaning::Coming);
        for (status, typed) in statuses {
            match meaning(&status) {
                Meaning::Coming => drop(admitted.insert(status, typed)),
                _ if typed.is_empty() && !marks_the_coming => drop(admitted.insert(status, typed)),
                Meaning::Unknown => unknown.push((column, typed)),
                Meaning::NotComing => {}
            }
        }
    }
    let listed = unknown.iter().take(MAX_LISTED);
    let listed =
        listed.map(|(column, it)| format!("{} in column {}", excerpt(it), letter(*column)));
    let example = (admitted.values().chain(unknown.first().map(|it| &it.1))).map(|it| {
        format!(
            "--status {}",
            shlex::try_quote(&quotable(it)).unwrap_or_default()
        )
    });
    ensure!(
        unknown.is_empty(),
        "who gets a box is unclear with the status {}; name each status that gets one, as in {}, \
         or pass --no-status to give everyone one",
        Vec::from_iter(listed).join(", "),
        Vec::from_iter(example).join(" ")
    );
    Ok(admitted.into_keys().collect())
}

fn meaning(status: &str) -> Meaning {
    if is_among(status, COMING) {
        Meaning::Coming
    } else if is_among(status, NOT_COMING) || is_among(status, NOT_YET) {
        Meaning::NotComing
    } else {
        Meaning::Unknown
    }
}

fn is_among(status: &str, list: &str) -> bool {
    list.split(", ").any(|it| match it.strip_suffix('*') {
        Some(start) => status.starts_with(start),
        None => status == it,
    })
}

/// `Pending_Approval` is `pending approval`. A sign such as `?` stays as it is.
fn plain(status: &str) -> String {
    match plain_words(status).join(" ") {
        words if words.is_empty() => status.into(),
        words => words,
    }
}
