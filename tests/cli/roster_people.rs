//! Which rows `roster` takes for one person, and for which user of the set.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::roster::{keyed, names, roster, set_with_passwords, users_in, users_of_the_set};
use crate::support::{Edit, Folder, KEY_1, KEY_2, KEY_3, Output, read, set};

const HEADER: &str = "Name,Email,Key\n";
const A: &str = "a@example.org";

fn merge(set: &Value, sheet: &str, flags: &str) -> (Value, Output) {
    let folder = Folder::new().with("in.csv", keyed(sheet));
    let folder = folder.with("set.json", set.to_string());
    let output = folder.run(&format!("roster in.csv --set set.json {flags}"));
    let users = users_of_the_set(&output);
    (users, output)
}

fn with_users(users: &Value) -> Value {
    set(0).with_parameter("users", users.clone())
}

#[test]
fn the_last_answer_wins() {
    let sheet = read("tests/cli/fixtures/resubmitted.csv");
    let warning = r#"warning: in.csv:4: "user-01": replaces the answer at in.csv:2"#;
    let users = users_in(&roster(&sheet, "").says(0, &[warning]));
    let corrected = sheet.trim_end().rsplit(',').next().unwrap();
    assert_eq!(users["user-01"], json!({"publicKey": corrected}));
    assert_eq!(users.as_object().unwrap().len(), 2);
}

#[test]
fn rows_of_one_person_give_one_user() {
    for (rows, name) in [
        ("Usr 1,a@example.org,\nUser 1, A@Example.ORG ,K2", "User 1"),
        (
            "1 Üser,a@example.org,K1\nUser 1,User <a@example.org>,K2",
            "User 1",
        ),
        ("Üser,a@example.org,K1\nU\u{308}ser,,K2", "U\u{308}ser"),
        ("üser  1,,K1\nÜSER\u{a0}1,a@example.org,K2", "ÜSER\u{a0}1"),
        ("Weiß,a@example.org,K1\nWEISS,,K2", "WEISS"),
        // The address is corrected, and the key shows that it is the same person.
        ("user,a@exmaple.org,K2\nuser,a@example.org,K2", "user"),
        // A key that was mended needs no chasing, and an empty answer takes none away.
        ("user,a@example.org,hello\nuser,a@example.org,K2", "user"),
        ("user,a@example.org,K2\nuser,a@example.org,", "user"),
    ] {
        let output = roster(&format!("{HEADER}{rows}"), "").says(0, &["warning: in.csv:3: "]);
        let expected = json!({name: {"publicKey": KEY_2, "email": A}});
        assert_eq!(users_in(&output), expected, "{rows}");
    }
}

#[test]
fn a_damaged_last_answer_is_an_error_and_the_earlier_key_stands() {
    let lines = [
        "warning: in.csv:3: ",
        r#"error: in.csv:3: "a": TruncatedKey"#,
    ];
    let output = roster("Name,Key\na,K1\na,ssh-ed25519 AAAAC3Nz", "").says(1, &lines);
    assert_eq!(users_in(&output), json!({"a": {"publicKey": KEY_1}}));
}

#[test]
fn a_private_key_is_reported_although_a_later_answer_mends_it() {
    let sheet = "Name,Key\na,-----BEGIN OPENSSH PRIVATE KEY----- x\na,K1";
    let lines = [
        r#"warning: in.csv:2: "a": PrivateKeyGiven"#,
        "warning: in.csv:3: ",
    ];
    roster(sheet, "").says(0, &lines);
}

#[test]
fn two_people_with_one_name_are_an_error_and_the_first_is_kept() {
    let rows = "Üser,a@example.org,K1\nüser,b@example.org,K2\nÜser,,K3\nx-1,,K2\nX_1,,K3";
    let output = roster(&format!("{HEADER}{rows}"), "").says(
        1,
        &[
            r#"error: in.csv:3: "üser": has another email, and would share a box with "Üser" at in.csv:2"#,
            r#"error: in.csv:4: "Üser": several people have this name"#,
            r#"error: in.csv:6: "X_1": would share a box with "x-1" at in.csv:5"#,
        ],
    );
    let first = json!({"Üser": {"publicKey": KEY_1, "email": A}, "x-1": {"publicKey": KEY_2}});
    assert_eq!(users_in(&output), first);

    let (users, output) = merge(
        &with_users(&first),
        &format!("{HEADER}Üser,b@example.org,K3"),
        "--replace-keys",
    );
    output.says(
        1,
        &[r#"error: in.csv:2: "Üser": the set has "Üser" with another email"#, r#"warning: in.csv signs up none of these users of the set, who keep their boxes until you remove them: "x-1""#],
    );
    assert_eq!(users, first);
}

#[test]
fn a_group_that_was_booked_under_one_email_or_id_is_not_merged() {
    let sheet = format!("Order,{HEADER}9,First,{A},K1\n9,Second,{A},K2");
    let first = json!({"First": {"publicKey": KEY_1, "email": A}});
    let error = r#"error: in.csv:3: "Second": has the email of "First" at in.csv:2, who is kept"#;
    assert_eq!(users_in(&roster(&sheet, "").says(1, &[error])), first);
    let error = r#"error: in.csv:3: "9": has the id of "First" at in.csv:2"#;
    roster(&sheet, "--no-email --id-column order").says(1, &[error]);

    let (users, output) = merge(
        &with_users(&first),
        &format!("{HEADER}Second,{A},K2"),
        "--replace-keys",
    );
    output.says(
        1,
        &[r#"error: in.csv:2: "Second": has the email of "First" in the set"#],
    );
    assert_eq!(users, first);
    let (users, output) = merge(&with_users(&first), &sheet, "--no-email");
    output.clean();
    assert_eq!(users, first.with("/Second/publicKey", KEY_2));
}

#[test]
fn relatives_with_one_email_are_asked_about() {
    for ([first, second], keys) in [
        (["Ana User", "Luis User"], ["K1", "K2"]),
        (["Ana User", "Luis User"], ["", ""]),
        (["Maria User", "Mario User"], ["K1", "K2"]),
        (["Juan User", "Juan User Jr"], ["K1", "K2"]),
        (["user-01", "user-02"], ["", ""]),
        (["user01", "user02"], ["K1", ""]),
    ] {
        let rows =
            [(first, keys[0]), (second, keys[1])].map(|(name, key)| format!("{name},{A},{key}\n"));
        let (users, in_one_sheet) = merge(
            &set_with_passwords(),
            &format!("{HEADER}{}", rows.concat()),
            "",
        );
        assert_eq!(names(&users), [first]);
        let set = set_with_passwords().with_parameter("users", users.clone());
        let (after, later) = merge(&set, &format!("{HEADER}{}", rows[1]), "--replace-keys");
        assert_eq!(after, users);
        for output in [in_one_sheet, later] {
            let question = format!(r#""{second}": has the email of "{first}""#);
            assert!(
                output.status == 1
                    && output.stderr.contains(&question)
                    && output.stderr.contains("--no-email"),
                "{output:?}"
            );
        }
    }
}

#[test]
fn a_keys_file_may_be_named_as_the_trainer_knows_its_owner() {
    let entry =
        json!({"publicKey": KEY_1, "email": "user-01@example.org", "displayName": "Dr One"});
    let before =
        with_users(&json!({"Üser 01": entry, "user-02": {"publicKey": KEY_3}})).in_namespace("red");
    let rendered = Folder::new()
        .pipe(&before.to_string(), "render - --region eu-west-1")
        .of_kind("Upbox");
    let upbox = rendered
        .iter()
        .find(|it| it["spec"]["parameters"]["publicKey"] == KEY_1);
    let alias = upbox.unwrap()["metadata"]["name"].as_str().unwrap();
    let run = |name: &str| {
        let folder = Folder::new()
            .with("set.json", before.to_string())
            .with(&format!("{name}.pub"), KEY_2);
        folder.run(&format!(
            "roster '{name}.pub' --set set.json --replace-keys"
        ))
    };
    for name in [
        "User-01@example.org",
        alias,
        &format!("{alias}.red"),
        "user-01",
        "dr one",
    ] {
        let output = run(name).says(0, &["warning: "]);
        assert_eq!(
            output.documents(),
            [before
                .clone()
                .with_parameter("users/Üser 01/publicKey", KEY_2)],
            "{name}"
        );
    }
    for name in ["user-02@example.org", "acme-training-user-03"] {
        let output = run(name).says(1, &[&format!("error: {name}.pub: ")]);
        assert_eq!(output.documents(), std::slice::from_ref(&before));
    }
}

#[test]
fn a_card_follows_each_correction_and_keeps_a_name_of_the_trainers_own() {
    for (before, rows, after) in [
        (None, vec!["User One"], Some("User One")),
        (
            Some("user 0ne"),
            vec!["user 0ne", "user one"],
            Some("user one"),
        ),
        (Some("Dr One"), vec!["user one"], Some("Dr One")),
    ] {
        let entry = json!({"user one": {"publicKey": KEY_1, "email": A, "displayName": before}});
        let rows = String::from_iter(rows.iter().map(|it| format!("{it},{A},K1\n")));
        let (users, _) = merge(&with_users(&entry), &format!("{HEADER}{rows}"), "");
        assert_eq!(users["user one"]["displayName"].as_str(), after);
    }
}

#[test]
fn an_email_is_found_under_any_header_but_someone_elses() {
    for (header, email) in [
        ("Contact email", Some(A)),
        ("E-Mail-Adresse", Some(A)),
        ("Email (of your manager)", None),
    ] {
        let output = roster(&format!("Name,{header},Key\na,{A},K1"), "").clean();
        assert_eq!(users_in(&output)["a"]["email"].as_str(), email, "{header}");
    }
}

#[test]
fn another_spelling_of_a_user_in_the_set_is_that_user() {
    let before = json!({"Üser É": {"publicKey": KEY_1}});
    for name in ["U\u{308}ser E\u{301}", "üser é", "ÜSER  É"] {
        let (users, output) = merge(&with_users(&before), &format!("Name,Key\n{name},K1"), "");
        output.clean();
        assert_eq!(users, before);
    }
}

#[test]
fn a_respelt_name_keeps_its_user_and_goes_on_the_card() {
    let sheet = format!("{HEADER}Usr 1,{A},K1\nUser 1,{A},K1");
    let after = json!({"Usr 1": {"publicKey": KEY_1, "email": A, "displayName": "User 1"}});
    // The set knows them by their email, or by the name in their first answer.
    for entry in [
        json!({"publicKey": KEY_1, "email": A}),
        json!({"publicKey": KEY_1}),
    ] {
        let (users, output) = merge(&with_users(&json!({"Usr 1": entry})), &sheet, "");
        let card = r#"warning: in.csv:3: "User 1": is "Usr 1" in the set, whose card now reads"#;
        output.says(0, &["warning: in.csv:3: ", card]);
        assert_eq!(users, after);
    }
    let (users, output) = merge(&with_users(&after), "Name,Key\nUser 1,K1", "");
    output.clean();
    assert_eq!(users, after);
}

#[test]
fn an_id_column_names_the_users() {
    let sheet =
        "Student ID,First name,Last name,Email,Key\n007,User,Ö,a@example.org,K1\n8,User,Ö,,K2";
    let output = roster(sheet, "--id-column 'student id'").clean();
    let expected = json!({
        "007": {"publicKey": KEY_1, "email": A, "displayName": "User Ö"},
        "8": {"publicKey": KEY_2, "displayName": "User Ö"},
    });
    assert_eq!(users_in(&output), expected);
    let output = roster("Seat,Key\n1,K1", "--id-column seat").clean();
    assert_eq!(users_in(&output), json!({"1": {"publicKey": KEY_1}}));
}

#[test]
fn two_columns_of_emails_are_asked_about() {
    let sheet = "Name,Email,Work email,Key\na,a@example.org,b@example.org,K1";
    roster(sheet, "").says(2, &["error: in.csv: the emails could be in column B or C"]);
    let output = roster(sheet, "--no-email").clean();
    assert_eq!(users_in(&output), json!({"a": {"publicKey": KEY_1}}));
    assert_eq!(
        users_in(&roster(sheet, "--email-column B").clean())["a"]["email"],
        A
    );
    roster(&format!("{HEADER}a,{A},K1\nb,b at example,K2"), "").says(
        0,
        &[r#"warning: in.csv:3: "b": the email is not one address"#],
    );
}

#[test]
fn with_passwords_a_row_with_no_key_is_a_user() {
    let sheet = format!("{HEADER}a,{A},\nb,,n/a\nc,,I have none\nd,,ssh-ed25519 AAAAC3Nz\ne,,K3");
    let (users, output) = merge(&set_with_passwords(), &sheet, "");
    output.says(
        1,
        &[
            "warning: added with no key, to log in with the password: a, b, c, d",
            r#"warning: in.csv:4: "c": InvalidPublicKey"#,
            r#"error: in.csv:5: "d": TruncatedKey"#,
        ],
    );
    let expected = json!({"a": {"email": A}, "b": {}, "c": {}, "d": {}, "e": {"publicKey": KEY_3}});
    assert_eq!(users, expected);

    for sheet in [
        "Name\nÜser 1\nUser 2",
        "Participant;Nombre\nÜser 1;1\nUser 2;2",
        "Class list;\n\nName;Team\nÜser 1;x, y\nUser 2;z",
    ] {
        let (users, _) = merge(&set_with_passwords(), sheet, "");
        assert_eq!(users, json!({"Üser 1": {}, "User 2": {}}), "{sheet}");
    }
}

#[test]
fn with_passwords_a_damaged_row_still_gets_no_box() {
    for (rows, error) in [
        (
            "Info Requested,,",
            r#""Info Requested": the row names nobody"#,
        ),
        ("---,,a@example.org", r#""---": the row names nobody"#),
        ("Last, First,K1", "the key is in another column"),
        ("a,,\"see you\nb,,\"bye\"", "a cell runs on over other rows"),
    ] {
        let (users, output) = merge(&set_with_passwords(), &format!("Name,Key,Note\n{rows}"), "");
        output.says(1, &[&format!("error: in.csv:2: {error}")]);
        assert_eq!(users, json!({}));
    }
}

#[test]
fn render_warns_of_two_users_who_look_the_same() {
    let users = json!({"Üser": {"publicKey": KEY_1}, "U\u{308}ser": {"publicKey": KEY_2}});
    let output = Folder::new().pipe(
        &with_users(&users).to_string(),
        "render - --region eu-west-1",
    );
    assert!(
        output
            .stderr
            .contains("differs from Üser only in case, spacing or how an accent")
    );
}
