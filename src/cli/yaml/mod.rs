//! YAML as Kubernetes' tools read it: version 1.1, on its way to JSON.
//!
//! A general YAML library reads `no`, `08` and a late merge key otherwise than
//! `kubectl` does, and a preview must agree with the cluster.

mod edit;
mod print;
mod read;
mod scalar;

pub use edit::{edit, has_comments};
pub use print::{inline, print};
pub use read::read;
pub use scalar::retyped_key;
