//! Many calls over mTLS, with no failure and flat memory. `docs/testing.md` has the command.

use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use function_upbox::crossplane::Struct;
use function_upbox::crossplane::proto::{RunFunctionRequest, RunFunctionResponse};
use function_upbox::function;
use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::server::client::{V1, call, request_for, resource};
use testkit::server::pki::Pki;
use testkit::server::scrape::{handled, process_status};
use tokio::task::JoinSet;
use tonic::transport::Channel;

const AT_ONCE: usize = 100;
const ROUNDS: usize = 10;

/// The allocator's slack. Over a million calls, a leak of 5 bytes a call is more.
const ALLOWED_GROWTH_KIB: usize = 4096;

/// What Crossplane sends for one running box.
fn running_box() -> RunFunctionRequest {
    let text = fs::read_to_string("benches/requests/upbox.json").unwrap();
    let json: Value = serde_json::from_str(&text).unwrap();
    let mut request = request_for("soak", &json["observed"]["composite"]["resource"]);
    let input = json!({
        "apiVersion": "upbox.fn.crossplane.io/v1alpha1",
        "kind": "Input",
        "extendedStatus": true,
    });
    request.input = Some(Struct::from_serde(&input).unwrap());
    let composed = json["observed"]["resources"].as_object().unwrap().iter();
    request.observed.as_mut().unwrap().resources = composed
        .map(|(key, composed)| (key.clone(), resource(&composed["resource"])))
        .collect();
    request
}

async fn repeat(
    channel: Channel,
    exchange: Arc<(RunFunctionRequest, RunFunctionResponse)>,
    times: usize,
) {
    let (request, expected) = &*exchange;
    for _ in 0..times {
        assert_eq!(&call(&channel, request.clone()).await.unwrap(), expected);
    }
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn soak_of_a_million_calls_has_no_failure_and_flat_memory() {
    let calls: usize = env::var("SOAK_CALLS").map_or(1_000_000, |calls| calls.parse().unwrap());
    let each = calls.div_ceil(ROUNDS * AT_ONCE);
    let calls = each * ROUNDS * AT_ONCE;

    let request = running_box();
    let expected = function::run(request.clone(), Timestamp::now()).response;
    let composed = expected.desired.as_ref().map(|it| it.resources.len());
    assert_eq!(composed, Some(5), "the request should give a whole box");
    let exchange = Arc::new((request, expected));

    let pki = Pki::as_crossplane_issues();
    let (server, _directory) = pki.serve();
    let channel = pki.channel(&server);
    let start = Instant::now();
    let mut peaks = Vec::new();
    for _ in 0..ROUNDS {
        let callers = (0..AT_ONCE).map(|_| repeat(channel.clone(), exchange.clone(), each));
        JoinSet::from_iter(callers).join_all().await;
        // The peak, as what is resident between rounds depends on when the allocator trims.
        peaks.push(process_status(&server, "VmHWM"));
    }
    let seconds = start.elapsed().as_secs();
    println!("{calls} calls in {seconds} s; peak resident KiB after each tenth: {peaks:?}");

    assert_eq!(handled(&server, V1, "OK"), calls);
    assert!(peaks[ROUNDS - 1] <= peaks[0] + ALLOWED_GROWTH_KIB);
}
