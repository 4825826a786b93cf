//! `check`: logs in to each box, and reports what Ready cannot see.

mod print;
mod probe;

use std::time::{Duration, Instant};

use anyhow::Result;

use super::attendee::Attendee;
use super::boxes::{self, Outcomes, Selection, Wait};
use super::class::Class;
use super::diagnostics::Diagnostics;
use super::run::job::Job;
use super::ssh::Ssh;
use super::{duration, watch};
use crate::problem::Problems;
use probe::{Probe, Report, Setup};

const EXAMPLES: &str = "\
Examples:
  function-upbox check workshop
  function-upbox check workshop --wait --run 'docker info' -o json";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    boxes: Selection,

    /// First wait for boxes that are starting, and for their setup, terminal and editor
    #[arg(short, long)]
    wait: bool,

    /// A line for bash, which must succeed on each box too
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,

    /// How long to wait, and how long that command may take
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration::parse)]
    timeout: Duration,

    /// What to print
    #[arg(short = 'o', long, alias = "output", value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    /// A row for each box, then the last lines of each log that tells of a failure
    Text,
    /// The same for a script
    Json,
}

pub struct Check<'a> {
    pub ssh: &'a Ssh,
    /// How long to wait for what is still to come by itself.
    pub until: Option<Instant>,
    /// With its time-out.
    pub job: Option<(&'a Job, Duration)>,
    pub format: Format,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let (boxes, timeout) = (&options.boxes, options.timeout);
    let mut class = boxes.find()?;
    // A mistyped name is said before the wait.
    class.in_use(&boxes.who)?;
    if options.wait {
        let (kubectl, xr) = (boxes.kubectl(), class.xr.identity());
        // Each box that has not come up is named below.
        let unsaid = &mut Diagnostics::default();
        watch::until_up(
            || Ok(vec![Class::at(&kubectl, &xr)?]),
            timeout,
            watch::AFTER_A_REFUSAL,
            unsaid,
        )?;
        class = Class::at(&kubectl, &xr)?;
    }
    let job = options.run.clone().map(Job::Command);
    let check = Check {
        ssh: &boxes.ssh,
        until: Instant::now().checked_add(timeout).filter(|_| options.wait),
        job: job.as_ref().map(|it| (it, timeout)),
        format: options.format,
    };
    check.on(&class, &class.in_use(&boxes.who)?, diagnostics)
}

impl Check<'_> {
    pub fn on(
        &self,
        class: &Class,
        attendees: &[Attendee],
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        let (until, awaited) = (self.until, Report::awaited);
        // A user's own additional keys are the attendee's.
        let shared = class.set().unwrap_or(&class.xr).spec(&Problems::default());
        let keys = shared.additional_public_keys.ok().flatten();
        let trainer_keys = keys.unwrap_or_default().join("\n");
        let wait = Wait { until, awaited };
        let probe = |it: &Attendee| Ok(Probe::of(it, &trainer_keys));
        let outcomes = boxes::with_jobs(attendees, self.ssh, &wait, probe, |to, probe| {
            probe.on(to, self.ssh, self.job)
        })?;
        let passed = outcomes.iter().flat_map(|it| &it.1);
        let passed = boxes::tally(
            passed.filter(|it| it.failures().is_empty()).count(),
            attendees,
        );
        let text = match self.format {
            Format::Text => format!("{}The check passed on {passed}.\n", print::text(&outcomes)),
            Format::Json => print::json(&outcomes)?,
        };
        name_failures(outcomes, diagnostics);
        Ok(text)
    }
}

fn name_failures(outcomes: Outcomes<Report>, diagnostics: &mut Diagnostics) {
    let reports = boxes::name_missed(outcomes, diagnostics);
    let failures = (reports.iter()).flat_map(|(attendee, it)| {
        it.failures()
            .into_iter()
            .map(|it| (attendee.user, it.message))
    });
    boxes::name_errors(failures, diagnostics);
    if let Some(users) = boxes::users_where(&reports, |it| it.setup == Setup::Outdated) {
        diagnostics.warning(format_args!(
            "{users}: the box has not run the present bootScript; `function-upbox run SET --boot-script` runs it"
        ));
    }
}
