//! `sync`: installs a live class's present keys and variables, over the trainer's own ssh login.

mod class;
mod install;
mod ssh;
mod wait;
mod wanted;

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::diagnostics::Diagnostics;
use super::kubectl::{self, Kubectl, Target, Wording};
use super::parallel;
use crate::problem::redact;
use crate::xr::annotation;
use class::Class;
use install::Installed;
use wanted::Job;

/// Each takes an ssh process or two. A jump host's sshd drops logins past ten at a time.
const DEFAULT_PARALLEL: u16 = 10;

const WORDING: Wording = Wording {
    if_missing: "install it",
    if_failed: "so nothing is installed",
};

const EXAMPLES: &str = "\
Examples:
  kubectl apply --server-side -f class.yaml && function-upbox sync workshop
  function-upbox sync workshop -n labs -i ~/.ssh/trainer";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The name of an UpboxSet in the cluster, or of one Upbox
    #[arg(value_name = "SET")]
    name: String,

    #[command(flatten)]
    target: Target,

    /// A private key to log in with, as for ssh; may be repeated
    #[arg(short, long, value_name = "FILE")]
    identity: Vec<PathBuf>,

    /// How many boxes to work on at a time
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL, value_parser = clap::value_parser!(u16).range(1..=200))]
    parallel: u16,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    ssh::check(&options.identity)?;
    let kubectl = Kubectl::new(&options.target, WORDING);
    let class = Class::read(&kubectl, &options.name)?;

    let mut failures = class.refused_entries();
    let mut jobs = Vec::new();
    for upbox in &class.boxes {
        match Job::of(upbox, &class, &kubectl) {
            Ok(job) => jobs.push(job),
            Err(error) => failures.push((class::whose(upbox).into(), error)),
        }
    }
    let (mut synced, mut overridden) = (0_usize, Vec::new());
    let outcomes = parallel::map(&jobs, options.parallel, "boxes", |job| finish(job, options))?;
    for (job, outcome) in outcomes {
        synced = synced.saturating_add(outcome.is_ok().into());
        match outcome {
            Ok(Installed::Whole) => {}
            Ok(Installed::Overridden) => overridden.push(&job.user),
            Err(error) => failures.push((job.user.clone(), error)),
        }
    }

    if !overridden.is_empty() {
        overridden.sort();
        diagnostics.warning(format_args!(
            "{}: a line in .bashrc or .zshrc exports one of the variables too, and wins; \
             take it out unless it is meant to",
            redact::names(&overridden)
        ));
    }
    failures.sort_by(|one, other| one.0.cmp(&other.0));
    for (user, error) in failures {
        diagnostics.error(format_args!("{user}: {error:#}"));
    }
    Ok(match class.boxes.len() {
        1 => format!("Synced {synced} of 1 box.\n"),
        total => format!("Synced {synced} of {total} boxes.\n"),
    })
}

fn finish(job: &Job, options: &Options) -> Result<Installed> {
    let installed = install::on(job, &options.identity)?;
    let receipt = (
        annotation::synced(&job.instance_id),
        job.wanted.receipt.to_string(),
    );
    kubectl::annotate(&options.target, &job.upbox, receipt).context(
        "the box has the new keys and variables, but goes on reporting that it lacks them",
    )?;
    Ok(installed)
}
