//! The function protocol and its `Struct` codec. Nothing here knows of boxes.
//!
//! What is marked `inline(never)` has hundreds of callers. One copy stays in the CPU's cache, and
//! keeps the image under its limit.

mod cursor;
mod encoder;
mod object;
mod packed;
pub mod proto;
mod reader;
mod reply;
mod wire;

pub use cursor::{List, Object, Unread, Value};
pub use encoder::{EncodeError, Encoder, MAX_DEPTH};
pub use object::{Condition, Conditions, Metadata, Scope};
pub use packed::Struct;
pub use reader::Reader;
pub use reply::{MAX_RESPONSE_BYTES, Reply, ReplyError};

pub(crate) use encoder::Collection;
pub(crate) use object::{KEY_ANNOTATION, PAUSED_ANNOTATION};
pub(crate) use reply::DesiredCondition;
#[doc(hidden)]
pub use reply::DesiredCondition as Verdict;
