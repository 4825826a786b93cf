//! The browser terminal.

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::boot::{archive, wait_for};
use testkit::crossplane::Scene;
use testkit::programs::run;
use testkit::provider::{Version, text};

use crate::rig::Lab;
use crate::rig::acme::{Acme, wait_for_page};
use crate::rig::browser::Browser;

const USER: &str = "spare-1";
const PROMPT: &str = "ubuntu@box:~$";

fn scene() -> Scene {
    let parameters =
        json!({"spares": 1, "webTerminal": true, "env": {"WORKSHOP": "Crossplane in a day"}});
    Scene::set(0).with_password().with(parameters)
}

/// The URL and the password, as a browser shows them on the card.
fn read_card(lab: &mut Lab, browser: &Browser) -> [String; 2] {
    lab.save();
    run(&mut lab
        .trainer
        .shell("function-upbox access boxes.yaml --format html > cards.html"));
    browser.open(&format!("file://{}/cards.html", lab.trainer.home.display()));
    browser.screenshot("cards.png");
    let card = browser.evaluate("return document.querySelector('article').innerText");
    let after = |label| {
        text(&card)
            .lines()
            .skip_while(|it| *it != label)
            .nth(1)
            .unwrap()
            .into()
    };
    ["Browser", "Password"].map(after)
}

#[track_caller]
fn log_in(browser: &Browser, url: &str, password: &str) {
    browser.open(url);
    browser.wait_for_text("password:");
    browser.type_line(password);
    browser.wait_for_text(PROMPT);
    browser.type_line("echo \"$((6 * 7)) $USER $WORKSHOP\"");
    browser.wait_for_text("42 ubuntu Crossplane in a day");
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn the_card_leads_to_a_shell_after_a_slow_archive_and_after_a_stop() {
    let mut lab = Lab::new("terminal", scene().with(json!({"stableAddress": true})));
    lab.machine(USER)
        .write("etc/apt/sources.list", &archive::start(2));
    lab.boot();
    let browser = Browser::start(&lab.trainer.home);
    let [url, password] = read_card(&mut lab, &browser);
    log_in(&browser, &url, &password);
    browser.screenshot("terminal.png");
    let restarts = lab.on(USER, "systemctl show --value -P NRestarts upbox-terminal");
    assert_ne!(restarts, "0\n", "the first attempt was to fail");

    // Whatever a visitor types or puts in the URL, it is only ever a password.
    browser.open(&format!("{url}/?arg=-oProxyCommand%3Dtouch%20/var/tmp/ran"));
    for (tries, typed) in ["touch /var/tmp/ran", "~C", "!sh"].into_iter().enumerate() {
        let look = || {
            browser
                .wait_for_text("password:")
                .matches("password:")
                .count()
        };
        wait_for("ssh asks", look, |&it| it > tries);
        browser.type_line(typed);
    }
    assert!(
        !browser
            .wait_for_text("Permission denied (")
            .contains(PROMPT)
    );
    assert_eq!(
        lab.on(
            USER,
            "ls /var/tmp/ran 2> /dev/null; ps -o user= -C ttyd,caddy | sort"
        ),
        "caddy\nnobody\n"
    );
    assert_eq!(
        lab.on(USER, "systemctl is-active caddy || true"),
        "inactive\n"
    );

    lab.machine(USER).write("etc/apt/sources.list", "");
    lab.restart();
    log_in(&browser, &url, &password);
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn with_a_name_the_terminal_is_up_before_its_certificate_and_then_gets_one() {
    // This script's apt-get would fail if the terminal's ran at the same time.
    let script = "set -e\napt-get update\napt-get install -y --reinstall ttyd";
    let mut lab = Lab::new(
        "acme",
        scene()
            .with_dns(Version::V2)
            .with(json!({"bootScript": script})),
    );
    lab.machine(USER)
        .write("etc/apt/sources.list", &archive::start(0));
    let mut acme = Acme::for_machine(&lab.trainer.home.clone(), lab.machine(USER));
    lab.publish_name(USER);
    lab.boot();
    assert_eq!(lab.on(USER, "cloud-init status"), "status: done\n");

    let browser = Browser::start(&lab.trainer.home);
    let [url, password] = read_card(&mut lab, &browser);
    assert_eq!(url, "https://spare-1.lab.example.org");
    log_in(&browser, &url, &password);

    wait_for_page("the certificate is pebble's", &url, &acme.start());
    // The session has outlasted the change.
    browser.type_line("echo still $((40 + 3))");
    browser.wait_for_text("still 43");
}
