//! How connections end: at a signal, at their age, and not at a burst of cancellations.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use testkit::server::client::{V1, assert_answers, eventually, insecure_server, request, tag};
use testkit::server::frames::{Connection, framed};
use testkit::server::process::{PATIENCE, Server};
use testkit::server::scrape::handled;
use tokio::time::timeout;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;

/// Holds a call half-sent until `retire` has made the server send a GOAWAY, then completes it.
async fn assert_call_outlives_retirement(server: &Server, retire: impl FnOnce()) {
    let connection = Connection::open(server).await;
    let bytes = framed(&request("in flight"));
    let (first, rest) = bytes.split_at(bytes.len() / 2);
    let mut call = connection.start().await.unwrap();
    call.send(first);
    // Frames arrive in order, so after this the server has the first call too.
    connection.assert_answers().await;

    retire();
    eventually("a GOAWAY arrives", async || {
        let refusal = connection.start().await.err();
        refusal.is_some_and(|error| error.reason() == Some(h2::Reason::NO_ERROR))
    })
    .await;

    assert_eq!(tag(&call.finish(rest).await.unwrap()), "in flight");
    connection.closed().await;
}

#[tokio::test]
async fn a_signal_lets_calls_in_flight_finish_and_exits_with_zero() {
    for signal in [Signal::TERM, Signal::INT] {
        let (mut server, _) = insecure_server(&[]);
        assert_call_outlives_retirement(&server, || server.signal(signal)).await;
        assert_eq!(server.wait().code(), Some(0));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn sigterm_turns_health_to_not_serving_and_no_watcher_or_silent_client_delays_it() {
    let (mut server, channel) = insecure_server(&["--debug"]);
    let _silent = TcpStream::connect(server.address).unwrap();
    let mut health = HealthClient::new(channel);
    let mut watch = health.watch(HealthCheckRequest::default()).await.unwrap();
    let mut next = async || {
        let message = timeout(PATIENCE, watch.get_mut().message()).await.unwrap();
        message.unwrap().map(|health| health.status())
    };
    assert_eq!(next().await, Some(ServingStatus::Serving));

    server.signal(Signal::TERM);

    assert_eq!(next().await, Some(ServingStatus::NotServing));
    assert_eq!(next().await, None);
    assert_eq!(server.wait().code(), Some(0));
    server.wait_for_log("stopped", 1);
    let log = server.log().concat();
    let timed_out = log.contains("did not finish") || log.contains("no handshake");
    assert!(!timed_out, "{log}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_call_that_never_ends_cannot_keep_the_server_from_stopping() {
    let (mut server, channel) = insecure_server(&[]);
    let mut reflection = ServerReflectionClient::new(channel);
    let stuck = reflection.server_reflection_info(tokio_stream::pending());
    let _stuck = stuck.await.unwrap();

    server.signal(Signal::TERM);

    let refused = async || TcpStream::connect(server.address).is_err();
    eventually("new clients are turned away", refused).await;
    assert!(!server.log().concat().contains("stopped"));
    assert_eq!(server.wait().code(), Some(0));
    server.wait_for_log("closed a connection whose calls did not finish", 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_call_that_never_ends_cannot_keep_an_old_connection_open() {
    let (server, channel) = insecure_server(&["--max-connection-age", "1"]);
    let mut health = HealthClient::new(channel);
    let _watch = health.watch(HealthCheckRequest::default()).await.unwrap();
    server.wait_for_log("closed a connection whose calls did not finish", 1);
}

#[tokio::test]
async fn an_old_connection_is_retired_without_losing_its_call() {
    let (server, channel) = insecure_server(&["--max-connection-age", "2"]);
    let opened = Instant::now();
    assert_call_outlives_retirement(&server, || ()).await;
    assert!(opened.elapsed() >= Duration::from_secs(2));
    assert_answers(&channel).await;
}

#[tokio::test]
async fn a_burst_of_cancelled_calls_leaves_the_connection_open() {
    const BURST: usize = 250;
    let (server, _) = insecure_server(&[]);
    let connection = Connection::open(&server).await;
    connection.assert_answers().await;

    // While it is stopped, calls and cancellations queue up, and it then reads them all at once.
    server.signal(Signal::STOP);
    let mut calls = Vec::new();
    for _ in 0..BURST {
        calls.push(connection.start().await.unwrap());
    }
    tokio::time::sleep(Duration::from_millis(100)).await;
    calls.into_iter().for_each(|call| call.cancel());
    tokio::time::sleep(Duration::from_millis(100)).await;
    server.signal(Signal::CONT);

    connection.assert_answers().await;
    let counted = async || handled(&server, V1, "Canceled") == BURST;
    eventually("every call is counted as cancelled", counted).await;
}
