//! No load takes the server past the memory limit of examples/operating/function.yaml.

use bytes::Bytes;
use function_upbox::crossplane::Struct;
use function_upbox::crossplane::proto::RunFunctionResponse;
use prost::Message;
use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::server::client::{
    MB, V1, eventually, insecure_server, padded_request, request_for, resource,
};
use testkit::server::frames::{Connection, framed, prefix};
use testkit::server::process::Server;
use testkit::server::scrape::{count, handled, labels, process_status};
use tokio::task::JoinSet;
use tonic::{Code, Status};

use crate::crowds;
use crate::sets::{asking_for_spares, set};

/// The most empty entries that a request of 32 MB can hold, less room for the rest of it.
const ENTRIES: usize = 16_000_000;

/// With room to spare for strangers at the handshake, which a server without TLS does not have.
#[track_caller]
fn assert_within_the_limit(server: &Server) {
    let example = include_str!("../../examples/operating/function.yaml");
    let limit = example.split("memory: ").last().unwrap().split("Mi").next();
    let limit: usize = limit.unwrap().parse().unwrap();
    let peak = process_status(server, "VmHWM") / 1024;
    println!("peak: {peak} MiB");
    assert!(peak + crowds::MAX_GROWTH_MIB < limit, "{peak} MiB");
}

/// Makes `calls` calls at once on each of `connections`.
async fn crowd(
    server: &Server,
    connections: usize,
    calls: usize,
    body: Vec<u8>,
) -> Vec<Result<(), Code>> {
    let (body, mut all) = (Bytes::from(body), JoinSet::new());
    for _ in 0..connections {
        let connection = Connection::open(server).await;
        for _ in 0..calls {
            let (call, body) = (connection.start().await.unwrap(), body.clone());
            all.spawn(async {
                call.finish_with(body)
                    .await
                    .map(drop)
                    .map_err(|it| it.code())
            });
        }
    }
    all.join_all().await
}

/// `payload` as the field `number`.
fn field(number: u32, payload: Vec<u8>) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(number, &payload, &mut bytes);
    bytes
}

/// `payload` within these fields, the outermost first.
fn within(numbers: &[u32], payload: Vec<u8>) -> Vec<u8> {
    (numbers.iter().rev()).fold(payload, |payload, &number| field(number, payload))
}

fn entry(key: &str, value: Vec<u8>) -> Vec<u8> {
    field(1, [field(1, key.into()), field(2, value)].concat())
}

/// The `Value` of an object with these entries.
fn object(entries: Vec<u8>) -> Vec<u8> {
    field(5, entries)
}

/// Joined to a request, this replaces its XR's parameters with these entries: a field that is
/// repeated merges with the first, and an entry that is repeated replaces it.
fn with_parameters(entries: Vec<u8>) -> Vec<u8> {
    let spec = entry("spec", object(entry("parameters", object(entries))));
    within(&[2, 1, 1], spec)
}

/// A request for `set`, whose first spare has its box.
fn with_box(set: &Value) -> Vec<u8> {
    let mut request = request_for("", set);
    let upbox = resource(&json!({"metadata": {"name": "box"}}));
    let observed = request.observed.as_mut().unwrap();
    observed.resources.insert("upbox-spare-1".into(), upbox);
    request.encode_to_vec()
}

async fn call_with(server: &Server, message: Vec<u8>) -> Result<RunFunctionResponse, Status> {
    let connection = Connection::open(server).await;
    connection
        .call(&[prefix(message.len()), message].concat())
        .await
}

#[tokio::test]
async fn large_calls_wait_their_turn_and_are_all_answered() {
    for (connections, calls, megabytes) in [(1, 100, 5), (100, 1, 5), (1, 500, 1), (2, 6, 31)] {
        let (server, _) = insecure_server(&[]);
        let body = framed(&padded_request("", megabytes * MB));
        let answers = crowd(&server, connections, calls, body).await;
        assert_eq!(answers, vec![Ok(()); connections * calls]);
        assert_within_the_limit(&server);
    }
}

#[tokio::test]
async fn a_thousand_small_calls_at_once_are_all_answered() {
    let (server, _) = insecure_server(&[]);
    let answers = crowd(&server, 10, 100, framed(&padded_request("", 30_000))).await;
    assert_eq!(answers, vec![Ok(()); 1000]);
}

/// It fails if `keep_freed_memory` no longer has that effect on glibc.
#[cfg(target_env = "gnu")]
#[tokio::test]
async fn a_call_reuses_the_memory_of_the_last() {
    let (server, _) = insecure_server(&[]);
    let connection = Connection::open(&server).await;
    let body = framed(&padded_request("", 150_000));
    let mut page_faults = Vec::new();
    for _ in 0..2 {
        for _ in 0..200 {
            connection.call(&body).await.unwrap();
        }
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", server.pid())).unwrap();
        page_faults.push(stat.split(' ').nth(9).unwrap().parse::<usize>().unwrap());
    }
    assert!(page_faults[1] - page_faults[0] < 400, "{page_faults:?}");
}

#[tokio::test]
async fn calls_beyond_those_that_can_wait_are_told_to_try_again() {
    let (server, _) = insecure_server(&[]);
    let answers = crowd(&server, 4, 400, framed(&padded_request("", MB))).await;
    assert!(answers.iter().filter(|it| it.is_ok()).count() >= 300);
    assert!(answers.contains(&Err(Code::Unavailable)));
    assert!(
        answers
            .iter()
            .all(|it| matches!(it, Ok(()) | Err(Code::Unavailable)))
    );
    assert_within_the_limit(&server);
}

#[tokio::test]
async fn responses_that_are_not_read_do_not_pile_up() {
    const CALLS: usize = 80;
    let (server, _) = insecure_server(&[]);
    let body = asking_for_spares(450);
    let connection = Connection::open(&server).await;
    let mut calls = Vec::new();
    for _ in 0..CALLS {
        let mut call = connection.start().await.unwrap();
        call.end_with(body.clone().into());
        calls.push(call);
    }
    let sent = format!("grpc_server_msg_sent_total{{{}}}", labels(V1));
    eventually("some are answered", async || count(&server, &sent) >= 1).await;
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    assert_eq!(count(&server, &sent), 1);

    let answers = JoinSet::from_iter(
        calls
            .into_iter()
            .map(|call| async { call.answer().await.unwrap().encoded_len() }),
    );
    assert!(answers.join_all().await.iter().all(|&it| it > 3 * MB));
    assert_within_the_limit(&server);
}

/// The server is paused meanwhile, as on a busy node, so that it finds every socket full.
#[tokio::test]
async fn every_limit_can_be_reached_at_once() {
    let (server, _) = insecure_server(&[]);
    let unfinished = |length| Bytes::from([prefix(length), vec![0; length - 1]].concat());
    let (small, largest) = (unfinished(190 << 10), unfinished(32 * MB));
    let for_a_large_answer = Bytes::from(asking_for_spares(450));
    let mut connections = Vec::new();
    for _ in 0..128 {
        let connection = Connection::open(&server).await;
        connection.assert_answers().await;
        connections.push(connection);
    }

    server.signal(Signal::STOP);
    let mut open = Vec::new();
    for (number, connection) in connections.iter().enumerate() {
        for _ in 0..32 {
            let mut call = connection.start().await.unwrap();
            match number {
                0 => call.send_shared(largest.clone()),
                1..8 => call.end_with(for_a_large_answer.clone()),
                _ => call.send_shared(small.clone()),
            }
            open.push(call);
        }
    }
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    server.signal(Signal::CONT);

    let is_over = async || server.log().concat().contains("stalled");
    eventually("the first client has been cut off", is_over).await;
    assert!(handled(&server, V1, "Unavailable") > 0);
    assert_within_the_limit(&server);
}

#[tokio::test]
async fn millions_of_empty_fields_are_refused_before_they_are_all_decoded() {
    let (server, _) = insecure_server(&[]);
    let [empty, entries] = [1, 2].map(|number| field(number, Vec::new()).repeat(ENTRIES));
    for (place, message) in [
        ("the context's parts", field(5, Vec::new()).repeat(ENTRIES)),
        ("the required resources", within(&[8, 2], empty.clone())),
        ("the extra resources", within(&[6, 2], empty.clone())),
        ("the credentials", within(&[7, 2, 1], empty.clone())),
        ("the observed resources", field(2, entries.clone())),
        ("connection details", within(&[3, 2, 2], entries)),
        ("the capabilities", within(&[1, 2], vec![1; 2 * ENTRIES])),
        ("the tag", within(&[1, 1], vec![b'x'; 2 * ENTRIES])),
    ] {
        let refusal = call_with(&server, message).await.unwrap_err();
        assert_eq!(refusal.code(), Code::ResourceExhausted, "{place}");
    }
    assert_within_the_limit(&server);
}

#[tokio::test]
async fn a_struct_too_large_to_pass_on_is_a_fatal_whatever_it_is_made_of() {
    let (server, _) = insecure_server(&[]);
    let whole = request_for("", &set(json!({"spares": 1}))).encode_to_vec();
    let empty = |count| field(1, Vec::new()).repeat(count);
    let in_parts = [
        field(5, empty(ENTRIES - 200_000)),
        field(5, empty(1)).repeat(100_000),
    ];
    for (place, more) in [
        ("the context", field(5, empty(ENTRIES))),
        ("the context, in parts", in_parts.concat()),
        ("the desired XR", within(&[3, 1, 1], empty(ENTRIES))),
    ] {
        let response = call_with(&server, [whole.clone(), more].concat()).await;
        assert_eq!(
            response.unwrap().results[0].reason(),
            "ResponseTooLarge",
            "{place}"
        );
    }
    assert_within_the_limit(&server);
}

#[tokio::test]
async fn millions_of_entries_in_a_parameter_are_a_fatal() {
    let (server, _) = insecure_server(&[]);
    let empty = with_parameters(field(1, Vec::new()).repeat(ENTRIES));
    let message = [request_for("", &set(json!({}))).encode_to_vec(), empty].concat();
    let response = call_with(&server, message).await.unwrap();
    assert_eq!(response.results[0].reason(), "MalformedRequest");
    assert_within_the_limit(&server);
}

#[tokio::test]
async fn a_parameter_that_grows_as_it_is_copied_is_refused_before_it_is_whole() {
    let (server, _) = insecure_server(&[]);
    let set = set(json!({"spares": 1}));
    let valid = Struct::from_serde(&set["spec"]["parameters"]).unwrap();
    let dns = json!({"zoneId": "Z0123456789", "domain": "lab.example.org"});
    // An entry of two bytes is written back as eight.
    let item = field(1, object(field(1, Vec::new()).repeat(9000)));
    let unknown = entry("unknown", field(6, item.repeat(1700)));
    let dns = [Struct::from_serde(&dns).unwrap().encode_to_vec(), unknown].concat();
    let parameters = [valid.encode_to_vec(), entry("dns", object(dns))].concat();
    let message = [with_box(&set), with_parameters(parameters)].concat();
    let response = call_with(&server, message).await;
    assert_eq!(response.unwrap().results[0].reason(), "ResponseTooLarge");
    assert_within_the_limit(&server);
}

#[tokio::test]
async fn an_edit_is_compared_without_a_tree_of_millions_of_values() {
    let (server, _) = insecure_server(&[]);
    let dns = json!({"zoneId": "Z0123456789", "domain": "lab.example.org", "unknown": vec![vec![(); 49_000]; 80]});
    let mut set = set(json!({"spares": 1}));
    set["spec"]["parameters"]["dns"] = dns;
    set["metadata"]["generation"] = 2.into();
    set["status"]["conditions"] =
        json!([{"type": "Ready", "status": "True", "observedGeneration": 1}]);
    let response = call_with(&server, with_box(&set)).await.unwrap();
    assert_eq!(response.results[0].reason(), "ResponseTooLarge");
    assert_within_the_limit(&server);
}
