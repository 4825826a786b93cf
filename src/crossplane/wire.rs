//! Protobuf's wire format, as far as `Struct`, `Value` and `ListValue` need it.

use prost::encoding::encode_varint;

/// Field numbers.
pub mod number {
    /// An entry of a `Struct`, or an item of a `ListValue`.
    pub const ELEMENT: u8 = 1;
    pub const KEY: u8 = 1;
    pub const VALUE: u8 = 2;

    // The kinds of a `Value`.
    pub const NULL: u8 = 1;
    pub const NUMBER: u8 = 2;
    pub const TEXT: u8 = 3;
    pub const BOOL: u8 = 4;
    pub const OBJECT: u8 = 5;
    pub const LIST: u8 = 6;
}

pub const VARINT: u8 = 0;
pub const FIXED64: u8 = 1;
pub const DELIMITED: u8 = 2;
const START_GROUP: u8 = 3;
const END_GROUP: u8 = 4;
const FIXED32: u8 = 5;

/// The one-byte tag of a field whose number is below 16.
pub const fn tag(number: u8, wire_type: u8) -> u8 {
    number << 3 | wire_type
}

/// A key of a `Struct`, and its encoded value.
pub type Entry<'a> = (&'a [u8], &'a [u8]);

pub enum Payload<'a> {
    Varint(u64),
    Fixed64([u8; 8]),
    Delimited(&'a [u8]),
    /// A wire type that only an unknown field can have.
    Skipped,
}

/// Takes one field off the front of `bytes`; `None` if it is malformed or cut off.
///
/// Field numbers above 255 come back as 255: none of them is known.
#[inline]
pub fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<(u8, Payload<'a>)> {
    let (number, wire_type) = take_tag(bytes)?;
    let payload = match wire_type {
        START_GROUP => skip_group(bytes)?,
        _ => take_payload(bytes, wire_type)?,
    };
    Some((number, payload))
}

/// Takes a delimited field if it is next and has this number: the form that every real encoder writes.
#[inline(always)]
pub fn take_expected<'a>(bytes: &mut &'a [u8], number: u8) -> Option<&'a [u8]> {
    let mut rest = bytes.strip_prefix(&[tag(number, DELIMITED)])?;
    let payload = take_delimited(&mut rest)?;
    *bytes = rest;
    Some(payload)
}

/// The payload, if `bytes` is one delimited field with this number and nothing else.
#[inline(always)]
pub fn only(mut bytes: &[u8], number: u8) -> Option<&[u8]> {
    take_expected(&mut bytes, number).filter(|_| bytes.is_empty())
}

/// Takes an entry of under 128 bytes, in the form that every real encoder writes. Most are so, and
/// each of their three lengths is then one byte.
#[inline(always)]
pub fn take_short_entry<'a>(bytes: &mut &'a [u8]) -> Option<Entry<'a>> {
    const ELEMENT: u8 = tag(number::ELEMENT, DELIMITED);
    const KEY: u8 = tag(number::KEY, DELIMITED);
    const VALUE: u8 = tag(number::VALUE, DELIMITED);
    let [ELEMENT, length @ ..0x80, rest @ ..] = *bytes else {
        return None;
    };
    let ([KEY, key_length, entry @ ..], rest) = rest.split_at_checked(usize::from(*length))? else {
        return None;
    };
    match entry.split_at_checked(usize::from(*key_length))? {
        (key, [VALUE, length, value @ ..]) if value.len() == usize::from(*length) => {
            *bytes = rest;
            Some((key, value))
        }
        _ => None,
    }
}

#[inline]
fn take_tag(bytes: &mut &[u8]) -> Option<(u8, u8)> {
    let tag = u32::try_from(take_varint(bytes)?).ok()?;
    let number = u8::try_from(tag >> 3).unwrap_or(u8::MAX);
    (number != 0).then_some((number, (tag & 7) as u8))
}

#[inline]
fn take_payload<'a>(bytes: &mut &'a [u8], wire_type: u8) -> Option<Payload<'a>> {
    match wire_type {
        VARINT => take_varint(bytes).map(Payload::Varint),
        FIXED64 => bytes.split_off(..8)?.try_into().ok().map(Payload::Fixed64),
        DELIMITED => take_delimited(bytes).map(Payload::Delimited),
        FIXED32 => bytes.split_off(..4).map(|_| Payload::Skipped),
        _ => None,
    }
}

#[cold]
fn skip_group<'a>(bytes: &mut &[u8]) -> Option<Payload<'a>> {
    let mut open = 1_usize;
    while open > 0 {
        match take_tag(bytes)? {
            (_, START_GROUP) => open = open.checked_add(1)?,
            (_, END_GROUP) => open = open.checked_sub(1)?,
            (_, wire_type) => _ = take_payload(bytes, wire_type)?,
        }
    }
    Some(Payload::Skipped)
}

#[inline(always)]
fn take_delimited<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(take_varint(bytes)?).ok()?;
    bytes.split_off(..length)
}

/// Nearly every length and tag takes one byte or two.
#[inline(always)]
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = match *bytes {
        [low @ ..0x80, rest @ ..] => (u64::from(*low), rest),
        [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
        longer => long_varint(longer)?,
    };
    *bytes = rest;
    Some(number)
}

#[cold]
fn long_varint(mut bytes: &[u8]) -> Option<(u64, &[u8])> {
    Some((prost::encoding::decode_varint(&mut bytes).ok()?, bytes))
}

#[inline(never)]
pub fn put_delimited(out: &mut Vec<u8>, number: u8, payload: &[u8]) {
    match u8::try_from(payload.len()) {
        Ok(length @ ..0x80) => out.extend_from_slice(&[tag(number, DELIMITED), length]),
        _ => {
            out.push(tag(number, DELIMITED));
            encode_varint(payload.len() as u64, out);
        }
    }
    out.extend_from_slice(payload);
}

/// A delimited field whose length is not known yet.
#[derive(Clone, Copy)]
#[must_use = "the field has no length until it is closed"]
pub struct Open {
    /// Where the payload starts. One byte before it is kept for the length.
    start: usize,
}

impl Open {
    #[inline]
    pub fn field(out: &mut Vec<u8>, number: u8) -> Self {
        out.extend_from_slice(&[tag(number, DELIMITED), 0]);
        Self { start: out.len() }
    }

    /// Writes the length of all that was put since the field was opened.
    #[inline]
    pub fn close(self, out: &mut Vec<u8>) {
        let length = out.len().saturating_sub(self.start);
        match (u8::try_from(length), out.get_mut(self.slot())) {
            (Ok(short @ ..0x80), Some(byte)) => *byte = short,
            _ => self.close_long(out, length),
        }
    }

    /// Moves the payload up to make room for a length of several bytes.
    #[inline(never)]
    fn close_long(self, out: &mut Vec<u8>, length: usize) {
        if let (..0x4000, Some(low)) = (length, out.get_mut(self.slot())) {
            *low = length as u8 | 0x80;
            return out.insert(self.start, (length >> 7) as u8);
        }
        let mut varint = Vec::new();
        encode_varint(length as u64, &mut varint);
        out.splice(self.slot()..self.start, varint);
    }

    fn slot(self) -> usize {
        self.start.saturating_sub(1)
    }
}
