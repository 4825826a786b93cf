//! What `up` does on the boxes, once the cluster has them.

use std::time::Instant;

use anyhow::Result;

use crate::cli::attendee::{Attendee, Who};
use crate::cli::check::{Check, Format};
use crate::cli::class::Class;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::kubectl::Kubectl;
use crate::cli::object::Identity;
use crate::cli::run::boot_script::{self, Where};
use crate::cli::ssh::Ssh;
use crate::cli::{boxes, console, sync};
use crate::problem::Reason::{ResetRequired, SyncRequired};
use crate::problem::redact;
use crate::spec::Parameter;
use crate::status::Phase;

pub struct Steps<'a> {
    pub kubectl: &'a Kubectl,
    pub ssh: &'a Ssh,
    pub until: Option<Instant>,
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
        let (kubectl, ssh, until) = (self.kubectl, self.ssh, self.until);
        let class = sync::once_passed_on(|| Class::at(kubectl, xr))?;
        self.name_passed_over(&class, diagnostics)?;
        let mut running = self.with(Reach::Open, &class)?;
        // The check names the others.
        running.retain(|it| it.view.phase == Phase::Running);
        sync::on(&class, &running, kubectl, ssh, until, diagnostics)?;
        if self.runs_boot_script {
            console::say("Running the bootScript where it has not ended well.");
            let timeout = until.map(|it| it.saturating_duration_since(Instant::now()));
            let outcomes = boot_script::on(
                &running,
                &kubectl.target,
                ssh,
                timeout.unwrap_or_default(),
                Where::WhereNeeded,
            )?;
            // The check shows how each went.
            boxes::name_missed(outcomes, diagnostics);
        }

        let class = Class::at(kubectl, xr)?;
        let attendees = self.with(Reach::Open, &class)?;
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

    fn name_passed_over(&self, class: &Class, diagnostics: &mut Diagnostics) -> Result<()> {
        let users = |reach| -> Result<_> {
            let users = Vec::from_iter(self.with(reach, class)?.iter().map(|it| it.user));
            Ok((!users.is_empty()).then(|| redact::names(&users)))
        };
        if let Some(users) = users(Reach::Asleep)? {
            diagnostics.note(format_args!("{users}: not checked, as the box is off"));
        }
        if let Some(users) = users(Reach::AsleepAndBehind)? {
            diagnostics.error(format_args!(
                "{users}: the box is off, and lacks its new keys, variables, password or script; run the command again when it is on"
            ));
        }
        if let Some(users) = users(Reach::NoTrainerKey)? {
            diagnostics.warning(format_args!(
                "{users}: not synced or checked, as additionalPublicKeys has no key of yours to log in with"
            ));
        }
        Ok(())
    }

    fn with<'a>(&self, reach: Reach, class: &'a Class) -> Result<Vec<Attendee<'a>>> {
        let mut attendees = class.in_use(&Who::default())?;
        attendees.retain(|it| self.reach(it) == reach);
        Ok(attendees)
    }

    fn reach(&self, attendee: &Attendee) -> Reach {
        let keys = attendee.spec.additional_public_keys.iter().flatten();
        // The key of a box alone may well be the trainer's.
        let has_key =
            keys.flatten().next().is_some() || attendee.set.is_none() || self.ssh.keys.are_given();
        let is_installed = |it: Parameter| {
            it.can_be_synced() || (self.runs_boot_script && it == Parameter::BootScript)
        };
        let is_behind = attendee.has_problem(SyncRequired, |_| true)
            || attendee.has_problem(ResetRequired, |it| it.is_none_or(is_installed));
        match attendee.view.phase {
            Phase::Stopping | Phase::Stopped if is_behind => Reach::AsleepAndBehind,
            Phase::Stopping | Phase::Stopped | Phase::Expired => Reach::Asleep,
            Phase::Running if !has_key => Reach::NoTrainerKey,
            _ => Reach::Open,
        }
    }
}
