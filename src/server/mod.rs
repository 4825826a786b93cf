//! The gRPC server that Crossplane calls. All of the function's I/O is here.

mod admission;
mod budget;
mod connection;
mod exporter;
mod layer;
mod listener;
mod logging;
mod metrics;
mod options;
mod runner;
mod services;
mod tls;

use std::{convert::Infallible, hint, io, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use tokio::{net::TcpListener, signal, sync::mpsc, task::JoinSet};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use self::{connection::Acceptor, metrics::Metrics, tls::Certificates};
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
    keep_freed_memory();
    // Crossplane makes all of its calls over one connection, which only one thread can read.
    // More would add nothing but the cost of waking each other.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_WORKERS)
        .build()
        .context("cannot start the runtime")?;
    let served = runtime.block_on(serve(options, function));
    // What still runs belongs to cancelled calls.
    runtime.shutdown_background();
    served
}

/// glibc keeps twice as much free memory as the largest block that it has freed (see mallopt(3)).
/// With less, it gives a set's buffers back to the kernel after each call, and faults them in again.
fn keep_freed_memory() {
    drop(hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
}

async fn serve(options: Options, function: Function) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = stop_signals()?;

    let certificates = certificates(&options)?;
    let grpc = listener::bind("--address", &options.address, options.network)?;
    let scrapes = metrics_listener(&options)?;
    let metrics = Arc::new(Metrics::new());
    let (routes, health) =
        services::routes(function, options.max_recv_message_size, &metrics).await?;

    let metrics_address = scrapes.as_ref().map(TcpListener::local_addr).transpose()?;
    tracing::info!(
        address = %grpc.local_addr()?,
        metrics_address = metrics_address.map(tracing::field::display),
        mtls = certificates.is_some(),
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );

    let (stopping, (accepted, incoming)) = (CancellationToken::new(), mpsc::channel(1));
    let max_age = Duration::from_secs(options.max_connection_age.into());
    let acceptor = Acceptor {
        tls: certificates.as_ref().map(Certificates::current),
        max_age,
        stopping: stopping.clone(),
        accepted,
    };
    let server = services::http2().max_connection_age(max_age);
    let (incoming, stop) = (ReceiverStream::new(incoming), stopping.clone());
    let server = server.serve_with_incoming_shutdown(routes, incoming, stop.cancelled_owned());
    let mut server = tokio::spawn(server);

    let mut background = JoinSet::new();
    background.spawn(watch("gRPC listener", acceptor.run(grpc)));
    if let Some(listener) = scrapes {
        let exporter = exporter::serve(listener, metrics);
        background.spawn(watch("metrics listener", exporter));
    }
    if let Some(certificates) = certificates {
        background.spawn(watch("certificate reloader", certificates.follow()));
    }
    tokio::select! {
        Some(failure) = background.join_next() => return Err(failure?),
        _ = &mut server => return Err(died("gRPC server")),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }

    tracing::info!("stopping");
    services::report_stopping(health).await;
    // This closes the ports, so that a new client goes to another replica at once.
    drop(background);
    stopping.cancel();
    server.await??;
    tracing::info!("stopped");
    Ok(())
}

/// Runs a task that never returns, and names it if it panics.
async fn watch(
    name: &str,
    task: impl Future<Output = Infallible> + Send + 'static,
) -> anyhow::Error {
    let Err(_) = AbortOnDropHandle::new(tokio::spawn(task)).await;
    died(name)
}

fn died(name: &str) -> anyhow::Error {
    anyhow!("the {name} died; this is a bug, so please report the log")
}

#[cfg(unix)]
fn stop_signals() -> io::Result<(signal::unix::Signal, signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind as Kind, signal};
    Ok((signal(Kind::terminate())?, signal(Kind::interrupt())?))
}

#[cfg(windows)]
fn stop_signals() -> io::Result<(signal::windows::CtrlBreak, signal::windows::CtrlC)> {
    Ok((signal::windows::ctrl_break()?, signal::windows::ctrl_c()?))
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

#[cfg(test)]
#[tokio::test]
async fn a_task_that_panics_is_named() {
    let failure = watch("doomed task", async { panic!("on purpose") }).await;
    assert!(failure.to_string().starts_with("the doomed task died"));
}
