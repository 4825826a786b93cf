//! The browser terminal.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::boot::{archive, metadata, wait_for};
use testkit::crossplane::Scene;
use testkit::kubectl;
use testkit::programs::run;
use testkit::provider::Version;

use crate::rig::acme::{Acme, wait_for_page};
use crate::rig::attendee::PROMPT;
use crate::rig::browser::{Brand, Browser, CTRL, ENTER, SHIFT};
use crate::rig::{Lab, assert_says};

const USER: &str = "spare-1";
const JOINED: &str = "Your trainer has joined";
const CLIENTS: &str = "tmux -S /run/upbox/ubuntu/tmux list-clients -F '#{client_pid}'";

fn scene() -> Scene {
    let parameters =
        json!({"spares": 1, "webTerminal": true, "env": {"WORKSHOP": "Crossplane in a day"}});
    Scene::set(0).with_password().with(parameters)
}

#[track_caller]
fn log_in(browser: &Browser, url: &str, password: &str) {
    browser.log_in(url, password);
    browser.wait_in_terminal(PROMPT);
    browser.type_line("clear; echo \"$((6 * 7)) $USER $WORKSHOP\"");
    browser.wait_in_terminal("42 ubuntu Crossplane in a day");
}

/// Waits until a client that trusts the box's own certificate, and no other, accepts it at `url`.
#[track_caller]
fn wait_for_own_certificate(lab: &mut Lab, url: &str) -> String {
    let file = lab.trainer.home.join("own.pem");
    let look = || {
        fs::write(&file, lab.machine(USER).read("var/lib/upbox/web/cert.pem")).unwrap();
        let curl = format!("curl -sSm 10 --cacert own.pem {url}");
        lab.trainer.shell(&curl).output().unwrap()
    };
    wait_for("the certificate fits", look, |it| it.status.success());
    fs::read_to_string(file).unwrap()
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn the_card_leads_to_a_shell_that_outlasts_its_connection() {
    let mut lab = Lab::new("terminal", scene().with(json!({"stableAddress": true})));
    (lab.machine(USER)).write("etc/apt/sources.list", &archive::start(2));
    let metadata = metadata::serve(lab.machine(USER), "198.51.100.1");
    lab.boot();
    let browser = Browser::start(Brand::Chromium, &lab.trainer.home);
    let [url, password] = browser.read_card(&mut lab);

    // The Elastic IP comes after the first certificate.
    let look = || lab.machine(USER).read("var/lib/upbox/web/cert-names");
    wait_for("it is installed", look, |it| it.contains("198.51.100.1"));
    let restarts = lab.on(USER, "systemctl show -P NRestarts upbox-terminal");
    assert_ne!(restarts, "0\n", "the first attempt was to fail");
    metadata.lock().unwrap().public_ip = lab.address(USER);
    let certificate = wait_for_own_certificate(&mut lab, &url);
    let uses = "openssl x509 -in own.pem -noout -ext basicConstraints,keyUsage,extendedKeyUsage | grep -v X509";
    let expected = "    CA:FALSE\n    Digital Signature\n    TLS Web Server Authentication\n";
    assert_eq!(run(&mut lab.trainer.shell(uses)), expected);
    let listeners = "ss -Hltn | awk '{ print $4 }' | sed 's/.*://' | sort -u; systemctl is-active caddy || true";
    assert_eq!(lab.on(USER, listeners), "22\n443\ninactive\n");

    let output = lab.with_cluster(
        "script -qec 'function-upbox ssh class spare-1 --attach' attach.log > /dev/null",
    );
    assert_says(&output, 1, "", &[]);
    assert!(
        run(&mut lab.trainer.shell("cat attach.log"))
            .contains("has not opened the browser terminal")
    );

    log_in(&browser, &url, &password);
    a_job_goes_on_through_a_dropped_connection_and_a_closed_tab(&mut lab, &browser, &url);
    scrolling_copying_and_pasting_work(&browser, Brand::Chromium);
    the_trainer_joins_and_leaves(&mut lab, &browser);
    // A second shell is a click away, and lacks a variable that has been withdrawn.
    lab.on(USER, ": > .upbox/env");
    let corner = json!({"type": "pointerMove", "x": 30, "y": last_line(&browser)});
    browser.act(
        "pointer",
        json!([corner, press("pointerDown"), press("pointerUp")]),
    );
    browser.wait_in_terminal("2 bash");
    browser.type_line("echo \"[$WORKSHOP$DEBIAN_FRONTEND] $PWD\"");
    browser.wait_in_terminal("[] /home/ubuntu");
    assert!(
        lab.with_cluster("function-upbox sync class")
            .status
            .success()
    );

    lab.machine(USER).write("etc/apt/sources.list", "");
    lab.restart();
    // The attendee has accepted it, and is not warned again.
    assert_eq!(wait_for_own_certificate(&mut lab, &url), certificate);
    // The tab that was left open asks for the password again.
    browser.wait_for_text("The password on your card");
    drop(browser);
    let browser = Browser::start(Brand::Firefox, &lab.trainer.home);
    log_in(&browser, &url, &password);
    a_job_goes_on_through_a_dropped_connection_and_a_closed_tab(&mut lab, &browser, &url);
    scrolling_copying_and_pasting_work(&browser, Brand::Firefox);
}

fn a_job_goes_on_through_a_dropped_connection_and_a_closed_tab(
    lab: &mut Lab,
    browser: &Browser,
    url: &str,
) {
    browser.type_line("clear; (echo job $((1 + 1)) began; until [ -e /tmp/go ]; do sleep 1; done; rm /tmp/go; echo job $((1 + 1)) ended)");
    browser.wait_in_terminal("job 2 began");
    let client = lab.on(USER, CLIENTS);
    // ttyd gives a silent browser up after 12 s.
    lab.machine(USER).cut_off_for(Duration::from_secs(15));
    let look = || {
        // The page says "Press ⏎ to Reconnect", unless it has done so by itself.
        browser.type_text(ENTER);
        lab.on(USER, CLIENTS)
    };
    wait_for("another connection is the only one", look, |it| {
        it.lines().count() == 1 && *it != client
    });

    browser.close_tab();
    wait_for("none is left", || lab.on(USER, CLIENTS), String::is_empty);
    browser.open(url);
    browser.wait_in_terminal("job 2 began");
    lab.on(USER, "touch /tmp/go");
    browser.wait_in_terminal("job 2 ended");
}

fn press(kind: &str) -> serde_json::Value {
    json!({"type": kind, "button": 0})
}

/// In pixels from the top.
fn last_line(browser: &Browser) -> serde_json::Value {
    browser.evaluate("return Math.round(frames[0].document.querySelector('.xterm-screen').getBoundingClientRect().bottom) - 8")
}

fn scrolling_copying_and_pasting_work(browser: &Browser, brand: Brand) {
    let scroll_up = |times| {
        let notch = json!({"type": "scroll", "x": 300, "y": 200, "deltaX": 0, "deltaY": -120});
        browser.act("wheel", json!(vec![notch; times]));
    };
    browser.type_line(
        "clear; printf '%s\\n' 'echo é$((2 + 2))' 'echo and$((2 + 3))'; seq 60; echo end$((2 + 2))",
    );
    assert!(!browser.wait_in_terminal("end4").contains("echo é"));
    let look = || {
        scroll_up(5);
        browser.wait_in_terminal("")
    };
    wait_for("it is at the top", look, |it| it.contains("echo é"));

    // From the first of those two lines to the end of the second.
    let row = browser
        .wait_in_terminal("")
        .lines()
        .position(|it| it.starts_with("echo é"));
    let height = browser.evaluate("return frames[0].document.querySelector('.xterm-screen').clientHeight / frames[0].term.rows");
    let at = |x, rows: f64| {
        let y = 5.0 + (row.unwrap() as f64 + rows) * height.as_f64().unwrap();
        json!({"type": "pointerMove", "x": x, "y": y as i64})
    };
    let drag = [
        at(7, 0.5),
        press("pointerDown"),
        at(100, 0.5),
        at(400, 1.5),
        press("pointerUp"),
    ];
    browser.act("pointer", json!(drag));
    thread::sleep(Duration::from_secs(1));
    browser.screenshot(&format!("selection-in-{brand:?}.png"));

    // The paste comes while it is still scrolled back, and runs only at Enter.
    browser.press_together(&[CTRL, 'v']);
    assert!(
        !browser
            .wait_in_terminal("$ echo é$((2 + 2))\necho and")
            .contains("é4")
    );
    browser.type_text(ENTER);
    browser.wait_in_terminal("é4\nand5");
    browser.type_line("clear");
    browser.press_together(&[CTRL, SHIFT, 'V']);
    browser.wait_in_terminal(&format!(
        "{PROMPT} echo é$((2 + 2))\necho and$((2 + 3))\n\n"
    ));
    browser.type_line("; seq 100");

    browser.wait_in_terminal("\n100\n");
    scroll_up(1);
    browser.wait_in_terminal("Paused");
    browser.type_line("echo typed$((3 + 3))");
    browser.wait_in_terminal("\ntyped6\n");

    // Ctrl+C on a word that was double-clicked does not end the job.
    browser.type_line("clear; echo word$((3 + 4)); read -r pasted; echo \"got $pasted\"");
    browser.wait_in_terminal("word7");
    let (down, up) = (press("pointerDown"), press("pointerUp"));
    browser.act(
        "pointer",
        json!([{"type": "pointerMove", "x": 25, "y": 14}, down, up, down, up]),
    );
    browser.wait_in_terminal("Paused");
    thread::sleep(Duration::from_secs(1));
    browser.press_together(&[CTRL, 'c']);
    browser.press_together(&[CTRL, 'v']);
    browser.wait_in_terminal("word7\nword7");
    browser.type_text(ENTER);
    browser.wait_in_terminal("got word7");
}

fn the_trainer_joins_and_leaves(lab: &mut Lab, browser: &Browser) {
    browser.type_line("clear; mine=kept");
    assert!(!browser.wait_in_terminal(PROMPT).contains(JOINED));
    kubectl::serve(&mut lab.class, &lab.trainer.home);
    // `script` gives it a terminal.
    let attach = "TERM=unknown script -qec 'stty rows 50 cols 150; function-upbox ssh class spare-1 --attach' attach.log > /dev/null";
    let mut trainer = lab
        .trainer
        .shell(attach)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keys = trainer.stdin.take().unwrap();
    browser.wait_in_terminal(JOINED);
    keys.write_all(b"echo \"$mine by the trainer\"\r").unwrap();
    browser.wait_in_terminal("kept by the trainer");
    browser.screenshot("terminal.png");

    // They scroll back to read, and leave from there.
    keys.write_all(b"seq 100\r").unwrap();
    browser.wait_in_terminal("\n100\n");
    keys.write_all(b"\x1b[<64;5;5M").unwrap();
    browser.wait_in_terminal("Paused");
    keys.write_all(b"\x04").unwrap();
    assert!(trainer.wait().unwrap().success());
    assert!(run(&mut lab.trainer.shell("cat attach.log")).contains("kept by the trainer"));
    wait_for(
        "the notice is gone",
        || browser.wait_in_terminal(""),
        |it| !it.contains(JOINED),
    );
    browser.type_line("echo \"$mine since\"");
    browser.wait_in_terminal("kept since");
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn with_a_name_the_terminal_is_up_before_its_certificate_and_then_gets_one() {
    // This script's apt-get would fail if the terminal's ran at the same time.
    let script = "set -e\napt-get update\napt-get install -y --reinstall ttyd";
    let scene = scene().with_dns(Version::V2);
    let mut lab = Lab::new("acme", scene.with(json!({"bootScript": script})));
    (lab.machine(USER)).write("etc/apt/sources.list", &archive::start(0));
    let mut acme = Acme::for_machine(&lab.trainer.home.clone(), lab.machine(USER));
    lab.publish_name(USER);
    lab.boot();
    assert_eq!(lab.on(USER, "cloud-init status"), "status: done\n");

    let browser = Browser::start(Brand::Chromium, &lab.trainer.home);
    let [url, password] = browser.read_card(&mut lab);
    assert_eq!(url, "https://spare-1.lab.example.org");
    wait_for_own_certificate(&mut lab, &url);
    log_in(&browser, &url, &password);

    wait_for_page("the certificate is pebble's", &url, &acme.start(), 401);
    // The login and the shell have outlasted the change.
    browser.open(&url);
    browser.wait_in_terminal("42 ubuntu");
}
