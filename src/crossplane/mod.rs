//! The function protocol and its `Struct` codec. Nothing here knows of boxes.
//!
//! What is marked `inline(never)` has hundreds of callers. One copy stays in the CPU's cache, and
//! keeps the image under its limit.

mod cursor;
pub(crate) mod encoder;
pub(crate) mod object;
mod packed;
pub mod proto;
pub(crate) mod reader;
pub(crate) mod reply;
mod wire;

pub use encoder::EncodeError;
pub use packed::Struct;

pub(crate) use cursor::{Object, Unread, Value};
pub(crate) use encoder::{Collection, Encoder, MAX_DEPTH};
pub(crate) use object::{
    Condition, Conditions, KEY_ANNOTATION, Metadata, PAUSED_ANNOTATION, Scope,
};
pub(crate) use reader::Reader;
pub(crate) use reply::{DesiredCondition, MAX_RESPONSE_BYTES, Reply, ReplyError};
