//! A whole day with real ssh, from a failed setup to the collected work.

use std::fs;
use std::process::Output;

use function_upbox::api::Reason::{ResetRequired, SyncRequired};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::boot::{Person, archive, metadata, wait_for};
use testkit::crossplane::Scene;
use testkit::programs::run;

use crate::rig::{Lab, assert_says};

const ACCENTED: &str = "Üser Ñúmero 01";
const USERS: [&str; 3] = ["user-02", "user-03", ACCENTED];

const FAILS_ON_TWO: &str = r#"echo "$UPBOX_USER|$UPBOX_CLASS|$UPBOX_HOST" > /var/tmp/about
[ "$UPBOX_USER" = user-03 ] || { date +%N; printf '\033]0;title\007E: no such \033[31mpackage\n'; exit 100; }"#;
const CORRECTED: &str = "mkdir -p /opt/lab; echo \"$UPBOX_USER $WORD\" >> /opt/lab/runs";

fn stdout(output: &Output) -> String {
    String::from_utf8(output.stdout.clone()).unwrap()
}

/// One field of `check -o json` for each box.
fn checked(lab: &mut Lab, field: &str) -> Vec<Value> {
    let output = lab.with_cluster("function-upbox check class -o json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let boxes = report["boxes"].as_array().unwrap().iter();
    boxes.map(|it| it[field].clone()).collect()
}

/// Applies the class file as a command has left it.
fn apply_file(lab: &mut Lab) {
    let file = fs::read(lab.trainer.home.join("class.json")).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    lab.edit(file["spec"]["parameters"].clone());
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn from_a_failed_setup_to_the_collected_work() {
    let parameters = json!({"bootScript": FAILS_ON_TWO, "env": {"WORD": "é"}, "users": {"user-03": {"webTerminal": true}}});
    let mut lab = Lab::new(
        "day",
        Scene::set_of(&USERS).with_password().with(parameters),
    );
    let address = lab.address(ACCENTED);
    metadata::serve(lab.machine(ACCENTED), &address);
    (lab.machine("user-03")).write("etc/apt/sources.list", &archive::start(0));
    lab.switch();

    the_setup_fails_and_is_corrected(&mut lab);
    files_and_commands_reach_every_box(&mut lab);
    a_card_is_lost(&mut lab);
    the_work_is_collected(&mut lab);
    a_box_is_reset_and_brought_back(&mut lab);
}

fn the_setup_fails_and_is_corrected(lab: &mut Lab) {
    // The boxes are still booting.
    let output = lab.with_cluster("function-upbox check class --wait 2> errors");
    let text = stdout(&output);
    let rows = text.lines().take(4).map(|it| {
        Vec::from_iter(
            it.split("  ")
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .take(4),
        )
    });
    let expected = [
        ["USER", "SSH", "SETUP", "TERMINAL"],
        ["user-02", "ok", "failed", "-"],
        ["user-03", "ok", "ok", "up"],
        [ACCENTED, "ok", "failed", "-"],
    ];
    assert_eq!(Vec::from_iter(rows), expected, "{text}");
    assert!(
        text.contains("\nuser-02, Üser Ñúmero 01: bootScript failed with status 100\n"),
        "{text}"
    );
    assert!(
        text.ends_with("\n  E: no such package\n\nThe check passed on 1 of 3 boxes.\n"),
        "{text}"
    );
    assert_eq!(output.status.code(), Some(1));
    let about = format!("{ACCENTED}|class|{}\n", lab.address(ACCENTED));
    assert_eq!(lab.on(ACCENTED, "cat /var/tmp/about"), about);

    let answer = lab.edit(json!({"bootScript": CORRECTED}));
    assert!(answer.faults().iter().all(|it| it.0 == ResetRequired));
    assert_eq!(checked(lab, "setup"), ["failed", "outdated", "failed"]);
    let remedy = answer.problems[0].message.split('`').nth(1).unwrap();
    assert_says(
        &lab.with_cluster(remedy),
        0,
        "Succeeded on 3 of 3 boxes.\n",
        &[],
    );
    assert_eq!(lab.class.settle().faults(), []);
    assert_eq!(checked(lab, "passed"), [true; 3]);
    assert_eq!(
        lab.on(
            ACCENTED,
            "cat /opt/lab/runs; grep -c bootScript /etc/motd || true"
        ),
        format!("{ACCENTED} é\n0\n")
    );
    assert_eq!(checked(lab, "lastLogin"), vec![Value::Null; 3]);
}

fn files_and_commands_reach_every_box(lab: &mut Lab) {
    let files = "mkdir übung && printf '#!/bin/sh\\necho ready\\n' > übung/prepare && chmod +x übung/prepare && echo task > übung/tâche.txt";
    run(&mut lab.trainer.shell(files));
    let push = "function-upbox push class übung/";
    assert_says(&lab.with_cluster(push), 0, "Pushed to 3 of 3 boxes.\n", &[]);
    lab.on("user-02", "echo mine > übung/tâche.txt");
    assert_says(
        &lab.with_cluster(push),
        0,
        "Pushed to 3 of 3 boxes.\n",
        &["note: user-02: what the box had"],
    );
    assert_eq!(
        lab.on(
            "user-02",
            "cat übung/tâche.txt*; ls -A | grep -c push || true"
        ),
        "task\nmine\n0\n"
    );

    let output = lab.with_cluster(
        "function-upbox run class --sudo 'übung/prepare; id -un; test \"$UPBOX_USER\" != user-03'",
    );
    let expected = "user-02, Üser Ñúmero 01:\n  ready\n  root\n\nuser-03 (exit status 1):\n  ready\n  root\n\nSucceeded on 2 of 3 boxes.\n";
    assert_says(&output, 1, expected, &["error: user-03: exit status 1"]);

    // Neither a time-out nor Ctrl-C leaves the command running, even as root.
    let is_sleeping = |lab: &mut Lab| lab.on("user-02", "pgrep -fx 'sleep 601' || true");
    let run = "function-upbox run class -u user-02 'echo begun; sudo sleep 601'";
    let expected = "user-02 (timed out after 5s):\n  begun\n\nSucceeded on 0 of 1 box.\n";
    assert_says(
        &lab.with_cluster(&format!("{run} --timeout 5s")),
        1,
        expected,
        &["error: user-02: timed out after 5s"],
    );
    wait_for("it has stopped", || is_sleeping(lab), String::is_empty);
    let watch = "function-upbox ssh class user-02 'pgrep -fx \"sleep 601\"'";
    let output = lab.with_cluster(&format!(
        "set -m; {run} & until {watch}; do sleep 0.2; done; kill -INT -$!; wait $!"
    ));
    assert_eq!(output.status.code(), Some(130));
    wait_for("it has stopped", || is_sleeping(lab), String::is_empty);

    let output =
        lab.with_cluster("echo typed | function-upbox ssh class 'üser ñúmero 01' 'cat; exit 7'");
    assert_says(&output, 7, "typed\n", &[]);
    // `script` gives it a terminal.
    let in_a_terminal = |lab: &mut Lab, input: &str, command: &str| {
        stdout(&lab.with_cluster(&format!("printf '{input}' | script -qec \"function-upbox ssh class user-02 {command}\" /dev/null")))
    };
    assert!(in_a_terminal(lab, "echo $((6 * 7))-$USER\\nexit\\n", "").contains("42-ubuntu"));
    assert_eq!(
        in_a_terminal(lab, "", r"-- printf 'a\\033[2Jb\\n'"),
        "ab\r\n"
    );
}

fn a_card_is_lost(lab: &mut Lab) {
    let (finder, address) = (Person::new("day", "finder"), lab.address("user-02"));
    let [old, other] = ["user-02", "user-03"].map(|it| lab.printed(it, "password"));
    assert!(finder.can_log_in_with(&old, &address, ""));
    let logins = checked(lab, "lastLogin");
    assert_eq!(
        Vec::from_iter(logins.iter().map(Value::is_string)),
        [true, false, false]
    );

    let card = stdout(&lab.with_cluster("function-upbox password class user-02"));
    let new = lab.printed("user-02", "password");
    assert!(
        new != old && card.contains(&format!("\nPassword: {new}\n")),
        "{card}"
    );
    assert!(finder.can_log_in_with(&new, &address, ""));
    assert!(!finder.can_log_in_with(&old, &address, "-o NumberOfPasswordPrompts=1"));
    assert_eq!(
        (
            lab.printed("user-03", "password"),
            lab.class.settle().faults()
        ),
        (other, vec![])
    );
}

fn the_work_is_collected(lab: &mut Lab) {
    let work = "echo \"$WORD\" > 'übung/réponse 1'; ln -s /etc/shadow übung/link; \
        sudo sh -c 'umask 077; mkdir übung/root; echo by root > übung/root/log'";
    USERS.iter().for_each(|it| _ = lab.on(it, work));
    let output = lab.with_cluster("function-upbox collect class '~/übung' '/opt/lab/r*'");
    assert_says(
        &output,
        0,
        "Collected from 3 of 3 boxes into collected.\n",
        &[],
    );
    let home = lab.trainer.home.clone();
    let read = |path: &str| fs::read_to_string(home.join(path)).unwrap();
    for user in USERS {
        let files = [
            "übung/réponse 1",
            "übung/root/log",
            "übung/link",
            "opt/lab/runs",
        ];
        let files = files.map(|it| read(&format!("collected/{user}/{it}")));
        assert_eq!(
            files,
            ["é\n", "by root\n", "/etc/shadow", &format!("{user} é\n")]
        );
    }
    assert!(
        lab.with_cluster("function-upbox collect class -o homes")
            .status
            .success()
    );
    assert_eq!(read("homes/user-02/übung/tâche.txt.~1~"), "mine\n");
    assert!(
        [".ssh", ".upbox"]
            .iter()
            .all(|it| !home.join("homes/user-02").join(it).exists())
    );
}

fn a_box_is_reset_and_brought_back(lab: &mut Lab) {
    let (attendee, password) = (
        Person::new("day", "attendee"),
        lab.printed("user-02", "password"),
    );
    fs::write(
        lab.trainer.home.join("class.json"),
        lab.class.scene.manifest().to_string(),
    )
    .unwrap();
    run(&mut lab.trainer.shell("function-upbox reset class.json USER-02"));
    apply_file(lab);
    let listed = "function-upbox run class -u user-02 'ls; cat /opt/lab/runs'";
    assert_says(
        &lab.with_cluster(listed),
        0,
        "user-02:\n  user-02 é\n\nSucceeded on 1 of 1 box.\n",
        &[],
    );
    assert!(attendee.can_log_in_with(&password, &lab.address("user-02"), ""));

    // The first disk comes back with a password that has been withdrawn since.
    assert!(
        lab.with_cluster("function-upbox password class user-02")
            .status
            .success()
    );
    let latest = lab.printed("user-02", "password");
    run(&mut lab
        .trainer
        .shell("function-upbox reset class.json user-02 --undo"));
    apply_file(lab);
    assert_eq!(
        lab.class.settle().faults(),
        [(SyncRequired, "users.user-02")]
    );
    assert_eq!(lab.printed("user-02", "password"), "");
    assert_says(
        &lab.with_cluster("function-upbox sync class -u user-02"),
        0,
        "Synced 1 of 1 box.\n",
        &[],
    );
    assert!(attendee.can_log_in_with(&latest, &lab.address("user-02"), ""));
    assert_eq!(lab.on("user-02", "cat übung/tâche.txt.~1~"), "mine\n");
    assert_eq!(lab.class.settle().faults(), []);
}
