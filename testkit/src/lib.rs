//! What the test suites share: models of Crossplane and the provider, and rigs that run the binary.
//!
//! `docs/testing.md` says which parts are checked against the real thing.

pub mod boot;
pub mod crossplane;
pub mod kubectl;
pub mod local_ssh;
pub mod programs;
pub mod provider;
pub mod server;

mod seeds;

pub use seeds::for_each_seed;
