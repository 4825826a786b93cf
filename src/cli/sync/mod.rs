//! `sync`: installs a live class's present keys, variables and new passwords, over the trainer's own ssh login.

mod edits;
mod install;
mod wanted;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use anyhow::{Context, Result};

use super::attendee::Attendee;
use super::boxes::{self, Selection, Wait};
use super::class::{self, Class};
use super::diagnostics::Diagnostics;
use super::kubectl::{self, Kubectl, Wording};
use super::ssh::Ssh;
use crate::aws::Role;
use crate::xr::Kind;
use install::Installed;
use wanted::Job;

pub use edits::{TIME_TO_PASS_ON, once_passed_on};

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
    #[command(flatten)]
    boxes: Selection,
}

pub fn run(Options { boxes }: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    boxes.ssh.keys.check()?;
    let kubectl = Kubectl::new(&boxes.target, WORDING);
    let class = once_passed_on(|| Class::find(&kubectl, &boxes.name))?;
    let mut attendees = class.in_use(&boxes.who)?;
    for (user, error) in edits::refused(&class, &attendees) {
        diagnostics.error(format_args!("{user}: {error:#}"));
    }
    attendees.retain(|it| it.source.is(Kind::Upbox));
    let synced = on(&class, &attendees, &kubectl, &boxes.ssh, None, diagnostics)?;
    Ok(format!(
        "Synced {}.\n",
        boxes::tally(synced.len(), &attendees)
    ))
}

/// Returns the users whose boxes it has updated. It waits `until` then for those that are booting.
pub fn on(
    class: &Class,
    attendees: &[Attendee],
    kubectl: &Kubectl,
    ssh: &Ssh,
    until: Option<Instant>,
    diagnostics: &mut Diagnostics,
) -> Result<HashSet<String>> {
    let roles = [Role::Instance, Role::KeyPair];
    let resources = class::resources_in(kubectl, class.xr.scope(), &roles, &[])?;
    let mut by_owner = HashMap::<_, Vec<_>>::new();
    for resource in &resources {
        by_owner.entry(resource.owner()).or_default().push(resource);
    }
    let job = |attendee: &Attendee| {
        let resources = by_owner.get(&Some(attendee.source.identity()));
        Job::of(attendee, resources.map_or(&[], |it| it), kubectl)
    };
    let target = &kubectl.target;
    let outcomes = boxes::with_jobs(attendees, ssh, &Wait::for_boot(until), job, |to, job| {
        let installed = install::on(to, job, ssh)?;
        if !job.receipts.is_empty() {
            kubectl::annotate(target, &to.upbox, &job.receipts)
                .context("the box is updated, but goes on reporting that it is not")?;
        }
        Ok(installed)
    })?;

    let synced = boxes::name_missed(outcomes, diagnostics);
    if let Some(users) = boxes::users_where(&synced, |it| matches!(it, Installed::Overridden)) {
        diagnostics.warning(format_args!(
            "{users}: a line in .bashrc or .zshrc exports one of the variables too, and wins; \
             take it out unless it is meant to"
        ));
    }
    Ok(synced.iter().map(|it| it.0.user.into()).collect())
}
