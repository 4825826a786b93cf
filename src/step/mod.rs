//! What both steps have in common: the request, the TTL, and finding resources that are not listed.

mod call;
mod ttl;
pub mod unlisted;

pub use call::Call;
pub use ttl::{SETTLED_TTL, WAITING_TTL};
