//! The messages, clients and servers generated from `proto/`.

use super::codec::Layout::{self, Fields, Packed};
use super::codec::Received;

pub use generated::v1::*;
pub use generated::v1beta1;

/// The descriptors that gRPC reflection serves.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

// The numbers are those of `proto/run_function.proto`. In an entry of a map, the value is field 2.
const RESOURCE: Layout = Fields(&[]);
const STATE: Layout = Fields(&[(1, RESOURCE), (2, Fields(&[(2, RESOURCE)]))]);
const RESOURCES_ENTRY: Layout = Fields(&[(2, Fields(&[(1, RESOURCE)]))]);
const CREDENTIALS_ENTRY: Layout = Fields(&[(2, Fields(&[(1, Fields(&[]))]))]);

impl Received for RunFunctionRequest {
    const LAYOUT: Layout = Fields(&[
        // `meta` has the list of capabilities.
        (1, Packed),
        (2, STATE),
        (3, STATE),
        (6, RESOURCES_ENTRY),
        (7, CREDENTIALS_ENTRY),
        (8, RESOURCES_ENTRY),
    ]);
}

impl Received for RunFunctionResponse {
    const LAYOUT: Layout = Fields(&[(2, STATE)]);
}

mod generated {
    pub mod v1 {
        include!(concat!(env!("OUT_DIR"), "/apiextensions.r#fn.proto.v1.rs"));
    }

    pub mod v1beta1 {
        include!(concat!(
            env!("OUT_DIR"),
            "/apiextensions.r#fn.proto.v1beta1.rs"
        ));
    }
}
