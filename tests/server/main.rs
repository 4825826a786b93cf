//! The server, as a real process on loopback.

#[path = "../support/process.rs"]
mod process;

mod support {
    pub mod client;
    pub mod frames;
    pub mod pki;
    pub mod scrape;
}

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
