//! A Crossplane composition function that gives each workshop attendee an EC2 lab box.
//!
//! # For callers
//!
//! | To | Use |
//! |---|---|
//! | answer one request | [`function::run`], with the messages of [`crossplane::proto`] |
//! | write or read the objects in those messages | [`crossplane::Struct`] |
//! | serve the function over gRPC | [`server::run`] |
//! | run a subcommand | [`cli::Command`] |
//!
//! The types in a [`function::Outcome`] are named `api::Kind`, `api::Problem` and `api::Reason`.
//! Every other public path is kept for code that already uses it, and is not meant for new code.
//!
//! # Inside
//!
//! A request flows one way, and so do the dependencies:
//!
//! ```text
//! server, cli  ->  function  ->  upbox, upboxset  ->  types and values  ->  crossplane
//!    I/O           dispatch      decide and report                          protocol, Struct codec
//! ```
//!
//! Everything from [`function`] rightwards is synchronous, and pure but for a new class's random seed.

// No request may make the function panic.
#![deny(
    clippy::arithmetic_side_effects,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used
)]

pub mod api;
pub mod cli;
pub mod crossplane;
mod ec2;
mod first_boot;
pub mod function;
#[doc(hidden)]
pub mod internals;
mod named_enum;
mod names;
mod own_seed;
mod parameters;
mod password;
mod problem;
mod protection;
mod retirement;
mod route53;
mod schedule;
pub mod server;
mod step;
mod timetable;
mod upbox;
mod upboxset;
mod xr;
