//! What `render` and `plan` share: calling the function as Crossplane would, and changing nothing.

mod call;
mod clock;
mod cluster;
mod findings;
mod inputs;
mod kustomize;
mod life;
pub mod spelling;
mod stand_in;
mod times;

pub use call::{Answer, call};
pub use clock::Clock;
pub use cluster::{Cluster, Elsewhere};
pub use findings::Findings;
pub use inputs::{Inputs, claim, without_format};
pub use kustomize::Manifests;
pub use life::name_of as zone_name;
pub use times::{Times, are_valid as times_are_valid, zone_of};
