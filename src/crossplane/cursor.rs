//! Reads a `Struct` in place, skipping by length whatever is not asked for.

use std::hint;

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::wire::{self, Payload, number};
use super::{EncodeError, MAX_DEPTH, Reader};

/// One JSON value. An absent field reads as `Null`, as it does to Kubernetes.
#[derive(Clone, Copy, Debug, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    List(List<'a>),
    Object(Object<'a>),
}

impl<'a> Value<'a> {
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn bool(self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    /// A whole number that fits a `u32`. Every number arrives as a double.
    pub fn whole(self) -> Option<u32> {
        match self {
            Self::Number(number) if f64::from(number as u32) == number => Some(number as u32),
            _ => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Text that is not empty.
    pub fn filled(self) -> Option<&'a str> {
        self.text().filter(|text| !text.is_empty())
    }

    pub fn object(self) -> Option<Object<'a>> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The field `key`; null unless this is an object that has it.
    #[inline(never)]
    pub fn get(self, key: &str) -> Self {
        let [value] = self.pick([key]);
        value
    }

    /// Several fields in one pass. The last of a repeated key wins.
    #[inline(always)]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        // Not `map`, which is not inlined and copies both arrays.
        let mut values = [Self::Null; N];
        for (value, found) in values.iter_mut().zip(&self.find(keys)) {
            *value = found.read();
        }
        values
    }

    /// As [`Value::pick`], for fields that may never be looked at.
    ///
    /// Inlined, so that the keys are constants and compare without a call.
    #[inline(always)]
    pub fn find<const N: usize>(self, keys: [&str; N]) -> [Unread<'a>; N] {
        let Self::Object(Object(mut bytes, reader)) = self else {
            return [Unread::default(); N];
        };
        let mut found = [Unread {
            encoded: &[],
            reader: Some(reader),
        }; N];
        while let Some((key, value)) = reader.next_entry(&mut bytes) {
            for (wanted, slot) in keys.iter().zip(&mut found) {
                if wanted.as_bytes() == key {
                    slot.encoded = value;
                }
            }
        }
        found
    }

    /// About what it takes as JSON too. A number or a flag counts as nothing.
    pub(crate) fn encoded_len(self) -> usize {
        match self {
            Self::Null | Self::Bool(_) | Self::Number(_) => 0,
            Self::Text(text) => text.len(),
            Self::List(List(bytes, _)) | Self::Object(Object(bytes, _)) => bytes.len(),
        }
    }

    /// Brings a whole object into the CPU's cache, for one of many that are about to be read.
    ///
    /// Each field's place follows from the last one's length, so reading waits for memory again and
    /// again. These loads do not depend on one another, and wait together.
    pub(crate) fn preload(self) {
        const CACHE_LINE: usize = 64;
        const MAX_LINES: usize = 128;
        let bytes = self.object().map(|it| it.0).unwrap_or_default();
        let lines = bytes.iter().step_by(CACHE_LINE).take(MAX_LINES);
        hint::black_box(lines.fold(0, |all, byte| all | byte));
    }

    /// The entries of an object; none for any other value.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.object().into_iter().flat_map(Object::entries)
    }

    /// The items of a list; none for any other value.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let mut list = match self {
            Self::List(list) => Some(list),
            _ => None,
        };
        let mut count = 0;
        std::iter::from_fn(move || {
            let List(bytes, reader) = list.as_mut()?;
            let item = reader.next_element(bytes)?;
            reader.count(&mut count).map(|()| reader.value(item))
        })
    }
}

/// A value that is found but not yet decoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unread<'a> {
    /// Empty if the field is absent.
    encoded: &'a [u8],
    reader: Option<&'a Reader>,
}

impl<'a> Unread<'a> {
    #[inline(always)]
    pub fn read(self) -> Value<'a> {
        match (self.encoded, self.reader) {
            ([], _) | (_, None) => Value::Null,
            (encoded, Some(reader)) => reader.value(encoded),
        }
    }

    /// The bytes of text, for comparing: that needs no check of their UTF-8.
    #[inline(always)]
    pub fn text_bytes(self) -> Option<&'a [u8]> {
        wire::only(self.encoded, number::TEXT).or_else(|| self.read().text().map(str::as_bytes))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct List<'a>(&'a [u8], &'a Reader);

#[derive(Clone, Copy, Debug)]
pub struct Object<'a>(pub(super) &'a [u8], pub(super) &'a Reader);

impl Reader {
    pub(crate) fn empty_object(&self) -> Value<'_> {
        Value::Object(Object(&[], self))
    }

    #[inline(never)]
    fn value<'a>(&'a self, encoded: &'a [u8]) -> Value<'a> {
        if let Some(text) = wire::only(encoded, number::TEXT) {
            self.text(text).map_or(Value::Null, Value::Text)
        } else if let Some(bytes) = wire::only(encoded, number::OBJECT) {
            Value::Object(Object(bytes, self))
        } else {
            self.intact(self.any_value(encoded)).unwrap_or_default()
        }
    }

    #[inline(never)]
    fn any_value<'a>(&'a self, mut bytes: &'a [u8]) -> Option<Value<'a>> {
        use {Payload::*, number::*};

        let mut value = Value::Null;
        while !bytes.is_empty() {
            value = match (wire::take_field(&mut bytes)?, value) {
                // Protobuf would merge the two parts. No encoder splits a value, so refuse it.
                ((OBJECT, _), Value::Object(_)) | ((LIST, _), Value::List(_)) => return None,
                ((NULL, Varint(_)), _) => Value::Null,
                ((NUMBER, Fixed64(bits)), _) => Value::Number(f64::from_le_bytes(bits)),
                ((TEXT, Delimited(text)), _) => Value::Text(self.text(text)?),
                ((BOOL, Varint(flag)), _) => Value::Bool(flag != 0),
                ((OBJECT, Delimited(bytes)), _) => Value::Object(Object(bytes, self)),
                ((LIST, Delimited(bytes)), _) => Value::List(List(bytes, self)),
                ((..=LIST, _), _) => return None,
                (_unknown, value) => value,
            };
        }
        Some(value)
    }
}

impl<'a> Object<'a> {
    pub fn get(self, key: &str) -> Value<'a> {
        Value::Object(self).get(key)
    }

    /// Every entry in wire order, repeated keys too: collect into a map, so that the last wins.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        let (Self(mut bytes, reader), mut count) = (self, 0);
        std::iter::from_fn(move || {
            let (key, value) = reader.next_entry(&mut bytes)?;
            reader.count(&mut count)?;
            Some((reader.text(key)?, reader.value(value)))
        })
    }

    pub(super) fn raw_entries(mut self) -> impl Iterator<Item = &'a [u8]> {
        std::iter::from_fn(move || self.1.next_element(&mut self.0))
    }
}

/// As JSON compares, whatever the order of the keys. It builds both trees.
impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        serde_json::to_value(self).ok() == serde_json::to_value(other).ok()
    }
}

impl Serialize for Value<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            _ => Within(*self, MAX_DEPTH).serialize(serializer),
        }
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::Object(*self).serialize(serializer)
    }
}

/// A value and how many levels it may still have.
struct Within<'a>(Value<'a>, usize);

impl Serialize for Within<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, levels) = *self;
        let below = || {
            let levels = levels.checked_sub(1);
            levels.ok_or_else(|| S::Error::custom(EncodeError::TooDeep))
        };
        match value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(flag),
            // So that a port prints as 22 and not as 22.0.
            Value::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                serializer.serialize_i64(number as i64)
            }
            Value::Number(number) => serializer.serialize_f64(number),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(_) => {
                let (levels, mut list) = (below()?, serializer.serialize_seq(None)?);
                for item in value.items() {
                    list.serialize_element(&Within(item, levels))?;
                }
                list.end()
            }
            Value::Object(object) => {
                let (levels, mut map) = (below()?, serializer.serialize_map(None)?);
                for (key, value) in object.entries() {
                    map.serialize_entry(key, &Within(value, levels))?;
                }
                map.end()
            }
        }
    }
}
