//! What one box says of itself.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::attendee::Attendee;
use crate::cli::escape;
use crate::cli::run::job::{Job, Ran};
use crate::cli::ssh::{Destination, Ssh};
use crate::first_boot::boot_script_digest;
use crate::problem::Reason;
use crate::spec::Parameter;
use crate::xr::annotation;

const TIMEOUT: Duration = Duration::from_secs(60);
/// With less, a package cannot be installed and an editor soon cannot save.
const MIN_FREE_MIB: u64 = 200;
/// Of a log or an output.
const LAST_LINES: usize = 5;

/// What the cluster knows of a box, for its worker.
pub struct Probe {
    has_terminal: bool,
    wants_editor: bool,
    has_script: bool,
    /// Whether the spec has a `bootScript` that the box has not run.
    is_outdated: bool,
    trainer_keys: String,
}

pub struct Report {
    pub setup: Setup,
    pub terminal: Option<Service>,
    pub editor: Option<Service>,
    pub disk_used_percent: u64,
    pub disk_free_mib: u64,
    pub last_login: Option<Timestamp>,
    /// Of `--run`, which waits until the setup has ended.
    pub ran: Option<Ran>,
    setup_log: Vec<String>,
    terminal_log: Vec<String>,
    editor_log: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Setup {
    /// There is no script.
    None,
    NotRun,
    Ok,
    Outdated,
    Running,
    AwaitsSync,
    CutOff,
    Failed(u8),
}

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Service {
    Up,
    Starting,
    Down,
    /// The spec asks for it, and the box was built without it.
    Missing,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Failure {
    pub message: String,
    pub log: Vec<String>,
}

impl Probe {
    pub fn of(attendee: &Attendee, trainer_keys: &str) -> Self {
        let script = attendee.spec.boot_script.ok().flatten();
        let key = annotation::boot_script(attendee.view.instance_id.unwrap_or_default());
        // The status may be from before the last `run --boot-script`.
        let is_run =
            |it| attendee.source.annotation(&key) == Some(&boot_script_digest(it).to_string());
        Self {
            has_terminal: attendee.view.url.is_some(),
            wants_editor: attendee.spec.web_editor == Ok(Some(true)),
            has_script: script.is_some(),
            is_outdated: script.is_some_and(|it| !is_run(it))
                && attendee.has_problem(Reason::ResetRequired, |it| {
                    it == Some(Parameter::BootScript)
                }),
            trainer_keys: trainer_keys.into(),
        }
    }

    pub fn on(&self, to: &Destination, ssh: &Ssh, job: Option<(&Job, Duration)>) -> Result<Report> {
        let variables = [
            ("has_terminal", &*self.has_terminal.to_string()),
            ("trainer_keys", &self.trainer_keys),
        ];
        let mut session = ssh.open(to, TIMEOUT)?;
        session.start(&variables, include_str!("probe.sh"))?;
        let output = escape::printed(&session.finish()?);
        let mut report = self
            .read(&output)
            .context("the box's answer makes no sense")?;
        if let Some((job, timeout)) = job.filter(|_| report.setup != Setup::Running) {
            report.ran = Some(job.on(to, ssh, false, timeout)?);
        }
        Ok(report)
    }

    fn read(&self, output: &str) -> Option<Report> {
        let facts = |name: &str| {
            let start = format!("upbox {name} ");
            let lines = output.lines().filter_map(|it| it.strip_prefix(&start));
            Vec::from_iter(lines.take(LAST_LINES).map(String::from))
        };
        let fact = |name| facts(name).into_iter().next();
        let disk = fact("disk")?;
        let mut disk = disk.split_whitespace().map(|it| it.parse().ok());
        let terminal = match self.has_terminal {
            true => Some(fact("terminal")?.parse().ok()?),
            false => None,
        };
        let editor = match (fact("editor"), terminal) {
            (Some(state), _) => Some(state.parse().ok()?),
            _ if !self.wants_editor => None,
            // sshd lets the trainer in before the user data has run.
            (None, Some(Service::Starting)) => Some(Service::Starting),
            (None, _) => Some(Service::Missing),
        };
        Some(Report {
            setup: match &*fact("setup")? {
                "0" | "none" if self.is_outdated => Setup::Outdated,
                "0" => Setup::Ok,
                "none" if self.has_script => Setup::NotRun,
                "none" => Setup::None,
                "running" => Setup::Running,
                "awaits-sync" => Setup::AwaitsSync,
                "cut-off" => Setup::CutOff,
                status => Setup::Failed(status.parse().ok()?),
            },
            terminal,
            editor,
            disk_used_percent: disk.next()??,
            disk_free_mib: disk.next()??,
            last_login: fact("login").and_then(|it| Timestamp::from_second(it.parse().ok()?).ok()),
            ran: None,
            setup_log: facts("setup-log"),
            terminal_log: facts("terminal-log"),
            editor_log: facts("editor-log"),
        })
    }
}

impl Report {
    /// What is still to come by itself.
    pub fn awaited(&self) -> Option<&'static str> {
        match (self.setup, self.terminal, self.editor) {
            (Setup::Running, ..) => Some("the setup"),
            (_, Some(Service::Starting), _) => Some("the terminal"),
            (.., Some(Service::Starting)) => Some("the editor"),
            _ => None,
        }
    }

    pub fn failures(&self) -> Vec<Failure> {
        const AGAIN: &str =
            "`function-upbox up FILE --boot-script SCRIPT` runs it again, corrected or not";
        let setup = match self.setup {
            Setup::None | Setup::Ok | Setup::Outdated => None,
            Setup::Running => Some("the setup has not ended yet".into()),
            Setup::AwaitsSync => {
                Some("bootScript waits for the Secret's values; run `function-upbox sync`".into())
            }
            Setup::NotRun => Some(format!("the box has no record of a bootScript; {AGAIN}")),
            Setup::CutOff => Some(format!("bootScript was cut off; {AGAIN}")),
            Setup::Failed(status) => {
                Some(format!("bootScript failed with status {status}; {AGAIN}"))
            }
        };
        let service = |name, state: Option<Service>| match state? {
            Service::Up => None,
            Service::Starting => Some(format!("the {name} is not up yet")),
            Service::Down => Some(format!(
                "the {name} is down; on the box, read `journalctl -u upbox-{name}`"
            )),
            Service::Missing => Some(format!(
                "the box was built with no {name}; undo the edit, or run `function-upbox reset`, which retires its disk"
            )),
        };
        let disk = (self.disk_free_mib < MIN_FREE_MIB)
            .then(|| format!("the disk has under {MIN_FREE_MIB} MiB left; delete files, or raise diskGiB and restart the box"));
        let ran = self.ran.as_ref();
        let command =
            ran.and_then(|it| Some(format!("the command failed: {}", it.failure.as_ref()?)));
        let output = Vec::from_iter(
            ran.iter()
                .flat_map(|it| it.output.lines())
                .map(String::from),
        );
        let output = output.rchunks(LAST_LINES).next().unwrap_or_default();
        let all = [
            (setup, &*self.setup_log),
            (service("terminal", self.terminal), &self.terminal_log),
            (service("editor", self.editor), &self.editor_log),
            (disk, &[]),
            (command, output),
        ];
        let failure = |(message, log): (Option<_>, &[_])| {
            Some(Failure {
                message: message?,
                log: log.into(),
            })
        };
        all.into_iter().filter_map(failure).collect()
    }
}
