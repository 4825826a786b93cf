//! The results as Markdown.

use std::{fs, iter::once, thread, time::Duration};

use anyhow::Result;

use crate::{
    measure::{Cell, Latencies, Results, Start},
    targets,
};

/// A p99 of fewer calls than this is rough, so its cell gives the count.
const MANY_CALLS: usize = 500;

/// The tables of docs/performance.md.
pub fn main_tables(results: &Results) -> Result<String> {
    let sections = [
        machine()?,
        "### Server CPU per call\n".into(),
        by_request(results, |cell| time(cell.cpu())),
        "### Peak memory, one call at a time\n".into(),
        by_request(results, |cell| size(cell.peak_bytes)),
        "### Start\n".into(),
        starts(results),
    ];
    Ok(sections.join("\n"))
}

/// The tables that are only printed.
pub fn further_tables(results: &Results) -> String {
    let sizes = results.rows.iter().map(|row| {
        let (request, response) = (size(row.request_bytes), size(row.response_bytes));
        vec![row.shape.to_string(), request, response]
    });
    let sections = [
        "### Latency with 1 call in flight, p50 / p99\n".into(),
        by_request(results, |cell| latencies(&cell.serial)),
        format!("A cell of under {MANY_CALLS} calls gives their number. A p99 needs 100.\n"),
        "### Latency with 100 calls in flight, p50 / p99\n".into(),
        by_request(results, |cell| latencies(&cell.concurrent)),
        "### Message sizes\n".into(),
        table(["Request", "Its size", "Our response"], sizes),
        "### Targets\n".into(),
        table(
            ["Measure", "Case", "Target", "Measured", "Verdict"],
            targets::rows(results),
        ),
    ];
    sections.join("\n")
}

fn machine() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus.lines().find(|line| line.starts_with("model name"));
    let model = model.and_then(|line| line.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let cores = thread::available_parallelism()?;
    Ok(format!(
        "Measured on {cores} cores ({model}), which the client and the server share.\n"
    ))
}

fn by_request(results: &Results, show: impl Fn(&Cell) -> String) -> String {
    let names = results.servers.iter().map(|server| server.name());
    let rows = results.rows.iter().filter(|row| !row.cells.is_empty());
    let rows = rows.map(|row| {
        let cells = results.servers.iter().map(|server| row.cells.get(server));
        let cells = cells.map(|cell| cell.map(&show).unwrap_or_default());
        once(row.shape.to_string()).chain(cells).collect()
    });
    table(once("Request").chain(names), rows)
}

fn starts(results: &Results) -> String {
    let names = results.starts.keys().map(|server| server.name());
    let row = |title: &str, show: fn(&Start) -> String| {
        let cells = results.starts.values().map(show);
        once(title.into()).chain(cells).collect()
    };
    let rows = [
        row("Start to first answer", |start| time(start.first_answer)),
        row("Memory when idle", |start| size(start.idle_bytes)),
    ];
    table(once("Measure").chain(names), rows)
}

fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let header: Vec<_> = header.into_iter().map(String::from).collect();
    let rule = vec!["---".into(); header.len()];
    let lines = [header, rule].into_iter().chain(rows);
    let lines = lines.map(|cells| format!("| {} |\n", cells.join(" | ")));
    lines.collect()
}

fn latencies(latencies: &Latencies) -> String {
    let [p50, p99] = [50, 99].map(|percent| latencies.percentile(percent));
    let [p50, p99] = [p50, p99].map(|value| value.map_or("too few".into(), time));
    let note = match (latencies.samples.len(), latencies.unanswered) {
        (MANY_CALLS.., 0) => String::new(),
        (calls, 0) => format!(" ({calls} calls)"),
        (calls, unanswered) => format!(" (cut short: {calls} answered, {unanswered} not)"),
    };
    format!("{p50} / {p99}{note}")
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..1e-3 => format!("{} µs", number(seconds * 1e6)),
        seconds @ ..1.0 => format!("{} ms", number(seconds * 1e3)),
        seconds => format!("{} s", number(seconds)),
    }
}

pub fn size(bytes: usize) -> String {
    match bytes as f64 {
        bytes @ ..1e6 => format!("{} KB", number(bytes / 1e3)),
        bytes => format!("{} MB", number(bytes / 1e6)),
    }
}

pub fn number(value: f64) -> String {
    let decimals = if value < 9.95 { 1 } else { 0 };
    format!("{value:.decimals$}")
}
