//! The server, as a real process on loopback.

mod connections;
#[cfg(target_os = "linux")]
mod crowds;
mod isolation;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
mod metrics;
mod protocol;
mod sets;
#[cfg(target_os = "linux")]
mod soak;
mod stalls;
mod start;
mod tls;
mod training;
