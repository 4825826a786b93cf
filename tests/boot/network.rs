//! The rig's own bridge.

use serde_json::Value;
use testkit::boot::network::{ip, plug_in, set_up, unplug};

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
