//! The editor, and the attendee's own app behind it.

use std::thread;
use std::time::{Duration, Instant};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::boot::wait_for;
use testkit::crossplane::Scene;

use crate::login_page;
use crate::rig::Lab;
use crate::rig::attendee::PROMPT;
use crate::rig::browser::{Brand, Browser, CTRL};

const USER: &str = "spare-1";
/// Its user data is as the function wrote it, so the mirror's file is not the pinned one.
const NEIGHBOUR: &str = "spare-2";

/// It asks for its stylesheet at the root, as most apps do, and shows the cookies that it gets.
const APP: &str = r#"import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GREETING = "Hello"

class App(BaseHTTPRequestHandler):
    def do_GET(self):
        kind, text = "css", "h1 { color: green }"
        if self.path == "/":
            kind, text = "html", f"""<link rel=stylesheet href=/style.css>
                <h1>{GREETING} {os.environ["WORKSHOP"]}</h1>[{self.headers.get("Cookie", "")}]"""
        self.send_response(200)
        self.send_header("Content-Type", f"text/{kind}")
        self.end_headers()
        self.wfile.write(text.encode())

ThreadingHTTPServer(("localhost", 8080), App).serve_forever()
"#;

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn the_card_leads_to_an_editor_and_to_the_attendees_own_app() {
    let script = format!(
        "until [ -S /run/upbox/ubuntu/editor.sock ]; do sleep 1; done; groupadd -U ubuntu docker\nrunuser -u ubuntu tee /home/ubuntu/app.py << 'END'\n{APP}END"
    );
    let parameters = json!({"spares": 2, "env": {"WORKSHOP": "Crossplane in a day"}, "users": {USER: {"bootScript": script}}});
    let scene = Scene::set(0).with_password().with(parameters);
    let mut lab = Lab::with_editor("editor", scene, &[USER]);
    lab.boot();
    check_tells_a_refused_download_from_a_slow_one(&mut lab);

    let browser = Browser::start(Brand::Chromium, &lab.trainer.home);
    let [url, password] = browser.read_card(&mut lab);
    browser.log_in(&url, &lab.printed(NEIGHBOUR, "password"));
    browser.wait_for_text("That is not the password of this box.");
    browser.screenshot("login.png");
    browser.log_in(&url, &format!(" {password} "));
    browser.wait_for_text("Your own app");
    browser.screenshot("home.png");
    a_file_is_edited_and_run(&mut lab, &browser);

    // The job has outlasted the editor's tab.
    browser.open(&url);
    browser.move_to_new_tab(|| browser.click_on("//button[.='Open']"));
    assert_eq!(
        browser.wait_for_text("Welcome to"),
        "Welcome to Crossplane in a day\n[]"
    );
    let colour = "return getComputedStyle(document.querySelector('h1')).color";
    assert_eq!(browser.evaluate(colour), "rgb(0, 128, 0)");
    browser.open(&url);
    browser.open_in_editor("app.py");
    browser.open_editors_terminal();
    browser.wait_for_text("GET /style.css");

    browser.open(&url);
    browser.move_to_new_tab(|| browser.click_on("//a[.='Terminal']"));
    browser.wait_in_terminal(PROMPT);
    login_page::nothing_is_served_to_anyone_else(&mut lab, USER, NEIGHBOUR);
    login_page::another_site_cannot_use_the_session(&browser, &url);
    let password = login_page::a_new_password_ends_every_session(&mut lab, USER, &browser);

    lab.restart();
    let [url, _] = browser.read_card(&mut lab);
    browser.log_in(&url, &password);
    browser.open_in_editor("app.py");
    browser.wait_for_text("Welcome to");
    // An editor that cannot be installed does not hold up the boot.
    assert_eq!(
        lab.on(NEIGHBOUR, "systemctl is-active multi-user.target"),
        "active\n"
    );
    let downloads = "sudo journalctl -b -u upbox-editor | grep -c Downloading || true";
    assert_eq!(lab.on(USER, downloads), "0\n");
}

fn check_tells_a_refused_download_from_a_slow_one(lab: &mut Lab) {
    let output = lab.with_cluster("function-upbox check class --wait -o json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let states = |box_: &Value| json!([box_["terminal"], box_["editor"], box_["passed"]]);
    assert_eq!(
        [0, 1].map(|it| states(&report["boxes"][it])),
        [json!(["up", "up", true]), json!(["up", "down", false])],
        "{report:#}"
    );
    let log = report["boxes"][1]["failures"][0]["log"].to_string();
    assert!(log.contains("is refused, as its SHA-256 is not"), "{log}");
    assert_eq!(lab.on(NEIGHBOUR, "ls /opt | grep editor || true"), "");
    let log = lab.on(USER, "sudo journalctl -u upbox-editor");
    assert!(log.contains("Operation too slow"), "{log}");
}

fn a_file_is_edited_and_run(lab: &mut Lab, browser: &Browser) {
    browser.open_in_editor("app.py");
    browser.click_on(r#"//span[.='"Hello"']"#);
    browser.press_together(&[CTRL, 'd']);
    browser.type_text("Welcome to");
    browser.press_together(&[CTRL, 's']);
    let look = || lab.machine(USER).read("home/ubuntu/app.py");
    wait_for("it is saved", look, |it| {
        *it == APP.replace("Hello", "Welcome to")
    });

    browser.open_editors_terminal();
    browser.wait_for_text(PROMPT);
    browser.type_line("groups; python3 app.py");
    browser.wait_for_text("docker");
    let shown = wait_until_the_port_is_announced(browser);
    assert!(
        !shown.contains("Error") && !shown.contains("CHAT"),
        "{shown}"
    );
    // Extensions, and so debuggers and tasks, have the variables too.
    let variables =
        "tr '\\0' '\\n' < /proc/$(pgrep -of 'type=[e]xtensionHost')/environ | grep WORKSHOP";
    assert_eq!(lab.on(USER, variables), "WORKSHOP=Crossplane in a day\n");
    browser.screenshot("editor.png");
    browser.move_to_new_tab(|| browser.click_on("//a[.='Open in Browser']"));
    browser.wait_for_text("Welcome to Crossplane");
}

/// VS Code says nothing of a port that was open at its first scan, which comes late on a busy machine.
/// So the app is stopped for a few scans and started again. Returns all that the page shows.
fn wait_until_the_port_is_announced(browser: &Browser) -> String {
    let mut started = Instant::now();
    let is_announced = |shown: &String| shown.contains("port 8080");
    let look = || {
        let shown = browser.wait_for_text("");
        if !is_announced(&shown) && started.elapsed() > Duration::from_secs(30) {
            browser.press_together(&[CTRL, 'c']);
            thread::sleep(Duration::from_secs(10));
            browser.type_line("clear; python3 app.py");
            started = Instant::now();
        }
        shown
    };
    wait_for("the editor announces the port", look, is_announced)
}
