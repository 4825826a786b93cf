//! What attendees, agents and addresses do to a trainer's way in.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::boot::{Person, wait_for};
use testkit::crossplane::Scene;
use testkit::programs::run;

use crate::rig::{Lab, assert_says};

const FULL: &str = "user-01";
const SHORT: &str = "user-02";

/// One box with each form of the user data.
fn both_forms(test: &'static str, attendee: &str) -> Lab {
    let users =
        json!({FULL: {"publicKey": attendee, "env": {"A": "b"}}, SHORT: {"publicKey": attendee}});
    Lab::running(test, Scene::set(0).with(json!({"users": users})))
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn an_attendee_cannot_lock_the_trainer_out_by_a_slip_nor_a_full_agent() {
    let attendee = Person::new("slips", "attendee");
    let mut lab = both_forms("slips", &attendee.key);
    let sync =
        |lab: &mut Lab, user| lab.with_cluster(&format!("function-upbox sync class -u {user}"));
    assert_says(&sync(&mut lab, SHORT), 0, "Synced 1 of 1 box.\n", &[]);
    for user in [FULL, SHORT] {
        let address = lab.address(user);
        attendee.ssh(&address, "rm -r .ssh");
        assert!(!attendee.can_log_in(&address));
        assert_says(&sync(&mut lab, user), 0, "Synced 1 of 1 box.\n", &[]);
        assert!(attendee.can_log_in(&address));
    }

    let others = String::from_iter((0..6).map(|it| format!(" .ssh/other-{it}")));
    others
        .split_whitespace()
        .for_each(|it| _ = lab.trainer.new_key(&it[".ssh/".len()..]));
    let with_agent = |command| {
        format!(
            "mv .ssh/id_ed25519* .; ssh-agent sh -c 'ssh-add -q {others}; {command}'; it=$?; mv id_ed25519* .ssh; exit $it"
        )
    };
    let output = lab.with_cluster(&with_agent("function-upbox sync class -i id_ed25519"));
    assert_says(&output, 0, "Synced 2 of 2 boxes.\n", &[]);
    let output = lab.with_cluster(&with_agent("function-upbox sync class -u user-01"));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("Too many authentication failures"),
        "{output:?}"
    );
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn nothing_is_sent_to_another_machine_at_a_boxs_address_and_its_host_key_is_not_kept() {
    let mut lab = both_forms("stranger", testkit::crossplane::KEY);
    let [first, second] = [FULL, SHORT].map(|it| lab.address(it));
    lab.machine(FULL).stop();
    lab.machine(SHORT).run_at(&first);
    let touch = "function-upbox run class -u user-01 'touch reached'";
    let error = format!(
        "error: user-01: cannot log in at {first}: the machine there is not the instance i-"
    );
    assert_says(
        &lab.with_cluster(touch),
        1,
        "Succeeded on 0 of 1 box.\n",
        &[&error],
    );
    assert_says(
        &lab.with_cluster("function-upbox ssh class user-01 'touch reached'"),
        2,
        "",
        &[&error],
    );
    assert_eq!(lab.trainer.ssh(&first, "ls"), "");

    lab.machine(SHORT).run_at(&second);
    lab.boot();
    assert_says(
        &lab.with_cluster(touch),
        0,
        "Succeeded on 1 of 1 box.\n",
        &[],
    );
    assert_eq!(
        fs::read_dir(lab.trainer.home.join(".ssh/upbox-hosts"))
            .unwrap()
            .count(),
        1
    );

    lab.on(
        FULL,
        "sudo sh -c 'rm /etc/ssh/ssh_host_*; ssh-keygen -A; systemctl restart ssh'",
    );
    let errors = String::from_utf8(lab.with_cluster(touch).stderr).unwrap();
    let (_, file) = errors
        .trim()
        .split_once("if the attendee has replaced it, delete ")
        .expect(&errors);
    fs::remove_file(file).unwrap();
    assert!(lab.with_cluster(touch).status.success());
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn apt_does_not_catch_up_on_a_timer_that_the_box_has_slept_through() {
    let mut lab = both_forms("timers", testkit::crossplane::KEY);
    // The root has these timers off. A stamp says when one last fired.
    let start_after_a_night = "sudo sh -c 'systemctl daemon-reload; for it in apt-daily apt-daily-upgrade; do \
        systemctl stop $it.timer; mkdir -p /run/systemd/system/$it.timer.d /run/systemd/system/$it.service.d /var/lib/systemd/timers; \
        printf \"[Timer]\\nRandomizedDelaySec=0\\nAccuracySec=1us\\n\" > /run/systemd/system/$it.timer.d/test.conf; \
        printf \"[Unit]\\nAfter=\\n[Service]\\nExecStartPre=\\nExecStart=\\nExecStart=touch /var/tmp/$it\\n\" > /run/systemd/system/$it.service.d/test.conf; \
        rm -f /var/tmp/$it; touch -d \"2 days ago\" /var/lib/systemd/timers/stamp-$it.timer; systemctl daemon-reload; systemctl start $it.timer; done'; sleep 3";
    let fired = "ls /var/tmp | grep -c ^apt-daily || true";
    // Upstream's script changes nothing, which shows that the test can see a timer catch up.
    lab.on(SHORT, start_after_a_night);
    wait_for("both have fired", || lab.on(SHORT, fired), |it| it == "2\n");
    assert!(
        lab.with_cluster("function-upbox sync class -u user-02")
            .status
            .success()
    );
    for user in [FULL, SHORT] {
        assert_eq!(
            lab.on(user, &format!("{start_after_a_night}; {fired}")),
            "0\n",
            "{user}"
        );
    }
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn check_tells_each_way_in_which_a_setup_has_not_gone_well() {
    let users = json!({
        "hangs": {"bootScript": "echo begun; sleep 602"},
        "of-0-1": {"bootScript": "exit 3"},
        "no-archive": {"webTerminal": true},
    });
    let mut lab = Lab::new(
        "unwell",
        Scene::set(0).with_password().with(json!({"users": users})),
    );
    lab.switch();
    let check = |lab: &mut Lab| {
        let report: Value = serde_json::from_slice(
            &lab.with_cluster("function-upbox check class -o json")
                .stdout,
        )
        .unwrap();
        let boxes = report["boxes"].as_array().unwrap().iter();
        Value::from_iter(boxes.map(|it| {
            json!([
                it["setup"],
                it["terminal"],
                it["failures"][0]["log"][0].is_string()
            ])
        }))
    };
    let expected = json!([
        ["running", null, true],
        ["none", "down", true],
        ["failed", null, false]
    ]);
    wait_for(
        "each has got that far",
        || check(&mut lab),
        |it| *it == expected,
    );
    // Version 0.1 left this file empty.
    lab.machine("of-0-1")
        .write("var/lib/upbox/boot-script-ended", "");
    assert_eq!(check(&mut lab), expected);

    // A box that was built with no script gets one too.
    let corrected = json!({"bootScript": "echo \"$UPBOX_USER\" > /var/tmp/ran"});
    lab.class.edit(json!({"users": {"hangs": corrected, "of-0-1": {"bootScript": "echo again; exit 4"}, "no-archive": corrected}}));
    let expected = "of-0-1 (exit status 4):\n  again\n\nSucceeded on 2 of 3 boxes.\n";
    let output = lab.with_cluster("function-upbox run class --boot-script");
    assert_says(&output, 1, expected, &["error: of-0-1: exit status 4"]);
    assert_eq!(
        lab.on("hangs", "cat /var/tmp/ran; pgrep -fx 'sleep 602' || true"),
        "hangs\n"
    );
    assert_eq!(lab.class.settle().faults().len(), 1);
    assert_eq!(
        run(&mut lab
            .trainer
            .shell("function-upbox ssh class no-archive cat /var/tmp/ran")),
        "no-archive\n"
    );
}
