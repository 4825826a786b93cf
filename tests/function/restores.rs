//! A class that comes back from a backup, or whose XR was replaced.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::proto::Severity;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, Dialect, KEY, LiveBox, OTHER_AMI, OTHER_KEY, Scene, patch};
use testkit::provider::Call::*;

/// As a tool does that backs up nothing but the external names.
fn forget_when_it_was_made(live: &mut LiveBox) {
    let annotations = json!({"crossplane.io/external-create-pending": null, "crossplane.io/external-create-succeeded": null});
    let objects = live.scene.observed.values_mut();
    objects.for_each(|it| patch(it, json!({"metadata": {"annotations": annotations}})));
}

#[test]
fn held_edits_stay_held_through_a_restore() {
    for (start, edit, field) in [
        (json!({}), json!({"publicKey": OTHER_KEY}), "publicKey"),
        (json!({}), json!({"diskGiB": 4}), "diskGiB"),
        (json!({"diskGiB": 20}), json!({"diskGiB": 10}), "diskGiB"),
        (json!({}), json!({"amiId": OTHER_AMI}), "amiId"),
    ] {
        let mut live = LiveBox::running(Scene::upbox().with(start));
        let before = live.edit(edit.clone()).resources;
        live.restore();
        forget_when_it_was_made(&mut live);
        // The credentials may well come back later than the box.
        let failed = json!({"type": "Synced", "status": "False", "message": "cannot get referenced ProviderConfig"});
        live.tamper("key", json!({"status": {"conditions": [failed]}}));
        assert_eq!(live.reconcile().condition("SpecApplied").0, "False");
        let answer = live.settle_watching(|it| assert_eq!(it.resources, before, "{edit}"));
        assert_eq!(
            (answer.faults(), live.take_calls()),
            (vec![(ResetRequired, field)], vec![])
        );
    }
}

#[test]
fn a_larger_disk_waits_only_until_the_restored_instance_is_read() {
    let mut live = LiveBox::running(Scene::upbox());
    live.restore();
    live.scene.edit(json!({"diskGiB": 20}));
    assert_eq!(live.reconcile().faults(), [(EditPostponed, "diskGiB")]);
    assert_eq!(
        live.settle().for_provider("instance")["rootBlockDevice"],
        json!([{"volumeSize": 20}])
    );
}

#[test]
fn a_class_that_is_restored_after_its_expiry_expires() {
    for has_only_external_names in [false, true] {
        let scene = Scene::set(2).keeping_nothing();
        let users =
            json!({"user-02": {"expiresAt": scene.after(90).to_string(), "onExpiry": "Delete"}});
        let expiry = json!({"expiresAt": scene.after(60).to_string(), "users": users});
        let mut class = Class::running(scene.with(expiry));
        class.scene.now = class.scene.after(3 * 24 * 60);
        class.restore();
        if has_only_external_names {
            class.boxes.values_mut().for_each(forget_when_it_was_made);
        }
        let answer = class.settle();
        assert_eq!((answer.faults(), answer.is_ready()), (vec![], true));
        assert_eq!(class.box_of("user-01").take_calls(), [Stop]);
        assert_eq!(class.box_of("user-02").take_calls(), [Terminate]);
    }
}

#[test]
fn a_mistyped_year_is_still_refused_after_a_restore() {
    let mistyped = json!({"expiresAt": "2029-01-03T18:00:00Z", "onExpiry": "Delete"});
    for has_only_external_names in [false, true] {
        let mut live = LiveBox::running(Scene::upbox());
        live.restore();
        if has_only_external_names {
            forget_when_it_was_made(&mut live);
        }
        assert_eq!(
            live.edit(mistyped.clone()).faults(),
            [(InvalidExpiry, "expiresAt")]
        );
        assert_eq!(live.take_calls(), []);
    }
    let mut class = Class::running(Scene::set(1));
    class.restore();
    assert_eq!(
        class.edit(mistyped).faults()[0],
        (InvalidExpiry, "expiresAt")
    );
    assert_eq!(class.box_of("user-01").take_calls(), []);
}

#[test]
fn a_replaced_box_keeps_its_held_fields_and_loses_only_the_rule_that_was_closed() {
    for scene in [
        Scene::upbox(),
        Scene::upbox().in_namespace("labs"),
        Scene {
            dialect: Dialect::V1,
            ..Scene::upbox()
        },
    ] {
        let mut live = LiveBox::running(scene.with(json!({"openPorts": [80], "resetCount": 1})));
        live.edit(json!({"running": false}));
        let status = live.settle().status;
        let mut before = live.scene.observed.clone();
        live.scene.drop_resource_refs();
        live.scene
            .edit(json!({"amiId": OTHER_AMI, "env": {"A": "b"}, "openPorts": null}));

        let asking = live.scene.run(live.scene.request());
        assert_eq!((asking.fatal(), asking.ttl()), (None, None));
        let adopting = live.reconcile();
        assert_eq!(
            (adopting.events(), adopting.status.clone()),
            (vec![(Severity::Warning, "ResourcesAdopted")], status)
        );
        assert_eq!(live.scene.observed, before);

        let answer = live.settle();
        assert_eq!(
            answer.faults(),
            [(ResetRequired, "amiId"), (ResetRequired, "spec.parameters")]
        );
        before.remove("sgr-tcp-80-0.0.0.0_0-r1").unwrap();
        assert_eq!(
            (&live.scene.observed, &*live.scene.unlisted),
            (&before, &[][..])
        );
        assert_eq!(live.take_calls(), [Stop]);
    }
}

#[test]
fn a_replaced_set_deletes_the_box_of_a_removed_user_and_keeps_the_others() {
    for input in [Scene::set(0).input, None] {
        let mut class = Class::running(Scene {
            input,
            ..Scene::set(3).keeping_nothing()
        });
        class.scene.drop_resource_refs();
        let users = json!({"user-02": {"publicKey": "hello"}, "user-03": null, "user-04": {"publicKey": KEY}});
        class.edit(json!({"company": "other", "users": users}));
        assert_eq!(
            Vec::from_iter(class.boxes.keys()),
            ["upbox-user-01", "upbox-user-02", "upbox-user-04"]
        );
        assert!(class.scene.unlisted.is_empty());
        for user in ["user-01", "user-02"] {
            let live = class.box_of(user);
            assert_eq!(
                live.scene.xr["metadata"]["name"],
                format!("acme-training-{user}")
            );
            assert_eq!(live.take_calls(), []);
        }
    }
}

#[test]
fn only_what_the_xr_controls_is_taken_back() {
    let mut live = LiveBox::running(Scene::upbox());
    live.scene.drop_resource_refs();
    live.scene.xr["metadata"]["uid"] = json!("another-box-of-the-same-name");
    let answer = live.scene.call();
    assert_eq!(answer.resources, Scene::upbox().call().resources);
}

#[test]
fn a_box_that_was_never_stopped_does_not_ask_for_the_kind_that_stops_it() {
    let mut live = LiveBox::running(Scene::upbox());
    live.scene.drop_resource_refs();
    let asked = live.reconcile().response.requirements.unwrap().resources;
    assert!(
        asked.values().all(|it| it.kind != "InstanceState"),
        "{asked:?}"
    );
}

#[test]
fn a_settled_box_or_set_looks_nothing_up() {
    assert_eq!(
        LiveBox::running(Scene::upbox().ignoring_policy())
            .settle()
            .response
            .requirements,
        None
    );
    let mut class = Class::running(Scene::set(2).ignoring_policy());
    let answer = class.edit(json!({"users": {"user-02": null, "user-03": {"publicKey": "hello"}}}));
    assert_eq!(answer.response.requirements, None);
}
