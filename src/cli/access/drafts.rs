//! A draft of a mail for each attendee, with their card alone. Nothing is sent.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;

use super::text;
use crate::cli::attendee::{Attendee, Key};
use crate::cli::console::count;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::escape::one_line;
use crate::cli::login::Login;
use crate::cli::{boxes, save};

/// The header with which a mail program opens the file as a draft.
pub const UNSENT: &str = "X-Unsent";

pub fn write(
    cards: &[(&Attendee, &Login)],
    note: Option<&str>,
    folder: &Path,
    file_names: &BTreeMap<Key, String>,
    diagnostics: &mut Diagnostics,
) -> Result<String> {
    save::make_folder(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let (mut written, mut warnings) = (0_usize, Vec::new());
    for &(attendee, login) in cards {
        let path = file_names
            .get(&attendee.key())
            .map(|it| folder.join(format!("{it}.eml")));
        let is_whole = attendee.view.destination().is_some() && login.why_missing().is_none();
        let Some(path) = path.as_ref().filter(|_| is_whole) else {
            // An earlier draft has an address or a password that no longer holds.
            _ = path.map(fs::remove_file);
            warnings.push((
                attendee.user,
                "no draft, as the card lacks its address or its password",
            ));
            continue;
        };
        let mut mail = MessageBuilder::new().header(UNSENT, Raw::new("1"));
        match attendee
            .email()
            .map(str::trim)
            .filter(|it| is_one_address(it))
        {
            Some(email) => {
                mail = mail.to((
                    one_line(attendee.display_name().unwrap_or(attendee.user)),
                    email.to_owned(),
                ))
            }
            None => warnings.push((
                attendee.user,
                "the draft has no recipient, as email is not one address",
            )),
        }
        let mail = mail
            .subject(text::title(attendee))
            .text_body(text::card(attendee, login, note));
        save::private(path, &mail.write_to_string()?)?;
        written = written.saturating_add(1);
    }
    for (users, warning) in boxes::grouped(warnings) {
        diagnostics.warning(format_args!("{users}: {warning}"));
    }
    Ok(format!(
        "Wrote {} to {}. Nothing is sent.\n",
        count(written, ["draft", "drafts"]),
        folder.display()
    ))
}

/// An attendee typed it, and a second address or header in it would send their password elsewhere.
fn is_one_address(email: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|it| it.is_alphanumeric() || ".+-_'%=".contains(it))
    };
    email
        .split_once('@')
        .is_some_and(|(user, domain)| is_plain(user) && is_plain(domain))
}
