//! What both steps have in common: the request, the TTL, and what each composes for itself.

mod call;
pub mod own_seed;
pub mod policy;
pub mod protection;
mod ttl;
pub mod unchanged;
pub mod unlisted;

pub use call::Call;
pub use ttl::{SETTLED_TTL, WAITING_TTL};
