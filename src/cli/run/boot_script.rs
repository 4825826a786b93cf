//! Runs the spec's present `bootScript` on boxes that exist, as their first boot would have.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::job::Ran;
use crate::cli::attendee::Attendee;
use crate::cli::boxes::{self, Outcomes, Wait};
use crate::cli::kubectl::{self, Target};
use crate::cli::ssh::Ssh;
use crate::first_boot::{boot_script_digest, install_boot_script};
use crate::problem::Reason::SyncRequired;
use crate::spec::Parameter::EnvSecretRef;
use crate::xr::annotation;

#[derive(Clone, Copy, PartialEq)]
pub enum Where {
    Everywhere,
    /// Right after a `sync`: not on a box where this script has ended well.
    WhereNeeded,
}

pub fn on<'a>(
    attendees: &'a [Attendee],
    target: &Target,
    ssh: &Ssh,
    timeout: Duration,
    place: Where,
) -> Result<Outcomes<'a, Ran>> {
    let is_again = place == Where::Everywhere;
    let job = |attendee: &'a Attendee| {
        ensure!(
            !is_again || !attendee.has_problem(SyncRequired, |it| it == Some(EnvSecretRef)),
            "the script would lack the Secret's values; run `function-upbox sync` first"
        );
        let script = attendee.spec.boot_script.ok().flatten();
        script.context("the box's spec has no valid bootScript")
    };
    boxes::with_jobs(attendees, ssh, &Wait::for_boot(None), job, |to, text| {
        let script = install_boot_script(text, to.whereabouts)?;
        let script = format!(
            "again={is_again}\n{script}{}",
            include_str!("boot_script.sh")
        );
        let mut session = ssh.open(to, timeout)?;
        let as_root = r#"sudo -n bash -c 'eval "$(cat)"' <<< "$script""#;
        session.start(&[("script", &script)], as_root)?;
        let ran = Ran::in_session(&mut session);
        if ran.failure.is_none() {
            let key = annotation::boot_script(to.instance_id);
            kubectl::annotate(
                target,
                &to.upbox,
                &[format!("{key}={}", boot_script_digest(text))],
            )
            .context("the script has run, but the box goes on reporting that it has not")?;
        }
        Ok(ran)
    })
}
