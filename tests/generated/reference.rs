//! The table in `docs/parameters.md`.

use function_upbox::internals::{Effect, Inherit, MAY_HAVE_A_DEFAULT, Parameter, Place, Schema};

pub fn table() -> String {
    let header =
        "| Parameter | Where | Value | Meaning | An edit takes effect |\n|---|---|---|---|---|\n";
    header.to_owned() + &Parameter::ALL.iter().map(|&it| row(it)).collect::<String>()
}

fn row(parameter: Parameter) -> String {
    let definition = parameter.definition();
    let places = definition
        .places
        .iter()
        .map(|place| match (place, definition.inherit) {
            (Place::Upbox, _) => "box",
            (Place::Set, _) => "set",
            (Place::User, Inherit::Replace) => "user",
            (Place::User, Inherit::Merge) => "user (merges)",
            (Place::User, Inherit::Add) => "user (adds)",
            (Place::User, Inherit::Later) => "user (the later counts)",
        });
    let mut places = places.collect::<Vec<_>>().join(", ");
    if definition.namespaced_only {
        places += "; namespaced API only";
    }
    let mut value = value(definition.schema);
    if definition.required && !MAY_HAVE_A_DEFAULT.contains(&parameter) {
        value += "; required";
    }
    if let Some(default) = definition.default {
        value += &format!("; default `{default}`");
    }
    let effect = match definition.effect {
        Effect::AtOnce => "at once",
        Effect::BySync => "with `sync`, or at a reset",
        Effect::AtReset(_) => "at a reset",
        Effect::Depends { when, .. } => when,
    };
    let (name, description) = (parameter.name(), parameter.description());
    let mut rows = format!("| `{name}` | {places} | {value} | {description} | {effect} |\n");
    let parts = match definition.schema {
        Schema::Object(parts) => parts,
        Schema::SecretRef(part) => std::slice::from_ref(part),
        _ => &[],
    };
    for part in parts {
        let (value, description) = (self::value(part.schema), part.description);
        rows += &format!("| `{name}.{}` | | {value} | {description} | |\n", part.name);
    }
    rows
}

fn value(schema: Schema) -> String {
    match schema {
        Schema::Text | Schema::TextOrWhole => "text".into(),
        Schema::OneOf(choices) => format!("`{}`", choices.join("`, `")),
        Schema::Whole => "whole number".into(),
        Schema::Flag => "boolean".into(),
        Schema::TextList | Schema::PortList => "list".into(),
        Schema::TextOrList => "list or text".into(),
        Schema::TextMap | Schema::Users | Schema::Object(_) => "map".into(),
        Schema::SecretRef(_) => "`{name, namespace}`".into(),
    }
}
