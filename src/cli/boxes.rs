//! Does one job on many boxes at a time, and names each box that it missed.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::attendee::{Attendee, Who};
use super::class::Class;
use super::diagnostics::Diagnostics;
use super::kubectl::{Kubectl, Target, Wording};
use super::ssh::{Destination, Keys, NoLogin, Ssh};
use super::{console, parallel};
use crate::problem::redact;

pub const BOXES: [&str; 2] = ["box", "boxes"];

/// EC2 calls an instance running before it has booted, and its first boot installs the trainer's key late.
const BOOT_TIME: Duration = Duration::from_secs(300);
const PAUSE: Duration = Duration::from_secs(3);

/// Which boxes, and how to reach them.
#[derive(Debug, clap::Args)]
pub struct Selection {
    /// The name of an UpboxSet in the cluster, or of one Upbox; or the class's file
    #[arg(value_name = "SET")]
    pub name: String,

    #[command(flatten)]
    pub who: Who,

    #[command(flatten)]
    pub target: Target,

    #[command(flatten)]
    pub ssh: Ssh,
}

impl Selection {
    pub fn kubectl(&self) -> Kubectl {
        Kubectl::new(&self.target, Wording::USUAL)
    }

    pub fn find(&self) -> Result<Class> {
        self.ssh.keys.check()?;
        Class::find(&self.kubectl(), &self.name)
    }
}

/// Which one box, and how to reach it.
#[derive(Debug, clap::Args)]
pub struct OneBox {
    /// The name of an UpboxSet in the cluster, or of one Upbox; or the class's file
    #[arg(value_name = "SET")]
    pub name: String,

    /// The attendee, by user, display name, ssh alias or email
    pub who: String,

    #[command(flatten)]
    pub target: Target,

    #[command(flatten)]
    pub keys: Keys,
}

impl OneBox {
    pub fn attendee<'a>(&self, class: &'a Class) -> Result<Attendee<'a>> {
        let named = class.in_use(&Who::only([&self.who]))?.pop();
        named.context("nobody has that name")
    }
}

/// What came of a job for each attendee, in their order.
pub type Outcomes<'a, T> = Vec<(&'a Attendee<'a>, Result<T>)>;

/// Until when to try again where a box is still booting, or a job's outcome says what it waits for.
pub struct Wait<T> {
    pub until: Option<Instant>,
    pub awaited: fn(&T) -> Option<&'static str>,
}

impl<T> Wait<T> {
    pub const fn for_boot(until: Option<Instant>) -> Self {
        let awaited = |_: &T| None;
        Self { until, awaited }
    }
}

/// For a job that is the same on every box, and is tried once.
pub fn on_each<'a, T: Send>(
    attendees: &'a [Attendee],
    ssh: &Ssh,
    work: impl Fn(&Destination) -> Result<T> + Sync,
) -> Result<Outcomes<'a, T>> {
    with_jobs(
        attendees,
        ssh,
        &Wait::for_boot(None),
        |_| Ok(()),
        |to, ()| work(to),
    )
}

/// `job` takes from an attendee what `work` needs on its own thread.
pub fn with_jobs<'a, Job: Sync, T: Send>(
    attendees: &'a [Attendee],
    ssh: &Ssh,
    wait: &Wait<T>,
    job: impl Fn(&'a Attendee) -> Result<Job>,
    work: impl Fn(&Destination, &Job) -> Result<T> + Sync,
) -> Result<Outcomes<'a, T>> {
    let (start, mut outcomes, mut jobs) = (Instant::now(), BTreeMap::new(), Vec::new());
    for (place, attendee) in attendees.iter().enumerate() {
        match Destination::of(attendee).and_then(|to| Ok((place, to, job(attendee)?))) {
            Ok(job) => jobs.push(job),
            Err(error) => _ = outcomes.insert(place, Err(error)),
        }
    }
    let (mut open, mut said) = (Vec::from_iter(&jobs), String::new());
    loop {
        let mut waiting = BTreeMap::<_, Vec<_>>::new();
        for (&job, outcome) in
            parallel::map(&open, ssh.parallel, "boxes", |(_, to, job)| work(to, job))?
        {
            let (place, to, _) = job;
            let awaited = match &outcome {
                Ok(done) => (wait.awaited)(done),
                Err(error) => (error.is::<NoLogin>() && may_be_booting(to, start)).then_some("ssh"),
            };
            if let Some(awaited) = awaited {
                waiting.entry(awaited).or_default().push(job);
            }
            outcomes.insert(*place, outcome);
        }
        if waiting.is_empty() || wait.until.is_none_or(|it| it <= Instant::now()) {
            return Ok(attendees.iter().zip(outcomes.into_values()).collect());
        }
        let counts = (waiting.iter())
            .map(|(what, it)| format!("{what} on {}", console::count(it.len(), BOXES)));
        let line = format!("Waiting for {}.", Vec::from_iter(counts).join(", and "));
        if line != said {
            console::say(&line);
        }
        (open, said) = (waiting.into_values().flatten().collect(), line);
        thread::sleep(PAUSE);
    }
}

/// A box that has run for longer and lets nobody in will not mend by itself.
fn may_be_booting(to: &Destination, start: Instant) -> bool {
    let boot_time = SignedDuration::try_from(BOOT_TIME).unwrap_or_default();
    let is_young = |since| Timestamp::now().duration_since(since) < boot_time;
    start.elapsed() < BOOT_TIME && to.running_since.is_none_or(is_young)
}

/// Reports each error with everyone whom it concerns, and returns the rest.
pub fn name_missed<'a, T>(
    outcomes: Outcomes<'a, T>,
    diagnostics: &mut Diagnostics,
) -> Vec<(&'a Attendee<'a>, T)> {
    let (mut done, mut missed) = (Vec::new(), Vec::new());
    for (attendee, outcome) in outcomes {
        match outcome {
            Ok(it) => done.push((attendee, it)),
            Err(error) => missed.push((attendee.user, format!("{error:#}"))),
        }
    }
    for (users, error) in grouped(missed) {
        diagnostics.error(format_args!("{users}: {error}"));
    }
    done
}

/// Each value once, with all the users who have it, in order of the first of them.
pub fn grouped<'a, T: Ord>(values: impl IntoIterator<Item = (&'a str, T)>) -> Vec<(String, T)> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (user, value) in values {
        users.entry(value).or_default().push(redact::name(user));
    }
    let mut groups = Vec::from_iter(
        users
            .into_iter()
            .map(|(value, users)| (users.join(", "), value)),
    );
    groups.sort();
    groups
}

/// Everyone for whom `is_it` holds, unless that is nobody.
pub fn users_where<T>(done: &[(&Attendee, T)], is_it: impl Fn(&T) -> bool) -> Option<String> {
    let users = done
        .iter()
        .filter(|it| is_it(&it.1))
        .map(|it| (it.0.user, ()));
    grouped(users).pop().map(|it| it.0)
}

/// Such as `39 of 40 boxes`.
pub fn tally(done: usize, all: &[Attendee]) -> String {
    format!("{done} of {}", console::count(all.len(), BOXES))
}

/// What a box has printed, set apart so that it cannot pass for a line of ours or of another box.
pub fn indented(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines
        .into_iter()
        .map(|it| format!("  {}\n", it.as_ref()))
        .collect()
}

/// A path on a box, where a script starts in the home folder and no `~` is expanded.
pub fn from_home(path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
        _ => path.into(),
    }
}
