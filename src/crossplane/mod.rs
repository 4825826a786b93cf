//! The function protocol and its `Struct` codec. Nothing here knows of boxes.

mod cursor;
mod encoder;
mod object;
pub mod proto;
mod reader;
mod reply;
mod wire;

pub use cursor::{List, Object, Unread, Value};
pub use encoder::{EncodeError, Encoder, MAX_DEPTH};
pub use object::{Condition, Conditions, Metadata, Scope};
pub use reader::Reader;
pub use reply::{MAX_RESPONSE_BYTES, Reply, ReplyError};

pub(crate) use object::KEY_ANNOTATION;
pub(crate) use reply::DesiredCondition;
#[doc(hidden)]
pub use reply::DesiredCondition as Verdict;

use bytes::Bytes;
use prost::Message;
use serde::Serialize;

/// A `google.protobuf.Struct` whose entries are left as bytes.
///
/// Nearly all of a request is observed state that is never read. This type is
/// the same on the wire as the tree, copies nothing, and passes through at any
/// depth. Read it with a [`Reader`] and write it with an [`Encoder`].
#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Struct {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    entries: Vec<Bytes>,
}

impl Struct {
    /// Writes a value that serializes as a map.
    pub fn from_serde(value: &impl Serialize) -> Result<Self, EncodeError> {
        Encoder::default().encode(value)
    }

    /// Reads the whole tree. For files and tests: the request path uses a [`Reader`].
    pub fn to_json(&self) -> Result<serde_json::Value, EncodeError> {
        let reader = Reader::default();
        let json = serde_json::to_value(reader.open(self));
        if reader.saw_damage() {
            return Err(EncodeError::Damaged);
        }
        json.map_err(|_| EncodeError::TooDeep)
    }

    /// Sets `fields` in the object at `key`, and leaves all else byte for byte.
    pub fn merge_into(&mut self, key: &str, fields: &Self, reader: &Reader) {
        let replaced: Vec<_> = reader.open(fields).entries().map(|(key, _)| key).collect();
        let kept = reader.open(self).get(key).object().into_iter();
        let kept = kept.flat_map(Object::raw_entries).filter(|entry| {
            reader
                .key_of(entry)
                .is_none_or(|key| !replaced.contains(&key))
        });
        let added = fields.entries.iter().map(|entry| &**entry);
        let merged = wire::object_entry(key, kept.chain(added), fields.encoded_len());
        self.entries
            .retain(|entry| reader.key_of(entry) != Some(key));
        self.entries.push(merged);
    }
}
