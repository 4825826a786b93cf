//! A stand-in for `kubectl` that has any objects, for the commands that read many kinds.
#![cfg(unix)]

use std::collections::BTreeMap;

use serde_json::Value;
use testkit::programs::write_program;
use testkit::provider::text;

use crate::support::Folder;

/// `get` prints the file of its kind and group, or of the one object. A file `forbidden` has patterns for what is refused.
const KUBECTL: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
if echo "$*" | grep -qf forbidden; then echo 'Error from server (Forbidden): no' >&2; exit 1; fi
case $1 in
  api-resources) cat kinds ;;
  config) echo '{"contexts": [{"context": {"namespace": "labs"}}]}' ;;
  create) grep -o '"verb":"[a-z]*"' | while read -r verb; do echo "$verb" | grep -qf denied && echo false || echo true; done ;;
  get) case $2 in
      */*) cat "objects/${2%%.*}-${2#*/}" 2> /dev/null || true ;;
      *) printf '['; for it in $(echo "$2" | tr , ' '); do cat "objects/$it" 2> /dev/null; done | sed '$s/,$//'; echo ']' ;;
    esac ;;
esac
"#;

pub fn with(objects: &[Value]) -> Folder {
    let mut files = BTreeMap::<String, String>::new();
    for object in objects {
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        let (group, version) = text(&object["apiVersion"])
            .split_once('/')
            .unwrap_or_default();
        *files
            .entry(format!("objects/{kind}.{version}.{group}"))
            .or_default() += &format!("{object},\n");
        files.insert(format!("objects/{kind}-{name}"), object.to_string());
        let plural = format!("{}s.", kind.to_lowercase())
            .replace("xs.", "xes.")
            .replace("ys.", "ies.");
        *files.entry("kinds".into()).or_default() += &format!("{plural}{group}\n");
    }
    let empty = Folder::new()
        .with("kinds", "")
        .with("forbidden", "")
        .with("denied", "");
    let folder = files
        .iter()
        .fold(empty, |folder, (name, it)| folder.with(name, it));
    write_program(&folder.path().join("kubectl"), KUBECTL);
    folder
}
