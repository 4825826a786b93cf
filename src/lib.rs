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
//! ```
//! use function_upbox::api::{Kind, Problem, Reason};
//! use function_upbox::crossplane::Struct;
//! use function_upbox::crossplane::proto::{Resource, RunFunctionRequest, State};
//! use function_upbox::function::{self, Outcome};
//! use function_upbox::{cli, server};
//!
//! let xr = serde_json::json!({"apiVersion": "aws.platform.upbound.io/v1alpha1", "kind": "Upbox"});
//! let composite = Some(Resource { resource: Some(Struct::from_serde(&xr)?), ..Default::default() });
//! let observed = Some(State { composite, ..Default::default() });
//! let request = RunFunctionRequest { observed, ..Default::default() };
//!
//! let Outcome { kind, problems, .. } = function::run(request, jiff::Timestamp::now());
//! assert_eq!(kind, Some(Kind::Upbox));
//! let Problem { reason, field, .. } = &problems[0];
//! assert_eq!((*reason, field.as_str()), (Reason::MissingField, "spec.parameters.company"));
//!
//! // A program of your own gets both arguments from clap.
//! let _serve: fn(server::Options) -> anyhow::Result<()> = server::run;
//! let _run: fn(cli::Command, clap::Command) -> std::process::ExitCode = cli::Command::run;
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! # Inside
//!
//! A request flows one way, and so do the dependencies:
//!
//! ```text
//! server, cli  ->  function  ->  upbox, upboxset  ->  status, spec, aws  ->  crossplane
//!    I/O           dispatch      decide and report    what XRs hold          protocol, Struct codec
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
mod aws;
pub mod cli;
pub mod crossplane;
mod digest;
mod first_boot;
pub mod function;
#[doc(hidden)]
pub mod internals;
mod names;
mod problem;
pub mod server;
mod spec;
mod status;
mod step;
mod upbox;
mod upboxset;
mod xr;
