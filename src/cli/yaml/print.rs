//! Text that YAML 1.1 reads back as it was.

use anyhow::Result;
use serde_json::Value;

use crate::cli::escape::{self, REVERSING};

/// Prints documents, with any text quoted that YAML 1.1 would take for something else.
pub fn print(documents: &[Value]) -> Result<String> {
    let options = serde_saphyr::ser_options! {
        // A key stays on one line, where it can be searched for and copied.
        folded_wrap_chars: usize::MAX,
    };
    let print = |document: &Value| serde_saphyr::to_string_with_options(document, options.clone());
    let texts = documents.iter().map(|document| match print(document)? {
        text if !text.contains(REVERSING) => Ok(text),
        // The library leaves these bare, and has no way to ask for quotes around a key. It does quote
        // text with a line separator, which it spells `\L`, so each gets one that is then taken out.
        _ => {
            let unmark = |text: String, c| text.replace(&format!("\\L{c}"), &String::from(c));
            let quoted = REVERSING
                .into_iter()
                .fold(print(&marked(document))?, unmark);
            Ok(escape::quoted(&quoted))
        }
    });
    Ok(texts.collect::<Result<Vec<_>>>()?.join("---\n"))
}

fn marked(value: &Value) -> Value {
    let mark = |text: &String| {
        let mark_one = |text: String, c| text.replace(c, &format!("\u{2028}{c}"));
        REVERSING.into_iter().fold(text.clone(), mark_one)
    };
    match value {
        Value::String(text) => mark(text).into(),
        Value::Array(items) => items.iter().map(marked).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, it)| (mark(key), marked(it)))
            .collect(),
        other => other.clone(),
    }
}

/// Text as a value on one line, in quotes if it needs them.
pub fn inline(text: &str) -> Result<String> {
    let printed = print(&[text.into()])?;
    Ok(match printed.trim_end() {
        line if !line.contains('\n') => line.into(),
        _ => escape::quoted(&Value::from(text).to_string()),
    })
}
