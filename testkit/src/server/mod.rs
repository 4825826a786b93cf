//! The real server on loopback, and the clients that call it.

pub mod client;
pub mod frames;
pub mod pki;
pub mod process;
pub mod scrape;
