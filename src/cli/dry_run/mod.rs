//! What `render` and `plan` share: calling the function as Crossplane would, and changing nothing.

mod call;
mod cluster;
mod findings;
mod inputs;
pub mod spelling;

pub use call::{Answer, call};
pub use cluster::{Cluster, Elsewhere};
pub use findings::Findings;
pub use inputs::{Inputs, claim};
