//! A call that panics or takes long harms no other.
//!
//! Our function does neither on demand, so each test here starts this test binary again as a
//! server around one that does.

use std::process::{self, Command};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{env, thread};

use clap::Parser;
use function_upbox::crossplane::proto::RunFunctionRequest;
use function_upbox::function::{self, Outcome};
use function_upbox::server;
use jiff::Timestamp;
use testkit::server::client::{
    MB, V1, assert_answers, call, channel, eventually, padded_request, request, tag,
};
use testkit::server::process::Server;
use testkit::server::scrape::{count, handled};

use crate::start::Flags;

const BE_THE_SERVER: &str = "FUNCTION_UPBOX_TEST_SERVER";

/// Does as the request's tag says.
fn misbehave(mut request: RunFunctionRequest, now: Timestamp) -> Outcome {
    static HELD: AtomicBool = AtomicBool::new(false);
    let tag = &mut request.meta.as_mut().unwrap().tag;
    match tag.as_str() {
        "panic" => panic!("a fixed message"),
        "hold" => {
            HELD.store(true, SeqCst);
            while HELD.load(SeqCst) {
                thread::sleep(Duration::from_millis(5));
            }
        }
        "release" if HELD.swap(false, SeqCst) => *tag = "released".into(),
        quote if quote.starts_with("quote") => panic!("cannot use {quote}"),
        _ => {}
    }
    function::run(request, now)
}

/// Runs `test` again in a new process, where this call becomes the server and never returns.
fn misbehaving_server(test: &str) -> Server {
    if env::var_os(BE_THE_SERVER).is_some() {
        let flags = "server --insecure --address 127.0.0.1:0 --metrics-address 127.0.0.1:0";
        let options = Flags::parse_from(flags.split(' ')).options;
        let served = thread::spawn(|| server::run_with(options, misbehave));
        process::exit(served.join().unwrap().is_err().into());
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("isolation::{test}")]);
    command.env(BE_THE_SERVER, "1");
    Server::spawn(command)
}

#[tokio::test]
async fn a_panic_becomes_a_fatal_a_log_line_and_a_metric() {
    let server = misbehaving_server("a_panic_becomes_a_fatal_a_log_line_and_a_metric");
    let channel = channel(server.url());

    // A large request runs on another thread than a small one.
    for (panics, bytes) in [(1, 0), (2, MB)] {
        let response = call(&channel, padded_request("panic", bytes)).await;
        let fatal = function::internal_error("panic".into()).response;
        assert_eq!(response.unwrap(), fatal);

        let line = server.wait_for_log("panicked", panics);
        assert_eq!(line["cause"], "a fixed message");
        assert!(line["location"].as_str().unwrap().starts_with(file!()));
        assert_eq!(count(&server, "function_upbox_panics_total"), panics);
    }
    assert_answers(&channel).await;
    assert_eq!(handled(&server, V1, "OK"), 3);
}

#[tokio::test]
async fn a_panic_that_quotes_the_request_is_logged_without_the_quote() {
    let server = misbehaving_server("a_panic_that_quotes_the_request_is_logged_without_the_quote");
    let channel = channel(server.url());
    call(&channel, request("quote s3cret")).await.unwrap();

    assert!(server.wait_for_log("panicked", 1)["location"].is_string());
    assert!(!server.log().concat().contains("s3cret"));
}

#[tokio::test]
async fn small_calls_are_answered_while_a_large_one_runs() {
    let server = misbehaving_server("small_calls_are_answered_while_a_large_one_runs");
    let channel = channel(server.url());

    let large = call(&channel, padded_request("hold", 4 * MB));
    let small = eventually("a small call finds the large one running", async || {
        tag(&call(&channel, request("release")).await.unwrap()) == "released"
    });
    let (large, ()) = tokio::join!(large, small);
    assert_eq!(tag(&large.unwrap()), "hold");
}
