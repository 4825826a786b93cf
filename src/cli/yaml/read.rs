//! Builds JSON values from the parser's events.
//!
//! No error quotes the source, as any line may hold a secret.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::scalar;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::escape;
use crate::cli::source::Source;

const MAX_DEPTH: usize = 100;
/// How much memory anchors and aliases may take, so that a small file cannot fill it.
const MAX_COPIED_MIB: usize = 32;
/// What the allocator adds to each string and list, or a map to each key.
const OVERHEAD_BYTES: usize = 32;

/// Reads every document that is not empty. JSON is YAML too.
pub fn read(source: &Source, diagnostics: &mut Diagnostics) -> Result<Vec<Value>> {
    let text = with_json_escaped(&source.text);
    let text = with_json_parted(&text);
    let options = granit_parser::options! { emit_comments: false };
    let mut reader = Reader {
        parser: Parser::new_from_str_with_options(&text, options),
        at: Marker::new(0, 1, 0),
        anchors: HashMap::new(),
        room: MAX_COPIED_MIB << 20,
        source,
        diagnostics,
    };
    let documents = reader.documents();
    documents.with_context(|| {
        let (line, column) = (reader.at.line(), reader.at.col().saturating_add(1));
        format!("{}:{line}:{column}", source.name)
    })
}

/// JSON may have U+009B and its like bare, and `kubectl get -o json` prints them so. YAML may not.
fn with_json_escaped(text: &str) -> Cow<'_, str> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if !text.contains(|it| matches!(it, '\u{7f}'..='\u{9f}')) || !stream.all(|it| it.is_ok()) {
        return text.into();
    }
    (Vec::from_iter(text.split('\r').map(escape::quoted)).join("\r")).into()
}

/// Puts `---` between objects that follow one another, as `jq '.items[]'` prints them: `kubectl`
/// takes that, and YAML does not. An object that starts a line keeps its line number.
fn with_json_parted(text: &str) -> Cow<'_, str> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut parted, mut copied) = (String::new(), 0);
    while let Some(Ok(_)) = stream.next() {
        let rest = text.get(stream.byte_offset()..).unwrap_or_default();
        let next = rest.trim_ascii_start();
        if !next.starts_with('{') {
            break;
        }
        let start = text.len().saturating_sub(next.len());
        let before = text.get(copied..start).unwrap_or_default();
        parted.extend([before.strip_suffix('\n').unwrap_or(before), "\n--- "]);
        copied = start;
    }
    match text.get(copied..) {
        Some(last) if copied > 0 => (parted + last).into(),
        _ => text.into(),
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Where the last event or error began.
    at: Marker,
    anchors: HashMap<usize, Value>,
    /// The bytes that are left for copies.
    room: usize,
    source: &'a Source,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Reader<'a> {
    fn documents(&mut self) -> Result<Vec<Value>> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd { .. } => return Ok(documents),
                event if event.is_node() => match self.node(event, 0)? {
                    Value::Null => {}
                    document => documents.push(document),
                },
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>> {
        let next = self.parser.next().context("the file is cut off")?;
        let (event, span) = next.map_err(|error| {
            self.at = *error.marker();
            let hint = no_break_space(&self.source.text, self.at.line());
            let hint = hint.unwrap_or_default();
            anyhow!("not valid YAML or JSON: {}{hint}", error.info())
        })?;
        self.at = span.start;
        Ok(event)
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Value> {
        ensure!(depth <= MAX_DEPTH, "nested over {MAX_DEPTH} levels deep");
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => scalar(&value, style, tag.as_deref())?,
            Event::SequenceStart { .. } => self.sequence(depth.saturating_add(1))?,
            Event::MappingStart { .. } => self.mapping(depth.saturating_add(1))?,
            Event::Alias { anchor_id, .. } => {
                let anchored = self.anchors.get(&anchor_id);
                let anchored = anchored.context("an alias refers to a value that holds it")?;
                copy(anchored, depth, &mut self.room)?
            }
            _ => bail!("a value is missing"),
        };
        if let Some(anchor) = anchor {
            let copy = copy(&value, depth, &mut self.room)?;
            self.anchors.insert(anchor, copy);
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(items.into()),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut fields = Map::new();
        let mut typed_keys = HashSet::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => return Ok(fields.into()),
                event if is_merge_key(&event) => None,
                event => Some(self.key(event, depth)?),
            };
            // kubectl would keep the last, which drops one of two users of the same name.
            let is_new = key.clone().is_none_or(|key| typed_keys.insert(key));
            ensure!(is_new, "this key is given twice; remove or rename one");
            let value = self.next().and_then(|event| self.node(event, depth))?;
            match key {
                Some(key) => drop(fields.insert(key, value)),
                None => merge(value, &mut fields)?,
            }
        }
    }

    fn key(&mut self, event: Event, depth: usize) -> Result<String> {
        let typed = event.scalar().map(|(text, _)| text.to_owned());
        let key = match self.node(event, depth)? {
            Value::String(key) => return Ok(key),
            Value::Bool(key) => key.to_string(),
            Value::Number(key) => key.to_string(),
            _ => bail!("a key must be text; put it in quotes"),
        };
        if let Some(typed) = typed.filter(|typed| *typed != key) {
            let (file, line) = (&self.source.name, self.at.line());
            self.diagnostics.warning(format_args!(
                "{file}:{line}: Kubernetes reads the key {typed} as \"{key}\"; \
                 write \"{typed}\" to keep it as typed"
            ));
        }
        Ok(key)
    }
}

/// Text copied from a web page has these. They cannot be seen, and fail that line or the next.
fn no_break_space(text: &str, failed_line: usize) -> Option<String> {
    let lines = text.lines().zip(1_usize..).take(failed_line);
    let mut near = lines.skip(failed_line.saturating_sub(2));
    let (_, number) = near.find(|(line, _)| line.contains('\u{a0}'))?;
    Some(format!(
        "; line {number} holds a no-break space, so retype its spaces"
    ))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value> {
    let is_typed = match tag {
        Some(tag) => matches!(tag.core_suffix(), Some("bool" | "int" | "float" | "null")),
        None => style.is_plain(),
    };
    if !is_typed {
        return Ok(text.into());
    }
    scalar::resolve(text).context("Kubernetes takes no .inf or .nan; put text in quotes")
}

fn is_merge_key(event: &Event) -> bool {
    matches!(event.scalar(), Some(("<<", style)) if style.is_plain())
}

/// As in `kubectl`, merged fields replace those above the `<<`, and the first of a list wins.
fn merge(merged: Value, fields: &mut Map<String, Value>) -> Result<()> {
    let maps = match merged {
        Value::Array(maps) => maps,
        map => vec![map],
    };
    for map in maps.into_iter().rev() {
        let Value::Object(map) = map else {
            bail!("<< takes a map or a list of maps");
        };
        fields.extend(map);
    }
    Ok(())
}

fn copy(value: &Value, depth: usize, room: &mut usize) -> Result<Value> {
    make_room(value, depth, room)?;
    Ok(value.clone())
}

fn make_room(value: &Value, depth: usize, room: &mut usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, "nested over {MAX_DEPTH} levels deep");
    let of_text = |text: &String| text.len().saturating_add(OVERHEAD_BYTES);
    let own = match value {
        Value::String(text) => of_text(text),
        Value::Array(_) => OVERHEAD_BYTES,
        // Even a map of one key has a table, with room for three.
        Value::Object(fields) => {
            let keys = fields
                .keys()
                .map(|it| of_text(it).saturating_add(OVERHEAD_BYTES));
            keys.fold(const { 4 * size_of::<Value>() }, usize::saturating_add)
        }
        _ => 0,
    };
    *room = room
        .checked_sub(own.saturating_add(size_of::<Value>()))
        .with_context(|| format!("aliases expand to over {MAX_COPIED_MIB} MiB"))?;
    let items = value.as_array().into_iter().flatten();
    let fields = value.as_object().into_iter().flat_map(Map::values);
    items
        .chain(fields)
        .try_for_each(|child| make_room(child, depth.saturating_add(1), room))
}
