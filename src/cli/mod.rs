//! The commands, and the parts that they share.

mod access;
mod attendee;
mod aws;
mod boxes;
mod check;
mod class;
mod class_file;
mod collect;
mod column;
mod completions;
mod console;
mod diagnostics;
mod doctor;
mod dry_run;
mod duration;
mod end;
mod escape;
mod extend;
mod fold;
mod kubectl;
mod list;
mod login;
mod network;
mod new;
mod object;
mod parallel;
mod password;
mod plan;
mod policy;
mod push;
mod render;
mod reset;
mod roster;
mod run;
mod save;
mod shell;
mod source;
mod spreadsheet;
mod ssh;
mod sync;
mod up;
mod watch;
mod yaml;

use std::process::ExitCode;

use clap_complete::Shell;

use diagnostics::{Diagnostics, FAILED};

pub use completions::answer_kubectl;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print a commented class file to start from, with safe settings
    New(new::Options),
    /// Turn a sign-up sheet or a folder of .pub files into an UpboxSet's users
    Roster(Box<roster::Options>),
    /// Plan and apply a class file, wait for its boxes, give them their keys and variables, and check them
    Up(up::Options),
    /// Show who is up, where, and what is wrong; or print the attendees' cards
    Access(access::Options),
    /// Log in to each box, and report its setup, its terminal and editor, its disk and its last login
    Check(check::Options),
    /// Open a shell on one attendee's box, or run a command there
    Ssh(shell::Options),
    /// Run a command, a script or the class's bootScript on every box
    Run(run::Options),
    /// Copy files to every box
    Push(push::Options),
    /// Copy files from every box, into a folder for each attendee
    Collect(collect::Options),
    /// Keep the boxes on for longer, by an edit of the class file
    Extend(extend::Options),
    /// Give an attendee a blank box, by an edit of the class file
    Reset(reset::Options),
    /// Give an attendee a new password, in place of one that was lost or seen
    Password(password::Options),
    /// Delete a class with all its disks, and wait until they are gone
    End(end::Options),
    /// List the classes, with what runs and what is still billed
    List(list::Options),
    /// Say what applying a file would do to each attendee's box, and exit 3 if a disk, a stable address or a password would go
    Plan(plan::Options),
    /// Install a live class's present keys and variables over your own ssh login, with no restart
    Sync(sync::Options),
    /// Print the resources that an Upbox or UpboxSet composes, with no cluster
    Render(render::Options),
    /// Print a network for the boxes, or the objects that observe one that exists
    Network(network::Options),
    /// Check what a class needs of the cluster and of this computer, and say how to get it
    Doctor(doctor::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(function-upbox completions bash)")]
    Completions { shell: Shell },
}

impl Command {
    /// Runs the command. `program` is the whole command line's definition, for completions.
    pub fn run(self, program: clap::Command) -> ExitCode {
        let diagnostics = &mut Diagnostics::default();
        let print = match self {
            Self::Plan(_) => console::print_in_colour,
            _ => console::print,
        };
        let output = match self {
            Self::New(options) => new::run(&options, diagnostics),
            Self::Roster(options) => roster::run(&options, diagnostics),
            Self::Up(options) => up::run(&options, diagnostics),
            Self::Access(options) => access::run(&options, diagnostics),
            Self::Check(options) => check::run(&options, diagnostics),
            Self::Ssh(options) => shell::run(&options, diagnostics),
            Self::Run(options) => run::run(&options, diagnostics),
            Self::Push(options) => push::run(&options, diagnostics),
            Self::Collect(options) => collect::run(&options, diagnostics),
            Self::Extend(options) => extend::run(&options, diagnostics),
            Self::Reset(options) => reset::run(&options, diagnostics),
            Self::Password(options) => password::run(&options, diagnostics),
            Self::End(options) => end::run(&options, diagnostics),
            Self::Plan(options) => plan::run(&options, diagnostics),
            Self::Sync(options) => sync::run(&options, diagnostics),
            Self::Render(options) => render::run(&options, diagnostics),
            Self::List(options) => list::run(&options, diagnostics),
            Self::Network(options) => network::run(&options),
            Self::Doctor(options) => doctor::run(&options, diagnostics),
            Self::Completions { shell } => completions::script(shell, program),
        };
        if let Err(error) = output.and_then(|text| print(&text)) {
            diagnostics.error(format_args!("{error:#}"));
            diagnostics.exit_with(FAILED);
        }
        // Last, so that the output does not scroll them away.
        diagnostics.print();
        diagnostics.status().into()
    }
}
