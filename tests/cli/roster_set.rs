//! `roster --set`.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::support::{Edit, Folder, KEY_1, KEY_2, Output, set, vpc};

fn merge(set: &str, rows: &[(&str, &str)]) -> Output {
    merge_with(set, rows, "")
}

fn merge_with(set: &str, rows: &[(&str, &str)], flags: &str) -> Output {
    let rows = rows.iter().map(|(name, key)| format!("{name},{key}\n"));
    Folder::new()
        .with("in.csv", format!("Name,Key\n{}", rows.collect::<String>()))
        .with("set.yaml", set)
        .run(&format!("roster in.csv --set set.yaml {flags}"))
}

pub fn typed(users: &str) -> String {
    format!(
        "# Spring class
apiVersion: aws.platform.upbound.io/v1alpha1
kind: UpboxSet
metadata: {{name: class}}
spec:
    parameters:
        users:{users}

        # Agreed with finance
        size: micro
"
    )
}

pub fn entry(name: &str, key: &str) -> String {
    format!("\n            {name}:\n              publicKey: {key}")
}

#[test]
fn new_users_are_appended_and_the_rest_of_the_file_stays_as_typed() {
    let trainer = format!("{}  # the trainer", entry("user-01", KEY_1));
    let after = typed(&format!("{trainer}{}", entry("\"no\"", KEY_2)));
    for line_end in ["\n", "\r\n"] {
        let before = typed(&trainer).replace('\n', line_end);
        let output = merge(&before, &[("no", KEY_2)])
            .says(0, &["warning: in.csv signs up none of these users"]);
        assert_eq!(output.stdout, after.replace('\n', line_end));
    }
}

#[test]
fn many_users_at_once_are_laid_out_as_they_are_one_by_one() {
    let names = Vec::from_iter((2..20).map(|it| format!("user-{it:02}")));
    let rows = Vec::from_iter(names.iter().map(|it| (it.as_str(), KEY_2)));
    for line_end in ["\n", "\r\n"] {
        let before =
            typed(&format!("{}  # the trainer", entry("user-01", KEY_1))).replace('\n', line_end);
        let one_by_one = rows
            .iter()
            .fold(before.clone(), |text, row| merge(&text, &[*row]).stdout);
        assert!(one_by_one.contains("user-19:") && one_by_one.contains("# the trainer"));
        assert_eq!(merge(&before, &rows).stdout, one_by_one);
    }
}

#[test]
fn merging_again_changes_nothing() {
    let rows = [("user-01", KEY_1), ("user-02", KEY_2)];
    for no_users in ["", " {}"] {
        let once = merge(&typed(no_users), &rows).clean();
        assert!(once.stdout.contains("# Agreed with finance"));
        assert_eq!(once.stdout.matches("publicKey").count(), 2);
        assert_eq!(merge(&once.stdout, &rows).clean().stdout, once.stdout);
    }
}

#[test]
fn a_sheet_replaces_a_key_only_when_asked() {
    let (before, rows) = (typed(&entry("user-01", KEY_1)), [("user-01", KEY_2)]);
    let warning = r#"warning: in.csv:2: "user-01": the set has another key, which is kept; pass --replace-keys"#;
    assert_eq!(merge(&before, &rows).says(0, &[warning]).stdout, before);

    let output = merge_with(&before, &rows, "--replace-keys");
    assert_eq!(output.stdout, typed(&entry("user-01", KEY_2)));
    output.says(
        0,
        &[r#"warning: in.csv:2: "user-01": replaces the key in the set"#],
    );
}

#[test]
fn a_bad_row_or_another_spelling_leaves_the_user_in_the_set_alone() {
    let before = typed(&entry("user-01", KEY_1));
    let output = merge(&before, &[("user-01", "hello"), ("User_01", KEY_2)]);
    assert_eq!(output.stdout, before);
    let lines = [
        r#"error: in.csv:2: "user-01": InvalidPublicKey"#,
        r#"error: in.csv:3: "User_01": would share a box with "user-01" in the set"#,
    ];
    output.says(1, &lines);
}

#[test]
fn a_json_file_keeps_its_overrides_and_its_other_objects() {
    let before = set(2).in_namespace("red");
    let before = before.with_parameter("users/user-02/size", "large");
    let file = json!([vpc("eu-west-1"), before]).to_string();
    let output = merge_with(
        &file,
        &[("user-02", KEY_2), ("user-03", KEY_2)],
        "--replace-keys",
    );
    let after = before
        .with_parameter("users/user-02/publicKey", KEY_2)
        .with_parameter("users/user-03/publicKey", KEY_2);
    assert_eq!(output.documents(), [vpc("eu-west-1"), after]);
}

#[test]
fn the_file_must_hold_one_set_whose_users_are_a_map() {
    let cases = [
        (String::new(), "set.yaml holds 0 UpboxSets"),
        (
            json!([set(1), set(1)]).to_string(),
            "set.yaml holds 2 UpboxSets",
        ),
        (
            typed(" [user-01]"),
            "set.yaml: spec.parameters.users must map",
        ),
    ];
    for (file, error) in cases {
        merge(&file, &[("user-02", KEY_2)]).says(2, &[&format!("error: {error}")]);
    }
}

#[test]
fn a_key_that_another_user_has_is_warned_of() {
    let key = KEY_1.replace(" one", " laptop");
    let warning = r#"warning: in.csv:2: "user-1": has the same key as "user-01""#;
    merge(&typed(&entry("user-01", KEY_1)), &[("user-1", &key)]).says(
        0,
        &[warning, "warning: in.csv signs up none of these users"],
    );
}

#[test]
fn a_name_that_the_set_has_without_quotes_is_not_added_again() {
    let before = typed(&entry("007", KEY_1));
    let lines = [
        "warning: set.yaml:8: ",
        r#"error: in.csv:2: "007": the set has this name without quotes"#,
    ];
    assert_eq!(
        merge(&before, &[("007", KEY_1)]).says(1, &lines).stdout,
        before
    );
    let quoted = before.replace("007:", "\"007\":");
    assert_eq!(merge(&quoted, &[("007", KEY_1)]).clean().stdout, quoted);
}

#[test]
fn a_stray_byte_in_the_set_renames_nobody() {
    let set = [typed(&entry("José", KEY_1)).as_bytes(), b"# caf\xe9\n"].concat();
    let folder = Folder::new().with("set.yaml", set).with("a.pub", KEY_2);
    folder
        .run("roster a.pub --set set.yaml")
        .says(2, &["error: set.yaml:13: a byte is not valid UTF-8"]);
}

#[test]
fn a_user_who_had_no_key_gets_one_in_place() {
    let start = "apiVersion: aws.platform.upbound.io/v1alpha1\nkind: UpboxSet\nspec:\n  parameters:\n    users:\n";
    let folder = Folder::new()
        .with(
            "set.yaml",
            format!("{start}      user-01: {{}} # no laptop\n      user-02: {{}}\n"),
        )
        .with("user-01.pub", KEY_1);
    let expected = format!(
        "{start}      user-01: # no laptop\n        publicKey: {KEY_1}\n      user-02: {{}}\n"
    );
    assert_eq!(
        folder
            .run("roster user-01.pub --set set.yaml")
            .clean()
            .stdout,
        expected
    );
}
