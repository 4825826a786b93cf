//! A shell on a box, which runs one script.
//!
//! Everything goes over standard input, as others on either machine can read a command line. The attendee
//! is root there, so whatever comes back is bounded in size and in time.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::SignedDuration;

use crate::problem::redact;

/// An attendee's `.bashrc` may hang.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(60);
/// For the last words of an ssh that has closed its output.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_secs(2);
/// Of a longer output, the end is kept.
const MAX_OUTPUT_BYTES: usize = 256 << 10;
const CHUNK_BYTES: usize = 64 << 10;
const MAX_QUOTED_CHARS: usize = 300;

const READY: &str = "upbox: ready";
/// cloud-init has the instance's id, and so has the firmware of every current instance type. The attendee's
/// `.bashrc` may have left the home, in which every script starts.
const LOGIN_COMMAND: &str = "/bin/sh -c 'for it in /var/lib/cloud/data/instance-id /sys/devices/virtual/dmi/id/board_asset_tag; \
    do echo; cat $it 2> /dev/null; done; echo; echo upbox: ready; cd; exec /bin/bash -s'";

pub struct Session {
    ssh: Child,
    input: Sender<Box<dyn Read + Send>>,
    stdout: BufReader<Timed>,
    /// The last line of ssh's standard error, once that is closed.
    last_words: Receiver<String>,
    output: VecDeque<u8>,
    is_output_cut: bool,
    /// Starts the line with the script's status. It is random, so that no output has it by chance.
    end: String,
}

/// What a thread reads from the box, so that one that stalls cannot hold up its worker.
struct Timed {
    chunks: Receiver<Vec<u8>>,
    chunk: Cursor<Vec<u8>>,
    start: Instant,
    timeout: Duration,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() {
            let left = self.timeout.checked_sub(self.start.elapsed());
            let next = left.map_or(Err(RecvTimeoutError::Timeout), |it| {
                self.chunks.recv_timeout(it)
            });
            match next {
                Ok(chunk) => self.chunk = Cursor::new(chunk),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) => {
                    let timeout = SignedDuration::try_from(self.timeout).unwrap_or_default();
                    return Err(io::Error::new(
                        ErrorKind::TimedOut,
                        format!("timed out after {timeout:#}"),
                    ));
                }
            }
        }
        self.chunk.read(buffer)
    }
}

impl Session {
    /// `command` is `ssh` with its host. The box must name its instance, which it is not told: an old
    /// address may be a stranger's by now, or another attendee's.
    pub(super) fn open(mut command: Command, instance_id: &str) -> Result<Self> {
        let mut session = Self::spawn(command.arg(LOGIN_COMMAND))?;
        session.wait_for(READY)?;
        ensure!(
            session.output().lines().any(|it| it.trim() == instance_id),
            "the machine there is not the instance {instance_id}, so nothing is sent to it"
        );
        (session.output, session.is_output_cut) = Default::default();
        Ok(session)
    }

    fn spawn(command: &mut Command) -> Result<Self> {
        let nonce = getrandom::u64().map_err(|it| anyhow!("no random numbers: {it}"))?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut ssh = (command.stderr(Stdio::piped()).spawn()).context("cannot run ssh")?;
        let pipes = ssh
            .stdin
            .take()
            .zip(ssh.stdout.take())
            .zip(ssh.stderr.take());
        let ((mut stdin, mut stdout), stderr) = pipes.context("ssh has no pipes")?;

        let (input, inputs) = mpsc::channel::<Box<dyn Read + Send>>();
        let write = move |mut input: Box<_>| io::copy(&mut input, &mut stdin).map(drop);
        thread::spawn(move || inputs.iter().try_for_each(write));
        let (heard, chunks) = mpsc::sync_channel(4);
        thread::spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            while let Ok(length @ 1..) = stdout.read(&mut buffer) {
                heard.send(buffer.get(..length)?.to_vec()).ok()?;
            }
            Some(())
        });
        let (said, last_words) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(stderr.take(MAX_OUTPUT_BYTES as u64)).split(b'\n');
            let lines = lines
                .map_while(Result::ok)
                .filter(|it| !it.trim_ascii().is_empty());
            // After the reason, ssh may add "Disconnected from …".
            let last = lines
                .filter(|it| !it.starts_with(b"Disconnected from"))
                .last();
            said.send(String::from_utf8_lossy(&last?).trim().to_owned())
                .ok()
        });
        let (chunk, start, timeout) = (Cursor::default(), Instant::now(), LOGIN_TIMEOUT);
        Ok(Self {
            ssh,
            input,
            stdout: BufReader::new(Timed {
                chunks,
                chunk,
                start,
                timeout,
            }),
            last_words,
            output: VecDeque::new(),
            is_output_cut: false,
            end: format!("upbox: end {nonce:x} "),
        })
    }

    /// Counted from now.
    pub fn set_timeout(&mut self, timeout: Duration) {
        let timed = self.stdout.get_mut();
        (timed.start, timed.timeout) = (Instant::now(), timeout);
    }

    /// Starts `script` under bash, with these shell variables. What is sent next is its standard input,
    /// and it sees that end if this program does.
    pub fn start(&mut self, variables: &[(&str, &str)], script: &str) -> Result<()> {
        let assign =
            |&(name, value): &(&str, &str)| Ok(format!("{name}={}\n", shlex::try_quote(value)?));
        let variables = variables.iter().map(assign).collect::<Result<String>>()?;
        // The last line is one command, so that bash has read all of it before the script reads anything.
        self.send(Cursor::new(format!(
            "{variables}upbox_script() {{\n{script}\n}}\n(upbox_script) 2>&1; printf '\\n{}%s\\n' $?; exit\n",
            self.end
        )));
        Ok(())
    }

    /// If ssh has ended, the next wait says why.
    pub fn send(&mut self, input: impl Read + Send + 'static) {
        _ = self.input.send(Box::new(input));
    }

    /// For a script that starts by printing something other than lines.
    pub fn stdout(&mut self) -> &mut impl BufRead {
        &mut self.stdout
    }

    /// Reads up to the line `wanted`. If the script ends first, this is its status.
    pub fn wait_for(&mut self, wanted: &str) -> Result<Option<u8>> {
        self.read_until(Some(wanted))
    }

    fn read_until(&mut self, wanted: Option<&str>) -> Result<Option<u8>> {
        let mut line = Vec::new();
        loop {
            line.clear();
            let read = (self.stdout.by_ref().take(CHUNK_BYTES as u64)).read_until(b'\n', &mut line);
            let text = String::from_utf8_lossy(line.trim_ascii_end());
            if let Some(status) = text.strip_prefix(&self.end).and_then(|it| it.parse().ok()) {
                // The line break before it is ours too.
                self.output.pop_back();
                return Ok(Some(status));
            } else if Some(&*text) == wanted {
                return Ok(None);
            }
            self.output.extend(&line);
            let excess = self.output.len().saturating_sub(MAX_OUTPUT_BYTES);
            self.is_output_cut |= self.output.drain(..excess).len() > 0;
            if read? == 0 {
                let said = self.last_words.recv_timeout(LAST_WORDS_TIMEOUT);
                let said = said.unwrap_or("the shell ended with no word".into());
                bail!("{}", redact::shorten(&said, MAX_QUOTED_CHARS));
            }
        }
    }

    /// Waits for the script's status.
    pub fn status(&mut self) -> Result<u8> {
        self.read_until(None)?.context("the script has no status")
    }

    /// Waits for the script's output. If it fails, the error is the last line of that.
    pub fn finish(&mut self) -> Result<String> {
        let status = self.status()?;
        self.ensure_success(status)
    }

    pub fn ensure_success(&self, status: u8) -> Result<String> {
        let output = self.output();
        match output.lines().rfind(|it| !it.trim().is_empty()) {
            _ if status == 0 => Ok(output),
            Some(last) => bail!("{}", redact::shorten(last.trim(), MAX_QUOTED_CHARS)),
            None => bail!("it failed with status {status}"),
        }
    }

    /// What the script has printed so far, on both of its outputs. It is not escaped.
    pub fn output(&self) -> String {
        let (start, end) = self.output.as_slices();
        let cut = match self.is_output_cut {
            true => format!("[only the last {} KiB]\n", MAX_OUTPUT_BYTES >> 10),
            false => String::new(),
        };
        format!("{cut}{}", String::from_utf8_lossy(&[start, end].concat()))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Either fails only if ssh has ended already.
        _ = self.ssh.kill();
        _ = self.ssh.wait();
    }
}
