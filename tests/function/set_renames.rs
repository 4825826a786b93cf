//! A user who is given another name keeps the box, with or without `keepFor`.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene, public_key};

const USERS: [&str; 2] = ["user-01", "user-02"];

fn rename(class: &mut Class, from: &str, to: &str, key: &str) -> Value {
    class
        .edit(json!({"users": {from: null, to: {"publicKey": key}}}))
        .status
}

#[test]
fn a_key_that_no_one_else_has_carries_the_box_to_a_new_name_and_back() {
    for scene in Scene::set_of(&USERS).in_both_apis() {
        let mut class = Class::running(scene);
        let before = class.disks();
        let key = public_key("user-02").replace("user-02@example.org", "another comment");
        for [from, to] in [
            ["user-02", "a-user"],
            ["a-user", "user-20"],
            ["user-20", "user-02"],
        ] {
            let status = rename(&mut class, from, to, &key);
            let entry = &status["boxes"][to];
            assert_eq!(
                [&entry["name"], &entry["phase"]],
                ["acme-training-user-02", "Running"]
            );
            assert_eq!(
                [&status["boxes"][from], &status["problems"]],
                [&Value::Null; 2]
            );
            assert_eq!(class.settle().keys(), ["upbox-user-01", "upbox-user-02"]);
        }
        assert_eq!(class.disks(), before);
        assert_eq!(class.box_of("user-02").take_calls(), []);
    }
}

#[test]
fn a_spelling_with_the_same_box_name_keeps_the_box_whatever_the_key() {
    let mut class = Class::running(Scene::set_of(&USERS));
    let status = rename(
        &mut class,
        "user-02",
        "User 02",
        &public_key("a-new-laptop"),
    );
    assert_eq!(status["boxes"]["User 02"]["problem"], "ResetRequired");
    assert_eq!(class.box_of("user-02").take_calls(), []);
}

#[test]
fn a_shared_key_says_nothing_of_who_someone_is() {
    let mut class = Class::running(Scene::set(2).keeping_nothing());
    rename(&mut class, "user-02", "user-03", testkit::crossplane::KEY);
    assert_eq!(class.settle().keys(), ["upbox-user-01", "upbox-user-03"]);
}

#[test]
fn a_retired_box_comes_back_under_a_new_name() {
    let mut class = Class::running(Scene::set_of(&USERS).with(json!({"keepFor": "1h"})));
    let disk = class.disks_in_use().remove("user-02");
    class.edit(json!({"users": {"user-02": null}}));
    rename(&mut class, "user-02", "user-20", &public_key("user-02"));
    class.wait(120);
    assert_eq!(class.disks_in_use().remove("user-20"), disk);
}

#[test]
fn a_newcomer_with_the_old_name_does_not_get_the_renamed_users_box() {
    let mut class = Class::running(Scene::set_of(&USERS));
    rename(&mut class, "user-02", "user-20", &public_key("user-02"));
    let before = class.disks();
    let answer = class.edit(json!({"users": {"user-02": {"publicKey": public_key("newcomer")}}}));
    assert_eq!(answer.faults(), [(NameConflict, "users.user-02")]);
    assert_eq!(class.disks(), before);
}

#[test]
fn a_stranger_under_the_boxs_first_name_never_gets_its_disk() {
    for keep_for in [json!("0s"), Value::Null] {
        let mut class = Class::running(Scene::set_of(&USERS).with(json!({"keepFor": keep_for})));
        rename(&mut class, "user-02", "user-20", &public_key("user-02"));
        let disk = class.disks_in_use().remove("user-20").unwrap();
        rename(&mut class, "user-20", "user-02", &public_key("stranger"));
        assert_ne!(class.disks_in_use().get("user-02"), Some(&disk));
        rename(&mut class, "user-02", "user-20", &public_key("user-02"));
        assert_eq!(class.disks_in_use()["user-20"] == disk, keep_for.is_null());
    }
}

#[test]
fn a_key_wins_over_a_likeness_of_names() {
    let mut class = Class::running(Scene::set_of(&USERS));
    let disk = class.disks_in_use().remove("user-02");
    class
        .scene
        .edit(json!({"users": {"User 02": {"publicKey": public_key("stranger")}}}));
    rename(&mut class, "user-02", "user-20", &public_key("user-02"));
    assert_eq!(class.disks_in_use().remove("user-20"), disk);
}
