//! Requests for the fuzzer to start from.

use std::fs;
use std::path::Path;

use prost::Message;
use testkit::crossplane::sample_requests;

#[test]
#[ignore = "writes fuzz/corpus/request"]
fn write_fuzz_seeds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/corpus/request");
    fs::create_dir_all(&folder).unwrap();
    for (number, request) in sample_requests().iter().enumerate() {
        let seed = folder.join(format!("seed-{number}"));
        fs::write(seed, request.encode_to_vec()).unwrap();
    }
}
