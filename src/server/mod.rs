//! The gRPC server that Crossplane calls. All of the function's I/O is here.

mod background;
mod batch;
mod budget;
mod connection;
mod decode;
mod exporter;
mod listener;
mod logging;
mod metrics;
mod options;
mod runner;
mod services;
mod tls;
mod unary;

use std::{io, num::NonZero, path::Path, sync::Arc, thread, time::Duration};

use anyhow::Context;
use tokio::net::TcpListener;
#[cfg(unix)]
use tokio::signal::unix;
#[cfg(windows)]
use tokio::signal::windows;

use self::{
    background::Background, connection::Connections, metrics::Metrics, services::Services,
    tls::Certificates,
};
pub use self::{
    options::{Network, Options},
    runner::Function,
};
use crate::function;

/// The most threads that work on large requests, however many cores the node has.
const MAX_WORKERS: usize = 4;

/// Serves until SIGTERM or SIGINT. It sets up the process's logging, so call it once.
pub fn run(options: Options) -> anyhow::Result<()> {
    run_with(options, function::run)
}

/// As [`run`], with another function in place of ours: the tests need one that panics.
#[doc(hidden)]
pub fn run_with(options: Options, function: Function) -> anyhow::Result<()> {
    logging::init(options.debug)?;
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    // Crossplane makes all of its calls over one connection, which only one thread can read.
    // More would add nothing but the cost of waking each other.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(cores.min(MAX_WORKERS))
        .build()
        .context("cannot start the runtime")?;
    let served = runtime.block_on(serve(options, function));
    // What still runs belongs to cancelled calls.
    runtime.shutdown_background();
    served
}

async fn serve(options: Options, function: Function) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = stop_signals()?;

    let certificates = certificates(&options)?;
    let grpc = listener::bind("--address", &options.address, options.network)?;
    let scrapes = metrics_listener(&options)?;
    let metrics = Arc::new(Metrics::new());
    let services = Services::new(function, options.max_recv_message_size, &metrics).await?;
    let services = Arc::new(services);
    let connections = Connections::new(
        services.clone(),
        certificates.as_ref().map(Certificates::current),
        Duration::from_secs(options.max_connection_age.into()),
    );

    let metrics_address = scrapes.as_ref().map(TcpListener::local_addr).transpose()?;
    tracing::info!(
        address = %grpc.local_addr()?,
        metrics_address = metrics_address.map(tracing::field::display),
        mtls = certificates.is_some(),
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );

    let mut background = Background::default();
    background.spawn("gRPC listener", connections.clone().accept(grpc));
    if let Some(listener) = scrapes {
        background.spawn("metrics listener", exporter::serve(listener, metrics));
    }
    if let Some(certificates) = certificates {
        background.spawn("certificate reloader", certificates.follow());
    }
    tokio::select! {
        failure = background.failure() => return Err(failure),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }

    tracing::info!("stopping");
    services.report_stopping().await;
    // This closes the ports, so that a new client goes to another replica at once.
    drop(background);
    connections.drain().await;
    tracing::info!("stopped");
    Ok(())
}

#[cfg(unix)]
fn stop_signals() -> io::Result<(unix::Signal, unix::Signal)> {
    let listen = unix::signal;
    Ok((
        listen(unix::SignalKind::terminate())?,
        listen(unix::SignalKind::interrupt())?,
    ))
}

#[cfg(windows)]
fn stop_signals() -> io::Result<(windows::CtrlBreak, windows::CtrlC)> {
    Ok((windows::ctrl_break()?, windows::ctrl_c()?))
}

fn certificates(options: &Options) -> anyhow::Result<Option<Certificates>> {
    if options.insecure {
        return Ok(None);
    }
    let directory = options.tls_certs_dir.as_ref();
    let directory = directory.filter(|name| !name.is_empty()).context(
        "no certificates to serve with: set --tls-certs-dir or TLS_SERVER_CERTS_DIR, or pass \
         --insecure for local use; --help lists the other commands",
    )?;
    Certificates::load(Path::new(directory)).map(Some)
}

fn metrics_listener(options: &Options) -> anyhow::Result<Option<TcpListener>> {
    if options.metrics_address.is_empty() {
        return Ok(None);
    }
    listener::bind("--metrics-address", &options.metrics_address, Network::Tcp).map(Some)
}
