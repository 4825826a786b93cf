//! Leaves out those whom a ticket service lists, but who are not coming.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, ensure};

use super::labels::plain_words;
use super::row::{Row, letter};
use crate::cli::diagnostics::{excerpt, quotable};
use crate::cli::fold::are_one_person;
use crate::cli::roster::report::Report;
use crate::cli::roster::sign_up::SignUp;

/// Each status is given whole, without its accents. One that ends in `*` may go on in any way.
const COMING: &str = "accepted, active, approved, attended, attending, checked in, complete, completed, \
    confirmed, enrolled, going, paid, registered, valid, yes, yes *, y, true, angemeldet, bestatigt, zugesagt, ja, \
    aceptado, aprobado, confirmada, confirmado, inscrita, inscrito, si, sim, confirme, confirmee, oui, confermato";
const NOT_COMING: &str = "canceled*, cancelled*, declined, denied, dropped, not attending, not going, refunded, \
    rejected, wait list*, waiting list, waitlist*, withdrawn, abgesagt, storniert, warteliste, annule, annulee, \
    annullato, liste d attente, cancelada, cancelado, lista de espera, rechazada, rechazado, recusada, recusado";
/// These two say the same, but only in a column that is known to hold statuses.
const NOT_YET: &str = "invited, pending*, unconfirmed, sorry*";
const NO: &str = "no, n, false, nein, non, nao, 0";

/// How many unknown statuses a question lists.
const MAX_LISTED: usize = 10;

/// Whether a cell or a label says so by itself, as "Cancelled" does.
pub fn is_not_coming(text: &str) -> bool {
    // A sentence in a column of comments may start with such a word.
    text.len() < 20 && is_among(&plain(text), NOT_COMING)
}

/// A column of statuses, and those in it that get a box.
struct Admitted<'a> {
    column: usize,
    label: &'a str,
    statuses: HashSet<String>,
}

/// `given` are the statuses that flags give a box. With none, the usual words decide.
pub fn sift(
    mut sign_ups: Vec<(&Row, SignUp)>,
    columns: &[(usize, &str)],
    given: &[String],
    report: &mut Report,
) -> Result<Vec<SignUp>> {
    let is_heading = |(row, it): &(&Row, SignUp)| row.filled() == 1 && is_not_coming(&it.name);
    let below = sign_ups.split_off(
        sign_ups
            .iter()
            .position(is_heading)
            .unwrap_or(sign_ups.len()),
    );
    if let Some((row, heading)) = below.first() {
        let reason = format!(
            "row {} starts the list {}",
            row.number,
            excerpt(&heading.name)
        );
        (below.iter()).for_each(|(_, it)| report.leave_out(&it.place, it.own_name(), &reason));
    }
    let columns = match given {
        [] => usual(&sign_ups, columns)?,
        given => Vec::from_iter(columns.iter().map(|&(column, label)| Admitted {
            column,
            label,
            statuses: given.iter().map(|it| plain(it)).collect(),
        })),
    };
    // A person's last row wins here too, so the rows are taken from the bottom.
    let (mut coming, mut withdrawals) = (Vec::new(), Withdrawals::default());
    for (row, sign_up) in sign_ups.iter().rev() {
        let against =
            (columns.iter()).find(|it| !it.statuses.contains(&plain(row.cell(it.column))));
        let reason = match (against, withdrawals.of(sign_up)) {
            (Some(Admitted { column, label, .. }), _) => {
                let status = row.cell(*column);
                // That is about one order, and they may have had two.
                if plain(status) != "refunded" {
                    withdrawals.add(sign_up);
                }
                format!("the status is {} under {}", excerpt(status), excerpt(label))
            }
            (None, Some(later)) => format!(
                "row {} is theirs too, and says that they are not coming",
                later.place.row
            ),
            (None, None) => {
                coming.push(row.number);
                continue;
            }
        };
        report.leave_out(&sign_up.place, sign_up.own_name(), reason);
    }
    sign_ups.retain(|(row, _)| coming.pop_if(|it| *it == row.number).is_some());
    Ok(sign_ups.into_iter().map(|it| it.1).collect())
}

#[derive(Default)]
struct Withdrawals<'a> {
    by_email: HashMap<&'a str, &'a SignUp>,
    by_name: HashMap<String, &'a SignUp>,
}

impl<'a> Withdrawals<'a> {
    fn add(&mut self, sign_up: &'a SignUp) {
        self.by_email
            .extend(sign_up.email.as_deref().map(|it| (it, sign_up)));
        self.by_name.insert(sign_up.name_key(), sign_up);
    }

    fn of(&self, sign_up: &SignUp) -> Option<&'a SignUp> {
        let is_alike = |it: &&&SignUp| {
            let has_two_keys = it.has_another_key_than(sign_up.blob());
            are_one_person(it.own_name(), sign_up.own_name(), has_two_keys)
        };
        let by_email =
            (sign_up.email.as_deref()).and_then(|it| self.by_email.get(it).filter(is_alike));
        let by_name = self.by_name.get(&sign_up.name_key());
        let by_name = by_name.filter(|it| it.email.is_none() || sign_up.email.is_none());
        by_email.or(by_name).copied()
    }
}

/// The statuses of this sheet that get a box, unless one is unknown.
fn usual<'a>(
    sign_ups: &[(&Row, SignUp)],
    columns: &[(usize, &'a str)],
) -> Result<Vec<Admitted<'a>>> {
    let (mut admitted, mut flags, mut unknown) = (Vec::new(), BTreeSet::new(), Vec::new());
    for &(column, label) in columns {
        let cells = sign_ups.iter().map(|it| it.0.cell(column));
        let mut statuses = BTreeMap::from_iter(cells.map(|it| (plain(it), it)));
        // Where only those who cancel are marked, the rest are coming.
        let marks_the_coming = statuses.keys().any(|it| is_among(it, COMING));
        statuses.retain(|status, typed| match is_not_coming(label) {
            // Under "Cancelled", any mark means that.
            true => status.is_empty() || is_among(status, NO),
            false if is_among(status, COMING) || status.is_empty() && !marks_the_coming => true,
            false
                if [NOT_COMING, NOT_YET, NO]
                    .iter()
                    .any(|it| is_among(status, it)) =>
            {
                false
            }
            false => {
                unknown.push(format!("{} in column {}", excerpt(typed), letter(column)));
                false
            }
        });
        let flag = |typed: &&str| {
            format!(
                "--status {} ",
                shlex::try_quote(&quotable(typed)).unwrap_or_default()
            )
        };
        flags.extend(statuses.values().map(flag));
        let statuses = statuses.into_keys().collect();
        admitted.push(Admitted {
            column,
            label,
            statuses,
        });
    }
    unknown.truncate(MAX_LISTED);
    ensure!(
        unknown.is_empty(),
        "who gets a box is unclear with the status {}; name each status that gets one, as in {}--status STATUS, \
         or pass --no-status to give everyone one",
        unknown.join(", "),
        String::from_iter(flags)
    );
    Ok(admitted)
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
