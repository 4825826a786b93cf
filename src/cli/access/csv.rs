//! Rows for a spreadsheet.

use anyhow::Result;

use super::table::retired_until;
use crate::cli::attendee::Attendee;
use crate::cli::login::Login;
use crate::cli::spreadsheet;

const HEADER: [&str; 17] = [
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
    "name",
];

pub fn print(attendees: &[(&Attendee, &Login)]) -> Result<String> {
    let row = |&(attendee, login): &(&Attendee, &Login)| {
        let (view, problem) = (&attendee.view, attendee.problem());
        let (ssh, url) = (attendee.ssh_command(), attendee.url());
        let (until, password) = (retired_until(attendee), login.password());
        [
            attendee.namespace,
            attendee.set.as_deref(),
            Some(attendee.user),
            view.name,
            Some(attendee.phase_name()),
            view.public_ip,
            ssh.as_deref(),
            problem.map(|it| it.reason),
            problem.map(|it| &*it.message),
            until.as_deref(),
            view.host,
            view.next_change.map(|it| it.action.into()),
            view.next_change.map(|it| it.text),
            url.as_deref(),
            password.as_deref(),
            attendee.email(),
            attendee.display_name(),
        ]
        .map(|it| it.unwrap_or_default().to_owned())
    };
    spreadsheet::print(HEADER, attendees.iter().map(row))
}
