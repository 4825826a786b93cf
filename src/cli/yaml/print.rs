//! Text that YAML 1.1 reads back as it was.

use anyhow::Result;
use serde_json::Value;

/// Prints documents, with any text quoted that YAML 1.1 would take for something else.
pub fn print(documents: &[Value]) -> Result<String> {
    let options = serde_saphyr::ser_options! {
        // A key stays on one line, where it can be searched for and copied.
        folded_wrap_chars: usize::MAX,
    };
    let print = |document| serde_saphyr::to_string_with_options(document, options.clone());
    let texts: Result<Vec<_>, _> = documents.iter().map(print).collect();
    Ok(texts?.join("---\n"))
}

/// Text as a value on one line, in quotes if it needs them.
pub fn inline(text: &str) -> Result<String> {
    let printed = print(&[text.into()])?;
    Ok(match printed.trim_end() {
        line if !line.contains('\n') => line.into(),
        _ => Value::from(text).to_string(),
    })
}
