//! The types in a [`function::Outcome`](crate::function::Outcome).

pub use crate::problem::{Problem, Reason};
pub use crate::xr::Kind;
