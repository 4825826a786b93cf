//! `reset` with no cluster. `up.rs` has it with one.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::extend::{class_file, parameters};
use crate::support::{Edit, Folder, documents, set};

#[test]
fn it_changes_the_named_users_own_entries_and_nothing_else() {
    let folder = class_file();
    let before = folder.read("class.yaml");
    let said = folder
        .run("reset class.yaml lab-spring-user-01 Spare-1 user-01")
        .clean()
        .stdout;
    assert!(
        said.ends_with("until you run `function-upbox up class.yaml`.\n"),
        "{said}"
    );
    let added = "        resetCount: 1\n      spare-1:\n        resetCount: 1\n";
    assert_eq!(folder.read("class.yaml"), before + added);

    folder.run("reset class.yaml user-01 --undo").clean();
    assert_eq!(parameters(&folder)["users"]["user-01"]["resetCount"], 0);
    folder
        .run("reset class.yaml user-01 --undo")
        .says(2, &["error: user-01: there is no reset to take back"]);
}

#[test]
fn the_sets_own_count_stays_and_an_unclear_name_edits_nothing() {
    let set = (set(2).with_parameter("resetCount", 4))
        .with_parameter("users/user-01/displayName", "User")
        .with_parameter("users/user-02/displayName", "USER");
    let folder = Folder::new().with("class.json", set.to_string());
    folder
        .run("reset class.json user-02 user")
        .says(2, &["error: user could be user-01"]);
    folder
        .run("reset class.json user-02 --undo")
        .says(2, &["error: user-02: the whole class was reset"]);
    assert_eq!(folder.read("class.json"), set.to_string());
    folder.run("reset class.json user-02").clean();
    assert_eq!(
        documents(&folder.read("class.json")),
        [set.with_parameter("users/user-02/resetCount", json!(1))]
    );
}

#[test]
fn a_name_in_place_of_the_file_is_explained() {
    for command in ["reset workshop user-01", "extend workshop 1h"] {
        Folder::new().run(command).says(
            2,
            &["error: there is no file workshop; this command takes the class's file"],
        );
    }
}
