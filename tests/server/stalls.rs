//! A client that stops sending or reading loses its connection, and holds up no other for long.

use std::time::Duration;

use rustix::process::Signal;
use testkit::server::client::{
    MB, V1, assert_answers, call, eventually, insecure_server, padded_request,
};
use testkit::server::frames::{Connection, framed, prefix};
use testkit::server::scrape::{count, handled, labels};
use tokio::time::timeout;
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::sets::asking_for_spares;

/// What docs/operating.md promises to the other clients.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

const SMALL: usize = 190 << 10;
const LARGE: usize = 200 << 10;

/// Starts `calls` calls on one connection, each of which sends `bytes` and reads nothing.
async fn assert_others_are_answered(calls: usize, bytes: &[u8], is_whole: bool) {
    let (server, channel) = insecure_server(&[]);
    let (stalled, mut open) = (Connection::open(&server).await, Vec::new());
    for _ in 0..calls {
        let mut call = stalled.start().await.unwrap();
        match is_whole {
            true => call.end_with(bytes.to_vec().into()),
            false => call.send(bytes),
        }
        open.push(call);
    }
    let started = format!("grpc_server_started_total{{{}}}", labels(V1));
    let have_arrived = async || count(&server, &started) >= calls.min(256);
    eventually("the calls have arrived", have_arrived).await;

    assert_answers(&channel).await;
    assert!(!server.log().concat().contains("stalled"), "a box waited");
    let large = timeout(LONGEST_WAIT, call(&channel, padded_request("", LARGE)));
    large.await.unwrap().unwrap();

    stalled.closed().await;
    server.wait_for_log("closed a connection whose client stalled", 1);
    assert_answers(&channel).await;
    assert!(!server.log().concat().contains("call failed"));
}

#[tokio::test]
async fn calls_that_send_only_their_headers_or_their_length() {
    let prefixes = [Vec::new(), prefix(SMALL), prefix(LARGE), prefix(32 * MB)];
    let [none, small, large, largest] =
        (prefixes.each_ref()).map(|it| assert_others_are_answered(512, it, false));
    tokio::join!(none, small, large, largest);
}

#[tokio::test]
async fn answers_that_are_not_read() {
    let [large, small] = [450, 10].map(asking_for_spares);
    tokio::join!(
        assert_others_are_answered(5, &large, true),
        assert_others_are_answered(20, &small, true),
    );
}

#[tokio::test]
async fn an_unread_answer_does_not_keep_the_room_of_its_request() {
    let (server, channel) = insecure_server(&[]);
    let stalled = Connection::open(&server).await;
    let mut request = padded_request("", 30 * MB);
    request.desired = padded_request("", MB).observed;
    let mut unread = stalled.start().await.unwrap();
    unread.end_with(framed(&request).into());
    eventually("it is answered", async || handled(&server, V1, "OK") == 1).await;

    call(&channel, padded_request("", 8 * MB)).await.unwrap();
    assert!(!server.log().concat().contains("stalled"));
    stalled.closed().await;
}

#[tokio::test]
async fn a_pause_of_the_server_is_not_held_against_its_client() {
    let (server, _) = insecure_server(&[]);
    let connection = Connection::open(&server).await;
    let call = connection.start().await.unwrap();
    connection.assert_answers().await;

    server.signal(Signal::STOP);
    tokio::time::sleep(Duration::from_secs(9)).await;
    server.signal(Signal::CONT);

    call.finish(&framed(&padded_request("", MB))).await.unwrap();
}

#[tokio::test]
async fn a_large_request_that_is_given_up_half_way_counts_as_cancelled() {
    let (server, _) = insecure_server(&[]);
    let connection = Connection::open(&server).await;
    let mut call = connection.start().await.unwrap();
    call.send(&prefix(MB));
    connection.assert_answers().await;

    call.cancel();

    eventually("it counts", async || handled(&server, V1, "Canceled") == 1).await;
    let next = framed(&padded_request("", MB));
    connection.call(&next).await.unwrap();
    assert!(!server.log().concat().contains("call failed"));
}

#[tokio::test]
async fn health_takes_few_and_small_calls_and_none_of_the_functions_room() {
    let (_server, channel) = insecure_server(&[]);
    let mut health = HealthClient::new(channel.clone());
    let service = "x".repeat(5000);
    let refusal = health.check(HealthCheckRequest { service }).await;
    assert_eq!(refusal.unwrap_err().code(), Code::OutOfRange);

    let mut watches = Vec::new();
    for _ in 0..32 {
        watches.push(health.watch(HealthCheckRequest::default()).await.unwrap());
    }
    let refusal = health.watch(HealthCheckRequest::default()).await;
    assert_eq!(refusal.unwrap_err().code(), Code::Unavailable);
    assert_answers(&channel).await;
}
