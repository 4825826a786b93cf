//! What `up` applies, and when it does not. The end-to-end test has the real `kubectl`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, ECDSA_KEY, OTHER_KEY};
use testkit::for_each_seed;
use testkit::programs::{function_binary, write_program};

use crate::boxes::class_of;
use crate::extend::class_file;
use crate::plan::{file, scene};
use crate::support::{Folder, Output, documents};
use crate::sync::run;

fn class() -> Class {
    class_of(scene(json!({"additionalPublicKeys": [ECDSA_KEY]})))
}

fn with_edit(class: &Class, edit: Value) -> Folder {
    Folder::new().with("class.json", file(class, edit).to_string())
}

/// The set that `kubectl apply` was given since the last look.
fn applied(folder: &Folder) -> Option<Value> {
    let text = fs::read(folder.path().join("applied.json")).ok()?;
    fs::remove_file(folder.path().join("applied.json")).unwrap();
    Some(serde_json::from_slice::<Value>(&text).unwrap()["items"][0].take())
}

#[test]
fn it_applies_what_it_planned_then_syncs_checks_and_writes_the_cards() {
    let mut class = class();
    let folder = with_edit(&class, json!({"diskGiB": 30}));
    let output = run(
        &mut class,
        &folder,
        "up -f class.json --cards cards.html --note Wi-Fi --context lab",
    );
    assert_eq!(output.status, 0, "{output:?}");
    assert!(
        output
            .stdout
            .ends_with("The check passed on 3 of 3 boxes.\nWrote cards.html.\n"),
        "{output:?}"
    );
    assert_eq!(applied(&folder), Some(file(&class, json!({"diskGiB": 30}))));
    let calls = folder.read("kubectl-calls");
    assert!(
        calls.contains("apply --server-side")
            && calls.lines().all(|it| it.contains("--context=lab")),
        "{calls}"
    );
    assert_eq!(calls.matches("/synced-").count(), 3);
    assert_eq!(folder.read("cards.html").matches("Wi-Fi").count(), 3);
    assert_eq!(
        fs::metadata(folder.path().join("cards.html"))
            .unwrap()
            .permissions()
            .mode()
            & 0o77,
        0
    );
    run(&mut class, &folder, "up class.json --cards class.json")
        .says(2, &["error: --cards writes a page"]);
}

#[test]
fn a_problem_applies_nothing_and_a_loss_needs_a_yes() {
    let mut class = class();
    let folder = with_edit(&class, json!({"size": "huge"}));
    assert_eq!(
        (
            run(&mut class, &folder, "up class.json --yes").status,
            applied(&folder)
        ),
        (1, None)
    );

    let folder = with_edit(&class, json!({"resetCount": 1}));
    run(&mut class, &folder, "up class.json").says(
        3,
        &["error: nothing is applied, as it would lose or retire"],
    );
    assert_eq!(applied(&folder), None);
    assert_eq!(
        (
            run(&mut class, &folder, "up class.json --yes").status,
            applied(&folder).is_some()
        ),
        (0, true)
    );
}

#[test]
#[ignore = "needs script, which gives a command a terminal"]
fn needs_script_to_ask_before_a_loss() {
    let mut class = class();
    let folder = with_edit(&class, json!({"resetCount": 1}));
    run(&mut class, &folder, "up class.json");
    for (answer, status) in [("\n", 3), ("yeah no\n", 3), ("Y\n", 0)] {
        let line = format!(
            "PATH=$PWD:$PATH HOME=$PWD '{}' up class.json",
            function_binary().display()
        );
        let mut script = Command::new("script");
        script
            .args(["-qec", &line, "/dev/null"])
            .current_dir(folder.path());
        let output = Output::of(script.stdout(Stdio::piped()), answer);
        assert!(output.stdout.contains("Apply it? [y/N]"), "{output:?}");
        assert_eq!(
            (output.status, applied(&folder).is_some()),
            (status, status == 0)
        );
    }
}

#[test]
fn a_reset_answers_only_for_its_own_disk_and_only_if_that_is_kept() {
    let unkept = class_of(scene(json!({"keepFor": "0s"})));
    for (mut class, edit, status) in [
        (class(), json!({}), 0),
        (class(), json!({"users": {"user-02": {"resetCount": 1}}}), 3),
        (class(), json!({"users": {"user-03": null}}), 3),
        (unkept, json!({}), 3),
    ] {
        let folder = with_edit(&class, edit);
        let output = run(&mut class, &folder, "reset class.json user-01 --up");
        assert_eq!(
            (output.status, applied(&folder).is_some()),
            (status, status == 0),
            "{output:?}"
        );
    }
}

#[test]
fn with_the_cluster_a_reset_is_blank_and_an_undo_brings_the_last_disk() {
    let mut class = class();
    let folder = with_edit(&class, json!({}));
    for (flag, count) in [
        ("", 1),
        ("--undo", 0),
        ("", 2),
        ("", 3),
        ("--undo", 2),
        ("--undo", 0),
    ] {
        run(
            &mut class,
            &folder,
            &format!("reset class.json user-01 {flag} --up"),
        );
        let parameters = applied(&folder).unwrap()["spec"]["parameters"].take();
        assert_eq!(parameters["users"]["user-01"]["resetCount"], count);
        class.edit(parameters);
        class.wait(10);
    }
    run(&mut class, &folder, "reset class.json user-02 --undo --up")
        .says(2, &["error: user-02: no earlier disk is kept"]);
}

#[test]
fn a_box_that_is_off_is_an_error_only_if_it_lacks_something() {
    let last_line = |class: &mut Class| {
        let folder = with_edit(class, json!({}));
        let output = run(class, &folder, "up class.json");
        (
            output.status,
            output.stderr.lines().last().unwrap().to_owned(),
        )
    };
    let mut class = class();
    class.edit(json!({"users": {"user-01": {"running": false}}}));
    assert_eq!(
        last_line(&mut class),
        (0, "note: user-01: not checked, as the box is off".into())
    );
    class.edit(json!({"users": {"user-01": {"publicKey": OTHER_KEY}}}));
    let (status, said) = last_line(&mut class);
    assert!(
        status == 1 && said.starts_with("error: user-01: the box is off, and lacks"),
        "{said}"
    );

    let (status, said) = last_line(&mut class_of(scene(json!({}))));
    assert!(
        status == 0
            && said.starts_with("warning: user-01, user-02, user-03: not synced or checked"),
        "{said}"
    );
}

#[test]
fn any_script_goes_into_a_file_whole_and_the_comments_stay() {
    for_each_seed(40, &[], |seed| {
        let lines = [
            "echo a",
            "",
            "  indented: yes",
            "\t# comment",
            "cat << 'E'  ",
            "---",
            "- é {a} \"$b\" \\",
            "users: {}",
        ];
        let base = class_file().read("class.yaml");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut file = base.replace('\n', ["\n", "\r\n"][random.usize(..2)]);
        // The second replaces the first.
        for _ in 0..2 {
            let script =
                Vec::from_iter((0..random.usize(0..5)).map(|_| lines[random.usize(..lines.len())]));
            let script = format!(
                "{}\nls{}",
                script.join("\n"),
                ["", "\n", "\n\n"][random.usize(..3)]
            );
            let folder = Folder::new()
                .with("class.yaml", &file)
                .with("setup.sh", &script);
            let whole = format!("{}\n", script.trim_end());
            let fresh = folder.run("new --boot-script setup.sh").documents();
            assert_eq!(fresh[0]["spec"]["parameters"]["bootScript"], whole);
            // There is no cluster, so it ends after the edit.
            let mut up = folder.command("up class.yaml --boot-script setup.sh");
            write_program(&folder.path().join("ssh"), "#!/bin/sh\n");
            Output::of(up.env("PATH", folder.path()), "").says(2, &["error: cannot run kubectl"]);
            file = folder.read("class.yaml");
            assert_eq!(
                documents(&file)[0]["spec"]["parameters"]["bootScript"],
                whole
            );
            assert!(
                file.contains("# Boxes for walk-ins") && file.contains("adds the attendees"),
                "{file}"
            );
        }
        Vec::new()
    });
}

#[test]
fn a_script_that_could_not_be_run_is_an_error() {
    let mut class = class();
    let folder = with_edit(&class, json!({})).with("setup.sh", "make");
    class.edit(json!({"bootScript": "make\n"}));
    let output = run(&mut class, &folder, "up class.json --boot-script setup.sh");
    let error =
        "error: user-01, user-02, user-03: bootScript: exit status 1: sudo: a password is required";
    assert!(
        output.status == 1 && output.stderr.contains(error),
        "{output:?}"
    );
}
