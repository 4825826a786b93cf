//! `password`: a new password for one attendee, with no reset.

use anyhow::{Context, Result, bail, ensure};

use super::attendee::Who;
use super::class::Class;
use super::diagnostics::Diagnostics;
use super::kubectl::{self, Kubectl, Target, Wording};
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
    /// The name of an UpboxSet in the cluster, or of one Upbox; or the class's file
    #[arg(value_name = "SET")]
    name: String,

    /// The attendee, by user, display name, ssh alias or email
    who: String,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    ssh: Ssh,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    options.ssh.keys.check()?;
    let kubectl = Kubectl::new(&options.target, Wording::USUAL);
    let class = sync::once_passed_on(|| Class::find(&kubectl, &options.name))?;
    let (xr, who) = (class.xr.identity(), Who::only([&options.who]));
    withdraw(&class, &who, &kubectl)?;

    let class = Class::at(&kubectl, &xr)?;
    if sync::on(
        &class,
        &class.in_use(&who)?,
        &kubectl,
        &options.ssh,
        None,
        diagnostics,
    )? == 0
    {
        diagnostics.warning(
            "the old password works until this command, `sync` or `up` has reached the box",
        );
        return Ok(String::new());
    }
    let class = Class::at(&kubectl, &xr)?;
    access::cards_as_text(&[class], &who, &kubectl, diagnostics)
}

/// From here on no card has the old password, and a new instance gets the new one.
fn withdraw(class: &Class, who: &Who, kubectl: &Kubectl) -> Result<()> {
    let attendees = class.in_use(who)?;
    let attendee = attendees.first().context("nobody has that name")?;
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
