//! `run`: a command, a script or the class's `bootScript`, on every box.

pub mod boot_script;
pub mod job;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::boxes::{self, Outcomes, Selection};
use super::class::{self, Class};
use super::diagnostics::Diagnostics;
use super::escape::one_line;
use super::{duration, source, sync};
use crate::spec::Parameter::BootScript;
use boot_script::Where;
use job::{Job, Ran};

const EXAMPLES: &str = "\
Examples:
  function-upbox run workshop 'cd lab && git pull'
  function-upbox run workshop --user user-02 -- df -h
  function-upbox run workshop --sudo --script fix.sh
  function-upbox run workshop --boot-script";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, disable_help_flag = true)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
#[command(
    override_usage = "function-upbox run [OPTIONS] <SET> <COMMAND...|--script <FILE>|--boot-script>"
)]
pub struct Options {
    #[command(flatten)]
    boxes: Selection,

    /// One line for bash, or a program and its arguments after --
    #[arg(group = "what")]
    command: Vec<String>,

    /// Run this file; - is standard input
    #[arg(long, value_name = "FILE", group = "what")]
    script: Option<PathBuf>,

    /// Run the bootScript that the class has in the cluster now, as a first boot would
    #[arg(long, group = "what")]
    boot_script: bool,

    /// Run it as root
    #[arg(long, conflicts_with = "boot_script")]
    sudo: bool,

    /// How long it may take on each box, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration::parse)]
    timeout: Duration,

    /// Print help
    // With no -h, so that `df -h` is refused and does not print this.
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let (boxes, timeout) = (&options.boxes, options.timeout);
    let (who, target, ssh) = (&boxes.who, &boxes.target, &boxes.ssh);
    let job = options.job()?;
    let class = match job {
        Some(_) => boxes.find()?,
        None => with_its_last_edit(boxes)?,
    };
    let attendees = class.in_use(who)?;
    let outcomes = match job {
        Some(job) => boxes::on_each(&attendees, ssh, |to| job.on(to, ssh, options.sudo, timeout))?,
        None => boot_script::on(&attendees, target, ssh, timeout, Where::Everywhere)?,
    };
    let (text, succeeded) = report(outcomes, diagnostics);
    Ok(format!(
        "{text}Succeeded on {}.\n",
        boxes::tally(succeeded, &attendees)
    ))
}

impl Options {
    /// `None` for the `bootScript`, which is not the same for every box.
    fn job(&self) -> Result<Option<Job>> {
        Ok(match (&*self.command, &self.script, self.boot_script) {
            (words, None, false) => Some(Job::Command(job::command_line(words)?)),
            ([], Some(path), false) => Some(Job::Script(source::script(path)?)),
            ([], None, true) => None,
            ([file], None, true) => bail!(
                "--boot-script runs the script that the cluster has; for {file}, run `function-upbox up class.yaml --boot-script {file}`"
            ),
            _ => bail!("give a command, --script or --boot-script, and only one of them"),
        })
    }
}

/// The boxes must have the script that the trainer means, and not the one before.
fn with_its_last_edit(boxes: &Selection) -> Result<Class> {
    boxes.ssh.keys.check()?;
    let kubectl = boxes.kubectl();
    let class = sync::once_passed_on(|| Class::find(&kubectl, &boxes.name))?;
    let file = class::xr_in_file(&boxes.name)?;
    ensure!(
        file.is_none_or(|it| it.parameter(BootScript) == class.xr.parameter(BootScript)),
        "the cluster has another bootScript than {0}; apply it first, with `function-upbox up {0}`",
        boxes.name
    );
    Ok(class)
}

/// Each output once, under the names of all who gave it; and on how many boxes it succeeded.
fn report(outcomes: Outcomes<Ran>, diagnostics: &mut Diagnostics) -> (String, usize) {
    let ran = boxes::name_missed(outcomes, diagnostics);
    let failures = ran
        .iter()
        .filter_map(|(who, it)| Some((who.user, it.failure.as_ref()?)));
    boxes::name_errors(failures, diagnostics);
    let printed = ran.iter().filter(|it| !it.1.output.is_empty());
    let groups = boxes::grouped(printed.map(|(who, it)| (who.user, it)));
    let text = groups.into_iter().map(|(users, Ran { failure, output })| {
        let failure = failure.as_ref().map(|it| format!(" ({it})"));
        let heading = one_line(&format!("{users}{}:", failure.unwrap_or_default()));
        format!("{heading}\n{}\n", boxes::indented(output.lines()))
    });
    (
        text.collect(),
        ran.iter().filter(|it| it.1.failure.is_none()).count(),
    )
}
