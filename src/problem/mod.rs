//! What is wrong, at which field, and what to do about it.

mod field;
mod list;
mod reason;
pub mod redact;
mod remedy;

pub use field::{Field, Invalid, MAX_ENTRIES, Parsed};
pub use list::{Problem, Problems};
pub use reason::Reason;
pub use remedy::{Audience, Remedy};
