//! Decodes a request in memory that its size bounds.
//!
//! prost gives each field a value of its own, and two bytes can make one of fifty: 32 MB of empty
//! entries would take half a gigabyte.

use bytes::{Buf, Bytes};
use prost::Message;
use tonic::Status;

use crate::crossplane::proto::RunFunctionRequest;

/// prost takes two steps for a field, its tag and its length, and a set of 1,000 has some 4,000
/// fields. What is in an object is not decoded, and does not count.
const MAX_STEPS: u32 = 250_000;

const LONGEST_VARINT: usize = 10;

/// The tag is copied into the response and the log. Crossplane's has 64 bytes.
const MAX_TAG_BYTES: usize = 4096;

pub fn request(bytes: Bytes) -> Result<RunFunctionRequest, Status> {
    let mut counted = Counted { bytes, steps: 0 };
    let request = RunFunctionRequest::decode(&mut counted);
    let has_long_tag = |it: &RunFunctionRequest| {
        (it.meta.as_ref()).is_some_and(|meta| meta.tag.len() > MAX_TAG_BYTES)
    };
    match request {
        _ if counted.steps > MAX_STEPS => Err(Status::resource_exhausted(
            "the request has over 125,000 resources and other fields; check the earlier steps of the pipeline",
        )),
        Ok(request) if has_long_tag(&request) => Err(Status::resource_exhausted(format!(
            "the request's tag is longer than {MAX_TAG_BYTES} bytes"
        ))),
        Ok(request) => Ok(request),
        Err(error) => Err(Status::internal(format!(
            "the request is not a RunFunctionRequest: {error}"
        ))),
    }
}

/// Bytes that seem to end once too many steps have been taken through them.
struct Counted {
    bytes: Bytes,
    steps: u32,
}

impl Buf for Counted {
    #[inline]
    fn remaining(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn chunk(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    fn advance(&mut self, count: usize) {
        self.bytes.advance(count);
        self.steps = self.steps.saturating_add(1);
        // prost reads a varint at the very end byte by byte, and would panic if it then ran out.
        if self.steps > MAX_STEPS && self.bytes.len() > LONGEST_VARINT {
            self.bytes.clear();
        }
    }

    #[inline]
    fn copy_to_bytes(&mut self, length: usize) -> Bytes {
        self.bytes.split_to(length)
    }
}
