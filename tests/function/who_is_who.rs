//! An email decides first, then a key that nobody else has, then the name.

use std::collections::BTreeMap;

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, DiskId, Scene, public_key};

/// An entry with the key and the email of these people. An empty one is left out.
fn entry(key: &str, email: &str) -> Value {
    let fields = [
        ("publicKey", key, public_key(key)),
        ("email", email, format!("{email}@example.org")),
    ];
    let given = fields.into_iter().filter(|it| !it.1.is_empty());
    Value::from_iter(given.map(|(name, _, value)| (name, value)))
}

/// A class with passwords, whose disks go at once unless `keep_for` says otherwise.
fn class(users: Value, keep_for: &str) -> (Class, BTreeMap<String, DiskId>) {
    let scene = Scene::set(0).with_password();
    let class = Class::running(scene.with(json!({"users": users, "keepFor": keep_for})));
    let disks = class.disks_in_use();
    (class, disks)
}

fn list(class: &mut Class, users: Value) -> Answer {
    class.scene.xr["spec"]["parameters"]["users"] = users;
    class.settle()
}

#[test]
fn renumbered_users_each_keep_their_box() {
    for of in [
        |it| entry(it, ""),
        |it| entry("", it),
        |it| entry("shared", it),
    ] {
        let users = json!({"user-01": of("a"), "user-02": of("b"), "user-03": of("c")});
        let (mut class, before) = class(users, "1h");
        let answer = list(&mut class, json!({"user-01": of("b"), "user-02": of("c")}));
        assert_eq!(answer.faults(), []);
        let after = class.disks_in_use();
        assert_eq!(
            Vec::from_iter(after.values()),
            [&before["user-02"], &before["user-03"]]
        );
        assert_eq!(
            answer.status["boxes"]["user-01 (acme-training-user-01)"]["phase"],
            "Retired"
        );

        list(
            &mut class,
            json!({"user-01": of("a"), "user-02": of("b"), "user-03": of("c")}),
        );
        assert_eq!(class.disks_in_use(), before);
    }
}

#[test]
fn an_email_carries_the_box_to_another_name_and_key_in_any_letter_case() {
    let (mut class, before) = class(json!({"user-01": entry("a", "a")}), "0s");
    list(&mut class, json!({"user-20": entry("new", "A")}));
    assert_eq!(class.disks_in_use()["user-20"], before["user-01"]);
}

#[test]
fn a_corrected_email_leaves_a_box_that_is_in_use_with_its_name() {
    for key in ["a", ""] {
        let (mut class, before) = class(json!({"user-01": entry(key, "typo")}), "0s");
        assert_eq!(
            list(&mut class, json!({"user-01": entry(key, "a")})).faults(),
            []
        );
        assert_eq!(class.disks_in_use(), before);
    }
}

#[test]
fn a_newcomer_with_another_email_never_gets_a_retired_disk() {
    let stays = entry("s", "s");
    for (name, key) in [
        ("user-01", "b"),
        ("user-01", "a"),
        ("User 01", "b"),
        ("user-20", "a"),
    ] {
        let (mut class, before) = class(json!({"user-01": entry("a", "a"), "stays": stays}), "1h");
        list(&mut class, json!({"stays": stays}));
        let answer = list(&mut class, json!({name: entry(key, "b"), "stays": stays}));
        assert!(
            class.disks()[&before["user-01"]].delete_at.is_some(),
            "{name} {key}"
        );
        let conflicts = answer
            .faults()
            .into_iter()
            .filter(|it| it.0 == NameConflict);
        assert_eq!(
            conflicts.count(),
            usize::from(name != "user-20"),
            "{name} {key}"
        );

        list(
            &mut class,
            json!({"user-01": entry("a", "a"), "stays": stays}),
        );
        assert_eq!(class.disks_in_use(), before);
    }
}

#[test]
fn a_key_that_two_people_share_does_not_make_them_one() {
    let (mut class, before) = class(json!({"user-01": entry("shared", "a")}), "1h");
    let answer = list(&mut class, json!({"user-02": entry("shared", "b")}));
    assert_eq!(
        answer.faults(),
        [
            (NameConflict, "users.user-02.publicKey"),
            (EditPostponed, "users.user-01")
        ]
    );
    assert_eq!(class.disks_in_use(), before);

    list(&mut class, json!({"other": entry("", "c")}));
    list(&mut class, json!({"user-02": entry("shared", "b")}));
    assert_ne!(class.disks_in_use()["user-02"], before["user-01"]);
}

#[test]
fn a_box_is_not_retired_while_an_arrivals_key_cannot_be_read() {
    let (mut class, before) = class(json!({"user-01": entry("a", "")}), "0s");
    let answer = list(
        &mut class,
        json!({"user-20": {"publicKey": public_key("a")[..50]}}),
    );
    assert_eq!(
        answer.faults(),
        [
            (TruncatedKey, "users.user-20.publicKey"),
            (EditPostponed, "users.user-01")
        ]
    );
    assert_eq!(
        (answer.is_ready(), class.disks_in_use()),
        (false, before.clone())
    );
    list(&mut class, json!({"user-20": entry("a", "")}));
    assert_eq!(class.disks_in_use()["user-20"], before["user-01"]);
}

#[test]
fn a_box_is_not_retired_while_two_users_have_its_key_or_its_email() {
    for (own, field) in [(entry("a", ""), "publicKey"), (entry("", "a"), "email")] {
        let (mut class, before) = class(json!({"user-01": own}), "0s");
        let answer = list(&mut class, json!({"user-20": own, "user-21": own}));
        let fields = ["user-20", "user-21"].map(|it| format!("users.{it}.{field}"));
        assert_eq!(
            answer.faults(),
            [
                (NameConflict, &*fields[0]),
                (NameConflict, &fields[1]),
                (EditPostponed, "users.user-01")
            ]
        );
        assert_eq!(class.disks_in_use(), before);
        list(
            &mut class,
            json!({"user-20": entry("b", "b"), "user-21": own}),
        );
        assert_eq!(class.disks_in_use()["user-21"], before["user-01"]);
    }
}

#[test]
fn a_renumbered_user_with_a_cut_off_key_loses_no_box() {
    let (mut class, before) = class(
        json!({"user-01": entry("a", ""), "user-02": entry("b", "")}),
        "0s",
    );
    list(
        &mut class,
        json!({"user-01": {"publicKey": public_key("b")[..50]}}),
    );
    assert_eq!(class.disks_in_use(), before);
    list(&mut class, json!({"user-01": entry("b", "")}));
    assert_eq!(
        Vec::from_iter(class.disks_in_use()),
        [("user-01".into(), before["user-02"].clone())]
    );
}

#[test]
fn someone_who_signed_up_twice_keeps_a_box_of_their_own() {
    let users =
        json!({"user-01": entry("b", "b"), "user-02": entry("a", "a"), "user-03": entry("a", "a")});
    let (mut class, before) = class(users, "1h");
    for name in ["user-01", "user-20"] {
        list(&mut class, json!({name: entry("a", "a")}));
        assert_eq!(
            Vec::from_iter(class.disks_in_use()),
            [(name.into(), before["user-02"].clone())]
        );
    }
}

#[test]
fn with_an_email_on_one_side_only_another_key_is_a_newcomer() {
    for [old, new] in [["", "b"], ["a", ""]] {
        let (mut class, _) = class(json!({"user-01": entry("a", old), "stays": {}}), "1h");
        list(&mut class, json!({"stays": {}}));
        let answer = list(&mut class, json!({"user-01": entry("b", new), "stays": {}}));
        assert_eq!(answer.faults(), [(NameConflict, "users.user-01")]);
    }
}
