//! `run`, `push`, `check`, `ssh` and `password`, with a stand-in for `ssh`. `tests/boot` has real boxes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use function_upbox::api::Reason::SyncRequired;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, ECDSA_KEY, Scene};
use testkit::local_ssh;
use testkit::provider::text;

use crate::plan::scene;
use crate::support::Folder;
use crate::sync::run;

/// Each box has an instance id and an address of its own.
pub fn class_of(scene: Scene) -> Class {
    let mut class = Class::new(scene);
    class.reconcile();
    for (live, number) in class.boxes.values_mut().zip(0..) {
        live.provider.terraform.ec2.count_from(number);
    }
    class.settle();
    class
}

pub fn instance(class: &mut Class, user: &str) -> String {
    text(&class.box_of(user).scene.xr["status"]["instanceId"]).into()
}

pub fn home(class: &mut Class, folder: &Folder, user: &str) -> PathBuf {
    let home = folder.path().join(instance(class, user));
    fs::create_dir_all(&home).unwrap();
    home
}

#[test]
fn equal_outputs_are_shown_once_and_every_missed_box_is_named() {
    let (mut class, folder) = (class_of(Scene::set(14)), Folder::new());
    let awake = json!({"running": true});
    class.edit(
        json!({"running": false, "users": {"user-01": awake, "user-02": awake, "user-03": awake}}),
    );
    let command = r#"run class 'echo "$UPBOX_CLASS"; test $UPBOX_USER != user-02 || { printf no >&2; exit 3; }'"#;
    let asleep = Vec::from_iter((4..=14).map(|it| format!("user-{it:02}"))).join(", ");
    let errors = [
        &*format!("error: {asleep}: the box is not running (Stopped)"),
        "error: user-02: exit status 3",
    ];
    let expected = "user-01, user-03:\n  class\n\nuser-02 (exit status 3):\n  class\n  no\n\nSucceeded on 2 of 14 boxes.\n";
    assert_eq!(
        run(&mut class, &folder, command).says(1, &errors).stdout,
        expected
    );
}

#[test]
fn one_word_is_a_line_several_are_arguments_and_a_script_runs_as_windows_saved_it() {
    let mut class = class_of(Scene::set_of(&["it's $(touch ran)"]));
    let folder = Folder::new().with("s.sh", "\u{feff}#!/bin/sh\r\necho \"$UPBOX_USER\"\r\n");
    for (arguments, output) in [
        ("'echo a | tr a b'", "b"),
        ("-- printf '%s|' 'a b' '*' -u", "a b|*|-u|"),
        ("--script s.sh", "it's $(touch ran)"),
        // The script that carries the command is not its input.
        ("'cat; sleep 5 > /dev/null & echo done'", "done"),
    ] {
        let said = run(&mut class, &folder, &format!("run class {arguments}"))
            .clean()
            .stdout;
        assert_eq!(said.lines().nth(1), Some(&*format!("  {output}")));
    }
    let folder = folder
        .with("latin.sh", b"echo\necho \xe9")
        .with("empty.sh", "\n");
    run(&mut class, &folder, "run class --script latin.sh")
        .says(2, &["error: latin.sh:2: a byte is not valid"]);
    run(&mut class, &folder, "run class --script empty.sh").says(2, &["error: empty.sh is empty"]);
    for unclear in [
        "run class",
        "run class df -h",
        "run class rm -u user-01 file",
        "run class true --boot-script",
        "ssh class x tmux -t main",
    ] {
        let logins = local_ssh::logins(folder.path());
        assert_eq!(run(&mut class, &folder, unclear).status, 2, "{unclear}");
        assert_eq!(local_ssh::logins(folder.path()), logins);
    }
    let said = run(&mut class, &folder, "run class --timeout 1m echo a b")
        .clean()
        .stdout;
    assert!(said.contains("\n  a b\n"), "{said}");
}

#[test]
fn what_a_box_prints_stays_text_and_is_bounded() {
    let (mut class, folder) = (class_of(Scene::set(1)), Folder::new());
    let steering = r"printf 'a\033[2J\033]52;c;eA==\007b\302\233\342\200\256\377\rSucceeded on 9 of 9 boxes.\n'";
    let folder = folder.with("s.sh", steering);
    let expected = "user-01:\n  ab\\u{9b}\\u{202e}\u{fffd}\n  Succeeded on 9 of 9 boxes.\n\nSucceeded on 1 of 1 box.\n";
    assert_eq!(
        run(&mut class, &folder, "run class --script s.sh")
            .clean()
            .stdout,
        expected
    );

    let flood = run(&mut class, &folder, "run class 'seq 300000'")
        .clean()
        .stdout;
    assert!(
        flood.starts_with("user-01:\n  [only the last 256 KiB]\n")
            && flood.contains("\n  300000\n")
    );
    let endless = run(
        &mut class,
        &folder,
        r#"run class --timeout 1s "yes | tr -d '\n'""#,
    );
    assert!(
        endless
            .says(1, &["error: user-01: timed out after 1s"])
            .stdout
            .len()
            < 300_000
    );
}

#[test]
fn no_command_sends_anything_to_a_machine_that_is_not_the_box() {
    let scene = Scene::set(1).with(json!({"bootScript": "true"}));
    let (mut class, folder) = (class_of(scene), Folder::new().with("file", "text"));
    local_ssh::give_address_away(folder.path(), &instance(&mut class, "user-01"));
    for command in [
        "sync class",
        "run class 'touch ran'",
        "run class --boot-script",
        "push class file",
        "collect class",
        "check class",
        "ssh class user-01 'touch ran'",
    ] {
        let output = run(&mut class, &folder, command);
        assert!(
            output.status > 0
                && output
                    .stderr
                    .contains("the machine there is not the instance"),
            "{output:?}"
        );
    }
    let files = fs::read_dir(home(&mut class, &folder, "user-01")).unwrap();
    assert_eq!(
        Vec::from_iter(files.map(|it| it.unwrap().file_name())),
        [".ssh"]
    );
    assert_eq!(
        fs::read_dir(folder.path().join(".ssh/upbox-hosts"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn push_keeps_what_it_replaces_and_follows_no_link_in_a_folder() {
    let mut class = class_of(Scene::set(2));
    let folder = Folder::new()
        .with("lab/.hidden", "1")
        .with("lab/a b/é", "2")
        .with("other/lab", "3")
        .with("secret", "4");
    symlink("../secret", folder.path().join("lab/link")).unwrap();
    let push = "push class lab/ --to '~/day 1'";
    assert_eq!(
        run(&mut class, &folder, push).clean().stdout,
        "Pushed to 2 of 2 boxes.\n"
    );
    let lab = home(&mut class, &folder, "user-02").join("day 1/lab");
    assert_eq!(
        fs::read_link(lab.join("link")).unwrap().to_str(),
        Some("../secret")
    );
    run(&mut class, &folder, push).clean();
    assert_eq!(fs::read_dir(&lab).unwrap().count(), 3);

    fs::write(lab.join("a b/é"), "mine").unwrap();
    run(&mut class, &folder, push).says(0, &["note: user-02: what the box had"]);
    assert_eq!(
        [".hidden", "a b/é", "a b/é.~1~"].map(|it| fs::read_to_string(lab.join(it)).unwrap()),
        ["1", "2", "mine"]
    );
    run(&mut class, &folder, "push class lab other/lab")
        .says(2, &["error: two of the files are called lab"]);
    run(&mut class, &folder, "push class gone").says(2, &["error: cannot push gone"]);
}

#[test]
fn check_names_a_failed_command_and_a_box_that_is_off_in_both_formats() {
    let (mut class, folder) = (class_of(Scene::set(3)), Folder::new());
    class.edit(json!({"users": {"user-03": {"running": false}}}));
    let check = "check class --run 'seq 7; test $UPBOX_USER = user-01'";
    let errors = [
        "error: user-03: the box is not running",
        "error: user-02: the command failed: exit status 1",
    ];
    let table = run(&mut class, &folder, check).says(1, &errors).stdout;
    let end = "\nuser-02: the command failed: exit status 1\n  3\n  4\n  5\n  6\n  7\n\nThe check passed on 1 of 3 boxes.\n";
    assert!(
        table.starts_with("USER      SSH   COMMAND   DISK") && table.ends_with(end),
        "{table}"
    );
    let json = run(&mut class, &folder, &format!("{check} -o json"))
        .says(1, &errors)
        .stdout;
    let boxes = serde_json::from_str::<Value>(&json).unwrap()["boxes"].take();
    let boxes = boxes
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["user"], it["ssh"], it["passed"]]));
    assert_eq!(
        Value::from_iter(boxes),
        json!([
            ["user-01", true, true],
            ["user-02", true, false],
            ["user-03", false, false]
        ])
    );
}

#[test]
fn a_class_is_found_by_its_file_too_but_a_script_there_must_be_applied_first() {
    let mut class = class_of(
        Scene::set(2)
            .in_namespace("team-a")
            .with(json!({"bootScript": "old"})),
    );
    let file = class
        .scene
        .clone()
        .with(json!({"bootScript": "new"}))
        .manifest();
    let folder = Folder::new().with_objects("class.json", &[file]);
    let output = run(
        &mut class,
        &folder,
        "ssh class.json ACME-TRAINING-USER-02 'pwd; exit 5'",
    )
    .says(5, &[]);
    assert_eq!(
        PathBuf::from(output.stdout.trim()),
        home(&mut class, &folder, "user-02")
    );
    run(&mut class, &folder, "run class.json --boot-script")
        .says(2, &["error: the cluster has another bootScript"]);
}

#[test]
fn a_withdrawn_password_is_on_no_card_and_the_box_says_so_until_it_has_the_new_one() {
    let (mut class, folder) = (class_of(Scene::set(2).with_password()), Folder::new());
    run(&mut class, &folder, "password class user-01")
        .says(2, &["error: user-01 keeps the password"]);
    class.edit(json!({"resetCount": 1, "additionalPublicKeys": [ECDSA_KEY]}));
    let card =
        |class: &mut Class, user| run(class, &folder, &format!("access class -u {user} -f text"));
    let [old, other] = ["user-01", "user-02"].map(|it| card(&mut class, it).clean().stdout);
    // The stand-in has no sudo. A second attempt is for the same password.
    for _ in 0..2 {
        let said = [
            "error: user-01: cannot update the box",
            "warning: the old password works until",
        ];
        assert_eq!(
            run(&mut class, &folder, "password class user-01")
                .says(1, &said)
                .stdout,
            ""
        );
    }
    let annotations = &class.box_of("user-01").scene.xr["metadata"]["annotations"];
    assert_eq!(
        annotations["upbox.aws.platform.upbound.io/password-changes"],
        "1"
    );
    assert_eq!(class.settle().faults(), [(SyncRequired, "users.user-01")]);
    assert!(
        card(&mut class, "user-01")
            .stdout
            .contains("Password: Ask your trainer.")
    );
    assert_eq!(card(&mut class, "user-02").clean().stdout, other);

    // A new instance is built with the new one.
    assert_eq!(
        class
            .edit(json!({"users": {"user-01": {"resetCount": 1}}}))
            .faults(),
        []
    );
    let password = |card: &str| {
        card.lines()
            .find(|it| it.starts_with("Password: "))
            .unwrap()
            .to_owned()
    };
    let new = password(&card(&mut class, "user-01").clean().stdout);
    assert!(
        new != password(&old) && new.len() == password(&old).len(),
        "{new}"
    );

    let mut class = class_of(Scene::set(1));
    run(&mut class, &folder, "password class user-01")
        .says(2, &["error: user-01 has no password to change"]);
}

#[test]
fn push_carries_a_new_mode_goes_through_a_linked_folder_and_sets_another_kind_aside() {
    let (mut class, folder) = (
        class_of(Scene::set(1)),
        Folder::new()
            .with("lab/run", "1")
            .with("lab/b", "2")
            .with("lab/c/d", "3"),
    );
    let home = home(&mut class, &folder, "user-01");
    fs::create_dir_all(home.join("real/b")).unwrap();
    fs::write(home.join("real/c"), "mine").unwrap();
    symlink("real", home.join("lab")).unwrap();
    run(&mut class, &folder, "push class lab").says(0, &["note: user-01: what the box had"]);
    assert_eq!(
        ["b", "c/d", "c.~1~"].map(|it| fs::read_to_string(home.join("real").join(it)).unwrap()),
        ["2", "3", "mine"]
    );
    fs::set_permissions(
        folder.path().join("lab/run"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    run(&mut class, &folder, "push class lab").clean();
    assert_ne!(
        fs::metadata(home.join("real/run"))
            .unwrap()
            .permissions()
            .mode()
            & 0o100,
        0
    );
}

#[test]
fn push_refuses_every_file_of_passwords_that_access_writes() {
    let mut class = class_of(Scene::set(1).with_password());
    for format in ["html", "csv", "text", "eml --out-dir course"] {
        let folder = Folder::new();
        let printed = run(&mut class, &folder, &format!("access class -f {format}")).stdout;
        let folder = folder.with("course/printed", printed);
        let output =
            run(&mut class, &folder, "push class course").says(2, &["error: cannot push course: "]);
        assert!(
            output.stderr.contains("holds the attendees' passwords"),
            "{output:?}"
        );
    }
}

#[test]
fn check_fails_a_box_that_has_no_record_of_its_script_and_plan_knows_of_one_that_was_run() {
    let (mut class, folder) = (class_of(scene(json!({"bootScript": "old"}))), Folder::new());
    let error = "error: user-01: the box has no record of a bootScript";
    run(&mut class, &folder, "check class -u user-01").says(1, &[error]);

    class.edit(json!({"bootScript": "new"}));
    // The digest of "new", as `run --boot-script` notes it.
    let key = format!(
        "upbox.aws.platform.upbound.io/boot-script-{}",
        instance(&mut class, "user-02")
    );
    class.box_of("user-02").scene.xr["metadata"]["annotations"][key] = json!("8345418e10fbe329");
    let folder = folder.with_objects("class.json", &[class.scene.manifest()]);
    let plan = run(&mut class, &folder, "plan class.json").stdout;
    assert!(
        plan.contains("Plan: 2 edit held, 1 unchanged.") && !plan.contains("user-02"),
        "{plan}"
    );
}

#[test]
fn check_and_attach_name_what_a_box_was_built_without() {
    let (mut class, folder) = (class_of(Scene::set(1).with_password()), Folder::new());
    let attach = "ssh class user-01 --attach";
    run(&mut class, &folder, attach).says(2, &["error: user-01 has no browser terminal to join"]);

    class.edit(json!({"webEditor": true}));
    run(&mut class, &folder, attach).says(2, &["error: --attach needs a terminal"]);
    let error = "error: user-01: the box was built with no editor; undo the edit, or";
    let table = run(&mut class, &folder, "check class")
        .says(1, &[error])
        .stdout;
    assert!(
        table.starts_with("USER      SSH   EDITOR    DISK") && table.contains("ok    missing"),
        "{table}"
    );
}
