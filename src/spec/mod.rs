//! What a user may write under `spec.parameters`, and how each value is read and checked.

mod boot_script;
mod definition;
pub mod dns;
pub mod env;
pub mod firewall;
pub mod layers;
mod parse;
pub mod policy;
pub mod public_key;
pub mod read;
pub mod schedule;
pub mod secret;
mod table;
pub mod timetable;
pub mod user_data;
mod values;

pub use definition::{Effect, Inherit, Place, Schema};
pub use read::MAX_USERS;
pub use table::{Parameter, Parameters};
pub use values::{Values, secrets_in};
