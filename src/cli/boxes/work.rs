//! Does one job on many boxes at a time.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::report::BOXES;
use crate::cli::attendee::Attendee;
use crate::cli::ssh::{Destination, NoLogin, Ssh};
use crate::cli::{console, parallel};

/// EC2 calls an instance running before it has booted, and its first boot installs the trainer's key late.
const BOOT_TIME: Duration = Duration::from_secs(300);
const PAUSE: Duration = Duration::from_secs(3);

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
