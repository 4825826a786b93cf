//! The commands: `new`, `roster`, `render`, `plan`, `access` and `sync`.

mod access;
mod attendee;
mod class;
mod class_file;
mod column;
mod diagnostics;
mod dry_run;
mod escape;
mod fold;
mod kubectl;
mod login;
mod new;
mod object;
mod parallel;
mod plan;
mod render;
mod roster;
mod save;
mod source;
mod spreadsheet;
mod ssh;
mod sync;
mod yaml;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::Shell;

use diagnostics::Diagnostics;

/// The exit status when the input has problems, and what could be printed was.
const HAS_PROBLEMS: u8 = 1;
/// The exit status when there is nothing to print. clap uses it for bad arguments.
const FAILED: u8 = 2;
/// The exit status when `plan` finds that a disk would be lost or retired, or a stable address released.
const HAS_A_LOSS: u8 = 3;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print a commented class file to start from, with safe settings
    New(new::Options),
    /// Turn a sign-up sheet or a folder of .pub files into an UpboxSet's users
    Roster(roster::Options),
    /// Say what applying a file would do to each attendee's box, and exit 3 if a disk, a stable address or a password would go
    Plan(plan::Options),
    /// Print the resources that an Upbox or UpboxSet composes, with no cluster
    Render(render::Options),
    /// Show who is up, where, and what is wrong; or print the attendees' cards
    Access(access::Options),
    /// Install a live class's present keys and variables over your own ssh login, with no restart
    Sync(sync::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(function-upbox completions bash)")]
    Completions { shell: Shell },
}

impl Command {
    /// Runs the command. `program` is the whole command line's definition, for completions.
    pub fn run(self, program: clap::Command) -> ExitCode {
        let mut diagnostics = Diagnostics::default();
        let mut has_a_loss = false;
        let out: Box<dyn Write> = match self {
            // This one takes the colours out again unless it is a terminal.
            Self::Plan(_) => Box::new(anstream::stdout()),
            _ => Box::new(io::stdout()),
        };
        let output = match self {
            Self::Plan(options) => plan::run(&options, &mut diagnostics).map(|plan| {
                has_a_loss = plan.has_a_loss;
                plan.text
            }),
            Self::Render(options) => render::run(&options, &mut diagnostics),
            Self::Roster(options) => roster::run(&options, &mut diagnostics),
            Self::Access(options) => access::run(&options, &mut diagnostics),
            Self::Sync(options) => sync::run(&options, &mut diagnostics),
            Self::New(options) => new::run(&options, &mut diagnostics),
            Self::Completions { shell } => completions(shell, program),
        };
        let status = match output.and_then(|text| print(&text, out)) {
            Ok(()) if has_a_loss => ExitCode::from(HAS_A_LOSS),
            Ok(()) if diagnostics.has_errors() => ExitCode::from(HAS_PROBLEMS),
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                diagnostics.error(format_args!("{error:#}"));
                ExitCode::from(FAILED)
            }
        };
        // Last, so that the output does not scroll them away.
        diagnostics.print();
        status
    }
}

fn completions(shell: Shell, mut program: clap::Command) -> Result<String> {
    let name = program.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, &name, &mut script);
    // clap_complete 4.6 spells a hyphen in the program's name in two ways
    // in a bash script, which then completes nothing after a command.
    let [stray, right] = ["__subcmd__", "__"].map(|it| name.replace('-', it));
    Ok(String::from_utf8(script)?.replace(&stray, &right))
}

fn print(text: &str, mut out: impl Write) -> Result<()> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}
