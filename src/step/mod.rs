//! What both steps have in common: the request, the TTL, and what each composes for itself.

mod call;
pub mod own_seed;
pub mod protection;
mod ttl;
mod unchanged;
pub mod unlisted;

pub use call::Call;
pub use ttl::{SETTLED_TTL, WAITING_TTL};
