//! A `Struct` that stays the bytes that it came as, and how prost is made to leave it so.

use std::{any::Any, mem};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use prost::encoding::{DecodeContext, WireType};
use prost::{DecodeError, Message};

use super::wire::{self, Open, number};
use super::{EncodeError, Object, Reader};

/// The tags and lengths of an entry, its key, its value and the object in that.
const MAX_FRAMING_BYTES: usize = 4 * 6;

/// A `google.protobuf.Struct` that is left as bytes.
///
/// Nearly all of a request is observed state that is never read. This type is
/// the same on the wire as the tree, copies nothing, and passes through at any
/// depth.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Struct(pub(super) Bytes);

impl Struct {
    /// Reads the whole tree. The request path reads in place instead.
    pub fn to_json(&self) -> Result<serde_json::Value, EncodeError> {
        let reader = Reader::default();
        let json = serde_json::to_value(reader.open(self));
        if reader.saw_damage() {
            return Err(EncodeError::Damaged);
        }
        json.map_err(|_| EncodeError::TooDeep)
    }

    /// Sets `fields` in the object at `key`, and leaves all else byte for byte.
    pub(crate) fn merge_into(&mut self, key: &str, fields: &Self, reader: &Reader) {
        let copy_all_but = |keys: &[&str], object: Option<Object>, out: &mut Vec<u8>| {
            for entry in object.into_iter().flat_map(Object::raw_entries) {
                if reader.key_of(entry).is_none_or(|it| !keys.contains(&it)) {
                    wire::put_delimited(out, number::ELEMENT, entry);
                }
            }
        };
        let replaced: Vec<_> = reader.open(fields).entries().map(|(key, _)| key).collect();
        let size = [self.0.len(), key.len(), fields.0.len(), MAX_FRAMING_BYTES];
        let mut out = Vec::with_capacity(size.into_iter().fold(0, usize::saturating_add));
        let whole = reader.open(self);

        copy_all_but(&[key], Some(whole), &mut out);
        let entry = Open::field(&mut out, number::ELEMENT);
        wire::put_delimited(&mut out, number::KEY, key.as_bytes());
        let value = Open::field(&mut out, number::VALUE);
        let object = Open::field(&mut out, number::OBJECT);
        copy_all_but(&replaced, whole.get(key).object(), &mut out);
        out.extend_from_slice(&fields.0);
        for field in [object, value, entry] {
            field.close(&mut out);
        }
        self.0 = out.into();
    }

    /// Changes the bytes in place, unless they are shared.
    fn edit(&mut self, change: impl FnOnce(&mut BytesMut)) {
        let mut bytes = BytesMut::from(mem::take(&mut self.0));
        change(&mut bytes);
        self.0 = bytes.freeze();
    }
}

impl Reader {
    pub fn open<'a>(&'a self, object: &'a Struct) -> Object<'a> {
        Object(&object.0, self)
    }
}

impl Message for Struct {
    fn encode_raw(&self, out: &mut impl BufMut) {
        out.put_slice(&self.0);
    }

    /// Only for a `Struct` that is decoded by itself. One in a message is taken whole.
    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        from: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        if tag != u32::from(number::ELEMENT) {
            return prost::encoding::skip_field(wire_type, tag, from, context);
        }
        let mut entry = Bytes::new();
        prost::encoding::bytes::merge(wire_type, &mut entry, from, context)?;
        self.edit(|bytes| prost::encoding::bytes::encode(tag, &entry, bytes));
        Ok(())
    }

    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

/// prost as the generated messages see it. It would go through each message field by field, and
/// has no other way to hand one over whole.
pub(super) mod prost_with_struct {
    pub use prost::*;

    pub mod encoding {
        pub use prost::encoding::*;

        pub mod message {
            pub use crate::crossplane::packed::merge_message as merge;
            pub use prost::encoding::message::*;
        }
    }
}

/// Takes a `Struct` whole, and leaves any other message to prost.
pub fn merge_message(
    wire_type: WireType,
    message: &mut (impl Message + 'static),
    from: &mut impl Buf,
    context: DecodeContext,
) -> Result<(), DecodeError> {
    let Some(object) = <dyn Any>::downcast_mut::<Struct>(message) else {
        return prost::encoding::message::merge(wire_type, message, from, context);
    };
    let mut bytes = Bytes::new();
    prost::encoding::bytes::merge(wire_type, &mut bytes, from, context)?;
    match object.0.is_empty() {
        true => object.0 = bytes,
        // Protobuf joins the parts of a message that comes twice.
        false => object.edit(|first| first.extend_from_slice(&bytes)),
    }
    Ok(())
}
