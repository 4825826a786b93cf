//! Between Terraform's values and the CRDs' spelling of them, by the provider's own schema.

use heck::ToLowerCamelCase;
use serde_json::{Map, Value, json};
use testkit::provider::{is_tags, is_zero, items};

use crate::protocol::{Block, Packed};

pub fn pack(value: &Value, block: &Block) -> Packed {
    let value = rmpv::ext::to_value(to_terraform(value, block)).unwrap();
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &value).unwrap();
    Packed { msgpack }
}

pub fn unpack(packed: &Packed, block: &Block) -> Value {
    let value = rmpv::decode::read_value(&mut packed.msgpack.as_slice()).unwrap();
    // A value that a plan leaves open is a MessagePack extension, which reads as a list.
    from_terraform(&json!(value), block)
}

/// Terraform wants every field of the schema, and no other.
fn to_terraform(value: &Value, block: &Block) -> Value {
    let Some(mut given) = value.as_object().cloned() else {
        return Value::Null;
    };
    let mut take = |name: &str| {
        given
            .remove(&name.to_lower_camel_case())
            .unwrap_or_default()
    };
    let mut fields = Map::new();
    for attribute in &block.attributes {
        fields.insert(attribute.name.clone(), take(&attribute.name));
    }
    for nested in &block.blocks {
        let value = match take(&nested.name) {
            value if nested.is_single() => to_terraform(&value, &nested.block),
            one @ Value::Object(_) => json!([to_terraform(&one, &nested.block)]),
            list => items(&list)
                .iter()
                .map(|it| to_terraform(it, &nested.block))
                .collect(),
        };
        fields.insert(nested.name.clone(), value);
    }
    // Version 5 has the region only on the provider.
    given.remove("region");
    assert!(given.is_empty(), "Terraform has no such fields: {given:?}");
    fields.into()
}

fn from_terraform(value: &Value, block: &Block) -> Value {
    if value.is_null() {
        return Value::Null;
    }
    let attributes = block
        .attributes
        .iter()
        .map(|it| (&it.name, value[&it.name].clone()));
    let blocks = block.blocks.iter().map(|nested| {
        let (value, read) = (&value[&nested.name], |it| from_terraform(it, &nested.block));
        let value = match nested.max_items {
            _ if nested.is_single() => read(value),
            1 => read(&value[0]),
            _ => items(value).iter().map(read).collect(),
        };
        (&nested.name, value)
    });
    let fields = attributes
        .chain(blocks)
        .filter(|(_, value)| !value.is_null());
    fields
        .map(|(name, value)| (name.to_lower_camel_case(), value))
        .collect()
}

/// The fields of `state` that a configuration may have, but for zero values.
pub fn arguments(state: &Value, block: &Block) -> Value {
    let settable = block
        .attributes
        .iter()
        .filter(|it| it.required || it.optional);
    let attributes = settable.map(|it| (&it.name, None));
    let blocks = block.blocks.iter().map(|it| (&it.name, Some(&it.block)));
    let fields = attributes.chain(blocks).map(|(name, nested)| {
        let name = name.to_lower_camel_case();
        let value = match (&state[&name], nested) {
            (Value::Array(list), Some(nested)) => {
                list.iter().map(|it| arguments(it, nested)).collect()
            }
            (value, Some(nested)) => arguments(value, nested),
            (value, None) => value.clone(),
        };
        (name, value)
    });
    fields.filter(|(_, value)| !is_zero(value)).collect()
}

/// Whether a plan changes anything.
pub fn differ(one: &Value, other: &Value) -> bool {
    // Terraform's SDK does not tell an absent value from a zero one, unless that is a tag's.
    let unequal = |one: &Value, other: &Value| one != other && !(is_zero(one) && is_zero(other));
    let (Value::Object(a), Value::Object(b)) = (one, other) else {
        return unequal(one, other);
    };
    a.keys().chain(b.keys()).any(|it| match is_tags(it) {
        true => unequal(&one[it], &other[it]),
        false => differ(&one[it], &other[it]),
    })
}
