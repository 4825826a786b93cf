//! Changes values in a file and leaves the rest as it was typed, comments and anchors included.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use yaml_edit::{Mapping, YamlFile};

use crate::cli::diagnostics::Diagnostics;
use crate::cli::escape;
use crate::cli::source::Source;

/// The `text` that reads as the documents `old`, changed to read as `new`, which has all their keys.
///
/// `None` if that cannot be done in place, as when a change under an anchor would reach its aliases.
pub fn edit(text: &str, old: &[Value], new: &[Value]) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let comments = file.comments().count();
    let maps = file.documents().filter_map(|it| it.as_mapping());
    // JSON has no comments to keep, and would get all that is new on one line.
    let maps = maps.filter(|it| comments > 0 || !it.is_flow_style());
    for (map, (old, new)) in maps.zip(old.iter().zip(new)) {
        update(&map, old.as_object()?, new.as_object()?)?;
    }
    // The editor follows YAML 1.2, so only our reader can tell what kubectl will make of this.
    let edited = Source::unnamed(file.to_string());
    let read_back = super::read(&edited, &mut Diagnostics::default()).ok()?;
    (read_back == new && file.comments().count() == comments).then_some(edited.text)
}

pub fn has_comments(text: &str) -> bool {
    let file = YamlFile::parse(text).tree();
    file.comments().next().is_some()
}

fn update(map: &Mapping, old: &Map<String, Value>, new: &Map<String, Value>) -> Option<()> {
    let children = map.iter().filter_map(|(key, value)| {
        Some((key.as_scalar()?.as_string(), value.as_mapping()?.clone()))
    });
    let children: HashMap<_, _> = children.collect();
    for (key, value) in new.iter().filter(|(key, it)| old.get(*key) != Some(it)) {
        // An empty `{}` is replaced whole, or all that follows would go on its one line.
        let old = old.get(key).and_then(Value::as_object);
        let old = old.filter(|it| !it.is_empty());
        match (old, value, children.get(key)) {
            (Some(old), Value::Object(new), Some(child)) => update(child, old, new)?,
            _ => {
                let entry = json!({key: value});
                let entry = match map.is_flow_style() {
                    true => escape::quoted(&entry.to_string()),
                    false => super::print(&[entry]).ok()?,
                };
                let entry = entry.parse::<YamlFile>().ok()?.document()?.as_mapping()?;
                let (key, value) = entry.iter().next()?;
                map.set(key, value);
            }
        }
    }
    Some(())
}
