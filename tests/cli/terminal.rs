//! What an attendee has typed stays text in everything that a command prints.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene};

use crate::plan::{PLAN, file, folder};
use crate::roster::{keyed, users_in};
use crate::support::{Folder, KEY_1, Output};

const STEERING: [char; 6] = ['\u{1b}', '\u{9b}', '\u{202e}', '\u{2066}', '\u{7f}', '\r'];

#[track_caller]
fn is_text(output: Output) -> Output {
    let printed = [&*output.stdout, &output.stderr, &output.summary].concat();
    assert!(
        output.status < 2 && !printed.contains(STEERING),
        "{output:?}"
    );
    output
}

#[test]
fn no_output_has_a_character_that_steers_a_terminal() {
    for letter in STEERING {
        let name = format!("a{letter}[2Jb");
        let details = json!({"users": {&name: {"displayName": name, "email": format!("{name}@example.org")}}});
        let mut class = Class::running(Scene::set_of(&[&name]).with(details));
        let edit = json!({"users": {&name: {"size": "large", "bootScript": format!("echo\n{name}\n"), "expiresAt": "2130-01-01T00:00:00Z"}}});
        let edited = file(&class, edit);
        let folder = folder(&mut class, edited.clone()).with("b.pub", KEY_1);
        for format in ["table", "csv", "html", "text", "ssh-config", "ansible"] {
            is_text(folder.run(&format!("access live.json --format {format}")));
        }
        is_text(folder.run(PLAN));

        // Where a program reads it, it is the same name.
        let plan = is_text(folder.run(&format!("{PLAN} --format json"))).stdout;
        assert_eq!(
            serde_json::from_str::<Value>(&plan).unwrap()["plans"][0]["attendees"][0]["user"],
            name
        );
        let rendered = is_text(folder.run("render class.json -e vpc.json --show-secrets"));
        assert!(rendered.documents()[0]["status"]["boxes"][&name].is_object());
        let script = &rendered.of_kind("Upbox")[0]["spec"]["parameters"]["bootScript"];
        assert_eq!(*script, format!("echo\n{name}\n"));
        let merged = is_text(folder.run("roster b.pub --set class.json")).documents();
        let users = |set: &Value| set["spec"]["parameters"]["users"][&name].clone();
        assert_eq!(users(&merged[0]), users(&edited));
    }
}

#[test]
fn nor_has_what_roster_makes_of_a_sheet() {
    let sheet = keyed("Name,Key\na\u{202e}b,K1\nc\u{1b}[2J,K2\nd\u{9b}2J,K3\ne\u{202e}f,");
    let set = "# Spring\napiVersion: aws.platform.upbound.io/v1alpha1\nkind: UpboxSet\nspec: {parameters: {users: {g: {}}}}\n";
    let folder = Folder::new()
        .with("in.csv", sheet)
        .with("set.yaml", set)
        .with("typed.yaml", set.replace("{g:", "{g\u{202e}:"));
    let output = is_text(folder.run("roster in.csv --rejects chase.csv"));
    assert_eq!(
        users_in(&output),
        json!({"a\u{202e}b": {"publicKey": KEY_1}})
    );
    is_text(folder.run("roster in.csv --set typed.yaml"));
    is_text(folder.run("roster in.csv --set set.yaml --write"));
    assert!(folder.read("set.yaml").contains(r"a\u202eb"));
    assert!(!folder.read("chase.csv").contains(STEERING));
}
