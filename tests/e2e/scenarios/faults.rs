//! What goes wrong around a running class.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use testkit::programs::{Process, function_binary};

use crate::class::{Class, NETWORK_LABEL, Site, public_key, user};
use crate::plane::api::{condition, is_true};
use crate::plane::install::FUNCTION_PORT;

/// An open breaker lets one event through every 30 s, so no two edits in a row are this quick by luck.
const WITHIN_SECONDS: Duration = Duration::from_secs(20);

pub fn losing_the_network_label_or_a_key_deletes_nothing(site: Site) {
    let class = site.running_class("damaged", 2);
    let before = class.inventory();
    let machine = class.machine("user-01");

    let unlabel = json!({"metadata": {"labels": {NETWORK_LABEL: null}}});
    site.plane
        .api
        .merge(&site.vpc_path("damaged"), &unlabel)
        .unwrap();
    class.edit(json!({"tags": {"round": "unlabelled"}}));
    wait_for_round(&class, "unlabelled");
    assert_eq!(class.inventory(), before);

    let cut_off = &public_key("user-01")[..50];
    class.edit(json!({"users": {"user-01": {"publicKey": cut_off}}, "tags": {"round": "bad-key"}}));
    let status = class.wait_for("the set names the bad key", |status| {
        !is_true(status, "Valid")
    });
    assert_eq!(status["boxes"]["user-01"]["problem"], "TruncatedKey");
    wait_for_round(&class, "bad-key");
    assert_eq!(class.inventory(), before);
    assert_eq!(class.machine("user-01").address, machine.address);
}

/// Runs alone, as every class needs the function.
pub fn killing_the_function_deletes_nothing(site: Site, function: Process) {
    let class = site.running_class("outage", 2);
    let before = class.inventory();
    let machine = class.machine("user-01");

    drop(function);
    class.edit(json!({"tags": {"round": "outage"}}));
    thread::sleep(Duration::from_secs(8));
    assert_eq!(class.machine("user-01"), machine);
    assert_eq!(class.inventory(), before);

    let _function = site.plane.start_function(&function_binary(), FUNCTION_PORT);
    wait_for_round(&class, "outage");
    assert_eq!(class.inventory(), before);
    assert_eq!(class.machine("user-01").address, machine.address);
}

/// A tag that reaches both instances proves that each box was composed again after the damage.
#[track_caller]
fn wait_for_round(class: &Class, round: &str) {
    let tag = |number| class.machine(&user(number)).settings["tags"]["round"].take();
    let tags = || (1..=2).map(tag).collect();
    class.site.plane.wait_for("the tag arrives", tags, |tags| {
        *tags == json!([round, round])
    });
}

pub fn roster_edits_pass_an_open_circuit_breaker(site: Site) {
    let class = site.class("busy");
    let breaker_is_open = |status: &Value| condition(status, "Responsive")["status"] == "False";
    class.apply(1, json!({}));
    // A class opens its breaker as it starts, but only if its boxes change quickly enough.
    let mut serial = 0;
    let status_after_a_burst = || {
        for _ in 0..20 {
            serial += 1;
            let touch = json!({"metadata": {"annotations": {"touched": serial.to_string()}}});
            site.plane.api.merge(&class.path(), &touch).unwrap();
        }
        class.status()
    };
    site.plane
        .wait_for("the breaker opens", status_after_a_burst, breaker_is_open);
    site.create_network("busy");
    assert!(breaker_is_open(&class.wait_until_ready(1)));

    for size in 2..=4 {
        let walk_in = user(size);
        class.add_user(&walk_in);
        let upbox = || class.upbox(&walk_in);
        site.plane.wait_within(
            WITHIN_SECONDS,
            "the walk-in has a box",
            upbox,
            Value::is_object,
        );
        assert!(breaker_is_open(&class.wait_until_ready(size)));
    }
}
