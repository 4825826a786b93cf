//! `roster --write` and `--rejects`.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::roster::keyed;
use crate::roster_set::{entry, typed};
use crate::support::{Edit, Folder, KEY_1, KEY_2, documents, set};

const WRITE: &str = "roster in.csv --set set.yaml --write";

fn folder(users: &str, sheet: &str) -> Folder {
    Folder::new()
        .with("set.yaml", typed(users))
        .with("in.csv", keyed(sheet))
}

#[test]
fn the_file_gets_the_good_rows_and_keeps_its_comments() {
    let trainer = format!("{}  # the trainer", entry("user-01", KEY_1));
    let folder = folder(
        &trainer,
        "Name,Email,Key\nuser-01,a@example.org,K1\nÜser 2,,K2\nc,,hello",
    );
    let output = folder.run(WRITE).says(1, &["error: in.csv:4: "]);
    assert_eq!(output.stdout, "Users: 1 added, 1 changed, 2 in all.\n");
    let after = format!(
        "{trainer}\n              email: a@example.org{}",
        entry("Üser 2", KEY_2)
    );
    assert_eq!(folder.read("set.yaml"), typed(&after));
    assert_eq!(
        folder.run(WRITE).stdout,
        "Users: 0 added, 0 changed, 2 in all.\n"
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn comments_stay_in_every_style_of_users() {
    for users in [
        " {}  # kept",
        " {a: {size: large}}  # kept",
        "\n            a: {size: large}  # kept",
        "\n            b: &shared {size: large}  # kept\n            a: *shared",
        "\n            a:  # kept\n                <<: {size: large}",
    ] {
        let folder = folder(users, "Name,Email,Key\na,a@example.org,K1\n\"no\",,K2");
        let lacking = users
            .contains("b:")
            .then_some("warning: in.csv signs up none of these users");
        folder.run(WRITE).says(0, lacking.as_slice());
        let text = folder.read("set.yaml");
        assert_eq!(text.matches('#').count(), 3, "{text}");
        let users = &documents(&text)[0]["spec"]["parameters"]["users"];
        assert_eq!(
            [&users["a"]["publicKey"], &users["no"]["publicKey"]],
            [KEY_1, KEY_2]
        );
    }
}

#[test]
fn a_slip_leaves_the_file_as_it_was() {
    let users = "\n            a: &shared\n              size: large\n            b: *shared";
    let many = String::from_iter((0..999).map(|it| format!("u{it},K1\n")));
    let folder = folder(users, "Name,Key\na,K1")
        .with("empty.csv", "")
        .with("many.csv", keyed(&format!("Name,Key\n{many}")));
    for (arguments, error) in [
        ("mistyped.csv", "cannot read mistyped.csv"),
        ("empty.csv", "holds no sign-ups"),
        ("set.yaml", "no header says"),
        ("in.csv --rejects ./set.yaml", "--rejects writes a CSV file"),
        ("in.csv --rejects in.csv", "--rejects would overwrite"),
        ("many.csv", "that makes 1001 users"),
        ("in.csv", "its comments would be lost"),
    ] {
        let output = folder.run(&format!("roster {arguments} --set set.yaml --write"));
        assert!(
            output.status == 2 && output.stderr.contains(error),
            "{output:?}"
        );
        assert_eq!(folder.read("set.yaml"), typed(users));
    }
}

#[test]
fn a_lost_key_does_not_come_back_when_the_sheet_is_read_again() {
    let folder =
        folder(&entry("user-01", KEY_1), "Name,Key\nuser-01,K1").with("user-01.pub", KEY_2);
    let (from_file, replaced) = (
        "roster user-01.pub --set set.yaml",
        typed(&entry("user-01", KEY_2)),
    );
    for (flags, expected) in [
        ("", &folder.read("set.yaml")),
        ("--replace-keys", &replaced),
    ] {
        let preview = folder.run(&format!("{from_file} {flags}")).stdout;
        folder.run(&format!("{from_file} --write {flags}"));
        assert_eq!([&preview, &folder.read("set.yaml")], [expected; 2]);
    }
    folder.run(WRITE).says(
        0,
        &[r#"warning: in.csv:2: "user-01": the set has another key"#],
    );
    assert_eq!(folder.read("set.yaml"), replaced);
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_the_file_is_replaced_whole_with_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = folder(" {}", "Name,Key\na,K1");
    let path = |name| folder.path().join(name);
    fs::set_permissions(path("set.yaml"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("set.yaml", path("link.yaml")).unwrap();
    let reader = fs::File::open(path("set.yaml")).unwrap();
    folder.run("roster in.csv --set link.yaml --write").clean();

    assert!(path("link.yaml").is_symlink() && folder.read("set.yaml").contains(KEY_1));
    assert_eq!(
        path("set.yaml").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert_eq!(
        std::io::read_to_string(reader).unwrap(),
        typed(" {}"),
        "it was written in place"
    );
}

#[test]
fn a_json_file_stays_json() {
    let folder = Folder::new()
        .with("set.json", set(0).to_string())
        .with("a.pub", KEY_1);
    folder.run("roster a.pub --set set.json --write").clean();
    let written: Value = serde_json::from_str(&folder.read("set.json")).unwrap();
    assert_eq!(
        written,
        set(0).with_parameter("users/a", json!({"publicKey": KEY_1}))
    );
}

#[test]
fn the_rejects_say_whom_to_chase_and_why() {
    let private = "-----BEGIN OPENSSH PRIVATE KEY----- hunter2";
    let rows = format!(
        "=Ü(),a@example.org,\nb,b@example.org,hello\nb,b@example.org,K1\n{private},c@example.org,K2"
    );
    let folder = folder(" {}", &format!("Name,Email,Key\n{rows}"));
    folder.run("roster in.csv --rejects chase.csv");
    let header = "\u{feff}\"name\",\"email\",\"reason\",\"place\"\n";
    let expected = r#""'=Ü()","a@example.org","the key is missing","in.csv:2"
"(private key)","c@example.org","the name is a private key, which is no longer secret","in.csv:5"
"#;
    assert_eq!(folder.read("chase.csv"), format!("{header}{expected}"));

    let folder = folder.with("in.csv", keyed("Name,Key\na,K1"));
    folder.run("roster in.csv --rejects chase.csv").clean();
    assert_eq!(folder.read("chase.csv"), header);
}

#[test]
fn not_even_an_invalid_key_is_replaced_unasked() {
    let two_keys = entry("a", &format!("{KEY_1} {KEY_1}"));
    let folder = folder(&two_keys, "Name,Key\na,K2");
    folder
        .run(WRITE)
        .says(0, &[r#"warning: in.csv:2: "a": the set has another key"#]);
    assert_eq!(folder.read("set.yaml"), typed(&two_keys));
}

#[test]
#[cfg(unix)]
fn several_at_once_lose_nobody() {
    let mut folder = folder(" {}", "");
    for sheet in 0..8 {
        let rows = String::from_iter((0..20).map(|it| format!("user-{sheet}-{it},K1\n")));
        folder = folder.with(&format!("{sheet}.csv"), keyed(&format!("Name,Key\n{rows}")));
    }
    std::thread::scope(|scope| {
        for sheet in 0..8 {
            let folder = &folder;
            scope.spawn(move || {
                assert_eq!(
                    folder
                        .run(&format!("roster {sheet}.csv --set set.yaml --write"))
                        .status,
                    0
                )
            });
        }
    });
    assert_eq!(folder.read("set.yaml").matches("publicKey").count(), 160);
}

/// The sheet comes through a pipe, so the command has read the set when the test can write to it.
#[test]
#[cfg(unix)]
fn a_save_from_an_editor_in_the_meantime_is_not_lost() {
    use std::io::Write;

    let folder = folder(" {}", "");
    let pipe = folder.path().join("pipe.csv");
    testkit::programs::run(std::process::Command::new("mkfifo").arg(&pipe));
    let roster = folder
        .command("roster pipe.csv --set set.yaml --write")
        .spawn()
        .unwrap();
    let mut sheet = fs::File::create(pipe).unwrap();
    let edited = typed(&entry("by-hand", KEY_2));
    fs::write(folder.path().join("set.yaml"), &edited).unwrap();
    sheet.write_all(keyed("Name,Key\na,K1").as_bytes()).unwrap();
    drop(sheet);
    let output = roster.wait_with_output().unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("another program has changed it")
    );
    assert_eq!(
        (output.status.code(), folder.read("set.yaml")),
        (Some(2), edited)
    );
}

/// A limit on the size of files sends a signal in the middle of the write.
#[test]
#[cfg(unix)]
fn a_signal_leaves_no_copy_and_the_next_write_removes_one_that_a_crash_left() {
    let folder = folder(" {}", "Name,Key\na,K1");
    let files = || fs::read_dir(folder.path()).unwrap().count();
    let status = folder
        .limited(&["-f 0", "-c 0"], WRITE)
        .output()
        .unwrap()
        .status;
    assert_eq!(
        (status.code(), files(), folder.read("set.yaml")),
        (None, 2, typed(" {}"))
    );

    fs::write(folder.path().join(".set.yaml.upbox-x1Y2z3"), "half").unwrap();
    folder.run(WRITE).clean();
    assert_eq!(files(), 2);
}

#[test]
fn the_rejects_never_overwrite_a_file_that_is_read_under_any_of_its_names() {
    let folder = folder(" {}", "Name,Key\na,hello");
    let path = |name| folder.path().join(name);
    let error = "error: --rejects would overwrite a file that is being read";
    for (read, link) in [("set.yaml", "a.csv"), ("in.csv", "b.csv")] {
        fs::hard_link(path(read), path(link)).unwrap();
        folder
            .run(&format!("{WRITE} --rejects {link}"))
            .says(2, &[error]);
    }
    let mut piped = folder.command("roster - --rejects in.csv");
    let piped = piped
        .stdin(fs::File::open(path("in.csv")).unwrap())
        .output();
    assert_eq!(piped.unwrap().status.code(), Some(2));
    assert_eq!(
        [folder.read("set.yaml"), folder.read("in.csv")],
        [typed(" {}"), "Name,Key\na,hello".into()]
    );
}
