//! A stand-in for `kubectl` that serves a modelled class to the commands. The end-to-end test has the real one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::crossplane::Class;
use crate::programs::write_program;

/// Prints the file that is named after the first kind that it is asked for, and notes what it is to write.
const KUBECTL: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >> kubectl-calls
case $1 in
  annotate) for it; do case $it in upbox.*=*) echo "${2#*/} $it" >> annotations ;; esac; done ;;
  api-resources) cat kinds ;;
  *) cat "${2%%[./]*}.json" ;;
esac
"#;

/// Makes `folder/kubectl` show the class as it is now.
pub fn serve(class: &mut Class, folder: &Path) {
    write_program(&folder.join("kubectl"), KUBECTL);
    let group = class.scene.xr["apiVersion"]
        .as_str()
        .unwrap()
        .split('/')
        .next();
    fs::write(
        folder.join("kinds"),
        format!("upboxsets.{}\n", group.unwrap()),
    )
    .unwrap();
    let mut objects = class.objects();
    objects.extend(
        class
            .scene
            .cluster
            .iter()
            .filter(|it| it["metadata"]["name"] == "lab-env")
            .cloned(),
    );
    for kinds in [
        &["Upbox", "UpboxSet"][..],
        &["UpboxSet"],
        &["Instance", "KeyPair"],
        &["Secret"],
    ] {
        let items = objects
            .iter()
            .filter(|it| kinds.iter().any(|kind| it["kind"] == *kind));
        let list = json!({"kind": "List", "items": Vec::from_iter(items)});
        fs::write(folder.join(format!("{}.json", kinds[0])), list.to_string()).unwrap();
    }
}

/// Puts the annotations that were written since the last time on the class's boxes.
pub fn annotate(class: &mut Class, folder: &Path) {
    let file = folder.join("annotations");
    for line in fs::read_to_string(&file).unwrap_or_default().lines() {
        let (name, annotation) = line.split_once(' ').unwrap();
        let (key, value) = annotation.split_once('=').unwrap();
        let mut boxes = class
            .boxes
            .values_mut()
            .map(|it| &mut it.scene.xr["metadata"]);
        boxes.find(|it| it["name"] == name).unwrap()["annotations"][key] = Value::from(value);
    }
    fs::write(file, "").unwrap();
}
