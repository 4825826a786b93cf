//! `password`: a new password for one attendee, with no reset.

use anyhow::{Result, bail, ensure};

use super::attendee::{Attendee, Who};
use super::boxes::OneBox;
use super::class::Class;
use super::diagnostics::Diagnostics;
use super::kubectl::{self, Kubectl, Wording};
use super::login::Login;
use super::ssh::Ssh;
use super::{access, sync};
use crate::first_boot::password::MAX_CHANGES;
use crate::xr::annotation::PASSWORD_CHANGES;

const EXAMPLES: &str = "\
Example:
  function-upbox password workshop user-02";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    upbox: OneBox,
}

pub fn run(Options { upbox }: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    upbox.keys.check()?;
    let kubectl = Kubectl::new(&upbox.target, Wording::USUAL);
    let class = sync::once_passed_on(|| Class::find(&kubectl, &upbox.name))?;
    let ssh = Ssh {
        keys: upbox.keys.clone(),
        parallel: 1,
    };
    withdraw(&class, &upbox.attendee(&class)?, &kubectl, &ssh)?;

    let class = Class::at(&kubectl, &class.xr.identity())?;
    if sync::on(
        &class,
        &[upbox.attendee(&class)?],
        &kubectl,
        &ssh,
        None,
        diagnostics,
    )?
    .is_empty()
    {
        diagnostics.warning(
            "the old password works until this command, `sync` or `up` has reached the box",
        );
        return Ok(String::new());
    }
    let class = Class::at(&kubectl, &class.xr.identity())?;
    // The box's status may still ask for the `sync` that has just run.
    let unsaid = &mut Diagnostics::default();
    access::cards_as_text(&[class], &Who::only([&upbox.who]), &kubectl, unsaid)
}

/// From here on no card has the old password, and a new instance gets the new one.
fn withdraw(class: &Class, attendee: &Attendee, kubectl: &Kubectl, ssh: &Ssh) -> Result<()> {
    let (user, seeds) = (
        attendee.user,
        class
            .seeds(kubectl)
            .into_iter()
            .filter_map(Result::transpose),
    );
    let changes = match Login::of(attendee, &seeds.collect::<Result<Vec<_>>>()?) {
        Login::Password(_, changes) => changes,
        other => bail!(
            "{user} has no password to change: {}",
            other.why_missing().unwrap_or("the box takes only keys")
        ),
    };
    ensure!(
        ssh.keys.may_reach(attendee),
        "{user} keeps the password, as additionalPublicKeys has no key of yours to install a new one with"
    );
    // An earlier run was cut short, and nobody has seen its password.
    if changes.is_pending() {
        return Ok(());
    }
    ensure!(
        changes.wanted < MAX_CHANGES,
        "{user} has had {MAX_CHANGES} new passwords, which is the limit"
    );
    let next = format!("{PASSWORD_CHANGES}={}", changes.wanted.saturating_add(1));
    kubectl::annotate(&kubectl.target, &attendee.source.identity(), &[next])
}
