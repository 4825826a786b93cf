//! A page of cards, one for each attendee, that needs no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use qrcode::render::svg;
use qrcode::{EcLevel, QrCode};

use super::terms::Terms;
use crate::cli::attendee::Attendee;
use crate::cli::escape;
use crate::cli::escape::one_line;
use crate::cli::login::Login;
use crate::status::Phase;
use crate::xr;

pub const TITLE: &str = "Lab access cards";

/// A name of more characters is set smaller, to keep its card the size of the others.
const LONG_NAME: usize = 24;

pub fn print(attendees: &[(&Attendee, &Login)], note: Option<&str>) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (TITLE) }
                style { (PreEscaped(include_str!("cards.css"))) }
            }
            body {
                main {
                    @for class in attendees.chunk_by(|a, b| a.0.class() == b.0.class()) {
                        section { @for (attendee, login) in class { "\n" (card(attendee, login, note)) } }
                    }
                }
            }
        }
    };
    escape::page(&page.into_string()) + "\n"
}

fn card(attendee: &Attendee, login: &Login, note: Option<&str>) -> Markup {
    let class = Vec::from_iter(attendee.class().into_iter().flatten());
    let name = one_line(attendee.display_name().unwrap_or(attendee.user));
    let terms = Terms::of(attendee);
    html! {
        article {
            @if let Some(code) = attendee.url().and_then(|it| qr_code(&it)) { div.qr { (code) } }
            p.class {
                span { (class.join(" / ")) }
                @if attendee.display_name().is_some() { bdi { (one_line(attendee.user)) } }
                @if let Some(dates) = &terms.dates { span { (dates) } }
            }
            h2.long[name.chars().count() > LONG_NAME] { bdi { (name) } }
            @match (attendee.ssh_command(), login) {
                (Some(command), Login::KeyOnly) => {
                    p.command { code { (command) } }
                    p.hint { "Run this on the computer that holds your SSH key." }
                }
                (Some(command), _) => {
                    // A name that breaks at a hyphen is easily mistyped, so a long one is set smaller.
                    dl.command style={ "--length:" (command.len()) } {
                        @if let Some(url) = attendee.url() { dt { "Browser" } dd { code { (url) } } }
                        dt { "SSH" } dd { code { (command) } }
                        (password(login))
                    }
                    p.hint { (password_hint(attendee)) }
                }
                (None, login) => {
                    @if let Login::KeyOnly = login {
                        p.command.blank { code { (xr::ssh_command("")) } }
                    } @else {
                        dl.command.blank {
                            dt { "SSH" } dd { code { (xr::ssh_command("")) } }
                            (password(login))
                        }
                    }
                    p.hint { (why_no_address(attendee)) " Ask your trainer." }
                }
            }
            (list(attendee, &terms))
            @if let Some(note) = note { p.note { (note) } }
        }
    }
}

/// It holds the URL and not the password, as a phone keeps what it has scanned.
fn qr_code(url: &str) -> Option<Markup> {
    let code = QrCode::with_error_correction_level(url, EcLevel::L).ok()?;
    let mut renderer = code.render::<svg::Color>();
    // The card's own margin is the quiet zone.
    let image = renderer.quiet_zone(false).module_dimensions(1, 1).build();
    // A page has no place for the XML declaration.
    Some(PreEscaped(image.get(image.find("<svg")?..)?.into()))
}

fn list(attendee: &Attendee, terms: &Terms) -> Markup {
    let ports = terms.ports(attendee.view.destination(), attendee.view.url.is_some());
    html! {
        dl.terms {
            @if !ports.is_empty() { dt { "Ports" } dd { @for it in ports { code { (it) } " " } } }
            @if let Some(hours) = &terms.hours { dt { "Hours" } dd { (hours) } }
            @if let Some(expiry) = &terms.expiry { dt { "Ends" } dd { (expiry) } }
        }
    }
}

fn password(login: &Login) -> Markup {
    html! {
        dt { "Password" }
        dd {
            @if let Some(password) = login.password() { code { (password) } }
            @else { "Ask your trainer." }
        }
    }
}

/// A box with a name may be warned of too, as Let's Encrypt cannot reach every box.
pub fn password_hint(attendee: &Attendee) -> &'static str {
    match attendee.view.url {
        Some(_) => {
            "If the browser shows a security warning, choose Advanced (Safari: Show Details), \
             then proceed to the site. SSH hides the password as you type."
        }
        None => "The password is hidden as you type.",
    }
}

/// A problem's message is for the trainer, and may name the AWS account.
pub fn why_no_address(attendee: &Attendee) -> String {
    if let Some(time) = attendee.view.disk_deleted_at() {
        return format!("Your box is retired, and its disk is kept until {time}.");
    }
    let why = match attendee.phase {
        _ if attendee.view.is_address_pending => "Your box does not have its lasting address yet.",
        Some(Phase::Stopping | Phase::Stopped) => "Your box is stopped.",
        Some(Phase::Expired) => "Your box has expired.",
        Some(Phase::Invalid) => "Your sign-up needs a correction.",
        Some(Phase::Retired) => "Your box is retired.",
        _ => "Your box has no address yet.",
    };
    why.into()
}
