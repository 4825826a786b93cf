//! One box's update. New keys stay only if the trainer can log in again with them in place.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use shlex::try_join;

use super::wanted::Job;
use crate::cli::ssh::{Destination, Session, Ssh};
use crate::first_boot;
use crate::spec::public_key;

/// For each step.
const TIMEOUT: Duration = Duration::from_secs(60);

// What the script prints and reads.
const CHECK: &str = "upbox: check";
const OVERRIDDEN: &str = "upbox: overridden";
const KEEP: &[u8] = b"keep\n";
const UNDO: &[u8] = b"undo\n";

/// How a box's update has ended.
pub enum Installed {
    Whole,
    /// A line in `.bashrc` or `.zshrc` that is not ours sets one of the variables again.
    Overridden,
}

pub fn on(to: &Destination, job: &Job, ssh: &Ssh) -> Result<Installed> {
    let mut session = ssh.open(to, TIMEOUT)?;
    start(job, &mut session)?;
    let failed = || format!("cannot update the box at {}", to.address);
    let status = match session.wait_for(CHECK).with_context(failed)? {
        Some(status) => status,
        None => {
            let login = ssh.open(to, TIMEOUT).map(drop);
            session.set_timeout(TIMEOUT);
            session.send(if login.is_ok() { KEEP } else { UNDO });
            match (login, session.status()) {
                (Ok(()), status) => status.context("the update was cut off; run sync again")?,
                (Err(error), status) => bail!(
                    "{}, as you could not log in again with the new keys in place ({}); \
                     check that your own key is in additionalPublicKeys",
                    status.map_or(
                        "the box puts its old keys back within two minutes",
                        |_| "nothing is changed"
                    ),
                    error.root_cause(),
                ),
            }
        }
    };
    let output = session.ensure_success(status).with_context(failed)?;
    Ok(match output.lines().any(|it| it == OVERRIDDEN) {
        true => Installed::Overridden,
        false => Installed::Whole,
    })
}

fn start(job: &Job, session: &mut Session) -> Result<()> {
    let keys = job.wanted.keys.join("\n");
    let blobs =
        |text: &str| Vec::from_iter(text.lines().filter_map(public_key::blob_in)).join("\n");
    let first_exports = try_join(job.first_exports.iter().map(String::as_str))?;
    let script = [
        &format!("first_exports=({first_exports})\n"),
        first_boot::save_variables(),
        first_boot::prepare_system(),
        include_str!("install.sh"),
    ];
    let variables = [
        ("keys", &*keys),
        ("blobs", &blobs(&keys)),
        ("first_blobs", &blobs(&job.first_keys)),
        (
            "trainer_keys",
            job.wanted.trainer_keys.trim_end_matches('\n'),
        ),
        ("exports", &job.wanted.exports),
        ("names", &job.wanted.names.join("|")),
        (
            "password_hash",
            job.new_password_hash.as_deref().unwrap_or_default(),
        ),
    ];
    session.start(&variables, &script.concat())
}
