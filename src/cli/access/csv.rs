//! Rows for a spreadsheet.

use anyhow::Result;

use super::next_change::NextChange;
use super::seat::Seat;
use crate::cli::spreadsheet;

const HEADER: [&str; 16] = [
    "namespace",
    "set",
    "user",
    "box",
    "phase",
    "address",
    "ssh",
    "problem",
    "message",
    "retired_until",
    "host",
    "next_action",
    "next_change",
    "url",
    "password",
    "email",
];

pub fn print(seats: &[Seat]) -> Result<String> {
    let row = |seat: &Seat| {
        let problem = seat.problem.as_ref();
        [
            seat.namespace.clone(),
            seat.set.clone(),
            Some(seat.user.clone()),
            seat.box_name.clone(),
            Some(seat.phase.clone()),
            seat.address.map(|address| address.to_string()),
            seat.ssh_command(),
            problem.map(|problem| problem.reason.clone()),
            problem.map(|problem| problem.message.clone()),
            seat.retired_until(),
            seat.host.clone(),
            seat.next_change.as_ref().map(|it| it.action().into()),
            seat.next_change.as_ref().map(NextChange::rfc_3339),
            seat.url(),
            seat.login.password().map(Into::into),
            seat.email.clone(),
        ]
        .map(Option::unwrap_or_default)
    };
    spreadsheet::print(HEADER, seats.iter().map(row))
}
