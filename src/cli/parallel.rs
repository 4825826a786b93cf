//! Work that waits for the network, several jobs at a time.

use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

/// Returns each job with what came of it, in any order. On a terminal, a bar counts the `things`.
pub fn map<'a, Job: Sync, T: Send>(
    jobs: &'a [Job],
    workers: u16,
    things: &str,
    work: impl Fn(&Job) -> T + Sync,
) -> Result<Vec<(&'a Job, T)>> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}")?;
    let bar = ProgressBar::new(jobs.len() as u64).with_style(style);
    bar.set_message(things.to_owned());
    let waiting = Mutex::new(jobs.iter());
    let worker = || {
        let taken = std::iter::from_fn(|| waiting.lock().ok()?.next());
        Vec::from_iter(taken.map(|job| (job, work(job))).inspect(|_| bar.inc(1)))
    };
    let outcomes = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        let ended = workers.into_iter().map(|it| it.join().ok());
        ended.collect::<Option<Vec<_>>>()
    });
    bar.finish_and_clear();
    let outcomes = outcomes.context("a worker crashed; run the command again")?;
    Ok(outcomes.into_iter().flatten().collect())
}
