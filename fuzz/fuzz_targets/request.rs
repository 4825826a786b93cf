//! Raw request bytes through the whole function. `docs/testing.md` says how to run it.

#![no_main]

use function_upbox::crossplane::proto::{RunFunctionRequest, Severity};
use function_upbox::function;
use function_upbox::internals::MAX_RESPONSE_BYTES;
use jiff::Timestamp;
use prost::Message;

/// 2030-01-01T09:00:00Z, when the seeds were made.
const NOW: Timestamp = Timestamp::constant(1_893_488_400, 0);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(request) = RunFunctionRequest::decode(bytes) else {
        return;
    };
    let outcome = function::run(request.clone(), NOW);
    let response = &outcome.response;
    assert!(response.encoded_len() <= MAX_RESPONSE_BYTES);
    // While a step looks for resources that the XR no longer lists, it only asks.
    let asks = (response.requirements.as_ref()).is_some_and(|it| it.encoded_len() > 0);
    assert!(asks || !response.conditions.is_empty());

    if response
        .results
        .iter()
        .any(|it| it.severity() == Severity::Fatal)
    {
        assert!(!outcome.problems.is_empty(), "a Fatal must be explained");
    } else {
        let earlier = request.desired.unwrap_or_default().resources;
        let desired = &response.desired.as_ref().unwrap().resources;
        assert!(earlier.keys().all(|key| desired.contains_key(key)));
        assert_eq!(response.context, request.context);
    }
});
