//! `keepFor` in a set: users who leave and come back, and slips that hit the whole class.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, DELETE_AT, Scene, patch, public_key};
use testkit::provider::Call::*;

const IN_THREE_DAYS: &str = "2030-01-04T09:00:00Z";
const THREE_DAYS: i64 = 72 * 60;

fn guarded() -> Scene {
    Scene::set_of(&["user-01", "user-02"]).with(json!({"keepFor": "3d"}))
}

fn leaves() -> Value {
    json!({"users": {"user-02": null}})
}

fn comes_back() -> Value {
    json!({"users": {"user-02": {"publicKey": public_key("user-02")}}})
}

#[test]
fn a_user_who_leaves_is_retired_and_comes_back_with_the_disk() {
    for scene in guarded().in_both_apis() {
        let mut class = Class::running(scene);
        let before = class.disks();
        let answer = class.edit(leaves());
        assert_eq!(class.box_of("user-02").take_calls(), [Stop]);
        assert_eq!(
            answer.status["boxes"]["user-02"],
            json!({"name": "acme-training-user-02", "phase": "Retired", "deleteAt": IN_THREE_DAYS})
        );
        let counts = ["total", "ready", "retired"].map(|it| answer.status[it].as_u64());
        assert_eq!((counts, answer.is_ready()), ([Some(1); 3], true));
        assert_eq!(
            answer.message("Retired"),
            "user-02 (no longer listed): the disk is deleted at 2030-01-04T09:00:00Z; list them again to keep it"
        );

        class.wait(THREE_DAYS - 1);
        let answer = class.edit(comes_back());
        assert_eq!(answer.condition("Retired"), ("False", "NothingRetired"));
        class.wait(2 * THREE_DAYS);
        assert_eq!(class.disks(), before);
    }
}

#[test]
fn a_retired_box_goes_at_its_time_however_late_the_function_is() {
    for minutes in [THREE_DAYS, 10 * THREE_DAYS] {
        let mut class = Class::running(guarded());
        class.edit(leaves());
        let answer = class.wait(minutes);
        assert_eq!(answer.keys(), ["upbox-user-01"]);
        assert_eq!(answer.status["retired"], Value::Null);
    }
}

#[test]
fn a_retired_box_follows_no_edit_of_the_class() {
    let mut class = Class::running(guarded());
    class.edit(leaves());
    class.box_of("user-02").take_calls();
    class.edit(json!({"size": "large", "running": true, "resetCount": 1}));
    assert_eq!(class.box_of("user-02").take_calls(), []);
}

#[test]
fn a_stale_file_with_no_keep_for_cannot_lift_the_guard() {
    let mut class = Class::running(guarded());
    class.scene.edit(leaves());
    let answer = class.edit(json!({"keepFor": null}));
    assert_eq!(answer.status["boxes"]["user-02"]["deleteAt"], IN_THREE_DAYS);
}

#[test]
fn a_users_own_keep_for_outlives_the_entry() {
    let own = json!({"users": {"user-02": {"keepFor": "72h"}}});
    let mut class = Class::running(Scene::set_of(&["user-01", "user-02"]).with(own));
    let answer = class.edit(leaves());
    assert_eq!(answer.status["boxes"]["user-02"]["deleteAt"], IN_THREE_DAYS);
}

#[test]
fn a_wrong_duration_keeps_a_box_until_it_is_corrected_and_then_for_the_whole_time() {
    let mut class = Class::running(guarded());
    class.scene.edit(leaves());
    let answer = class.edit(json!({"keepFor": "30"}));
    assert_eq!(answer.faults(), [(InvalidDuration, "keepFor")]);
    class.wait(2 * THREE_DAYS);
    let answer = class.edit(json!({"keepFor": "30d"}));
    assert_eq!(
        answer.status["boxes"]["user-02"]["deleteAt"],
        "2030-02-06T09:00:00Z"
    );
}

#[test]
fn the_annotation_moves_the_time_and_harms_no_box_in_use() {
    let mut class = Class::running(guarded());
    class.edit(leaves());
    let annotate_all = |class: &mut Class, time: &str| {
        for live in class.boxes.values_mut() {
            patch(
                &mut live.scene.xr,
                json!({"metadata": {"annotations": {DELETE_AT: time}}}),
            );
        }
        class.wait(2 * THREE_DAYS)
    };
    let answer = annotate_all(&mut class, "2030-02-01T00:00:00Z");
    assert_eq!(
        answer.status["boxes"]["user-02"]["deleteAt"],
        "2030-02-01T00:00:00Z"
    );
    assert_eq!(
        annotate_all(&mut class, "2030-01-02T00:00:00Z").keys(),
        ["upbox-user-01"]
    );
    assert_eq!(class.box_of("user-01").take_calls(), []);
}

#[test]
fn a_restore_or_a_replace_keeps_the_time_and_the_undo() {
    let mishaps: [fn(&mut Class); 2] = [Class::restore_without_owners, |it| {
        it.scene.drop_resource_refs()
    }];
    for mishap in mishaps {
        let mut class = Class::running(guarded());
        let before = class.disks();
        class.edit(leaves());
        class.wait(60);
        mishap(&mut class);
        assert_eq!(
            class.settle().status["boxes"]["user-02"]["deleteAt"],
            IN_THREE_DAYS
        );
        class.edit(comes_back());
        assert_eq!(class.disks(), before);
    }
}

#[test]
fn a_class_that_is_reset_or_expired_by_a_slip_says_whose_disks_go_and_gets_them_back() {
    let slips = [
        (
            "resetCount",
            json!(1),
            "resetCount was raised",
            "undo that edit",
        ),
        (
            "expiresAt",
            json!("2030-01-01T09:00:00Z"),
            "expired",
            "move expiresAt",
        ),
    ];
    for (field, value, cause, remedy) in slips {
        for scene in guarded().with(json!({"onExpiry": "Delete"})).in_both_apis() {
            let mut class = Class::running(scene);
            let before = class.disks_in_use();
            assert_eq!(
                class.edit(json!({field: value})).message("Retired"),
                format!(
                    "user-01, user-02 ({cause}): 2 disks are deleted, the first at {IN_THREE_DAYS}; \
                     {remedy} to keep the disks"
                )
            );
            let answer = class.edit(json!({field: null}));
            assert_eq!((answer.is_ready(), answer.faults()), (true, vec![]));
            class.wait(2 * THREE_DAYS);
            assert_eq!((class.disks_in_use(), class.disks().len()), (before, 2));
        }
    }
}

#[test]
fn a_typo_elsewhere_does_not_delay_the_undo_of_a_reset() {
    let mut class = Class::running(guarded());
    let before = class.disks_in_use();
    class.edit(json!({"resetCount": 1}));
    class.edit(json!({"resetCount": null, "size": "huge"}));
    assert_eq!(class.disks_in_use(), before);
}

#[test]
fn a_typo_elsewhere_does_not_delay_an_undo_that_raises_the_count() {
    let mut class = Class::running(guarded());
    class.edit(json!({"resetCount": 1}));
    let before = class.disks_in_use();
    class.edit(json!({"resetCount": null}));
    let answer = class.edit(json!({"resetCount": 1, "size": "huge"}));
    assert_eq!((class.disks_in_use(), answer.faults().len()), (before, 1));
}

fn class_wide_slips() -> [(Value, Value); 2] {
    let expiry = |time: Value, action: Value| json!({"expiresAt": time, "onExpiry": action});
    [
        (json!({"resetCount": 1}), json!({"resetCount": null})),
        (
            expiry(json!("2030-01-01T09:00:00Z"), json!("Delete")),
            expiry(Value::Null, Value::Null),
        ),
    ]
}

#[test]
fn a_typo_that_postpones_a_slip_does_not_let_the_guard_go_first() {
    for (slip, _) in class_wide_slips() {
        let mut class = Class::running(guarded());
        let before = class.disks();
        class.scene.edit(slip);
        class.edit(json!({"keepFor": null, "size": "huge"}));
        class.edit(json!({"size": null}));
        for id in before.keys() {
            assert_eq!(class.disks()[id].delete_at, IN_THREE_DAYS.parse().ok());
        }
    }
}

#[test]
fn taking_a_slip_out_undoes_it_after_a_restore_too() {
    for (slip, undo) in class_wide_slips() {
        let mut class = Class::running(guarded());
        let (before, resources) = (class.disks_in_use(), class.settle().resources);
        class.edit(slip);
        class.restore_without_owners();
        class.settle();
        assert_eq!(class.edit(undo).resources, resources);
        class.wait(2 * THREE_DAYS);
        assert_eq!(class.disks_in_use(), before);
    }
}

#[test]
fn a_count_that_was_too_low_before_the_slip_gives_the_same_disk_after_it() {
    let mut class = Class::running(guarded().with(json!({"resetCount": 1})));
    let before = class.disks_in_use();
    for count in [0, 2, 0] {
        class.edit(json!({"resetCount": count}));
    }
    assert_eq!(class.disks_in_use(), before);
}

#[test]
fn after_an_undo_the_set_does_not_ask_for_the_slip_again() {
    let mut class = Class::running(guarded());
    class.edit(json!({"users": {"user-01": {"resetCount": 1}}}));
    assert_eq!(
        class
            .edit(json!({"users": {"user-01": {"resetCount": null}}}))
            .message("Retired"),
        "user-01 (resetCount was lowered): the disk is deleted at 2030-01-04T09:00:00Z; \
         if that was a slip, undo it to keep it"
    );
}

#[test]
fn a_retired_box_stays_for_an_older_disk_whose_time_was_moved() {
    let mut class = Class::running(guarded());
    class.edit(json!({"users": {"user-02": {"resetCount": 1}}}));
    class.edit(leaves());
    let later = json!({"metadata": {"annotations": {DELETE_AT: "2030-02-01T00:00:00Z"}}});
    class.box_of("user-02").tamper("instance", later);
    class.settle();
    let answer = class.wait(2 * THREE_DAYS);
    assert_eq!(
        answer.status["boxes"]["user-02"]["deleteAt"],
        "2030-02-01T00:00:00Z"
    );
}

const CROSSPLANE: &str = "apiextensions.crossplane.io/composed/0123";

/// The keys of what is composed with a `resourceVersion`, once `manager` has written all of it.
fn pinned(scene: &Scene, manager: &str) -> Vec<Value> {
    let mut scene = scene.clone();
    for (key, object) in &mut scene.observed {
        let read = json!({"resourceVersion": key, "managedFields": [{"manager": manager}]});
        patch(object, json!({"metadata": read}));
    }
    let resources = scene.call().resources.into_values();
    Vec::from_iter(resources.filter_map(|it| it["metadata"].get("resourceVersion").cloned()))
}

/// An edit, and the keys of what it retires.
type Retiring<'a> = (Value, &'a [&'a str]);

/// `before` has yet to get the slip, and `after` has settled with it.
fn assert_pins(mut before: Scene, mut after: Scene, slip: Retiring, undo: Retiring) {
    let ((slip, retired), (undo, retired_by_undo)) = (slip, undo);
    assert_eq!(pinned(&before, CROSSPLANE), [""; 0]);
    before.edit(slip);
    assert_eq!(pinned(&before, CROSSPLANE), retired);
    assert_eq!(pinned(&after, CROSSPLANE), retired);
    // With a version, Crossplane could never apply an object from a backup.
    assert_eq!(pinned(&after, "kubectl-create"), [""; 0]);
    after.edit(undo);
    assert_eq!(pinned(&after, CROSSPLANE), retired_by_undo);
}

#[test]
fn a_time_is_written_only_on_the_version_that_was_read() {
    for scene in guarded()
        .with(json!({"stableAddress": true}))
        .in_both_apis()
    {
        let mut class = Class::running(scene);
        let box_before = class.box_of("user-01").scene.clone();
        let set_before = class.scene.clone();
        let reset = json!({"resetCount": 1, "stableAddress": false});
        class.edit(leaves());
        class.edit(json!({"users": {"user-01": reset}}));

        let undo = json!({"resetCount": 0, "stableAddress": true});
        assert_pins(
            box_before,
            class.box_of("user-01").scene.clone(),
            (reset, &["elastic-ip", "instance"]),
            // To undo a reset retires the newer disk.
            (undo, &["instance-r1"]),
        );
        assert_pins(
            set_before,
            class.scene,
            (leaves(), &["upbox-user-02"]),
            (comes_back(), &[]),
        );
    }
}

#[test]
fn no_conflict_puts_off_the_retirement_of_a_box_that_is_being_built() {
    let mut class = Class::running(guarded());
    let building = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    let upbox = class.scene.observed.get_mut("upbox-user-02").unwrap();
    patch(upbox, building);
    class.scene.edit(leaves());
    assert_eq!(pinned(&class.scene, CROSSPLANE), [""; 0]);
}

#[test]
fn a_replaced_set_undoes_no_moved_time_and_no_new_password() {
    let mut class = Class::running(guarded());
    class.edit(leaves());
    class.scene.drop_resource_refs();
    let changes = "upbox.aws.platform.upbound.io/password-changes";
    let read = json!({"metadata": {
        "resourceVersion": "7",
        "managedFields": [{"manager": CROSSPLANE}],
        "annotations": {changes: "1"},
    }});
    (class.scene.unlisted.iter_mut()).for_each(|it| patch(it, read.clone()));
    let resources = class.scene.call().resources;
    let [listed, retired] = ["upbox-user-01", "upbox-user-02"].map(|it| &resources[it]["metadata"]);
    assert_eq!(
        [&listed["resourceVersion"], &retired["resourceVersion"]],
        [&Value::Null, &json!("7")]
    );
    assert_eq!(retired["annotations"], json!({DELETE_AT: IN_THREE_DAYS}));
}

#[test]
fn a_keep_for_that_came_as_the_user_left_guards_the_disk_on_their_return() {
    let mut class = Class::running(Scene::set_of(&["user-01", "user-02"]));
    let disk = class.disks_in_use().remove("user-02").unwrap();
    class.scene.edit(leaves());
    class.edit(json!({"keepFor": "3d"}));
    class.scene.edit(comes_back());
    class.edit(json!({"keepFor": null, "resetCount": 1}));
    assert_eq!(class.disks()[&disk].delete_at, IN_THREE_DAYS.parse().ok());
}
