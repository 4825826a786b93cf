//! Stopping, expiry and reset.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::proto::Severity;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{LiveBox, OTHER_AMI, OTHER_KEY, Scene, UPSTREAM_KEYS, vpc};
use testkit::provider::Call::*;

fn state_key(live: &LiveBox) -> String {
    format!(
        "state-{}",
        live.scene.observed["instance"]["status"]["atProvider"]["id"]
            .as_str()
            .unwrap()
    )
}

fn expiring(action: &str, minutes: i64) -> LiveBox {
    let scene = Scene::upbox().keeping_nothing();
    let expiry = json!({"expiresAt": scene.after(minutes).to_string(), "onExpiry": action});
    LiveBox::running(scene.with(expiry))
}

#[test]
fn stopping_moves_the_address_first_and_only_then_stops() {
    let mut live = LiveBox::running(Scene::upbox());
    live.scene.edit(json!({"running": false}));
    let answer = live.reconcile();
    assert_eq!(answer.keys(), UPSTREAM_KEYS);
    assert_eq!(
        answer
            .for_provider("instance")
            .get("associatePublicIpAddress"),
        None
    );
    assert_eq!(
        answer.resources["instance"]["spec"]["initProvider"],
        json!({"associatePublicIpAddress": true})
    );
    assert_eq!(
        (&answer.status["phase"], answer.is_ready()),
        (&json!("Stopping"), false)
    );

    assert_eq!(
        live.reconcile().for_provider(&state_key(&live))["state"],
        "stopped"
    );

    // The Instance's own status lags by a poll.
    live.provide(|key| key.starts_with("state-"));
    let answer = live.reconcile();
    assert_eq!(
        (answer.condition("Active"), answer.is_ready()),
        (("False", "Stopped"), true)
    );
    assert_eq!(
        (&answer.status["publicIp"], answer.status.get("ssh")),
        (&json!(""), None)
    );
    assert_eq!(
        answer.resources["instance"]["metadata"]["annotations"]["upbox.aws.platform.upbound.io/power"],
        "stopped"
    );
}

#[test]
fn taking_running_out_starts_the_same_instance_at_a_new_address() {
    let mut live = LiveBox::running(Scene::upbox());
    live.edit(json!({"running": false}));
    live.scene.edit(json!({"running": null}));
    assert!(!live.reconcile().is_ready());
    let answer = live.settle();
    assert_eq!(answer.for_provider(&state_key(&live))["state"], "running");
    assert_eq!(
        (&answer.status["publicIp"], answer.is_ready()),
        (&json!("203.0.113.2"), true)
    );
    assert_eq!(live.take_calls(), [Stop, Start]);
}

#[test]
fn an_instance_that_was_replaced_outside_gets_a_state_of_its_own() {
    let mut live = LiveBox::running(Scene::upbox());
    live.edit(json!({"running": false}));
    let old = state_key(&live);
    live.set_state("terminated");
    live.scene.observed.remove("instance");
    assert!(live.reconcile().resources.contains_key(&old));

    let answer = live.settle();
    assert!(
        !answer.resources.contains_key(&old) && answer.resources.contains_key(&state_key(&live))
    );
    assert_eq!(answer.status["phase"], "Stopped");
}

#[test]
fn expiry_changes_nothing_until_due_and_warns_in_the_last_hour() {
    let mut live = expiring("Delete", 90);
    let answer = live.reconcile();
    assert_eq!(
        answer.resources,
        Scene::upbox().keeping_nothing().call().resources
    );
    assert_eq!(answer.condition("Active"), ("True", "Running"));

    live.scene.now = live.scene.after(30);
    assert_eq!(
        live.reconcile().events(),
        [(Severity::Warning, "ExpiringSoon")]
    );

    live.scene.now = live.scene.after(60) - jiff::SignedDuration::from_secs(20);
    let answer = live.reconcile();
    assert_eq!(
        (answer.condition("Active"), answer.events(), answer.ttl()),
        (("True", "ExpiringSoon"), vec![], Some(20))
    );
    assert_eq!(live.take_calls(), []);
}

#[test]
fn expiry_stops_by_default_and_extending_it_starts_the_box() {
    let mut live = expiring("", 10);
    live.scene.now = live.scene.after(10);
    let answer = live.settle();
    assert_eq!(
        (answer.condition("Active"), answer.is_ready(), answer.ttl()),
        (("False", "Expired"), true, Some(600))
    );
    assert_eq!(
        live.edit(json!({"expiresAt": "2031-01-01T00:00:00+01:00"}))
            .status["phase"],
        "Running"
    );
    assert_eq!(live.take_calls(), [Stop, Start]);
}

#[test]
fn expiry_with_delete_keeps_only_what_costs_nothing() {
    let mut live = expiring("Delete", 10);
    live.edit(json!({"running": false}));
    live.scene.now = live.scene.after(10);
    let answer = live.settle();
    assert_eq!(answer.keys(), ["key", "sg", "sgr-outbound-all", "sgr-ssh"]);
    assert_eq!(
        (
            &answer.status["phase"],
            &answer.status["instanceId"],
            answer.is_ready()
        ),
        (&json!("Expired"), &json!(""), true)
    );
    assert_eq!(
        live.edit(json!({"expiresAt": null, "running": null}))
            .keys(),
        UPSTREAM_KEYS
    );
}

#[test]
fn a_time_that_could_be_misread_is_refused_and_deletes_nothing() {
    let running = expiring("Delete", 10);
    for time in [
        "2030-01-01T08:30:00",
        "2030-01-01",
        "01/02/2030 10:00Z",
        "2030-1-1T08:30:00Z",
        "20300101T083000Z",
        "2030-02-30T10:00:00Z",
        "2030-01-01T08:30:00 CET",
        "tomorrow",
        "2029-01-01T18:00:00Z",
    ] {
        let mut live = running.clone();
        let answer = live.edit(json!({"expiresAt": time}));
        assert_eq!(answer.faults(), [(InvalidExpiry, "expiresAt")], "{time}");
        assert_eq!(live.take_calls(), []);
    }
}

#[test]
fn a_reset_builds_a_new_generation_with_everything_that_was_held() {
    let mut live = LiveBox::running(Scene::upbox().keeping_nothing());
    live.scene.cluster.push(vpc("other-network", "us-east-1"));
    live.edit(json!({"amiId": OTHER_AMI, "publicKey": OTHER_KEY, "networkId": "other-network"}));
    let answer = live.edit(json!({"resetCount": 3}));

    assert_eq!(
        answer.keys(),
        [
            "instance-r3",
            "key-r3",
            "sg-r3",
            "sgr-outbound-all-r3",
            "sgr-ssh-r3"
        ]
    );
    assert_eq!(
        (answer.faults(), answer.is_ready(), &answer.status["id"]),
        (vec![], true, &json!("upbox-acme-solo"))
    );
    let instance = answer.for_provider("instance-r3");
    assert_eq!(
        [&instance["ami"], &instance["region"], &instance["keyName"]],
        [OTHER_AMI, "us-east-1", "upbox-acme-solo-r3"]
    );
    assert_eq!(answer.for_provider("key-r3")["publicKey"], OTHER_KEY);
    assert_eq!(answer.for_provider("sg-r3")["name"], "upbox-acme-solo-r3");
    assert_eq!(live.take_calls(), [Terminate, Launch]);
}

#[test]
fn the_old_generation_stays_until_the_whole_new_one_can_be_composed() {
    for obstacle in [
        json!({"networkId": "missing"}),
        json!({"publicKey": "hello"}),
        json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}),
    ] {
        let mut live = LiveBox::running(Scene::upbox());
        live.scene.edit(json!({"resetCount": 1}));
        assert_eq!(
            live.scene.run(live.scene.request()).keys(),
            UPSTREAM_KEYS,
            "while it asks for the VPC"
        );
        let answer = live.edit(obstacle.clone());
        assert_eq!(
            (answer.keys(), answer.fatal()),
            (UPSTREAM_KEYS.to_vec(), None),
            "{obstacle}"
        );
        assert!(
            answer.faults().contains(&(EditPostponed, "resetCount")),
            "{obstacle}"
        );
    }
}

#[test]
fn a_lower_reset_count_is_only_reported() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"resetCount": 2})));
    for count in [json!(1), json!(null)] {
        assert_eq!(
            live.edit(json!({"resetCount": count})).faults(),
            [(ResetRequired, "resetCount")]
        );
    }
    assert_eq!(live.edit(json!({"resetCount": 2})).faults(), []);
    assert_eq!(live.take_calls(), []);
}

#[test]
fn a_box_that_was_powered_off_by_hand_stays_off_until_running_is_true() {
    let mut live = LiveBox::running(Scene::upbox());
    let refusal = r#"requires replacing it: cannot change the value of the argument "associate_public_ip_address" from "false" to "true""#;
    live.tamper(
        "instance",
        json!({"status": {
            "atProvider": {"instanceState": "stopped", "publicIp": ""},
            "conditions": [{"type": "Synced", "status": "False", "message": refusal}],
        }}),
    );
    let answer = live.reconcile();
    assert_eq!(
        (answer.keys(), answer.faults()),
        (UPSTREAM_KEYS.to_vec(), vec![(CloudError, "running")])
    );

    live.scene.edit(json!({"running": true}));
    live.reconcile();
    assert_eq!(
        live.reconcile().for_provider(&state_key(&live))["state"],
        "running"
    );
}

#[test]
fn a_deleted_box_is_not_built_again_only_to_be_stopped() {
    let mut live = expiring("Delete", 10);
    live.scene.now = live.scene.after(10);
    let deleted = live.settle();
    assert_eq!(
        live.edit(json!({"onExpiry": null})).response,
        deleted.response
    );
    assert_eq!(
        live.edit(json!({"size": "huge"})).condition("Active"),
        ("False", "Expired")
    );
}

#[test]
fn a_settled_box_polls_sooner_while_its_breaker_is_open() {
    let mut scene = LiveBox::running(Scene::upbox()).scene;
    scene.xr["status"]["conditions"] = json!([{"type": "Responsive", "status": "False"}]);
    assert_eq!(scene.call().ttl(), Some(15));
}
