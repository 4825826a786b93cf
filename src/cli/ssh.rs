//! The one way to reach a box: a shell on it, through the user's own `ssh`, so that their keys, agent and config apply.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::problem::redact;
use crate::status::{BoxView, Phase};
use crate::xr::LOGIN;

/// For each step. An attendee's `.bashrc` may hang.
const PATIENCE: Duration = Duration::from_secs(60);
/// Each takes an ssh process or two. A jump host's sshd drops logins past ten at a time.
const DEFAULT_PARALLEL: u16 = 10;
const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARS: usize = 300;

const OPTIONS: [&str; 8] = [
    // With many logins at once, no prompt could be answered.
    "BatchMode=yes",
    "ConnectTimeout=10",
    // A shared connection would pass the check of the new keys without using any.
    "ControlPath=none",
    // The attendee is root there.
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "LogLevel=ERROR",
];

pub struct Session {
    ssh: Child,
    input: Sender<String>,
    /// Both of its outputs.
    lines: Receiver<String>,
}

#[derive(Debug, clap::Args)]
pub struct Ssh {
    /// A private key to log in with, as for ssh; may be repeated
    #[arg(short, long, value_name = "FILE")]
    identity: Vec<PathBuf>,

    /// How many boxes to work on at a time
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL, value_parser = clap::value_parser!(u16).range(1..=200))]
    pub parallel: u16,
}

/// A box that runs.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub instance_id: &'a str,
    pub address: &'a str,
    /// Its name in DNS, which the trainer's ssh config may know it by.
    host: Option<&'a str>,
}

impl<'a> Destination<'a> {
    pub fn of(upbox: &BoxView<'a>) -> Result<Self> {
        match (upbox.phase, upbox.instance_id, upbox.public_ip) {
            (Phase::Running, Some(instance_id), Some(address)) => Ok(Self {
                instance_id,
                address,
                host: upbox.host,
            }),
            (phase, ..) => {
                bail!("the box is not running ({phase}); run the command again when it is")
            }
        }
    }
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
    /// Finds what would fail for every box, before any is tried.
    pub fn check(&self) -> Result<()> {
        let version = Command::new("ssh").arg("-V").output();
        version.context("cannot run ssh; install OpenSSH's client")?;
        match self.identity.iter().find(|it| !it.is_file()) {
            Some(file) => bail!("--identity: {} is not a file", file.display()),
            None => Ok(()),
        }
    }

    pub fn open(&self, to: Destination) -> Result<Session> {
        let mut command = Command::new("ssh");
        command.args(OPTIONS.iter().flat_map(|it| ["-o", it]));
        // The name may still lead to the box's last address.
        for (name, value) in
            host_key_options(Some(to.instance_id)).chain([("HostName", to.address)])
        {
            command.args(["-o", &format!("{name}={value}")]);
        }
        for file in &self.identity {
            command.arg("-i").arg(file);
        }
        let host = to.host.unwrap_or(to.address);
        command.args(["-T", "-l", LOGIN, host, "/bin/bash -s"]);

        let (output, writer) = io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        let mut ssh = command
            .stdin(Stdio::piped())
            .spawn()
            .context("cannot run ssh")?;
        let mut stdin = ssh.stdin.take().context("ssh has no input")?;

        // Threads do the reading and writing, so that a box that stalls cannot hold up its worker.
        let (input, texts) = mpsc::channel::<String>();
        let write = move |text: String| stdin.write_all(text.as_bytes());
        thread::spawn(move || texts.iter().try_for_each(write));
        let (heard, lines) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(output.take(MAX_OUTPUT_BYTES)).split(b'\n');
            let mut lines = lines.map_while(Result::ok);
            lines.try_for_each(|it| heard.send(String::from_utf8_lossy(&it).trim().to_owned()))
        });
        Ok(Session { ssh, input, lines })
    }
}

impl Session {
    /// If ssh has ended, the next wait says why.
    pub fn send(&mut self, text: String) {
        _ = self.input.send(text);
    }

    /// Reads up to one of `wanted`. If the shell ends first, the error is the last thing that was said.
    pub fn wait_for(&mut self, wanted: &[&'static str]) -> Result<&'static str> {
        let start = Instant::now();
        let mut last = String::from("the shell ended with no word");
        loop {
            let left = PATIENCE.saturating_sub(start.elapsed());
            match self.lines.recv_timeout(left) {
                Ok(line) if line.is_empty() => {}
                Ok(line) => match wanted.iter().find(|it| **it == line) {
                    Some(found) => return Ok(found),
                    None => last = line,
                },
                Err(RecvTimeoutError::Timeout) => bail!("no answer in {} s", PATIENCE.as_secs()),
                Err(RecvTimeoutError::Disconnected) => {
                    bail!("{}", redact::shorten(&last, MAX_QUOTED_CHARS))
                }
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Either fails only if ssh has ended already.
        _ = self.ssh.kill();
        _ = self.ssh.wait();
    }
}
