//! What both steps have in common: the request, and finding resources that it should have held.

mod call;
pub mod unlisted;

pub use call::{Call, SETTLED_TTL, WAITING_TTL};
