//! The `Struct` codec against prost-types, which builds the tree that ours avoids.

use fastrand::Rng;
use function_upbox::crossplane::proto::Resource;
use function_upbox::crossplane::{EncodeError, Struct};
use function_upbox::internals::{MAX_DEPTH, Reader};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};
use prost_types::value::Kind;
use serde_json::{Value, json};

const CASES: u64 = 500;

fn text(rng: &mut Rng) -> String {
    // Around the lengths at which a length takes one more byte.
    let length = *rng
        .choice(&[0, 1, 2, 5, 5, 5, 120, 127, 128, 130, 16_380])
        .unwrap();
    let length = if length > 200 && rng.u8(..8) > 0 {
        3
    } else {
        length
    };
    "x".repeat(length) + rng.choice(["", "a", "é", "語", "\0"]).unwrap()
}

fn object(rng: &mut Rng, depth: u32) -> Value {
    (0..rng.u32(0..5))
        .map(|_| (text(rng), value(rng, depth)))
        .collect()
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(0..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i32(..).into(),
        3 => (f64::from(rng.i32(..)) + 0.25).into(),
        4 => text(rng).into(),
        5 => (0..rng.u32(0..4))
            .map(|_| value(rng, depth - 1))
            .collect::<Vec<_>>()
            .into(),
        _ => object(rng, depth - 1),
    }
}

fn by_reference(bytes: &[u8]) -> Option<Value> {
    fn json(kind: Option<Kind>) -> Value {
        match kind {
            None | Some(Kind::NullValue(_)) => Value::Null,
            Some(Kind::BoolValue(flag)) => flag.into(),
            Some(Kind::NumberValue(number)) if number.fract() == 0.0 && number.abs() < 9e15 => {
                (number as i64).into()
            }
            Some(Kind::NumberValue(number)) => number.into(),
            Some(Kind::StringValue(text)) => text.into(),
            Some(Kind::ListValue(list)) => list
                .values
                .into_iter()
                .map(|it| json(it.kind))
                .collect::<Vec<_>>()
                .into(),
            Some(Kind::StructValue(object)) => object
                .fields
                .into_iter()
                .map(|(key, it)| (key, json(it.kind)))
                .collect(),
        }
    }
    Some(json(Some(Kind::StructValue(
        prost_types::Struct::decode(bytes).ok()?,
    ))))
}

fn by_ours(bytes: &[u8]) -> Option<Value> {
    Struct::decode(bytes).ok()?.to_json().ok()
}

/// Writes what no real encoder does, but any decoder must read.
struct Unruly(Rng);

impl Unruly {
    fn field(number: u32, wire_type: WireType, payload: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        encode_key(number, wire_type, &mut out);
        if wire_type == WireType::LengthDelimited {
            encode_varint(payload.len() as u64, &mut out);
        }
        [out, payload.to_vec()].concat()
    }

    fn delimited(number: u32, payload: &[u8]) -> Vec<u8> {
        Self::field(number, WireType::LengthDelimited, payload)
    }

    /// Joins the fields of one message, with unknown ones among them.
    fn message(&mut self, mut fields: Vec<Vec<u8>>) -> Vec<u8> {
        while self.0.u8(..4) == 0 {
            let number = *self.0.choice(&[7, 16, 257, 100_000]).unwrap();
            let unknown = match self.0.u8(..5) {
                0 => Self::field(number, WireType::Varint, &[0xff, 0x01]),
                1 => Self::field(number, WireType::SixtyFourBit, &[1; 8]),
                2 => Self::field(number, WireType::ThirtyTwoBit, &[1; 4]),
                3 => Self::delimited(number, b"unknown"),
                _ => [
                    Self::field(number, WireType::StartGroup, &Self::delimited(1, b"in")),
                    Self::field(number, WireType::EndGroup, &[]),
                ]
                .concat(),
            };
            fields.insert(self.0.usize(..=fields.len()), unknown);
        }
        fields.concat()
    }

    fn entry(&mut self, key: &str, value: &Value) -> Vec<u8> {
        let mut fields = vec![
            Self::delimited(1, key.as_bytes()),
            Self::delimited(2, &self.value(value)),
        ];
        if key.is_empty() && self.0.bool() {
            fields.remove(0);
        }
        self.0.shuffle(&mut fields);
        Self::delimited(1, &self.message(fields))
    }

    fn object(&mut self, object: &Value) -> Vec<u8> {
        let mut entries: Vec<_> = object.as_object().unwrap().iter().collect();
        self.0.shuffle(&mut entries);
        let mut fields = Vec::new();
        for (key, value) in entries {
            if self.0.u8(..4) == 0 {
                fields.insert(0, self.entry(key, &json!({"overwritten": true})));
            }
            fields.push(self.entry(key, value));
        }
        self.message(fields)
    }

    fn value(&mut self, value: &Value) -> Vec<u8> {
        let kind = match value {
            Value::Null => Self::field(1, WireType::Varint, &[0]),
            Value::Number(number) => Self::field(
                2,
                WireType::SixtyFourBit,
                &number.as_f64().unwrap().to_le_bytes(),
            ),
            Value::String(text) => Self::delimited(3, text.as_bytes()),
            Value::Bool(flag) => Self::field(4, WireType::Varint, &[u8::from(*flag)]),
            Value::Object(_) => Self::delimited(5, &self.object(value)),
            Value::Array(items) => {
                let items = items
                    .iter()
                    .map(|item| Self::delimited(1, &self.value(item)))
                    .collect();
                Self::delimited(6, &self.message(items))
            }
        };
        let overwritten = (self.0.u8(..6) == 0).then(|| Self::delimited(3, b"overwritten"));
        self.message(overwritten.into_iter().chain([kind]).collect())
    }
}

#[test]
fn prost_reads_what_we_write() {
    for seed in 0..CASES {
        let object = object(&mut Rng::with_seed(seed), 4);
        let bytes = Struct::from_serde(&object).unwrap().encode_to_vec();
        assert_eq!(by_reference(&bytes), Some(object), "seed {seed}");
    }
}

#[test]
fn we_read_what_prost_writes() {
    for seed in 0..CASES {
        let object = object(&mut Rng::with_seed(seed), 4);
        let tree =
            prost_types::Struct::decode(&*Unruly(Rng::with_seed(seed)).object(&object)).unwrap();
        assert_eq!(by_ours(&tree.encode_to_vec()), Some(object), "seed {seed}");
    }
}

#[test]
fn any_field_order_repeated_keys_and_unknown_fields_read_as_in_prost() {
    for seed in 0..CASES {
        let object = object(&mut Rng::with_seed(seed), 4);
        let bytes = Unruly(Rng::with_seed(seed)).object(&object);
        assert_eq!(by_reference(&bytes).as_ref(), Some(&object), "seed {seed}");
        assert_eq!(by_ours(&bytes).as_ref(), Some(&object), "seed {seed}");

        let (ours, reader) = (Struct::decode(&*bytes).unwrap(), Reader::default());
        for (key, expected) in object.as_object().unwrap() {
            assert_eq!(json!(reader.open(&ours).get(key)), *expected, "seed {seed}");
        }
    }
}

#[test]
fn input_cut_off_at_any_level_is_refused_exactly_when_prost_refuses_it() {
    let mut refused = 0;
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let bytes = Unruly(rng.fork()).object(&object(&mut rng, 3));
        let cut = &bytes[..rng.usize(..=bytes.len())];
        // Whole on the outside, so that only the cursor can notice.
        let entry = [
            Unruly::delimited(1, b"key"),
            Unruly::delimited(2, &Unruly::delimited(5, cut)),
        ];
        for bytes in [cut, &Unruly::delimited(1, &entry.concat())] {
            assert_eq!(by_ours(bytes), by_reference(bytes), "seed {seed}");
            refused += u64::from(by_ours(bytes).is_none());
        }
    }
    assert!(refused > CASES, "most cuts should break something");
}

#[test]
fn a_changed_byte_is_never_read_differently_than_prost_reads_it() {
    for seed in 0..CASES * 4 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = Struct::from_serde(&json!({"a": object(&mut rng, 3)}))
            .unwrap()
            .encode_to_vec();
        let position = rng.usize(..bytes.len().min(60));
        bytes[position] = rng.u8(..);
        if let (Some(ours), Some(reference)) = (by_ours(&bytes), by_reference(&bytes)) {
            assert_eq!(ours, reference, "seed {seed}");
        }
    }
}

#[test]
fn a_struct_in_a_message_reads_as_in_prost_also_when_it_comes_in_parts() {
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let parts: Vec<_> = (0..rng.usize(1..4))
            .map(|_| Unruly(rng.fork()).object(&object(&mut rng, 3)))
            .collect();
        let message = parts.iter().flat_map(|it| Unruly::delimited(1, it));
        let resource = Resource::decode(&*Vec::from_iter(message)).unwrap();
        let ours = resource.resource.unwrap().to_json().unwrap();
        assert_eq!(Some(ours), by_reference(&parts.concat()), "seed {seed}");
    }
}

/// It fails if prost's generated code no longer goes through `packed::merge_message`.
#[test]
fn a_struct_in_a_message_is_left_in_the_bytes_that_it_came_in() {
    let resource = Resource {
        resource: Some(Struct::from_serde(&json!({"a": 1, "b": "two"})).unwrap()),
        ..Default::default()
    };
    let bytes = bytes::Bytes::from(resource.encode_to_vec());
    let decoded = Resource::decode(bytes.clone()).unwrap();
    assert_eq!(decoded, resource);
    assert!(!bytes.is_unique(), "the Struct is a copy");
    drop(decoded);
    assert!(bytes.is_unique());
}

#[test]
fn a_length_is_right_on_both_sides_of_each_further_byte() {
    for limit in [1 << 7, 1 << 14, 1 << 21] {
        for length in limit - 24..limit + 2 {
            let object = json!({"key": "x".repeat(length)});
            let bytes = Struct::from_serde(&object).unwrap().encode_to_vec();
            assert!(by_reference(&bytes).as_ref() == Some(&object), "{length}");
            assert!(by_ours(&bytes) == Some(object), "{length}");
        }
    }
}

#[test]
fn writing_stops_at_the_depth_limit() {
    let nested = |depth| (1..depth).fold(json!({}), |inner, _| json!({"a": inner}));
    assert_eq!(
        Struct::from_serde(&nested(MAX_DEPTH)).unwrap().to_json(),
        Ok(nested(MAX_DEPTH))
    );
    assert_eq!(
        Struct::from_serde(&nested(MAX_DEPTH + 1)),
        Err(EncodeError::TooDeep)
    );
}

/// The entry `key: {"a": {"a": ... }}`, at any depth.
pub fn deep_entry(key: &str, depth: usize) -> Vec<u8> {
    object_entry(
        key,
        &(0..depth).fold(Vec::new(), |inner, _| object_entry("a", &inner)),
    )
}

/// The entry `key: {entries}`, whatever bytes those are.
pub fn object_entry(key: &str, entries: &[u8]) -> Vec<u8> {
    let value = Unruly::delimited(2, &Unruly::delimited(5, entries));
    Unruly::delimited(1, &[Unruly::delimited(1, key.as_bytes()), value].concat())
}
