//! The function protocol and its `Struct` codec. Nothing here knows of boxes.
//!
//! What is marked `inline(never)` has hundreds of callers, and one copy stays in the CPU's cache.

mod codec;
mod cursor;
mod encoder;
pub(crate) mod error;
pub(crate) mod object;
mod packed;
pub mod proto;
pub(crate) mod reader;
mod reply;
mod wire;

pub use error::EncodeError;
pub use packed::Struct;

pub(crate) use cursor::{Object, Unread, Value};
pub(crate) use encoder::{Collection, Encoder};
pub(crate) use error::{MAX_DEPTH, MAX_RESPONSE_BYTES};
pub(crate) use object::{Condition, Conditions, Metadata, Scope};
pub(crate) use object::{KEY_ANNOTATION, PAUSED_ANNOTATION};
pub(crate) use reader::Reader;
pub(crate) use reply::{DesiredCondition, Reply};
