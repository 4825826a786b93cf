//! Fixtures, and a model of Crossplane that drives the function and a provider.

mod answer;
mod apply;
mod class;
mod day;
mod disks;
pub mod edits;
mod live_box;
mod network;
mod public_key;
mod samples;
mod scene;

pub use answer::{Answer, USAGE_KEY};
pub use class::Class;
pub use day::Day;
pub use disks::{DELETE_AT, Disk, DiskId};
pub use live_box::LiveBox;
pub use public_key::public_key;
pub use samples::sample_requests;
pub use scene::{Dialect, SEED, Scene, password_secret, policy, secret, vpc};

pub const AMI: &str = crate::provider::IMAGES[0];
pub const OTHER_AMI: &str = crate::provider::IMAGES[1];
pub const KEY: &str = include_str!("../../keys/ed25519.pub").trim_ascii();
pub const OTHER_KEY: &str = include_str!("../../keys/ed25519-other.pub").trim_ascii();
pub const ECDSA_KEY: &str = include_str!("../../keys/ecdsa.pub").trim_ascii();

/// When every XR is created. Scenes start an hour later.
pub const CREATED: &str = "2030-01-01T08:00:00Z";

/// The keys that upstream composes.
pub const UPSTREAM_KEYS: [&str; 5] = ["instance", "key", "sg", "sgr-outbound-all", "sgr-ssh"];

/// Applies a JSON merge patch: maps merge, null removes, and anything else replaces.
pub fn patch(target: &mut serde_json::Value, patch: serde_json::Value) {
    json_patch::merge(target, &patch);
}

/// Letters and digits, which gzip and base64 together make no shorter.
pub fn incompressible(length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    String::from_iter((0..length).map(|_| rng.alphanumeric()))
}
