//! Changes values in a file and leaves the rest as it was typed, comments and anchors included.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use yaml_edit::{Mapping, YamlFile, YamlNode};

use crate::cli::diagnostics::Diagnostics;
use crate::cli::escape;
use crate::cli::source::Source;

/// The editor goes through a whole map for each key that it adds, which takes a second for 1,000 users.
/// So for more than a few it adds this one entry, and they then take its line.
const STAND_IN: &str = "upbox-new-entries";
const FEW: usize = 8;

/// The `text` that reads as the documents `old`, changed to read as `new`.
///
/// `None` if that cannot be done in place, as when a change under an anchor would reach its aliases.
pub fn edit(text: &str, old: &[Value], new: &[Value]) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let comments = file.comments().count();
    let maps = file.documents().filter_map(|it| it.as_mapping());
    // JSON has no comments to keep, and would get all that is new on one line.
    let maps = maps.filter(|it| comments > 0 || !it.is_flow_style());
    let mut many = Vec::new();
    for (map, (old, new)) in maps.zip(old.iter().zip(new)) {
        update(&map, old.as_object()?, new.as_object()?, &mut many)?;
    }
    let edited = (many.into_iter()).try_fold(file.to_string(), in_place_of_stand_in)?;
    // The editor follows YAML 1.2, so only our reader can tell what kubectl will make of this.
    let edited = Source::unnamed(edited);
    let read_back = super::read(&edited, &mut Diagnostics::default()).ok()?;
    let is_whole = file.comments().count() == comments || !old.iter().zip(new).all(has_all_keys);
    (read_back == new && is_whole).then_some(edited.text)
}

/// An entry that is taken out takes its comments along.
fn has_all_keys((old, new): (&Value, &Value)) -> bool {
    let mut entries = old.as_object().into_iter().flatten();
    entries.all(|(key, old)| new.get(key).is_some_and(|new| has_all_keys((old, new))))
}

pub fn has_comments(text: &str) -> bool {
    let file = YamlFile::parse(text).tree();
    file.comments().next().is_some()
}

/// `many` gets the entries that each [`STAND_IN`] is for.
fn update(
    map: &Mapping,
    old: &Map<String, Value>,
    new: &Map<String, Value>,
    many: &mut Vec<Value>,
) -> Option<()> {
    let entries = map
        .entries()
        .filter_map(|it| Some((it.key_node()?.as_scalar()?.as_string(), it)));
    let (entries, is_flow) = (HashMap::<_, _>::from_iter(entries), map.is_flow_style());
    for key in old.keys().filter(|it| !new.contains_key(*it)) {
        map.remove(&**key);
    }
    let mut added = Map::new();
    for (key, value) in new.iter().filter(|(key, it)| old.get(*key) != Some(it)) {
        let Some(entry) = entries.get(key) else {
            added.insert(key.clone(), value.clone());
            continue;
        };
        // An empty `{}` is replaced whole, or all that follows would go on its one line.
        let old = old
            .get(key)
            .and_then(Value::as_object)
            .filter(|it| !it.is_empty());
        match (old, value, entry.value_node()) {
            (Some(old), Value::Object(new), Some(YamlNode::Mapping(child))) if !new.is_empty() => {
                update(&child, old, new, many)?
            }
            _ => entry.set_value(nodes(key, value, is_flow)?.1, is_flow),
        }
    }
    if added.len() > FEW && !is_flow {
        many.push(added.into());
        map.set(STAND_IN, 0);
        return Some(());
    }
    for (key, value) in &added {
        let (key, value) = nodes(key, value, is_flow)?;
        map.set(key, value);
    }
    Some(())
}

/// A key and a value as we would print them.
fn nodes(key: &str, value: &Value, is_flow: bool) -> Option<(YamlNode, YamlNode)> {
    let entry = json!({key: value});
    let entry = match is_flow {
        true => escape::quoted(&entry.to_string()),
        false => super::print(&[entry]).ok()?,
    };
    let entry = entry.parse::<YamlFile>().ok()?.document()?.as_mapping()?;
    entry.iter().next()
}

fn in_place_of_stand_in(text: String, entries: Value) -> Option<String> {
    let (before, after) = text.split_once(&format!("{STAND_IN}: 0"))?;
    let (above, indent) = before.rsplit_once('\n')?;
    let line_end = if above.ends_with('\r') { "\r\n" } else { "\n" };
    let lines = super::print(&[entries]).ok()?;
    let lines = Vec::from_iter(lines.lines()).join(&format!("{line_end}{indent}"));
    Some([before, &lines, after].concat())
}
