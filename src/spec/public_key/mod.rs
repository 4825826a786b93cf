//! SSH public keys as attendees send them: mended where there is one reading, else refused by name.
//!
//! Text that is already valid is passed on exactly as typed.

mod authorized;
pub(crate) mod fingerprint;
mod importable;
mod pasted;
mod refusal;
mod scan;

pub use authorized::read_authorized;
pub(crate) use authorized::{blob_in, parse as parse_authorized};
pub use importable::{PublicKey, parse, read_one};
pub(crate) use pasted::find_in;
pub use refusal::Refusal;
