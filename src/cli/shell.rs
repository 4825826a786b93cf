//! `ssh`: a shell or a command on one attendee's box.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::process::Stdio;
use std::thread;

use anyhow::{Context, Result, ensure};

use super::attendee::Attendee;
use super::boxes::OneBox;
use super::class::Class;
use super::diagnostics::Diagnostics;
use super::escape;
use super::kubectl::{Kubectl, Wording};
use super::run::job::command_line;
use super::ssh::Destination;
use crate::first_boot::TERMINAL_SOCKET;

/// What ssh itself gives when the connection fails.
const CUT_OFF: u8 = 255;
const MAX_LINE_BYTES: u64 = 64 << 10;

const EXAMPLES: &str = "\
Examples:
  function-upbox ssh workshop user-02
  function-upbox ssh workshop user-02 --attach
  function-upbox ssh workshop user-02@example.org -- tail -n 20 lab/build.log

The exit status is the command's.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, disable_help_flag = true)]
pub struct Options {
    #[command(flatten)]
    upbox: OneBox,

    /// One line for the shell, or a program and its arguments after -- [default: a shell]
    command: Vec<String>,

    /// Give the command your terminal, as a full-screen program needs
    #[arg(short, long)]
    tty: bool,

    /// Join the attendee's browser terminal, which tells them so; Ctrl+D leaves it
    #[arg(long, conflicts_with = "command")]
    attach: bool,

    /// Print help
    // With no -h, so that `df -h` is refused and does not print this.
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let OneBox {
        name, target, keys, ..
    } = &options.upbox;
    let command = (!options.command.is_empty()).then(|| command_line(&options.command));
    let command = command.transpose()?;
    keys.check()?;
    let class = Class::find(&Kubectl::new(target, Wording::USUAL), name)?;
    let attendee = &options.upbox.attendee(&class)?;
    let is_interactive = options.tty || command.is_none();
    let command = match options.attach {
        true => Some(attach_command(attendee)?),
        false => command,
    };
    let flags = [if is_interactive && io::stdin().is_terminal() {
        "-t"
    } else {
        "-T"
    }];
    let ssh = Destination::of(attendee).and_then(|to| keys.checked_command(&to, &flags));
    let mut ssh = ssh.with_context(|| attendee.user.to_owned())?;
    ssh.args(command.iter().flat_map(|it| ["--", it]));
    // A file or a pipe gets the bytes as they are.
    let output = |is_terminal| match is_terminal && !is_interactive {
        true => Stdio::piped(),
        false => Stdio::inherit(),
    };
    ssh.stdout(output(io::stdout().is_terminal()));
    ssh.stderr(output(io::stderr().is_terminal()));
    let mut ssh = ssh.spawn().context("cannot run ssh")?;
    thread::scope(|scope| {
        let stderr = ssh.stderr.take();
        scope.spawn(|| stderr.map(|it| copy_as_text(it, io::stderr())));
        ssh.stdout.take().map(|it| copy_as_text(it, io::stdout()))
    });
    let status = ssh.wait()?.code().and_then(|it| it.try_into().ok());
    diagnostics.exit_with(status.unwrap_or(CUT_OFF));
    Ok(String::new())
}

fn attach_command(attendee: &Attendee) -> Result<String> {
    ensure!(
        attendee.spec.wants_terminal() != Ok(false),
        "{} has no browser terminal to join; leave out --attach for a shell of your own",
        attendee.user
    );
    ensure!(
        io::stdin().is_terminal(),
        "--attach needs a terminal to show the session on"
    );
    let script = format!("socket={TERMINAL_SOCKET}\n{}", include_str!("attach.sh"));
    Ok(shlex::try_join(["/bin/bash", "-c", &script])?)
}

fn copy_as_text(from: impl Read, mut to: impl Write) -> io::Result<()> {
    let (mut from, mut line) = (BufReader::new(from), Vec::new());
    while (from.by_ref().take(MAX_LINE_BYTES)).read_until(b'\n', &mut line)? > 0 {
        to.write_all(escape::printed(&String::from_utf8_lossy(&line)).as_bytes())?;
        line.clear();
    }
    to.flush()
}
