//! The calls from which `scripts/build` takes its profile.

use rustix::process::Signal;
use testkit::crossplane::sample_requests;
use testkit::server::client::call;
use testkit::server::pki::Pki;

/// Enough that the calls outweigh the server's start.
const ROUNDS: usize = 50;

// With one thread, waiting for the exit would block the connection, which must answer the GOAWAY.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "scripts/build runs it"]
async fn every_sample_is_answered() {
    let pki = Pki::generate();
    let (mut server, _certificates) = pki.serve();
    let (channel, samples) = (pki.channel(&server), sample_requests());
    for _ in 0..ROUNDS {
        for request in &samples {
            let response = call(&channel, request.clone()).await.unwrap();
            let composed = response.desired.unwrap_or_default().resources;
            assert!(!composed.is_empty(), "{:?}", response.results);
        }
    }
    // The binary writes its counts as it exits.
    server.signal(Signal::TERM);
    assert!(server.wait().success());
}
