//! `sync`: installs a live class's present keys and variables, over the trainer's own ssh login.

mod edits;
mod install;
mod wanted;

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::attendee::Who;
use super::diagnostics::Diagnostics;
use super::kubectl::{self, Kubectl, Target, Wording};
use super::ssh::Ssh;
use super::{class, parallel};
use crate::aws::Role;
use crate::problem::redact;
use crate::status::Phase;
use crate::xr::{Kind, annotation};
use install::Installed;
use wanted::Job;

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

    #[command(flatten)]
    who: Who,

    #[command(flatten)]
    ssh: Ssh,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    options.ssh.check()?;
    let kubectl = Kubectl::new(&options.target, WORDING);
    let class = edits::once_passed_on(&kubectl, &options.name)?;
    let roles = [Role::Instance, Role::KeyPair];
    let resources = class::resources_in(&kubectl, class.xr.scope(), &roles, &[])?;
    let mut by_owner = HashMap::<_, Vec<_>>::new();
    for resource in &resources {
        by_owner.entry(resource.owner()).or_default().push(resource);
    }

    let mut attendees = class.attendees();
    options.who.narrow(&mut attendees)?;
    attendees.retain(|it| !matches!(it.view.phase, Phase::Retired | Phase::Deleting));
    attendees.retain(|it| it.view.retired_by_set().is_none());
    let mut failures = edits::refused(&class, &attendees);
    attendees.retain(|it| it.source.is(Kind::Upbox));
    let mut jobs = Vec::new();
    for attendee in &attendees {
        let resources = by_owner.get(&Some(attendee.source.identity()));
        match Job::of(attendee, resources.map_or(&[], |it| it), &kubectl) {
            Ok(job) => jobs.push(job),
            Err(error) => failures.push((attendee.user.into(), error)),
        }
    }
    let (mut synced, mut overridden) = (0_usize, Vec::new());
    let outcomes = parallel::map(&jobs, options.ssh.parallel, "boxes", |job| {
        finish(job, options)
    })?;
    for (job, outcome) in outcomes {
        synced = synced.saturating_add(outcome.is_ok().into());
        match outcome {
            Ok(Installed::Whole) => {}
            Ok(Installed::Overridden) => overridden.push(job.user),
            Err(error) => failures.push((job.user.into(), error)),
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
    Ok(match attendees.len() {
        1 => format!("Synced {synced} of 1 box.\n"),
        total => format!("Synced {synced} of {total} boxes.\n"),
    })
}

fn finish(job: &Job, options: &Options) -> Result<Installed> {
    let installed = install::on(job, &options.ssh)?;
    let key = annotation::synced(job.destination.instance_id);
    let receipt = format!("{key}={}", job.wanted.receipt);
    kubectl::annotate(&options.target, &job.upbox, &receipt).context(
        "the box has the new keys and variables, but goes on reporting that it lacks them",
    )?;
    Ok(installed)
}
