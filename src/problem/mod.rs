//! What is wrong, at which field, and how that is said on an XR.

pub mod conditions;
mod field;
mod list;
mod reason;
pub mod redact;
pub mod remedy;

pub use field::{Field, Invalid, Parsed};
pub use list::{Problem, Problems};
pub use reason::Reason;
