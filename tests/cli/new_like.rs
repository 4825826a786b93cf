//! `new --like`.

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, SEED, Scene, password_secret};

use crate::extend::{class_file, parameters};
use crate::support::{Edit, Folder, KEY_2};

#[test]
fn it_keeps_the_course_and_its_comments_and_nothing_of_the_last_class() {
    let folder = class_file();
    let own = "    size: large # for the compiler\n    resetCount: 2\n    running: false\n    deletionProtection: false\n";
    let last = folder
        .read("class.yaml")
        .replace("    size: small\n", own)
        .replace("19:00\"\n      from", "17:30\"\n      from");
    let folder = folder.with(
        "class.yaml",
        last.replace("      user-01:\n", "      # Comes late\n      user-01:\n"),
    );
    let output = folder
        .run("new autumn --like class.yaml --from 2130-10-07 --company other")
        .clean();

    let mut expected = (parameters(&folder)
        .with("/owner", "autumn")
        .with("/company", "other")
        .with("/users", json!({})))
    .with("/tags/workshop", "autumn")
    .with("/passwordSecretRef/name", "autumn-password")
    .with("/schedule/from", "2130-10-07")
    .with("/schedule/until", "2130-10-11")
    .with("/expiresAt", "2130-10-11T17:30:00+02:00");
    let now = output.documents()[0]["spec"]["parameters"].take();
    expected["keepOnUntil"] = now["keepOnUntil"].clone();
    expected
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["resetCount", "running", "deletionProtection"].contains(&&**key));
    assert_eq!(now, expected);
    assert!(output.stdout.contains("# for the compiler"));
    assert!(
        ["spring", "user-01", "Comes late"]
            .iter()
            .all(|it| !output.stdout.contains(it)),
        "{}",
        output.stdout
    );
    folder
        .pipe(&output.stdout, "render - --region eu-west-1")
        .clean();

    let with_editor = folder.run("new autumn --like class.yaml --from 2130-10-07 --editor");
    assert_eq!(
        with_editor.clean().documents()[0]["spec"]["parameters"]["webEditor"],
        true
    );

    let folder = folder.with("dates.yaml", last.replace("2130-03-11", "11.03.2130"));
    let error = "error: dates.yaml: spec.parameters.schedule.from: is not a date";
    folder.run("new autumn --like dates.yaml").says(2, &[error]);
    let error = "error: spring is the class in class.yaml, whose boxes";
    folder.run("new spring --like class.yaml").says(2, &[error]);
}

#[test]
fn a_file_from_the_cluster_gives_neither_its_references_nor_its_seed() {
    let scene = Scene::set(1)
        .with_password()
        .with(json!({"additionalPublicKeys": [KEY_2]}));
    let live = Class::running(scene).objects().remove(0);
    let folder = Folder::new().with_objects("last.json", &[password_secret(SEED), live]);
    let warnings = [
        "warning: the class has no schedule",
        "warning: last.json: its other objects",
    ];
    let output = folder
        .run("new next --like last.json --from 2130-10-07 --time-zone UTC")
        .says(0, &warnings);
    let [set] = &output.documents()[..] else {
        panic!("{output:?}")
    };
    assert_eq!(
        (&set["metadata"], &set["status"]),
        (&json!({"name": "next"}), &json!(null))
    );
    assert_eq!(
        Vec::from_iter(set["spec"].as_object().unwrap().keys()),
        ["parameters"]
    );
    assert_eq!(
        set["spec"]["parameters"]["expiresAt"],
        "2130-10-07T19:00:00+00:00"
    );
}
