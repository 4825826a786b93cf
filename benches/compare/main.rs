//! Measures function-upbox beside its peers over loopback gRPC. Run it through `scripts/bench`;
//! docs/performance.md gives the method.

mod chart;
mod checks;
mod client;
mod measure;
mod report;
mod requests;
mod servers;
mod targets;

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::{
    measure::Results,
    requests::{Keys, Shape, Workload},
    servers::{Launcher, Server},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Measures function-upbox beside its peers, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Options {
    /// Measure only these servers
    #[arg(long, value_delimiter = ',', default_values = ["ours", "floor", "rust", "python", "go", "kcl"])]
    only: Vec<Server>,

    /// The longest that a round of calls goes on
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 1000)]
    round: u64,

    /// Also rewrite the main tables in docs/performance.md and draw docs/performance.svg
    #[arg(long, conflicts_with = "only")]
    write_docs: bool,

    /// The binary to measure
    #[arg(long, env = "FUNCTION_UPBOX_BIN")]
    binary: PathBuf,

    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let workloads = requests::workloads()?;
    let launcher = Launcher::new(&options.binary).await?;
    let results = run(&options, &launcher, &workloads).await?;
    let tables = report::main_tables(&results)?;
    println!("{tables}\n{}", report::further_tables(&results));
    if options.write_docs {
        write_docs(&tables, &chart::draw(&results))?;
    }
    Ok(())
}

async fn run(options: &Options, launcher: &Launcher, workloads: &[Workload]) -> Result<Results> {
    let mut servers = Server::value_variants().to_vec();
    servers.retain(|server| options.only.contains(server));
    let round = Duration::from_millis(options.round);
    let workload = |shape| -> Result<&Workload> {
        let found = workloads.iter().find(|workload| workload.shape == shape);
        found.context("no such workload")
    };
    let mut results = Results::default();

    for workload in workloads {
        eprintln!("{}", workload.shape);
        let servers = servers.iter().filter(|server| server.runs(workload.shape));
        let servers: Vec<_> = servers.copied().collect();
        let row = measure::row(launcher, &servers, workload, round).await;
        let row = row.with_context(|| workload.shape.to_string())?;
        results.rows.push(row);
    }

    eprintln!("Starts");
    let small = workload(Shape::Box)?;
    for &server in &servers {
        let start = measure::start(launcher, server, small).await?;
        results.starts.insert(server, start);
    }

    if servers.contains(&Server::Ours) {
        eprintln!("One box beside a set of 1,000");
        let large = workload(Shape::Set(1000, Keys::Ed25519))?;
        results.mixed = Some(measure::mixed(launcher, small, large, round).await?);
    }
    results.servers = servers;
    Ok(results)
}

fn write_docs(tables: &str, chart: &str) -> Result<()> {
    const START: &str = "<!-- scripts/bench: start -->";
    const END: &str = "<!-- scripts/bench: end -->";
    let path = format!("{ROOT}/docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let lacks = |marker| format!("{path} lacks the line {marker}");
    let (before, rest) = page.split_once(START).with_context(|| lacks(START))?;
    let (_, after) = rest.split_once(END).with_context(|| lacks(END))?;
    let image = "![Server CPU per call, on a log scale](performance.svg)";
    let page = format!("{before}{START}\n\n{image}\n\n{tables}\n{END}{after}");
    fs::write(&path, page)?;
    Ok(fs::write(format!("{ROOT}/docs/performance.svg"), chart)?)
}
