//! Strangers can neither fill the memory nor keep others out, however many connections they open.

use std::io::Write;
use std::net::{SocketAddr, TcpStream};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use testkit::server::client::{assert_answers, insecure_server};
use testkit::server::pki::Pki;
use testkit::server::process::Server;
use testkit::server::scrape::{get, process_status};

/// What strangers can add to the server's memory.
pub const MAX_GROWTH_MIB: usize = 48;

/// Opens `count` connections that each send `bytes` and then nothing.
fn crowd(address: SocketAddr, count: usize, bytes: &[u8]) -> Vec<TcpStream> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    assert!(
        maximum.is_none_or(|it| it > 8000),
        "raise the hard limit on open files"
    );
    let current = maximum;
    setrlimit(Resource::Nofile, Rlimit { current, maximum }).unwrap();
    let connect = |_| {
        let mut socket = TcpStream::connect(address).unwrap();
        // The server may close it before it has sent everything.
        _ = socket.write_all(bytes);
        socket
    };
    (0..count).map(connect).collect()
}

#[track_caller]
fn assert_little_growth(server: &Server, before_kib: usize) {
    let growth = (process_status(server, "VmHWM") - before_kib) / 1024;
    println!("growth: {growth} MiB");
    assert!(growth < MAX_GROWTH_MIB, "{growth} MiB");
}

/// All but the end of the longest TLS hello that is allowed, in records of 16 KiB.
fn unfinished_hello() -> Vec<u8> {
    let hello = [&[1, 0, 0xff, 0][..], &[0; 60_000]].concat();
    let record =
        |part: &[u8]| [&[0x16, 3, 1], &(part.len() as u16).to_be_bytes()[..], part].concat();
    hello.chunks(16 << 10).flat_map(record).collect()
}

#[tokio::test]
async fn six_thousand_connections_with_no_certificate_leave_room_for_crossplane() {
    for sent in [Vec::new(), unfinished_hello()] {
        let pki = Pki::generate();
        let (server, _directory) = pki.serve();
        let open = pki.channel(&server);
        assert_answers(&open).await;
        let before = process_status(&server, "VmHWM");

        let _crowd = crowd(server.address, 6000, &sent);

        assert_answers(&open).await;
        assert_answers(&pki.channel(&server)).await;
        assert!(!server.log().concat().contains("TLS handshake failed"));
        assert_little_growth(&server, before);
    }
}

#[tokio::test]
async fn unfinished_headers_on_the_metrics_port_leave_room_for_the_readiness_probe() {
    for padding in [15_000, 400_000] {
        let (server, channel) = insecure_server(&[]);
        assert_answers(&channel).await;
        let before = process_status(&server, "VmHWM");
        let start = format!("GET /metrics HTTP/1.1\r\nPadding: {}", "x".repeat(padding));

        let _crowd = crowd(server.metrics_address.unwrap(), 700, start.as_bytes());

        assert!(get(&server, "/metrics").starts_with("HTTP/1.1 200"));
        assert_answers(&channel).await;
        assert_little_growth(&server, before);
    }
}
