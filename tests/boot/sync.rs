//! `function-upbox sync`, over real ssh.

use std::fs;

use function_upbox::api::Reason::{ResetRequired, SyncRequired};
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::boot::{Person, wait_for};
use testkit::crossplane::{Scene, public_key, secret};
use testkit::programs::write_program;

use crate::rig::{Lab, assert_says};

const SYNC: &str = "function-upbox sync class";
const NEW_KEY: &str = "it's a new $key";

fn users_to_reset(lab: &mut Lab) -> Vec<String> {
    let boxes = lab.class.settle().status["boxes"].take();
    let boxes = boxes.as_object().unwrap().iter();
    let held = boxes.filter(|(_, it)| it["problem"] == ResetRequired.name());
    held.map(|(user, _)| user.clone()).collect()
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_lost_key_and_a_spent_api_key_are_replaced_in_either_form_of_script() {
    let [lost, new, own, helper] =
        ["lost", "new", "own", "helper"].map(|it| Person::new("sync", it));
    let entry = json!({"publicKey": lost.key, "additionalPublicKeys": [helper.key]});
    let users = json!({"user-01": entry, "user-02": entry});
    let mut scene = Scene::set(0).with(json!({"anthropicApiKey": "spent-key", "users": users}));
    scene.cluster.push(secret(&[("TOKEN", "one")]));
    let reference =
        json!({"envSecretRef": {"name": "lab-env", "namespace": "labs", "delivery": "UserData"}});
    let mut lab = Lab::running("sync", scene.with(json!({"users": {"user-02": reference}})));
    const USERS: [&str; 2] = ["user-01", "user-02"];
    for user in USERS {
        // With no line break at the end, and a start-up file that talks.
        let command = format!(
            "printf '# mine\\n{}' >> .ssh/authorized_keys; sed -i '1i printf hi >&2' .bashrc",
            own.key
        );
        lab.on(user, &format!("{command}; echo 'export MINE=1' >> .bashrc"));
    }

    // As PuTTY saves a key.
    let blob = new.key.split(' ').nth(1).unwrap();
    let saved = format!(
        "---- BEGIN SSH2 PUBLIC KEY ----\r\n{}\r\n{}\r\n---- END SSH2 PUBLIC KEY ----\r\n",
        &blob[..64],
        &blob[64..]
    );
    let entry = json!({"publicKey": saved, "additionalPublicKeys": null});
    lab.class.scene.cluster[1] = secret(&[("OTHER", "two")]);
    lab.edit(json!({"anthropicApiKey": NEW_KEY, "users": {"user-01": entry, "user-02": entry}}));
    assert_eq!(users_to_reset(&mut lab), USERS);

    // Notes each command line on its way to the real ssh.
    write_program(
        &lab.trainer.home.join("ssh"),
        "#!/bin/sh\necho \"$*\" >> ssh-calls\nexec /usr/bin/ssh \"$@\"\n",
    );
    let state = "cat .ssh/authorized_keys .bashrc .upbox/*; ls -A . .ssh; ps -o lstart= 1";
    let mut states = Vec::new();
    for _ in 0..2 {
        assert_says(&lab.with_cluster(SYNC), 0, "Synced 2 of 2 boxes.\n", &[]);
        states.push(USERS.map(|it| lab.on(it, state)));
    }
    assert_eq!(states[0], states[1]);
    assert!(users_to_reset(&mut lab).is_empty());
    for calls in ["ssh-calls", "kubectl-calls"] {
        assert!(
            !fs::read_to_string(lab.trainer.home.join(calls))
                .unwrap()
                .contains("a new")
        );
    }
    for user in USERS {
        let address = lab.address(user);
        assert_eq!(
            [&lost, &helper, &new, &own].map(|it| it.can_log_in(&address)),
            [false, false, true, true]
        );
        for shell in ["bash -i", "zsh -i", "zsh"] {
            let command = format!("env -i HOME=$HOME {shell} -c 'printenv ANTHROPIC_API_KEY'");
            assert_eq!(new.ssh(&address, &command), format!("{NEW_KEY}\n"));
        }
        assert_eq!(
            new.ssh(
                &address,
                "grep -rl spent-key .; grep -ch mine .ssh/authorized_keys; tail -n 1 .bashrc"
            ),
            "1\nexport MINE=1\n"
        );
        assert_eq!(
            lab.class.box_of(user).take_calls().len(),
            1,
            "only its launch"
        );
    }
    assert_eq!(lab.on("user-02", "echo \"$TOKEN,$OTHER\""), ",two\n");

    // Back at the key that it was built with, the box still has the other, and a reboot changes nothing.
    lab.restart();
    lab.edit(json!({"users": {"user-01": {"publicKey": lost.key}}}));
    assert_eq!(users_to_reset(&mut lab), ["user-01"]);
    let address = lab.address("user-01");
    assert!(!lost.can_log_in(&address));
    assert_says(&lab.with_cluster(SYNC), 0, "Synced 2 of 2 boxes.\n", &[]);
    assert_eq!(
        [&lost, &new].map(|it| it.can_log_in(&address)),
        [true, false]
    );
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn the_trainer_is_never_locked_out_and_each_box_that_is_missed_is_named() {
    let walk_in = Person::new("lock-out", "walk-in");
    let mut lab = Lab::running(
        "lock-out",
        Scene::set(0).with_password().with(json!({"spares": 3})),
    );
    let before = lab.on(
        "spare-1",
        "cat .ssh/authorized_keys /etc/ssh/upbox_keys; ls .ssh",
    );
    // A shared connection must not pass for a new login.
    let config = "ControlMaster auto\nControlPath ~/.ssh/%C\nControlPersist 5\n";
    fs::write(lab.trainer.home.join(".ssh/config"), config).unwrap();
    let entries = json!({"spare-1": {"publicKey": walk_in.key}, "spare-2": {"running": false}});
    lab.class.wait(15);
    lab.edit(json!({"additionalPublicKeys": [public_key("a-slip")], "users": entries}));
    lab.machine("spare-3").stop();

    let missed = [
        "error: spare-2: the box is not running (Stopped)",
        "error: spare-3: cannot log in at 203.",
    ];
    let refused = "error: spare-1: nothing is changed, as you could not log in";
    assert_says(
        &lab.with_cluster(SYNC),
        1,
        "Synced 0 of 3 boxes.\n",
        &[refused, missed[0], missed[1]],
    );
    fs::remove_file(lab.trainer.home.join(".ssh/config")).unwrap();
    assert_eq!(
        lab.on(
            "spare-1",
            "cat .ssh/authorized_keys /etc/ssh/upbox_keys; ls .ssh"
        ),
        before
    );
    assert_eq!(users_to_reset(&mut lab).len(), 3);

    // The laptop's lid closes just as sync is to log in again.
    let dies = "#!/bin/sh\n[ ! -e opened ] || { kill -9 $PPID; exit; }\n[ $1 = -V ] || touch opened\nexec /usr/bin/ssh \"$@\"\n";
    write_program(&lab.trainer.home.join("ssh"), dies);
    let killed = lab.with_cluster("exec function-upbox sync acme-training-spare-1");
    assert_eq!(killed.status.code(), None);
    fs::remove_file(lab.trainer.home.join("ssh")).unwrap();
    let address = lab.address("spare-1");
    wait_for(
        "the old keys are back",
        || lab.trainer.can_log_in(&address),
        |&it| it,
    );
    assert_eq!(
        lab.on(
            "spare-1",
            "cat .ssh/authorized_keys /etc/ssh/upbox_keys; ls .ssh"
        ),
        before
    );

    // With both keys at hand, the trainer can replace their own.
    let next = lab.trainer.new_key("next");
    lab.class.edit(json!({"additionalPublicKeys": [next]}));
    let output = lab.with_cluster(&format!("{SYNC} -i .ssh/id_ed25519 -i .ssh/next"));
    assert_says(&output, 1, "Synced 1 of 3 boxes.\n", &missed);
    assert!(walk_in.can_log_in(&address) && !lab.trainer.can_log_in(&address));
    assert_eq!(users_to_reset(&mut lab), ["spare-2", "spare-3"]);
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_secrets_values_come_by_sync_and_the_boot_script_waits_for_them() {
    const LOG: &str = "var/log/upbox-boot-script.log";
    let script = r#"echo "$TOKEN, $OWN" >> /var/tmp/seen"#;
    let scene = Scene::set(1).with_secret(&[("TOKEN", NEW_KEY)]);
    let mut lab = Lab::running(
        "delivery",
        scene.with(json!({"bootScript": script, "env": {"OWN": "own"}})),
    );
    assert_eq!(
        lab.class.settle().faults(),
        [(SyncRequired, "users.user-01")]
    );
    assert_eq!(
        lab.on("user-01", "echo \"$TOKEN, $OWN\"; cloud-init status"),
        ", own\nstatus: done\n"
    );

    // A night may pass before the trainer comes to it.
    for boots in 1..=2 {
        let machine = lab.machine("user-01");
        wait_for(
            "the script waits",
            || machine.read(LOG),
            |it| it.matches("waits until sync").count() == boots,
        );
        assert_eq!(machine.read("var/tmp/seen"), "");
        if boots == 1 {
            lab.restart();
        }
    }
    assert_says(&lab.with_cluster(SYNC), 0, "Synced 1 of 1 box.\n", &[]);
    assert_eq!(lab.class.settle().faults(), []);
    let machine = lab.machine("user-01");
    let seen = wait_for(
        "it has run",
        || machine.read("var/tmp/seen"),
        |it| !it.is_empty(),
    );
    assert_eq!(seen, format!("{NEW_KEY}, own\n"));
    let search = "sudo grep -rlF 'a new' /var/lib/cloud /var/lib/upbox /var/log/*.log .upbox";
    assert_eq!(lab.on("user-01", search), ".upbox/env\n");
}
