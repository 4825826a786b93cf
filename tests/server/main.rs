//! The server, as a real process on loopback.

mod connections;
mod isolation;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
mod metrics;
mod protocol;
#[cfg(target_os = "linux")]
mod soak;
mod start;
mod tls;
