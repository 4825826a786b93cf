//! The rig's own bridge.

use std::io::Write;
use std::net::TcpListener;
use std::{thread, time::Duration};

use serde_json::Value;
use testkit::boot::network::{GATEWAY, ip, plug_in, read_request, set_up, unplug};
use testkit::programs::{empty_folder, in_target};

use crate::rig::browser::{Brand, Browser};

#[test]
#[ignore = "needs a network of its own: run scripts/boot"]
fn the_gateway_keeps_its_mac_address_while_boxes_come_and_go() {
    set_up();
    let mac = || {
        let links: Value = serde_json::from_str(&ip("-json link show lab")).unwrap();
        links[0]["address"].as_str().unwrap().to_owned()
    };
    let before = mac();
    plug_in("passing", "203.0.113.253");
    ip("link set port-passing address 00:00:00:00:00:01");
    let with_the_lowest_port = mac();
    unplug("passing");
    assert_eq!([&with_the_lowest_port, &mac()], [&before; 2]);
}

#[test]
#[ignore = "needs a network of its own: run scripts/boot"]
fn a_browsers_requests_outlast_another_tests_box() {
    // Chromium opens six connections to a server, so the last of these has to wait for one.
    const REQUESTS: usize = 7;
    const ANSWER: &[u8] = b"HTTP/1.0 200 OK\r\nAccess-Control-Allow-Origin: *\r\n\r\n";
    set_up();
    let server = TcpListener::bind((GATEWAY, 0)).unwrap();
    let address = server.local_addr().unwrap();
    let browser = Browser::start(Brand::Chromium, &empty_folder(in_target("network-browser")));
    browser.evaluate(&format!(
        "Promise.all(Array.from({{length: {REQUESTS}}}, (_, it) => fetch(`http://{address}/${{it}}`)))
            .then(() => 'well', String).then(it => document.title = `ended: ${{it}}`)"
    ));

    plug_in("neighbour", "203.0.113.252");
    // Linux gives a new interface an IPv6 address within two seconds.
    thread::sleep(Duration::from_secs(3));
    unplug("neighbour");

    thread::spawn(move || {
        for mut connection in server.incoming().flatten().take(REQUESTS) {
            read_request(&connection);
            _ = connection.write_all(ANSWER);
        }
    });
    let title = browser.wait_until("return document.title", "ended");
    assert_eq!(title, "ended: well");
}
