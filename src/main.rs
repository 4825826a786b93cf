use std::env;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use function_upbox::{cli, server};

/// `kubectl upbox` runs the program of this name.
const PLUGIN: &str = "kubectl-upbox";
/// And this one when Tab is pressed after it.
const COMPLETER: &str = "kubectl_complete-upbox";

#[derive(Debug, Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
#[command(after_help = "With no command, it serves the function to Crossplane.")]
struct Arguments {
    #[command(subcommand)]
    command: Option<cli::Command>,

    #[command(flatten)]
    server: server::Options,
}

fn main() -> anyhow::Result<ExitCode> {
    let program = env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_stem().unwrap_or_default();
    if name.eq_ignore_ascii_case(COMPLETER) {
        return cli::answer_kubectl(plugin()).map(|()| ExitCode::SUCCESS);
    }
    if name.eq_ignore_ascii_case(PLUGIN) {
        let command = cli::Command::from_arg_matches(&plugin().get_matches())?;
        return Ok(command.run(plugin()));
    }
    let arguments = Arguments::parse();
    match arguments.command {
        Some(command) => Ok(command.run(Arguments::command())),
        None => server::run(arguments.server).map(|()| ExitCode::SUCCESS),
    }
}

/// The commands without the server, and with the name that is typed in their help.
fn plugin() -> clap::Command {
    const TYPED: &str = "kubectl upbox";
    let program = cli::Command::augment_subcommands(clap::Command::new(PLUGIN));
    program
        .bin_name(TYPED)
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "Gives each workshop attendee an EC2 lab box, from the sign-up sheet to the last day",
        )
        .subcommand_required(true)
        .arg_required_else_help(true)
        .mut_subcommands(|command| {
            let examples = command.get_after_help().map(ToString::to_string);
            let command = match command.get_overridden_usage().map(ToString::to_string) {
                Some(usage) => command.override_usage(usage.replace(env!("CARGO_PKG_NAME"), TYPED)),
                None => command,
            };
            command.after_help(
                examples
                    .unwrap_or_default()
                    .replace(env!("CARGO_PKG_NAME"), TYPED),
            )
        })
}
