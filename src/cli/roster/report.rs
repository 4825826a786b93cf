//! What is said of each row: on standard error, in the summary, and in the list of whom to chase.

use std::collections::BTreeMap;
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
    fates: BTreeMap<Place, Fate>,
}

/// What became of a row. Of two, the later here counts: a user may be added in spite of a bad key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Unchanged,
    /// It is not an attendee's, or not their last. That is no error.
    LeftOut,
    Refused,
    Changed,
    Added,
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
            fates: BTreeMap::new(),
        }
    }

    pub fn count(&mut self, place: &Place, fate: Fate) {
        let counted = self.fates.entry(place.clone()).or_insert(fate);
        *counted = fate.max(*counted);
    }

    pub fn leave_out(&mut self, place: &Place, name: &str, reason: impl Display) {
        self.say(
            place,
            Level::Warning,
            name,
            format_args!("left out: {reason}"),
        );
        self.count(place, Fate::LeftOut);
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

    pub fn is_empty(&self) -> bool {
        self.fates.is_empty()
    }

    /// The name and the email of each person who is to be chased.
    pub fn chased(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.rejects.iter()).map(|(_, [name, email, _])| (name.as_str(), email.as_str()))
    }

    pub fn summary(&self) -> String {
        let [added, changed, unchanged, left_out, refused] = [
            Fate::Added,
            Fate::Changed,
            Fate::Unchanged,
            Fate::LeftOut,
            Fate::Refused,
        ]
        .map(|fate| self.fates.values().filter(|it| **it == fate).count());
        format!(
            "{added} added, {changed} changed, {unchanged} unchanged, {left_out} left out, {refused} refused, {} in all.",
            self.fates.len()
        )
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
        if level == Level::Error {
            self.count(place, Fate::Refused);
        }
    }
}
