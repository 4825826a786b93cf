//! The measurements. Each loop is bounded both in calls and in time.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result};
use bytes::Bytes;
use tokio::{
    task::JoinSet,
    time::{Instant, MissedTickBehavior, interval, sleep, timeout, timeout_at},
};

use crate::{
    checks,
    client::Call,
    requests::{Shape, Workload},
    servers::{Launcher, Running, Server},
};

const ROUNDS: usize = 5;
/// A shared machine changes its pace within a second, so the servers take turns within a round too.
const TURNS_PER_ROUND: usize = 5;
const IN_FLIGHT: usize = 100;
/// How long calls that were sent get to finish.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Results {
    pub servers: Vec<Server>,
    pub rows: Vec<Row>,
    pub starts: BTreeMap<Server, Start>,
    /// Our one-box calls while a large set is served.
    pub mixed: Option<Latencies>,
}

impl Results {
    pub fn cell(&self, shape: Shape, server: Server) -> Option<&Cell> {
        let row = self.rows.iter().find(|row| row.shape == shape)?;
        row.cells.get(&server)
    }
}

/// Every server on one request.
pub struct Row {
    pub shape: Shape,
    pub request_bytes: usize,
    pub response_bytes: usize,
    pub cells: BTreeMap<Server, Cell>,
}

#[derive(Default)]
pub struct Cell {
    cpu_by_turn: Vec<Duration>,
    pub serial: Latencies,
    pub peak_bytes: usize,
    pub concurrent: Latencies,
}

impl Cell {
    pub fn cpu(&self) -> Duration {
        median(self.cpu_by_turn.clone())
    }
}

pub struct Start {
    pub first_answer: Duration,
    pub idle_bytes: usize,
}

#[derive(Default)]
pub struct Latencies {
    pub samples: Vec<Duration>,
    /// Calls that were given up on.
    pub unanswered: usize,
}

impl Latencies {
    /// By nearest rank. `None` with too few samples for any to lie beyond it.
    pub fn percentile(&self, percent: usize) -> Option<Duration> {
        let mut sorted = self.samples.clone();
        sorted.sort();
        let rank = (sorted.len() * percent).div_ceil(100);
        (rank < sorted.len()).then(|| sorted[rank - 1])
    }
}

/// Measures fresh processes. They take turns, so that drift affects all alike.
pub async fn row(
    launcher: &Launcher,
    servers: &[Server],
    workload: &Workload,
    round: Duration,
) -> Result<Row> {
    let ours = our_answer(launcher, workload).await?;
    let calls = (200_000_000 / workload.request.len()).clamp(1, 2000);

    let mut entrants = Vec::new();
    for &server in servers {
        let running = launcher.start(server, ours.len()).await?;
        let call = running.prepare(workload)?;
        let answer = answer(&call).await.context(server.name())?;
        checks::answer(server, answer, &ours, workload)
            .with_context(|| format!("wrong answer from {}", server.name()))?;
        // A warm-up.
        load(&call, 1, calls / 4, round / 4).await?;
        entrants.push((running, call, Cell::default()));
    }
    let (per_turn, turn) = (calls / TURNS_PER_ROUND, round / TURNS_PER_ROUND as u32);
    for _ in 0..ROUNDS * TURNS_PER_ROUND {
        for (running, call, cell) in &mut entrants {
            let measured = serial_turn(running, call, cell, per_turn, turn).await;
            measured.context(running.server.name())?;
        }
    }

    let mut cells = BTreeMap::new();
    for (running, call, mut cell) in entrants {
        cell.peak_bytes = running.peak_resident_bytes()?;
        let calls = (3 * calls).max(3 * IN_FLIGHT);
        let concurrent = load(&call, IN_FLIGHT, calls, 3 * round).await;
        cell.concurrent = concurrent.context(running.server.name())?;
        cells.insert(running.server, cell);
    }
    Ok(Row {
        shape: workload.shape,
        request_bytes: workload.request.len(),
        response_bytes: ours.len(),
        cells,
    })
}

async fn serial_turn(
    running: &Running,
    call: &Call,
    cell: &mut Cell,
    calls: usize,
    turn: Duration,
) -> Result<()> {
    let before = running.cpu_time()?;
    let latencies = load(call, 1, calls, turn).await?;
    let spent = running.cpu_time()? - before;
    let per_call = spent.checked_div(latencies.samples.len().try_into()?);
    cell.cpu_by_turn.push(per_call.context("no answer")?);
    cell.serial.samples.extend(latencies.samples);
    cell.serial.unanswered += latencies.unanswered;
    Ok(())
}

pub async fn start(launcher: &Launcher, server: Server, workload: &Workload) -> Result<Start> {
    let response_bytes = our_answer(launcher, workload).await?.len();
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let running = launcher.start(server, response_bytes).await?;
        answer(&running.prepare(workload)?).await?;
        times.push(running.started.elapsed());
        sleep(Duration::from_millis(100)).await;
        sizes.push(running.resident_bytes()?);
    }
    Ok(Start {
        first_answer: median(times),
        idle_bytes: median(sizes),
    })
}

/// Small calls while large ones follow each other on the same connection. The small ones go by the
/// clock: were each to wait for the last, a stall would be sampled only once.
pub async fn mixed(
    launcher: &Launcher,
    small: &Workload,
    large: &Workload,
    round: Duration,
) -> Result<Latencies> {
    let ours = launcher.start(Server::Ours, 0).await?;
    let (small, large) = (ours.prepare(small)?, ours.prepare(large)?);
    let large_calls = async {
        loop {
            if let Err(error) = large.time().await {
                return error;
            }
        }
    };
    let small_calls = async {
        let end = Instant::now() + 3 * round;
        let mut clock = interval(Duration::from_millis(2));
        clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut sent = JoinSet::new();
        while clock.tick().await < end {
            send(&small, &mut sent);
        }
        finish(sent, end + PATIENCE, |_| {}).await
    };
    tokio::select! {
        error = large_calls => Err(error),
        latencies = small_calls => latencies,
    }
}

async fn our_answer(launcher: &Launcher, workload: &Workload) -> Result<Bytes> {
    let ours = launcher.start(Server::Ours, 0).await?;
    let answer = answer(&ours.prepare(workload)?).await?;
    checks::answer(Server::Ours, answer.clone(), &answer, workload)
        .context("wrong answer from function-upbox")?;
    Ok(answer)
}

async fn answer(call: &Call) -> Result<Bytes> {
    let answer = timeout(PATIENCE, call.answer()).await;
    answer.context("no answer")?
}

type Sent = JoinSet<Result<Duration>>;

/// Keeps `in_flight` calls going until `calls` have been sent or `time` has passed.
async fn load(call: &Call, in_flight: usize, calls: usize, time: Duration) -> Result<Latencies> {
    let end = Instant::now() + time;
    let mut sent = JoinSet::new();
    (0..in_flight).for_each(|_| send(call, &mut sent));
    let mut left = in_flight..calls;
    let refill = |sent: &mut Sent| {
        if left.next().is_some() && Instant::now() < end {
            send(call, sent);
        }
    };
    finish(sent, end + PATIENCE, refill).await
}

fn send(call: &Call, sent: &mut Sent) {
    let call = call.clone();
    sent.spawn(async move { call.time().await });
}

async fn finish(
    mut sent: Sent,
    deadline: Instant,
    mut after_each: impl FnMut(&mut Sent),
) -> Result<Latencies> {
    let mut samples = Vec::new();
    while let Ok(Some(latency)) = timeout_at(deadline, sent.join_next()).await {
        samples.push(latency??);
        after_each(&mut sent);
    }
    Ok(Latencies {
        samples,
        unanswered: sent.len(),
    })
}

fn median<T: Copy + Ord>(mut values: Vec<T>) -> T {
    values.sort();
    values[values.len() / 2]
}
