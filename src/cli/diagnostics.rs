//! What a command says on standard error.

use std::borrow::Cow;
use std::fmt::Display;

use super::console;
use crate::problem::redact;

/// Few words are as long, and a key's lines are longer.
const MIN_ENCODED_BYTES: usize = 24;

/// The exit status when there were errors, and the rest was done.
const HAS_PROBLEMS: u8 = 1;
/// The exit status when the command could not do its job at all. clap uses it for bad arguments.
pub const FAILED: u8 = 2;
/// The exit status when an apply would lose or retire a disk, a stable address or a password.
pub const HAS_A_LOSS: u8 = 3;

/// Errors, warnings and notes, one a line. Only an error changes the exit status.
#[derive(Debug, Default)]
pub struct Diagnostics {
    lines: Vec<String>,
    errors: usize,
    status: Option<u8>,
}

impl Diagnostics {
    pub fn error(&mut self, message: impl Display) {
        self.errors = self.errors.saturating_add(1);
        self.lines.push(format!("error: {message}"));
    }

    pub fn warning(&mut self, message: impl Display) {
        self.lines.push(format!("warning: {message}"));
    }

    pub fn note(&mut self, message: impl Display) {
        self.lines.push(format!("note: {message}"));
    }

    /// How many there have been.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// This status wins over that of the errors.
    pub fn exit_with(&mut self, status: u8) {
        self.status = Some(status);
    }

    pub fn status(&self) -> u8 {
        let of_errors = if self.errors > 0 { HAS_PROBLEMS } else { 0 };
        self.status.unwrap_or(of_errors)
    }

    /// Prints the lines that are not yet printed.
    pub fn print(&mut self) {
        self.lines.drain(..).for_each(|it| console::say(&it));
    }
}

/// The start of a cell, in quotes.
pub fn excerpt(text: &str) -> String {
    format!("\"{}\"", quotable(text))
}

/// The start of a cell. Any cell may hold a pasted private key.
pub fn quotable(text: &str) -> Cow<'_, str> {
    let mut runs = text.split(|c| !redact::is_base64(c));
    // A line from the middle of a key bears no mark of one.
    if !redact::holds_private_key(text) && runs.any(|run| run.len() >= MIN_ENCODED_BYTES) {
        return "(encoded text)".into();
    }
    redact::name(text)
}
