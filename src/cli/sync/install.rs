//! One box's update. New keys stay only if the trainer can log in again with them in place.

use anyhow::{Context, Result, bail};
use shlex::{try_join, try_quote};

use super::wanted::Job;
use crate::cli::ssh::Ssh;
use crate::first_boot;
use crate::spec::public_key;

const SCRIPT: &str = include_str!("install.sh");

// What the script prints and reads.
const CHECK: &str = "upbox: check";
const DONE: &str = "upbox: done";
const OVERRIDDEN: &str = "upbox: overridden";
const UNDONE: &str = "upbox: undone";
const KEEP: &str = "keep\n";
const UNDO: &str = "undo\n";

/// How a box's update has ended.
pub enum Installed {
    Whole,
    /// A line in `.bashrc` or `.zshrc` that is not ours sets one of the variables again.
    Overridden,
}

pub fn on(job: &Job, ssh: &Ssh) -> Result<Installed> {
    let mut session = ssh.open(job.destination)?;
    session.send(script(job)?);
    let step = session.wait_for(&[CHECK, DONE, OVERRIDDEN]);
    let mut step =
        step.with_context(|| format!("cannot update the box at {}", job.destination.address))?;
    if step == CHECK {
        if let Err(error) = log_in(job, ssh) {
            session.send(UNDO.into());
            let outcome = match session.wait_for(&[UNDONE]) {
                Ok(_) => "nothing is changed",
                Err(_) => "the box puts its old keys back within two minutes",
            };
            bail!(
                "{outcome}, as you could not log in again with the new keys in place ({error}); \
                 check that your own key is in additionalPublicKeys"
            );
        }
        session.send(KEEP.into());
        let end = session.wait_for(&[DONE, OVERRIDDEN]);
        step = end.context("the update was cut off; run sync again")?;
    }
    Ok(match step {
        DONE => Installed::Whole,
        _ => Installed::Overridden,
    })
}

fn log_in(job: &Job, ssh: &Ssh) -> Result<()> {
    let mut session = ssh.open(job.destination)?;
    session.send(format!("echo; echo '{DONE}'; exit\n"));
    session.wait_for(&[DONE]).map(drop)
}

/// All of it goes over standard input, as others on either machine can read a command line.
fn script(job: &Job) -> Result<String> {
    let keys = job.wanted.keys.join("\n");
    let blobs =
        |text: &str| Vec::from_iter(text.lines().filter_map(public_key::blob_in)).join("\n");
    Ok(format!(
        "keys={}\nblobs={}\nfirst_blobs={}\nexports={}\nnames={}\nfirst_exports=({})\n{}{SCRIPT}",
        try_quote(&keys)?,
        try_quote(&blobs(&keys))?,
        try_quote(&blobs(&job.first_keys))?,
        try_quote(&job.wanted.exports)?,
        try_quote(&job.wanted.names.join("|"))?,
        try_join(job.first_exports.iter().map(String::as_str))?,
        first_boot::save_variables(),
    ))
}
