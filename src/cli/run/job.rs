//! What `run` and `check --run` do on one box.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::cli::escape;
use crate::cli::ssh::{Destination, Session, Ssh};

#[derive(Debug)]
pub enum Job {
    /// For bash.
    Command(String),
    Script(String),
}

/// How it went on a box that was reached.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ran {
    /// Why it counts as failed, such as `exit status 3`.
    pub failure: Option<String>,
    /// Fit for a terminal.
    pub output: String,
}

/// One word is a whole line for the shell, and several stay as they are split.
pub fn command_line(words: &[String]) -> Result<String> {
    match words {
        [line] => Ok(line.clone()),
        _ => shlex::try_join(words.iter().map(String::as_str)).context("the command holds a NUL"),
    }
}

impl Job {
    pub fn on(&self, to: &Destination, ssh: &Ssh, as_root: bool, timeout: Duration) -> Result<Ran> {
        let (command, script) = match self {
            Self::Command(line) => (&**line, ""),
            Self::Script(text) => ("", &**text),
        };
        let variables = [
            ("about", &*to.whereabouts.exports()),
            ("command", command),
            ("script", script),
            ("sudo", if as_root { "sudo -nEH" } else { "" }),
        ];
        let mut session = ssh.open(to, timeout)?;
        session.start(&variables, include_str!("command.sh"))?;
        Ok(Ran::in_session(&mut session))
    }
}

impl Ran {
    pub fn in_session(session: &mut Session) -> Self {
        let failure = match session.status() {
            Ok(0) => None,
            Ok(status) => Some(format!("exit status {status}")),
            Err(error) => Some(format!("{error:#}")),
        };
        let output = escape::printed(&session.output());
        Self { failure, output }
    }
}
