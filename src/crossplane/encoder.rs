//! A serde data format that writes the bytes of a [`Struct`], with no tree in between.

use bytes::BytesMut;
use serde::ser::{self, Impossible, Serialize};

use super::wire::{self, FIXED64, Open, VARINT, number, tag};
use super::{EncodeError, MAX_DEPTH, MAX_RESPONSE_BYTES, Struct};

const BLOCK_BYTES: usize = 16 << 10;

type Result<T = (), E = EncodeError> = std::result::Result<T, E>;
type Never = Impossible<(), EncodeError>;

fn unsupported<T>(what: &str) -> Result<T> {
    let cause = format_args!("a Struct cannot hold {what}");
    Err(ser::Error::custom(cause))
}

impl Struct {
    /// Writes a value that serializes as a map.
    pub fn from_serde(value: &impl Serialize) -> Result<Self> {
        Encoder::default().encode(value)
    }
}

/// Writes structs through one scratch buffer.
#[derive(Default)]
pub struct Encoder {
    out: Vec<u8>,
    /// Finished structs are cut from this, so that a set's boxes share a few allocations.
    finished: BytesMut,
    depth: usize,
    /// Set for part of a response. A value from the request can grow to four times its size.
    max_bytes: Option<usize>,
}

impl Encoder {
    /// Writes a value that serializes as a map.
    pub fn encode(&mut self, value: &impl Serialize) -> Result<Struct> {
        self.write(None, |encoder| value.serialize(encoder))
    }

    /// The same, but it gives up once no response could hold the value.
    pub(super) fn encode_for_response(&mut self, value: &impl Serialize) -> Result<Struct> {
        self.write(Some(MAX_RESPONSE_BYTES), |encoder| value.serialize(encoder))
    }

    /// Writes an object for a response entry by entry, so that some can be encoded beforehand.
    pub(crate) fn build(&mut self, fill: impl FnOnce(&mut Collection) -> Result) -> Result<Struct> {
        self.write(Some(MAX_RESPONSE_BYTES), |encoder| encoder.object(fill))
    }

    fn write(
        &mut self,
        max_bytes: Option<usize>,
        value: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Struct> {
        self.out.clear();
        self.out.reserve(1024);
        (self.depth, self.max_bytes) = (0, max_bytes);
        value(self)?;

        let Some(entries) = wire::only(&self.out, number::OBJECT) else {
            return unsupported("anything but an object at its top level");
        };
        if self.finished.capacity() < entries.len() {
            self.finished = BytesMut::with_capacity(entries.len().max(BLOCK_BYTES));
        }
        self.finished.extend_from_slice(entries);
        Ok(Struct(self.finished.split().freeze()))
    }

    fn object(&mut self, fill: impl FnOnce(&mut Collection) -> Result) -> Result {
        let mut object = self.begin(number::OBJECT)?;
        fill(&mut object)?;
        object.finish()
    }

    #[inline]
    fn begin(&mut self, kind: u8) -> Result<Collection<'_>> {
        if self.depth >= MAX_DEPTH {
            return Err(EncodeError::TooDeep);
        }
        self.depth = self.depth.saturating_add(1);
        Ok(Collection {
            whole: Open::field(&mut self.out, kind),
            entry: None,
            encoder: self,
        })
    }

    #[inline]
    fn nested<T: Serialize + ?Sized>(&mut self, number: u8, value: &T) -> Result {
        self.field(number, |encoder| value.serialize(encoder))
    }

    #[inline(always)]
    fn field(&mut self, number: u8, fill: impl FnOnce(&mut Self) -> Result) -> Result {
        let field = Open::field(&mut self.out, number);
        fill(self)?;
        field.close(&mut self.out);
        Ok(())
    }
}

macro_rules! as_double {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, number: $type) -> Result {
            self.serialize_f64(number as f64)
        }
    )*};
}

/// Writes the body of one `google.protobuf.Value`.
impl<'e> ser::Serializer for &'e mut Encoder {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Collection<'e>;
    type SerializeTuple = Collection<'e>;
    type SerializeMap = Collection<'e>;
    type SerializeStruct = Collection<'e>;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    as_double!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    as_double!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    as_double!(serialize_f32: f32);

    fn serialize_f64(self, number: f64) -> Result {
        self.out.push(tag(number::NUMBER, FIXED64));
        self.out.extend_from_slice(&number.to_le_bytes());
        Ok(())
    }

    fn serialize_bool(self, flag: bool) -> Result {
        self.out.extend([tag(number::BOOL, VARINT), flag.into()]);
        Ok(())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result {
        wire::put_delimited(&mut self.out, number::TEXT, text.as_bytes());
        Ok(())
    }

    fn serialize_char(self, letter: char) -> Result {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    fn serialize_unit(self) -> Result {
        self.out.extend([tag(number::NULL, VARINT), 0]);
        Ok(())
    }

    fn serialize_none(self) -> Result {
        self.serialize_unit()
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Collection<'e>> {
        self.begin(number::LIST)
    }

    fn serialize_tuple(self, _: usize) -> Result<Collection<'e>> {
        self.begin(number::LIST)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Collection<'e>> {
        self.begin(number::OBJECT)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Collection<'e>> {
        self.begin(number::OBJECT)
    }

    fn serialize_bytes(self, _: &[u8]) -> Result {
        unsupported("bytes")
    }

    fn serialize_newtype_variant<T: ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Result {
        unsupported("a tagged enum")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Never> {
        unsupported("a tuple struct")
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Never> {
        unsupported("a tagged enum")
    }

    fn serialize_struct_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Never> {
        unsupported("a tagged enum")
    }
}

/// An object or a list that is being written.
pub struct Collection<'e> {
    encoder: &'e mut Encoder,
    whole: Open,
    /// The entry whose key is written and whose value is not.
    entry: Option<Open>,
}

impl Collection<'_> {
    #[inline]
    pub(crate) fn put<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Result {
        self.put_with(key, |encoder| value.serialize(encoder))
    }

    pub(crate) fn put_object(
        &mut self,
        key: &str,
        fill: impl FnOnce(&mut Collection) -> Result,
    ) -> Result {
        self.put_with(key, |encoder| encoder.object(fill))
    }

    pub(crate) fn put_all(&mut self, entries: &Struct) {
        self.encoder.out.extend_from_slice(&entries.0);
    }

    #[inline(always)]
    fn put_with(&mut self, key: &str, value: impl FnOnce(&mut Encoder) -> Result) -> Result {
        self.encoder.field(number::ELEMENT, |entry| {
            wire::put_delimited(&mut entry.out, number::KEY, key.as_bytes());
            entry.field(number::VALUE, value)
        })
    }

    #[inline]
    fn finish(self) -> Result {
        if self.encoder.out.len() > self.encoder.max_bytes.unwrap_or(usize::MAX) {
            return Err(EncodeError::TooLarge);
        }
        self.whole.close(&mut self.encoder.out);
        self.encoder.depth = self.encoder.depth.saturating_sub(1);
        Ok(())
    }
}

impl ser::SerializeSeq for Collection<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result {
        self.encoder.nested(number::ELEMENT, item)
    }

    fn end(self) -> Result {
        self.finish()
    }
}

impl ser::SerializeTuple for Collection<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result {
        self.encoder.nested(number::ELEMENT, item)
    }

    fn end(self) -> Result {
        self.finish()
    }
}

impl ser::SerializeMap for Collection<'_> {
    type Ok = ();
    type Error = EncodeError;

    #[inline(always)]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        self.entry = Some(Open::field(&mut self.encoder.out, number::ELEMENT));
        // A key differs from a text value only in its tag.
        let start = self.encoder.out.len();
        key.serialize(&mut *self.encoder)?;
        match self.encoder.out.get_mut(start) {
            Some(byte) if *byte == tag(number::TEXT, wire::DELIMITED) => {
                *byte = tag(number::KEY, wire::DELIMITED);
                Ok(())
            }
            _ => unsupported("a key that is not text"),
        }
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let Some(entry) = self.entry.take() else {
            return unsupported("a value without a key");
        };
        self.encoder.nested(number::VALUE, value)?;
        entry.close(&mut self.encoder.out);
        Ok(())
    }

    fn end(self) -> Result {
        self.finish()
    }
}

impl ser::SerializeStruct for Collection<'_> {
    type Ok = ();
    type Error = EncodeError;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result {
        self.put(key, value)
    }

    fn end(self) -> Result {
        self.finish()
    }
}
