//! The one way to reach a box: through the user's own `ssh`, so that their keys, agent and config apply.

mod destination;
mod host_key;
mod session;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::cli::attendee::Attendee;
use crate::xr::LOGIN;
use host_key::HostKey;

pub use destination::Destination;
pub use session::Session;

/// Each takes an ssh process or two. A jump host's sshd drops logins past ten at a time.
const DEFAULT_PARALLEL: u16 = 10;

const OPTIONS: [&str; 10] = [
    "ConnectTimeout=10",
    // A box that is switched off says no goodbye.
    "ServerAliveInterval=15",
    // Nobody should type a password at what may be a stranger's machine.
    "PreferredAuthentications=publickey",
    // A shared connection would pass the check of the new keys without using any.
    "ControlPath=none",
    // The attendee is root there.
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "UpdateHostKeys=no",
    "RemoteCommand=none",
    "LogLevel=ERROR",
];

/// The box gave no shell, or is not the one that was meant. Nothing has been sent to it.
#[derive(Debug, thiserror::Error)]
#[error("cannot log in at {0}")]
pub struct NoLogin(String);

#[derive(Clone, Debug, clap::Args)]
pub struct Keys {
    /// A private key to log in with, in place of your agent's others; may be repeated
    #[arg(short, long, value_name = "FILE")]
    identity: Vec<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct Ssh {
    #[command(flatten)]
    pub keys: Keys,

    /// How many boxes to work on at a time
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL, value_parser = clap::value_parser!(u16).range(1..=200))]
    pub parallel: u16,
}

/// A host key belongs to an instance. Filed under an address, ssh would ask about it again after
/// each start, and refuse the box after a reset.
pub fn host_key_options(instance_id: Option<&str>) -> impl Iterator<Item = (&str, &str)> {
    let of = |id| {
        [
            ("HostKeyAlias", id),
            ("StrictHostKeyChecking", "accept-new"),
        ]
    };
    instance_id.into_iter().flat_map(of)
}

impl Ssh {
    /// A shell on the box, which is given up after `timeout`.
    pub fn open(&self, to: &Destination, timeout: Duration) -> Result<Session> {
        // With many logins at once, no prompt could be answered.
        let mut session = self.keys.log_in(to, "BatchMode=yes")?;
        session.set_timeout(timeout);
        Ok(session)
    }
}

impl Keys {
    /// Finds what would fail for every box, before any is tried.
    pub fn check(&self) -> Result<()> {
        let version = Command::new("ssh").arg("-V").output();
        version.context("cannot run ssh; install OpenSSH's client")?;
        match self.identity.iter().find(|it| !it.is_file()) {
            Some(file) => bail!("--identity: {} is not a file", file.display()),
            None => Ok(()),
        }
    }

    /// Whether the trainer may have a key on the box. That of a box alone may well be theirs.
    pub fn may_reach(&self, attendee: &Attendee) -> bool {
        let mut keys = attendee
            .spec
            .additional_public_keys
            .iter()
            .flatten()
            .flatten();
        keys.next().is_some() || attendee.set.is_none() || !self.identity.is_empty()
    }

    /// An `ssh` that can reach only the machine that has just named itself as `to`. `flags` go before the host.
    pub fn checked_command(&self, to: &Destination, flags: &[&str]) -> Result<Command> {
        self.log_in(to, "BatchMode=no")?;
        Ok(self.command(to, &HostKey::of(to.instance_id)?, flags))
    }

    fn log_in(&self, to: &Destination, prompts: &str) -> Result<Session> {
        let host_key = HostKey::of(to.instance_id)?;
        let session = Session::open(
            self.command(to, &host_key, &["-T", "-o", prompts]),
            to.instance_id,
        );
        let session = session.map_err(|it| host_key.explain(it));
        let session = session.context(NoLogin(to.address.into()))?;
        host_key.keep()?;
        Ok(session)
    }

    fn command(&self, to: &Destination, host_key: &HostKey, flags: &[&str]) -> Command {
        let mut command = Command::new("ssh");
        command.args(OPTIONS.iter().flat_map(|it| ["-o", it]));
        // The name may still lead to the box's last address.
        let places = [
            ("HostName", to.address),
            ("UserKnownHostsFile", &host_key.file()),
        ];
        for (name, value) in host_key_options(Some(to.instance_id)).chain(places) {
            command.args(["-o", &format!("{name}={value}")]);
        }
        if !self.identity.is_empty() {
            // Otherwise the agent's keys come first, and sshd hangs up after six.
            command.args(["-o", "IdentitiesOnly=yes"]);
        }
        for file in &self.identity {
            command.arg("-i").arg(file);
        }
        command
            .args(flags)
            .args(["-l", LOGIN, to.host_or_address()]);
        command
    }
}
