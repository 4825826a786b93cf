//! What a command says on standard error.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use super::escape::one_line;
use crate::problem::redact;

/// Few words are as long, and a key's lines are longer.
const MIN_ENCODED_BYTES: usize = 24;

/// Errors, warnings and notes, one a line. Only an error changes the exit status.
#[derive(Debug, Default)]
pub struct Diagnostics {
    lines: Vec<String>,
    has_errors: bool,
}

impl Diagnostics {
    pub fn error(&mut self, message: impl Display) {
        self.has_errors = true;
        self.lines.push(format!("error: {message}"));
    }

    pub fn warning(&mut self, message: impl Display) {
        self.lines.push(format!("warning: {message}"));
    }

    pub fn note(&mut self, message: impl Display) {
        self.lines.push(format!("note: {message}"));
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    pub fn print(&self) {
        let mut stderr = io::stderr().lock();
        for line in &self.lines {
            // With standard error closed, the exit status is all that is left to speak.
            let _ = writeln!(stderr, "{}", one_line(line));
        }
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
