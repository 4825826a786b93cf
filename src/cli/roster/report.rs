//! What is said of each sign-up: on standard error, and in the list of whom to chase.

use std::fmt::Display;

use anyhow::Result;

use super::sign_up::{Place, SignUp};
use crate::cli::diagnostics::{Diagnostics, excerpt, quotable};
use crate::cli::spreadsheet;

const HEADER: [&str; 4] = ["name", "email", "reason", "place"];

pub struct Report<'d> {
    /// For what is about no single sign-up.
    pub diagnostics: &'d mut Diagnostics,
    lines: Vec<(Place, Level, String)>,
    rejects: Vec<(Place, [String; 3])>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    Warning,
    Error,
}

impl<'d> Report<'d> {
    pub fn new(diagnostics: &'d mut Diagnostics) -> Self {
        Self {
            diagnostics,
            lines: Vec::new(),
            rejects: Vec::new(),
        }
    }

    pub fn warn(&mut self, sign_up: &SignUp, message: impl Display) {
        self.say(&sign_up.place, Level::Warning, &sign_up.name, message);
    }

    pub fn reject(&mut self, sign_up: &SignUp, reason: impl Display) {
        self.say(&sign_up.place, Level::Error, &sign_up.name, &reason);
        self.chase(sign_up, reason);
    }

    /// For a row whose cells may have moved, so that a message cannot say whose it is.
    pub fn reject_unnamed(&mut self, sign_up: &SignUp, reason: &str) {
        self.say(&sign_up.place, Level::Error, "", reason);
        self.chase(sign_up, reason);
    }

    /// For what could not be read as a sign-up at all.
    pub fn reject_place(&mut self, place: &Place, reason: &str) {
        self.say(place, Level::Error, "", reason);
        self.rejects
            .push((place.clone(), ["", "", reason].map(String::from)));
    }

    /// Lists a person without a word on standard error.
    pub fn chase(&mut self, sign_up: &SignUp, reason: impl Display) {
        let name = quotable(sign_up.own_name());
        let email = sign_up.email.clone().unwrap_or_default();
        self.rejects.push((
            sign_up.place.clone(),
            [name.into(), email, reason.to_string()],
        ));
    }

    pub fn has_rejects(&self) -> bool {
        !self.rejects.is_empty()
    }

    /// Hands the messages on in the order of the rows, and returns whom to chase as CSV.
    pub fn finish(mut self) -> Result<String> {
        self.lines.sort_by(|a, b| a.0.cmp(&b.0));
        for (_, level, line) in self.lines {
            match level {
                Level::Warning => self.diagnostics.warning(line),
                Level::Error => self.diagnostics.error(line),
            }
        }
        self.rejects.sort();
        let rows = self.rejects.into_iter();
        let rows = rows.map(|(place, [name, email, reason])| [name, email, reason, place.text]);
        // Without a BOM, Excel garbles each accent.
        Ok(format!("\u{feff}{}", spreadsheet::print(HEADER, rows)?))
    }

    fn say(&mut self, place: &Place, level: Level, name: &str, message: impl Display) {
        let line = match name {
            "" => format!("{place}: {message}"),
            name => format!("{place}: {}: {message}", excerpt(name)),
        };
        self.lines.push((place.clone(), level, line));
    }
}
