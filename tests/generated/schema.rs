//! The OpenAPI schemas of both kinds.

use function_upbox::api::Kind;
use function_upbox::internals::{
    MAY_HAVE_A_DEFAULT, Parameter, Place, Schema, SetStatus, UpboxStatus,
};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value, json};

pub fn of(kind: Kind, namespaced: bool) -> Value {
    let (description, place, status) = match kind {
        Kind::Upbox => (
            "An EC2 lab box for one attendee.",
            Place::Upbox,
            status::<UpboxStatus>(),
        ),
        Kind::UpboxSet => (
            "A class: one Upbox for each attendee.",
            Place::Set,
            status::<SetStatus>(),
        ),
    };
    let mut schema = object(json!({
        "spec": object(json!({"parameters": parameters(place, namespaced)})),
        "status": status,
    }));
    schema["description"] = description.into();
    schema
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

/// The schema of a status type, without what an XRD does not allow or would enforce.
fn status<T: JsonSchema>() -> Value {
    let keep_the_shape = |schema: &mut schemars::Schema| {
        let kept = [
            "type",
            "description",
            "default",
            "properties",
            "items",
            "additionalProperties",
        ];
        let schema = schema.ensure_object();
        let kept = kept.into_iter().filter_map(|key| schema.remove_entry(key));
        *schema = kept.collect();
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::openapi3().with(|it| it.inline_subschemas = true);
    let settings = settings.with_transform(RecursiveTransform(keep_the_shape));
    settings.into_generator().into_root_schema_for::<T>().into()
}

fn parameters(place: Place, namespaced: bool) -> Value {
    let here = || {
        Parameter::ALL
            .iter()
            .filter(|it| it.belongs_in(place, namespaced))
    };
    let properties: Map<_, _> = here()
        .map(|&it| (it.name().into(), parameter(it, place, namespaced)))
        .collect();
    let mut schema = object(properties.into());
    if place == Place::User {
        // An entry left empty then survives server-side apply, and so does its box.
        schema["nullable"] = true.into();
    } else {
        schema["required"] = here()
            .filter(|it| it.is_required_in(place) && !MAY_HAVE_A_DEFAULT.contains(it))
            .map(|it| it.name())
            .collect();
    }
    schema
}

fn parameter(parameter: Parameter, place: Place, namespaced: bool) -> Value {
    let definition = parameter.definition();
    let mut schema = shape(definition.schema, namespaced);
    schema["description"] = parameter.description().into();
    if definition.refuses_null {
        schema["nullable"] = true.into();
    }
    // A default in a user's entry would override the set.
    if let Some(default) = definition.default.filter(|_| place != Place::User) {
        schema["default"] = default.into();
    }
    schema
}

fn shape(schema: Schema, namespaced: bool) -> Value {
    let text = json!({"type": "string"});
    let described = |schema, description: &str| {
        let mut schema = shape(schema, namespaced);
        schema["description"] = description.into();
        schema
    };
    match schema {
        Schema::Text => text,
        Schema::OneOf(choices) => json!({"type": "string", "enum": choices}),
        Schema::Whole => json!({"type": "integer"}),
        Schema::Flag => json!({"type": "boolean"}),
        Schema::TextList => json!({"type": "array", "items": text}),
        Schema::PortList => json!({"type": "array", "items": {"x-kubernetes-int-or-string": true}}),
        Schema::TextMap => json!({"type": "object", "additionalProperties": text}),
        Schema::SecretRef(part) => {
            let mut fields = match namespaced {
                true => json!({"name": text}),
                false => json!({"name": text, "namespace": text}),
            };
            fields[part.name] = described(part.schema, part.description);
            object(fields)
        }
        Schema::Users => {
            json!({"type": "object", "additionalProperties": parameters(Place::User, namespaced)})
        }
        Schema::TextOrWhole => json!({"x-kubernetes-int-or-string": true}),
        Schema::TextOrList => json!({"x-kubernetes-preserve-unknown-fields": true}),
        Schema::Object(parts) => object(Value::from_iter(
            (parts.iter()).map(|it| (it.name, described(it.schema, it.description))),
        )),
    }
}
