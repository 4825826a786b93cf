//! Keys, variables and `bootScript`.

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::boot::{Machine, Person, metadata, wait_for};
use testkit::crossplane::Scene;

use crate::rig::Lab;

const VALUE: &str = "it's $HOME `id` \"é\" ${x}\nMIME-Version: 1.0";

/// A class of `user-01` and so on, each with one of `scripts`.
fn with_scripts(scripts: &[&str]) -> Scene {
    let users = (scripts.iter().zip(1..))
        .map(|(it, number)| (format!("user-{number:02}"), json!({"bootScript": it})));
    Scene::set(scripts.len()).with(json!({"users": serde_json::Value::from_iter(users)}))
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn keys_log_in_and_the_variables_reach_every_shell_and_the_script() {
    let [attendee, stranger] = ["attendee", "stranger"].map(|it| Person::new("variables", it));
    let script = "\r\n  #!/usr/bin/env python3\r\nimport os\r\n\
        open('/var/tmp/seen', 'a').write(os.environ['HOME'] + ' ' + os.environ['state'])\r\n";
    let users = json!({
        "user-01": {"publicKey": attendee.key, "env": {"state": VALUE}, "bootScript": script},
        // Upstream's own script.
        "user-02": {"publicKey": attendee.key},
    });
    let scene = Scene::set(0).with(json!({"anthropicApiKey": "test-key", "users": users}));
    let mut lab = Lab::running("variables", scene);

    for user in ["user-01", "user-02"] {
        let address = lab.address(user);
        assert!(attendee.can_log_in(&address) && !stranger.can_log_in(&address));
        assert!(
            lab.on(user, "sudo sshd -T -C user=ubuntu")
                .contains("passwordauthentication no")
        );
        assert!(
            lab.on(user, "cloud-init status --long")
                .contains("DataSourceNoCloud")
        );
        for shell in ["bash", "zsh"] {
            let command = format!("env -i HOME=$HOME {shell} -ic 'printenv ANTHROPIC_API_KEY'");
            assert_eq!(lab.on(user, &command), "test-key\n");
        }
    }
    for command in [
        "printenv state",
        "env -i HOME=$HOME zsh -c 'printenv state'",
    ] {
        assert_eq!(lab.on("user-01", command), format!("{VALUE}\n"));
    }
    assert_eq!(
        lab.on("user-01", "find . ! -user ubuntu; stat -c %a .upbox/env"),
        "600\n"
    );

    lab.restart();
    assert_eq!(
        lab.on("user-01", "cat /var/tmp/seen"),
        format!("/root {VALUE}")
    );
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_script_that_a_stop_cuts_off_runs_again_until_it_has_ended() {
    // With no `set -e`, it goes on to its end once the shutdown has killed `sleep`.
    let script = "echo began >> /var/tmp/runs\n[ -e /var/tmp/go ] || sleep 600\n[ ! -e /var/tmp/go ] || echo ended >> /var/tmp/runs";
    let mut lab = Lab::new("cut-off", with_scripts(&[script]));
    lab.switch();
    let machine = lab.machine("user-01");
    wait_for(
        "the script runs",
        || machine.read("var/tmp/runs"),
        |it| it == "began\n",
    );
    machine.stop();
    machine.write("var/tmp/go", "");

    lab.boot();
    let machine = lab.machine("user-01");
    wait_for(
        "it has run again",
        || machine.read("var/tmp/runs"),
        |it| it.ends_with("ended\n"),
    );
    lab.restart();
    let runs = lab.on(
        "user-01",
        "sudo systemctl start upbox-boot-script; cat /var/tmp/runs",
    );
    assert_eq!(runs, "began\nbegan\nended\n");
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_script_that_fails_says_where_its_log_is_and_what_it_started_lives_on() {
    let script = "echo ran >> /var/tmp/runs\nnohup sleep 600 &\necho 'no such package' >&2\nexit 3";
    let mut lab = Lab::running("failing", with_scripts(&[script]));
    assert_eq!(
        lab.on("user-01", "cloud-init status || true"),
        "status: error\n"
    );
    assert_eq!(lab.on("user-01", "pgrep -cx sleep"), "1\n");
    let motd = lab.on("user-01", "tail -n 1 /etc/motd");
    let (words, log) = motd.trim().rsplit_once(' ').unwrap();
    assert_eq!(
        words,
        "This box's bootScript failed with status 3. Its log is"
    );
    assert_eq!(
        lab.on("user-01", &format!("cat {log}")),
        "no such package\n"
    );

    lab.restart();
    let runs = lab.on(
        "user-01",
        "sudo systemctl start upbox-boot-script; cat /var/tmp/runs",
    );
    assert_eq!(runs, "ran\n");
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_script_that_reboots_or_powers_off_does_not_do_so_for_ever() {
    for (test, command, runs) in [("reboot", "reboot", 1), ("poweroff", "poweroff", 5)] {
        let script = format!("echo ran >> /var/tmp/runs\n{command}\nsleep 600");
        let mut lab = Lab::new(test, with_scripts(&[&script]));
        for _ in 0..runs {
            lab.switch();
            lab.machine("user-01").wait_for_shutdown();
        }
        lab.boot();
        let seen = lab.on(
            "user-01",
            "sudo systemctl start upbox-boot-script; cat /var/tmp/runs",
        );
        assert_eq!(seen, "ran\n".repeat(runs));
    }
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_script_that_fits_only_compressed_runs_with_its_variables() {
    let script = "echo \"$WORD\" >> /var/tmp/runs\n".repeat(500);
    let scene = with_scripts(&[&script]).with(json!({"env": {"WORD": "é"}}));
    let mut lab = Lab::running("compressed", scene);
    assert_eq!(lab.on("user-01", "cat /var/tmp/runs"), "é\n".repeat(500));
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_script_waits_for_the_stable_address_but_not_for_ever() {
    const LOG: &str = "var/log/upbox-boot-script.log";
    let scene = with_scripts(&["echo ran"; 2]).with(json!({"stableAddress": true}));
    let mut lab = Lab::new("address", scene);
    let service = metadata::serve(lab.machine("user-01"), "198.51.100.1");
    // The other box never learns its address. Its five minutes are cut short.
    let machine = lab.machine("user-02");
    machine.write(
        Machine::USER_DATA,
        &machine
            .read(Machine::USER_DATA)
            .replace("SECONDS > 300", "SECONDS > 3"),
    );
    lab.switch();

    let times_told = || service.lock().unwrap().times_told;
    wait_for("it has seen another address thrice", times_told, |&it| {
        it >= 3
    });
    assert_eq!(lab.machine("user-01").read(LOG), "");
    service.lock().unwrap().public_ip = lab.address("user-01");
    lab.boot();
    assert_eq!(lab.machine("user-01").read(LOG), "ran\n");
    let log = lab.machine("user-02").read(LOG);
    assert!(log.ends_with("bootScript waits no longer\nran\n"), "{log}");
}
