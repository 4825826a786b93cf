//! From an empty cluster to running boxes.

use std::time::Duration;

use serde_json::json;
use testkit::programs::in_repository;

use super::{assert_contains, problem};
use crate::class::{Site, user};
use crate::plane::api::{condition, is_true, text};

pub fn the_example_becomes_ready_and_then_causes_no_writes(site: Site) {
    let example = in_repository("examples/upboxset/xr.yaml");
    site.create_network("lab-network");
    site.plane.kubectl(&[
        "apply",
        "--server-side",
        "--filename",
        example.to_str().unwrap(),
    ]);
    let class = site.class("class");
    let status = class.wait_until_ready(5);
    assert_eq!(class.all_managed().len(), 25);

    let set = row(site, "upboxset", "class");
    assert_eq!(
        set.iter().filter(|cell| *cell == "5").count(),
        3,
        "total, ready and running: {set:?}"
    );
    for user in (1..=5).map(user) {
        let address = class.machine(&user).address.unwrap().to_string();
        assert_eq!(
            status["boxes"][&user]["ssh"],
            format!("ssh ubuntu@{address}")
        );
        let upbox = row(site, "upbox", &format!("acme-training-{user}"));
        assert!(
            upbox.contains(&address) && upbox.contains(&"Running".into()),
            "{upbox:?}"
        );
    }

    // A settled XR is next reconciled in ten minutes, so this asks for one more reconcile of each.
    let boxes = "--selector=crossplane.io/composite=class";
    (site.plane).kubectl(&["annotate", "upboxes", boxes, "touched=once"]);
    (site.plane).kubectl(&["annotate", "upboxset", class.name, "touched=once"]);
    class.wait_until_quiet_for(Duration::from_secs(30));
}

/// The cells that `kubectl get` prints for one object.
fn row(site: Site, kind: &str, name: &str) -> Vec<String> {
    let row = site.plane.kubectl(&["get", kind, name, "--no-headers"]);
    row.split_whitespace().map(String::from).collect()
}

pub fn a_class_waits_for_its_network_and_goes_on_by_itself(site: Site) {
    let class = site.class("early");
    class.apply(2, json!({}));
    let status = class.wait_for("both users wait for the network", |status| {
        (1..=2).all(|number| status["boxes"][user(number)]["problem"] == "NetworkNotFound")
    });
    assert_contains(problem(&status, "NetworkNotFound").unwrap(), "early");
    assert_eq!(status["boxes"]["user-01"]["phase"], "Waiting");
    assert!(!is_true(&status, "Ready"));
    let waiting = class.upbox("user-01")["status"].take();
    assert_eq!(
        condition(&waiting, "NetworkFound")["reason"],
        "NetworkNotFound"
    );
    assert!(!is_true(&waiting, "Ready"));
    assert!(class.all_managed().is_empty());

    site.create_network("early");
    let status = class.wait_until_ready(2);
    assert_eq!(problem(&status, "NetworkNotFound"), None);
}

pub fn a_refused_instance_is_explained_on_the_set(site: Site) {
    let class = site.class("refused");
    site.create_network("refused");
    class.apply(
        2,
        json!({"users": {"user-02": {"amiId": "ami-0000000000000dead"}}}),
    );
    // Crossplane writes conditions after the rest of a status, so the wait is for one of them.
    let status = class.wait_for("user-01 runs, and the set says why not both", |status| {
        let message = text(&condition(status, "CloudAccepted")["message"]);
        message.contains("InvalidAMIID.NotFound") && status["ready"] == 1
    });
    assert_eq!(status["boxes"]["user-02"]["problem"], "CloudError");
    assert!(!is_true(&status, "Ready") && !is_true(&status, "CloudAccepted"));
    let message = text(&condition(&status, "CloudAccepted")["message"]);
    assert_contains(message, "ami-0000000000000dead");
    assert!(
        !message.contains("RequestID"),
        "it would change with each attempt: {message}"
    );

    class.edit(json!({"users": {"user-02": {"amiId": null}}}));
    let status = class.wait_until_ready(2);
    assert!(is_true(&status, "CloudAccepted"), "{status:#}");
}
