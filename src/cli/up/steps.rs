//! What `up` does on the boxes, once the cluster has them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::cli::attendee::{Attendee, Who};
use crate::cli::check::{Check, Format};
use crate::cli::class::Class;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::kubectl::Kubectl;
use crate::cli::object::Identity;
use crate::cli::run::boot_script::{self, Where};
use crate::cli::run::job::Ran;
use crate::cli::ssh::Ssh;
use crate::cli::{boxes, console, sync};
use crate::problem::Reason::{ResetRequired, SyncRequired};
use crate::spec::Parameter;
use crate::status::Phase;

pub struct Steps<'a> {
    pub kubectl: &'a Kubectl,
    pub ssh: &'a Ssh,
    pub timeout: Duration,
    pub runs_boot_script: bool,
}

/// Whether `up` can log in to a box, and if not, whether that is as the class file has it.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Open,
    Asleep,
    /// And it needs a `sync`.
    AsleepAndBehind,
    NoTrainerKey,
}

impl Steps<'_> {
    pub fn take(&self, xr: &Identity, diagnostics: &mut Diagnostics) -> Result<()> {
        let (kubectl, ssh, timeout) = (self.kubectl, self.ssh, self.timeout);
        let until = Instant::now().checked_add(timeout);
        let class = sync::once_passed_on(|| Class::at(kubectl, xr))?;
        let mut running = class.in_use(&Who::default())?;
        self.name_passed_over(&running, diagnostics);
        // The check names those that are open and do not run.
        running.retain(|it| self.reach(it) == Reach::Open && it.view.phase == Phase::Running);
        let synced = sync::on(&class, &running, kubectl, ssh, until, diagnostics)?;
        if self.runs_boot_script {
            console::say("Running the bootScript where it has not ended well.");
            // Elsewhere it would lack its variables.
            running.retain(|it| synced.contains(it.user));
            let outcomes =
                boot_script::on(&running, &kubectl.target, ssh, timeout, Where::WhereNeeded)?;
            let outcomes = outcomes
                .into_iter()
                .map(|(who, it)| (who, it.and_then(Ran::into_result).context("bootScript")));
            boxes::name_missed(outcomes.collect(), diagnostics);
        }

        let class = Class::at(kubectl, xr)?;
        let mut attendees = class.in_use(&Who::default())?;
        attendees.retain(|it| self.reach(it) == Reach::Open);
        if attendees.is_empty() {
            return Ok(());
        }
        let check = Check {
            ssh,
            until,
            job: None,
            format: Format::Text,
        };
        console::print(&check.on(&class, &attendees, diagnostics)?)
    }

    fn name_passed_over(&self, attendees: &[Attendee], diagnostics: &mut Diagnostics) {
        let reaches = Vec::from_iter(attendees.iter().map(|it| (it, self.reach(it))));
        let users = |reach| boxes::users_where(&reaches, |&it| it == reach);
        if let Some(users) = users(Reach::Asleep) {
            diagnostics.note(format_args!("{users}: not checked, as the box is off"));
        }
        if let Some(users) = users(Reach::AsleepAndBehind) {
            diagnostics.error(format_args!(
                "{users}: the box is off, and lacks its new keys, variables, password or script; run the command again when it is on"
            ));
        }
        if let Some(users) = users(Reach::NoTrainerKey) {
            diagnostics.warning(format_args!(
                "{users}: not synced or checked, as additionalPublicKeys has no key of yours to log in with"
            ));
        }
    }

    fn reach(&self, attendee: &Attendee) -> Reach {
        let is_installed = |it: Parameter| {
            it.can_be_synced() || (self.runs_boot_script && it == Parameter::BootScript)
        };
        let is_behind = attendee.has_problem(SyncRequired, |_| true)
            || attendee.has_problem(ResetRequired, |it| it.is_none_or(is_installed));
        match attendee.view.phase {
            Phase::Stopping | Phase::Stopped if is_behind => Reach::AsleepAndBehind,
            Phase::Stopping | Phase::Stopped | Phase::Expired => Reach::Asleep,
            Phase::Running if !self.ssh.keys.may_reach(attendee) => Reach::NoTrainerKey,
            _ => Reach::Open,
        }
    }
}
