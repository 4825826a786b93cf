//! Whom port 443 keeps out. These are steps of the editor's test, whose boxes take long to set up.

use std::io::Write;
use std::net::TcpListener;
use std::thread;

use pretty_assertions::assert_eq;
use testkit::boot::{Machine, network, wait_for};
use testkit::programs::run;
use testkit::provider::text;

use crate::rig::Lab;
use crate::rig::browser::Browser;

const UPGRADE: &str = "-H 'Connection: Upgrade' -H 'Upgrade: websocket' -H 'Sec-WebSocket-Version: 13' \
    -H 'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==' -H 'Sec-WebSocket-Protocol: tty'";

/// Each with curl's options, and the status that the attendee gets.
const SERVED: [(&str, &str, &str); 10] = [
    ("/", "", "200"),
    ("/terminal/", "", "200"),
    ("/terminal/tty/", "", "200"),
    ("/terminal/tty/ws", UPGRADE, "101"),
    ("/editor/healthz", "", "200"),
    ("/editor/_static/package.json", "", "200"),
    ("/editor/?reconnectionToken=a", UPGRADE, "101"),
    ("/proxy/8080/", "", "200"),
    ("/proxy/8080", "", "307"),
    ("/absproxy/8080/", "", "200"),
];

/// The status of each of `SERVED`, with these options.
fn statuses(lab: &mut Lab, user: &str, options: &str) -> Vec<String> {
    let url = lab.status(user, "url");
    let curl = |(path, own, _)| {
        format!(
            "curl -skm 2 -o /dev/null -w '%{{http_code}}\\n' {own} {options} '{url}{path}' || true\n"
        )
    };
    let output = run(&mut lab.trainer.shell(&SERVED.map(curl).concat()));
    output.lines().map(Into::into).collect()
}

/// The cookie that `password` gets, if any.
fn log_in(lab: &mut Lab, user: &str, password: &str) -> Option<String> {
    let url = lab.status(user, "url");
    let curl =
        format!("echo \"password=$PASSWORD\" | curl -sSki --data-binary @- {url}/upbox-login");
    let head = run(lab.trainer.shell(&curl).env("PASSWORD", password));
    let header = |name| head.lines().find_map(|it| it.strip_prefix(name));
    let cookie = header("Set-Cookie: ");
    assert_eq!(
        header("Location: "),
        Some(cookie.map_or("/#wrong", |_| "/"))
    );
    cookie.map(|it| it.split(';').next().unwrap().into())
}

pub fn nothing_is_served_to_anyone_else(lab: &mut Lab, user: &str, neighbour: &str) {
    let [own, other] = [user, neighbour].map(|it| lab.printed(it, "password"));
    let session = format!("-b {}", log_in(lab, user, &own).unwrap());
    assert_eq!(statuses(lab, user, &session), SERVED.map(|it| it.2));

    let user_data = lab.machine(user).read(Machine::USER_DATA);
    let value = |name| {
        user_data
            .lines()
            .find_map(|it| it.strip_prefix(name))
            .unwrap()
    };
    let hash = value("password_hash=").trim_matches('\'');
    let stamp = value("# upbox ").split(' ').nth(2).unwrap();
    for wrong in ["", "wrong", &other, hash, stamp, &format!("$(echo {own})")] {
        assert_eq!(log_in(lab, user, wrong), None, "{wrong}");
    }
    let sibling = "-H 'Origin: https://user-02.lab.example.org'";

    let checksum = value("editor_amd64=");
    let cookies = [
        "",
        ".",
        "*",
        "../login.sock",
        "../../../../etc/passwd",
        hash,
        checksum,
    ];
    let cookies = cookies.map(|it| format!("-b '__Host-upbox={it}; code-server-session={it}'"));
    let others = [
        String::new(),
        format!("-u ubuntu:{other}"),
        format!("-b {}", log_in(lab, neighbour, &other).unwrap()),
        format!("{session} {sibling}"),
        format!("{session} -H 'Origin: null'"),
        format!("{session} -H 'Origin: {}:8443'", lab.status(user, "url")),
        format!("{session} -H 'Sec-Fetch-Site: same-site'"),
        format!("{session} -H 'Sec-Fetch-Site: cross-site'"),
    ];
    for options in cookies.iter().chain(&others) {
        assert_eq!(
            statuses(lab, user, options),
            ["401"; SERVED.len()],
            "{options}"
        );
    }

    // Nor can another account on the box go round Caddy.
    let as_nobody = "for it in caddy/ttyd.sock caddy/login.sock ubuntu/editor.sock; do \
        sudo test -S /run/upbox/$it && sudo -u nobody curl -sm 2 --unix-socket /run/upbox/$it http://localhost/; echo $?; done; \
        ss -Hltn | awk '{ print $4 }' | sed 's/.*://' | sort -u";
    assert_eq!(lab.on(user, as_nobody), "7\n7\n7\n22\n443\n8080\n");
}

pub fn another_site_cannot_use_the_session(browser: &Browser, url: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let other_site = format!("http://{}/", listener.local_addr().unwrap());
    let page = format!("HTTP/1.0 200 OK\r\n\r\n<html><a href='{url}/proxy/8080/'>Go</a>");
    thread::spawn(move || {
        for mut it in listener.incoming().flatten() {
            network::read_request(&it);
            _ = it.write_all(page.as_bytes());
        }
    });
    let socket = format!(
        "return new Promise(say => {{ const it = new WebSocket('{}/terminal/tty/ws', 'tty'); \
         it.onopen = () => say('open'); it.onerror = () => say('refused') }})",
        url.replace("https", "wss")
    );
    assert_eq!(browser.evaluate(&socket), "open");
    browser.open(&other_site);
    assert_eq!(browser.evaluate(&socket), "refused");
    browser.click_on("//a");
    browser.wait_for_text("The password on your card");
}

/// Returns the new password.
pub fn a_new_password_ends_every_session(lab: &mut Lab, user: &str, browser: &Browser) -> String {
    let (old, url) = (lab.printed(user, "password"), lab.status(user, "url"));
    browser.open(&url);
    browser.wait_for_text("Your own app");
    browser
        .evaluate("window.socket = new WebSocket(`wss://${location.host}/terminal/tty/ws`, 'tty')");
    let state = || {
        browser.evaluate("return ['connecting', 'open', 'closing', 'closed'][socket.readyState]")
    };
    wait_for("it is open", state, |it| text(it) == "open");

    let output = lab.with_cluster(&format!("function-upbox password class {user}"));
    assert!(output.status.success(), "{output:?}");
    wait_for("it is cut", state, |it| text(it) == "closed");
    let new = lab.printed(user, "password");
    // An attendee who follows a link gets there after the login.
    browser.log_in(&format!("{url}/proxy/8080/"), &old);
    browser.wait_for_text("That is not the password");
    browser.log_in(&format!("{url}/proxy/8080/"), &new);
    browser.wait_for_text("Welcome to");
    new
}
