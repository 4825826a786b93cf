//! What `run` and `check --run` do on one box.

use std::env;
use std::ffi::OsStr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::escape;
use crate::cli::ssh::{Destination, Session, Ssh};
use crate::problem::redact;

const MAX_QUOTED_CHARS: usize = 100;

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
    if let [line] = words {
        return Ok(line.clone());
    }
    // In `run SET tail -n 5 log`, -n has been taken for the namespace.
    let typed = Vec::from_iter(env::args_os().rev().take(words.len()));
    ensure!(
        typed.iter().rev().eq(words.iter().map(OsStr::new)),
        "a flag among the command's words could be this command's or that one's; put the command in quotes, or last and after --"
    );
    shlex::try_join(words.iter().map(String::as_str)).context("the command holds a NUL")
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
    /// For a caller that shows no output but its last line, and that only after a failure.
    pub fn into_result(self) -> Result<()> {
        match (self.failure, self.output.lines().last()) {
            (None, _) => Ok(()),
            (Some(failure), Some(last)) => {
                bail!("{failure}: {}", redact::shorten(last, MAX_QUOTED_CHARS))
            }
            (Some(failure), None) => bail!(failure),
        }
    }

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
