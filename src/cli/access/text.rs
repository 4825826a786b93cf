//! A card as plain text, for a chat or a mail.

use super::cards::{password_hint, why_no_address};
use super::terms::Terms;
use crate::cli::attendee::Attendee;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::escape::{self, one_line};
use crate::cli::login::Login;

pub const TITLE: &str = "Lab box for ";

pub fn print(
    cards: &[(&Attendee, &Login)],
    note: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> String {
    let passwords = cards.iter().filter_map(|it| it.1.password()).count();
    if passwords > 1 {
        diagnostics.warning(format_args!(
            "this holds the passwords of {passwords} attendees; give each only their own, as --user WHO prints it"
        ));
    }
    let cards = cards
        .iter()
        .map(|(attendee, login)| card(attendee, login, note));
    Vec::from_iter(cards).join("\n----\n\n")
}

/// Such as `Lab box for user-01 (workshop)`.
pub fn title(attendee: &Attendee) -> String {
    let name = attendee.display_name().unwrap_or(attendee.user);
    let class = attendee.set.as_ref().map(|it| format!(" ({it})"));
    one_line(&format!("{TITLE}{name}{}", class.unwrap_or_default()))
}

/// Nothing is aligned, as a chat has no font of fixed width.
pub fn card(attendee: &Attendee, login: &Login, note: Option<&str>) -> String {
    let (terms, view) = (Terms::of(attendee), &attendee.view);
    let ports = terms.ports(view.destination(), view.url.is_some());
    let password = match login {
        Login::KeyOnly => None,
        _ => Some(login.password().unwrap_or("Ask your trainer.".into())),
    };
    let fields = [
        ("Browser", attendee.url()),
        ("SSH", attendee.ssh_command()),
        ("Password", password),
        ("Ports", (!ports.is_empty()).then(|| ports.join(" "))),
        ("Dates", terms.dates),
        ("Hours", terms.hours),
        ("Ends", terms.expiry),
    ];
    let fields = fields
        .into_iter()
        .filter_map(|(label, it)| Some(format!("{label}: {}\n", it?)));
    let hint = match (view.destination(), login) {
        (None, _) => format!("{} Ask your trainer.", why_no_address(attendee)),
        (_, Login::KeyOnly) => {
            "Run the SSH command on the computer that holds your SSH key.".into()
        }
        _ => password_hint(attendee).into(),
    };
    let note = note.map(|it| format!("\n{it}\n")).unwrap_or_default();
    escape::page(&format!(
        "{}\n\n{}\n{hint}\n{note}",
        title(attendee),
        String::from_iter(fields)
    ))
}
