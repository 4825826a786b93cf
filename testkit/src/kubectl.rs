//! A stand-in for `kubectl` that serves a modelled class to the commands. The end-to-end test has the real one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::crossplane::Class;
use crate::programs::write_program;

/// Prints the file that is named after the first kind that it is asked for, and notes what it is to write.
/// Each Upbox has a mark, in front of which go the annotations that have been written since.
const KUBECTL: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >> kubectl-calls
case $1 in
  annotate) for it; do case $it in upbox.*=*) echo "${2#*/} $it" >> annotations ;; esac; done ;;
  api-resources) cat kinds ;;
  apply) cat > applied.json ;;
  get) case $2 in Secret/*) cat "Secret-${2#*/}.json" 2> /dev/null; exit 0 ;; esac
     sed -E 's/(.*) (.*)=(.*)/s|"mark-\1"|"\2":"\3",\&|/' annotations | sed -f /dev/stdin "${2%%[./]*}.json" ;;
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
    objects.extend(class.scene.cluster.iter().cloned());
    fs::write(folder.join("annotations"), "").unwrap();
    for upbox in objects.iter_mut().filter(|it| it["kind"] == "Upbox") {
        let mark = format!("mark-{}", upbox["metadata"]["name"].as_str().unwrap());
        upbox["metadata"]["annotations"][mark] = json!("");
    }
    for kinds in [
        &["Upbox", "UpboxSet"][..],
        &["UpboxSet"],
        &[
            "Instance",
            "KeyPair",
            "SecurityGroup",
            "SecurityGroupRule",
            "InstanceState",
            "EIP",
            "EIPAssociation",
        ],
        &["VPC"],
    ] {
        let items = objects
            .iter()
            .filter(|it| kinds.iter().any(|kind| it["kind"] == *kind));
        let list = json!({"kind": "List", "items": Vec::from_iter(items)});
        fs::write(folder.join(format!("{}.json", kinds[0])), list.to_string()).unwrap();
    }
    for secret in objects.iter().filter(|it| it["kind"] == "Secret") {
        let name = secret["metadata"]["name"].as_str().unwrap();
        fs::write(
            folder.join(format!("Secret-{name}.json")),
            secret.to_string(),
        )
        .unwrap();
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
