//! A box's life: what the spec wants, what is observed, and the table from the two to what is done.

mod power;
mod table;
mod want;

pub use power::Power;
pub use table::{AddressChange, Awaited, Compose, Situation};
pub use want::{Timing, Want};
