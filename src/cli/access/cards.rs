//! A page of cards, one for each attendee, that needs no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::seat::Seat;
use crate::cli::diagnostics::one_line;
use crate::cli::login::Login;
use crate::xr::{self, Phase};

/// A name of more characters is set smaller, to keep its card the size of the others.
const LONG_NAME: usize = 24;

pub fn print(seats: &[Seat], note: Option<&str>) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Lab access cards" }
                style { (PreEscaped(include_str!("cards.css"))) }
            }
            body {
                main {
                    @for class in seats.chunk_by(|a, b| a.class() == b.class()) {
                        section { @for seat in class { "\n" (card(seat, note)) } }
                    }
                }
            }
        }
    };
    format!("{}\n", page.into_string())
}

fn card(seat: &Seat, note: Option<&str>) -> Markup {
    let class = Vec::from_iter(seat.class().into_iter().flatten());
    let name = one_line(seat.display_name.as_ref().unwrap_or(&seat.user));
    html! {
        article {
            p.class {
                span { (class.join(" / ")) }
                @if seat.display_name.is_some() { bdi { (one_line(&seat.user)) } }
                @if let Some(dates) = &seat.terms.dates { span { (dates) } }
            }
            h2.long[name.chars().count() > LONG_NAME] { bdi { (name) } }
            @match (seat.ssh_command(), &seat.login) {
                (Some(command), Login::KeyOnly) => {
                    p.command { code { (command) } }
                    p.hint { "Run this on the computer that holds your SSH key." }
                }
                (Some(command), _) => {
                    dl.command {
                        @if let Some(url) = seat.url() { dt { "Browser" } dd { code { (url) } } }
                        dt { "Terminal" } dd { code { (command) } }
                        (password(seat))
                    }
                    p.hint {
                        "The password is hidden as you type."
                        @if seat.has_terminal && seat.host.is_none() { " Accept the browser's warning." }
                    }
                }
                (None, login) => {
                    @if let Login::KeyOnly = login {
                        p.command.blank { code { (xr::ssh_command("")) } }
                    } @else {
                        dl.command.blank {
                            dt { "Terminal" } dd { code { (xr::ssh_command("")) } }
                            (password(seat))
                        }
                    }
                    p.hint { (why_no_address(seat)) " Ask your trainer." }
                }
            }
            (terms(seat))
            @if let Some(note) = note { p.note { (note) } }
        }
    }
}

fn terms(seat: &Seat) -> Markup {
    let destination = seat.destination().filter(|_| seat.ssh_command().is_some());
    let ports = seat.terms.ports(destination.as_deref(), seat.has_terminal);
    html! {
        dl.terms {
            @if !ports.is_empty() { dt { "Ports" } dd { @for it in ports { code { (it) } " " } } }
            @if let Some(hours) = &seat.terms.hours { dt { "Hours" } dd { (hours) } }
            @if let Some(expiry) = &seat.terms.expiry { dt { "Ends" } dd { (expiry) } }
        }
    }
}

fn password(seat: &Seat) -> Markup {
    html! {
        dt { "Password" }
        dd {
            @if let Some(password) = seat.login.password() { code { (password) } }
            @else { "Ask your trainer." }
        }
    }
}

/// A problem's message is for the trainer, and may name the AWS account.
fn why_no_address(seat: &Seat) -> String {
    if let Some(time) = seat.delete_at {
        return format!("Your box is retired, and its disk is kept until {time}.");
    }
    let why = match Phase::named(&seat.phase) {
        _ if seat.is_address_pending => "Your box does not have its lasting address yet.",
        Some(Phase::Stopping | Phase::Stopped) => "Your box is stopped.",
        Some(Phase::Expired) => "Your box has expired.",
        Some(Phase::Invalid) => "Your sign-up needs a correction.",
        Some(Phase::Retired) => "Your box is retired.",
        _ => "Your box has no address yet.",
    };
    why.into()
}
