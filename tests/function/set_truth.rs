//! What a set says of its boxes is true, and its remedies are safe to follow.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, LiveBox, Scene, patch, public_key};
use testkit::provider::Version;

fn change_box(class: &mut Class, user: &str, change: Value) {
    patch(&mut class.box_of(user).scene.xr, change);
}

#[test]
fn a_count_that_was_taken_out_is_asked_for_in_the_users_own_entry() {
    let own = |count: Value| json!({"users": {"user-02": {"resetCount": count}}});
    let mut class = Class::running(
        Scene::set(2)
            .with(json!({"resetCount": 2}))
            .with(own(json!(1))),
    );
    let before = class.disks();
    let answer = class.edit(own(Value::Null));
    assert_eq!(
        answer.faults(),
        [(ResetRequired, "users.user-02.resetCount")]
    );
    assert!(
        answer.problems[0]
            .message
            .contains("set it to 1 to keep the box")
    );
    assert!(!answer.said().contains("spec.parameters.resetCount"));
    assert_eq!(class.edit(own(json!(1))).faults(), []);
    assert_eq!(class.disks(), before);
}

#[test]
fn a_held_edit_names_no_path_of_the_box() {
    let mut class = Class::running(Scene::set(1));
    let answer = class.edit(json!({"users": {"user-01": {"encryptDisk": true}}}));
    let message = &answer.problems[0].message;
    assert!(
        message.starts_with("encryptDisk: ") && message.contains("in the user's own entry"),
        "{message}"
    );
}

#[test]
fn an_entry_that_is_left_empty_changes_nothing_on_the_box() {
    let own = json!({"size": "large", "allowedCidrs": ["192.0.2.0/24"], "resetCount": 1, "keepFor": "1h"});
    for scene in Scene::set(2)
        .with(json!({"users": {"user-02": own}}))
        .in_both_apis()
    {
        for entry in [Value::Null, json!({})] {
            let mut class = Class::running(scene.clone());
            let before = class.settle().resources;
            class.scene.xr["spec"]["parameters"]["users"]["user-02"] = entry;
            let answer = class.settle();
            assert_eq!(answer.faults(), [(MissingField, "users.user-02.publicKey")]);
            assert_eq!(answer.resources, before);
        }
    }
}

#[test]
fn a_set_is_not_ready_on_what_its_boxes_said_before_a_reset_or_a_stop() {
    for edit in [json!({"resetCount": 1}), json!({"running": false})] {
        let mut class = Class::running(Scene::set(2));
        class.scene.edit(edit);
        let answer = class.reconcile();
        assert_eq!(
            (answer.is_ready(), &answer.status["ready"]),
            (false, &json!(0))
        );
        assert!(class.settle().is_ready());
    }
}

#[test]
fn a_set_is_not_ready_until_each_box_has_answered_for_its_present_generation() {
    let ready_at = |generation: u8| {
        let ready = json!({"type": "Ready", "status": "True", "observedGeneration": generation});
        json!({"metadata": {"generation": 2}, "status": {"conditions": [ready]}})
    };
    let mut class = Class::running(Scene::set(2));
    patch(&mut class.scene.xr, ready_at(1));
    class
        .scene
        .edit(json!({"users": {"user-02": {"size": "large"}}}));
    assert_eq!(class.reconcile().status["ready"], 1);

    for (answered, ready) in [(1, 1), (2, 2)] {
        change_box(&mut class, "user-02", ready_at(answered));
        assert_eq!(class.reconcile().status["ready"], ready);
    }
}

#[test]
fn a_set_is_not_ready_while_a_reset_waits() {
    let missing = json!({"envSecretRef": {"name": "missing", "namespace": "labs"}});
    for obstacle in [json!({"size": "huge"}), missing] {
        let mut class = Class::running(Scene::set(1));
        class.scene.edit(obstacle);
        assert!(!class.edit(json!({"resetCount": 1})).is_ready());
    }
}

#[test]
fn ready_is_said_only_of_the_version_that_was_read() {
    let version = |answer: Answer| {
        let composite = answer.response.desired?.composite?.resource?;
        Some(composite.to_json().ok()?.get("metadata")?.clone())
    };
    let read = json!({"resourceVersion": "41"});
    let mut class = Class::running(Scene::set(1));
    let mut upbox = class.box_of("user-01").scene.clone();
    for scene in [&mut class.scene, &mut upbox] {
        patch(&mut scene.xr, json!({"metadata": read}));
        assert_eq!(version(scene.call()).as_ref(), Some(&read));
        scene.edit(json!({"running": false}));
        assert_eq!(version(scene.call()), None);
    }
}

#[test]
fn a_box_name_that_another_set_has_is_a_conflict_that_names_it() {
    let first = Class::running(Scene::set(1));
    let mut second = Scene::set(2);
    patch(
        &mut second.xr,
        json!({"metadata": {"name": "second", "uid": "another-uid"}}),
    );
    second.cluster.extend(first.scene.observed.into_values());
    // Crossplane does not show a set the box that it could not apply.
    let asked = second.call();
    second.record(&asked);
    let answer = second.call();
    assert_eq!(answer.faults(), [(NameConflict, "users.user-01")]);
    assert!(
        answer.problems[0]
            .message
            .contains("taken by the UpboxSet class;")
    );
    assert_eq!(answer.status["boxes"]["user-01"]["phase"], "Invalid");
}

#[test]
fn a_box_that_is_being_deleted_shows_no_address() {
    let mut class = Class::running(Scene::set(1));
    let deleted =
        json!({"deletionTimestamp": "2030-01-01T09:00:00Z", "finalizers": ["foregroundDeletion"]});
    change_box(&mut class, "user-01", json!({"metadata": deleted}));
    let answer = class.reconcile();
    assert_eq!(
        (answer.is_ready(), &answer.status["boxes"]["user-01"]),
        (
            false,
            &json!({"name": "acme-training-user-01", "phase": "Deleting"})
        )
    );
}

#[test]
fn a_box_that_has_just_lost_its_address_is_not_called_running() {
    let mut class = Class::running(Scene::set(1));
    change_box(&mut class, "user-01", json!({"status": {"publicIp": ""}}));
    assert_eq!(
        class.reconcile().status["boxes"]["user-01"]["phase"],
        "Creating"
    );
}

#[test]
fn a_paused_box_is_called_paused() {
    let mut class = Class::running(Scene::set(1));
    let paused = json!({"type": "Synced", "status": "False", "reason": "ReconcilePaused"});
    change_box(
        &mut class,
        "user-01",
        json!({"status": {"conditions": [paused]}}),
    );
    assert_eq!(class.reconcile().faults(), [(Paused, "users.user-01")]);
}

#[test]
fn a_walk_ins_box_stops_at_an_expiry_from_before_it_was_made() {
    let mut class = Class::running(Scene::set_of(&["user-01"]));
    class.wait(60);
    class.edit(json!({"users": {"walk-in": {"publicKey": public_key("walk-in")}}}));
    class.wait(30);
    let answer = class.edit(json!({"expiresAt": "2030-01-01T09:00:00Z"}));
    assert_eq!(
        (answer.faults(), &answer.status["boxes"]["walk-in"]["phase"]),
        (vec![], &json!("Expired"))
    );
    let answer = class.edit(json!({"users": {"walk-in": null}}));
    assert_eq!(answer.status["boxes"]["walk-in"]["phase"], "Retired");
    assert!(class.disks().values().all(|it| !it.is_running));
}

#[test]
fn a_retired_box_that_cannot_stop_shows_on_its_set_as_it_is() {
    let mut class = Class::running(Scene::set(2));
    let unreadable = json!({"spec": {"forProvider": {"description": 7}}});
    class.box_of("user-02").tamper("sg", unreadable);
    let answer = class.edit(json!({"users": {"user-02": null}}));
    let entry = &answer.status["boxes"]["user-02"];
    assert_eq!(
        [&entry["phase"], &entry["problem"]],
        ["Running", "UnreadableResource"]
    );
    assert!(entry["deleteAt"].is_string() && !answer.is_ready());
}

#[test]
fn a_box_that_is_powered_off_after_a_fatal_has_no_address_on_its_set() {
    let mut class = Class::running(Scene::set(1).with_dns(Version::V2));
    let live = class.box_of("user-01");
    live.tamper("sg", json!({"spec": {"forProvider": {"description": 7}}}));
    live.set_state("stopped");
    assert!(live.poll().fatal().is_some());
    assert_eq!(live.scene.xr["status"]["phase"], "Running");
    let entry = &class.settle().status["boxes"]["user-01"];
    assert_eq!(entry["phase"], "Stopped");
    assert_eq!(
        ["publicIp", "host", "ssh"].map(|it| &entry[it]),
        [&json!(null); 3]
    );
}

#[test]
fn neither_a_box_nor_a_set_is_ready_while_a_reset_waits() {
    for edit in [
        json!({"resetCount": 1, "amiId": "mistyped"}),
        json!({"resetCount": 1, "networkId": "missing"}),
    ] {
        let alone = LiveBox::running(Scene::upbox()).edit(edit.clone());
        for answer in [alone, Class::running(Scene::set(1)).edit(edit.clone())] {
            assert!(
                answer.said().contains("EditPostponed") && !answer.is_ready(),
                "{edit}"
            );
        }
    }
}

#[test]
fn a_retired_disk_goes_on_time_while_users_is_empty_but_not_while_it_cannot_be_read() {
    for (users, left) in [
        (json!({"user-01": null}), 1),
        (json!(null), 1),
        (json!(["user-02"]), 2),
    ] {
        let mut class = Class::running(Scene::set(2).with(json!({"keepFor": "1h"})));
        class.edit(json!({"users": {"user-02": null}}));
        class.edit(json!({"users": users}));
        assert_eq!(class.wait(61).faults().len(), 1);
        assert_eq!((class.disks().len(), class.disks_in_use().len()), (left, 1));
    }
}

#[test]
fn a_user_who_comes_back_at_night_is_not_started_for_a_moment() {
    let hours = json!({"timeZone": "UTC", "start": "08:00", "stop": "19:00"});
    let mut class = Class::running(Scene::set(2).with(json!({"schedule": hours})));
    class.edit(json!({"users": {"user-02": null}}));
    class.wait(12 * 60);
    class.box_of("user-02").take_calls();
    class.edit(json!({"users": {"user-02": {"publicKey": testkit::crossplane::KEY}}}));
    assert_eq!(class.box_of("user-02").take_calls(), []);
}

#[test]
fn a_box_whose_entry_is_lost_or_mistyped_stops_with_its_class() {
    let hours = |stop| json!({"timeZone": "UTC", "start": "08:00", "stop": stop});
    let ended = json!({"expiresAt": "2030-01-01T08:30:00Z"});
    for (start, entry, edit) in [
        (
            json!({"schedule": hours("18:00")}),
            json!(null),
            json!({"schedule": hours("08:30")}),
        ),
        (
            json!({"schedule": hours("08:30"), "running": true}),
            json!(null),
            json!({"running": null}),
        ),
        (json!({}), json!(null), json!({"running": false})),
        (
            json!({"expiresAt": "2030-02-01T00:00:00Z"}),
            json!(null),
            ended.clone(),
        ),
        (
            json!({}),
            json!({"publicKey": public_key("user-01"), "expiresAt": "soon"}),
            ended,
        ),
    ] {
        let mut class = Class::running(Scene::set_of(&["user-01"]).with(start));
        class.scene.xr["spec"]["parameters"]["users"]["user-01"] = entry;
        assert_eq!(class.edit(edit.clone()).condition("Valid").0, "False");
        assert!(class.disks().values().all(|it| !it.is_running), "{edit}");
    }
}
