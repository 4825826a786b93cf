//! YAML as Kubernetes' tools read it: version 1.1, on its way to JSON.
//!
//! A general YAML library reads `no`, `08` and a late merge key otherwise than
//! `kubectl` does, and a preview must agree with the cluster.

mod edit;
mod read;
mod scalar;

use anyhow::Result;
use serde_json::Value;

pub use edit::{edit, has_comments};
pub use read::read;

/// The key that Kubernetes makes of `typed` without quotes, if that is not text.
pub fn retyped_key(typed: &str) -> Option<String> {
    let key = scalar::resolve(typed).filter(|it| it.is_boolean() || it.is_number());
    key.as_ref().map(Value::to_string)
}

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
