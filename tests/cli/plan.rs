//! What `plan` says of each edit, with the class given as files.

use jiff::{SignedDuration, Timestamp};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, OTHER_AMI, Scene, patch, public_key, secret};

use crate::support::{Edit, Folder, Output};

pub const PLAN: &str = "plan class.json -o live.json -e vpc.json";
const NO_KEEP_FOR: &str = "note: keepFor is 0s, so a slip deletes a disk at once\n";

pub fn scene(parameters: Value) -> Scene {
    let scene = Scene::set_of(&["user-01", "user-02", "user-03"]);
    scene
        .starting_at(Timestamp::now() - SignedDuration::from_mins(30))
        .with(parameters)
}

fn guarded() -> Class {
    Class::running(scene(json!({})))
}

/// The class's file, after an edit.
pub fn file(class: &Class, edit: Value) -> Value {
    class.scene.clone().with(edit).manifest()
}

pub fn folder(class: &mut Class, file: Value) -> Folder {
    Folder::new()
        .with_objects("class.json", &[file])
        .with_objects("live.json", &class.objects())
        .with_objects("vpc.json", &class.scene.cluster)
}

fn plan(class: &mut Class, edit: Value) -> Output {
    folder(class, file(class, edit)).run(PLAN)
}

fn past_expiry(class: &Class) -> Value {
    json!({"expiresAt": class.scene.after(1).to_string(), "onExpiry": "Delete"})
}

#[test]
fn an_unchanged_class_gets_the_summary_alone() {
    let output = plan(&mut guarded(), json!({})).clean();
    assert_eq!(output.stdout, "Plan: 3 unchanged. No disk is lost.\n");
}

#[test]
fn each_attendee_who_is_affected_gets_a_line() {
    let edit = json!({"users": {
        "user-01": {"size": "large", "openPorts": [80]},
        "user-02": {"running": false, "amiId": OTHER_AMI},
        "user-03": null,
        "user-30": {"publicKey": public_key("user-03")},
        "walk-in": {"publicKey": public_key("walk-in")},
    }});
    let held =
        "warning: class.json: UpboxSet class: spec.parameters.users.user-02.amiId: ResetRequired: ";
    let expected = "\
user-01   restarted as t4g.large; changed: openPorts
user-02   stopped; edit held: amiId
user-30   renamed from user-03
walk-in   new
Plan: 1 renamed, 1 new, 1 restarted, 1 stopped, 1 changed, 1 edit held, 0 unchanged. No disk is lost.
";
    assert_eq!(plan(&mut guarded(), edit).says(0, &[held]).stdout, expected);
}

#[test]
fn with_keep_for_0s_each_slip_is_a_lost_disk_and_status_3() {
    for scene in scene(json!({})).keeping_nothing().in_both_apis() {
        let mut class = Class::running(scene);
        let own = |edit| json!({"users": {"user-02": edit}});
        for (edit, line, counts) in [
            (Value::Null, "DISK LOST (not in the file)", "1 DISK LOST"),
            (
                json!({"resetCount": 1}),
                "DISK LOST (resetCount changes); new",
                "1 DISK LOST, 1 new",
            ),
            (
                past_expiry(&class),
                "DISK LOST (expiresAt has passed)",
                "1 DISK LOST",
            ),
        ] {
            assert_eq!(
                plan(&mut class, own(edit)).says(3, &[]).stdout,
                format!("user-02   {line}\n{NO_KEEP_FOR}Plan: {counts}, 2 unchanged.\n")
            );
        }
    }
}

#[test]
fn a_retired_disk_has_its_time_and_status_3_and_its_undo_is_safe() {
    let (mut class, leaves) = (guarded(), json!({"users": {"user-02": null}}));
    let before = file(&class, json!({}));
    let output = plan(&mut class, leaves.clone()).says(3, &[]);
    let rest = output
        .stdout
        .strip_prefix("user-02   retired until ")
        .unwrap();
    let (time, rest) = rest.split_once(' ').unwrap();
    assert_eq!(rest, "(not in the file)\nPlan: 1 retired, 2 unchanged.\n");
    let kept = time
        .parse::<Timestamp>()
        .unwrap()
        .duration_since(class.scene.now);
    assert_eq!(kept.as_hours(), 72);

    class.edit(leaves);
    let deadline = class.scene.now + SignedDuration::from_hours(72);
    let note = format!("note: 1 disk is retired already, and is deleted at {deadline}\n");
    assert!(
        plan(&mut class, json!({}))
            .clean()
            .stdout
            .starts_with(&note)
    );
    assert_eq!(
        folder(&mut class, before).run(PLAN).clean().stdout,
        "user-02   restored with its disk\nPlan: 1 restored, 2 unchanged. No disk is lost.\n"
    );
}

#[test]
fn json_has_the_same_and_the_instances_id() {
    let mut class = Class::running(scene(json!({})).keeping_nothing());
    let (id, file) = (
        class.box_of("user-02").instance_id(),
        file(&class, json!({"users": {"user-02": null}})),
    );
    let output = folder(&mut class, file)
        .run(&format!("{PLAN} --format json"))
        .says(3, &[]);
    let lost = json!({"effect": "diskLost", "cause": "notListed", "instanceId": id});
    assert_eq!(
        serde_json::from_str::<Value>(&output.stdout).unwrap(),
        json!({
            "plans": [{
                "kind": "UpboxSet", "namespace": null, "name": "class",
                "attendees": [{"user": "user-02", "box": "acme-training-user-02", "effects": [lost]}],
                "notes": [NO_KEEP_FOR.trim_start_matches("note: ").trim_end()],
                "life": {"starts": true, "keptOnUntil": null, "firstStart": null, "lastStop": null, "expiresAt": null, "disksDeletedAt": null},
                "usage": {"until": null, "instances": {"t4g.small": {"boxes": 2, "runningHours": 336.0}}, "diskGiB": 16, "stableAddresses": 0, "cost": null},
            }],
            "disksLost": 1, "disksRetired": 0, "unchanged": 2,
        })
    );
}

#[test]
fn colour_is_there_when_asked_for_and_a_users_name_brings_none() {
    let mut class = Class::running(scene(json!({})).keeping_nothing());
    let edit = json!({"resetCount": 1, "users": {"a\u{1b}[2J": {"publicKey": public_key("a")}}});
    let file = file(&class, edit);
    let folder = folder(&mut class, file);
    assert!(!folder.run(PLAN).stdout.contains('\u{1b}'));
    let mut command = folder.command(PLAN);
    let coloured = Output::of(
        command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"),
        "",
    )
    .stdout;
    assert!(
        coloured.contains("\u{1b}[31mDISK LOST") && !coloured.contains("\u{1b}[2J"),
        "{coloured}"
    );
}

#[test]
fn a_field_that_only_the_cluster_has_counts() {
    let mut class = Class::running(scene(json!({})).keeping_nothing());
    let edit = json!({"expiresAt": class.scene.after(1).to_string()});
    let mut live = class.objects();
    // As `kubectl patch` leaves it.
    live[0]["spec"]["parameters"]["onExpiry"] = json!("Delete");
    let file = file(&class, edit);
    let output = folder(&mut class, file)
        .with_objects("live.json", &live)
        .run(PLAN)
        .says(3, &[]);
    assert_eq!(
        output
            .stdout
            .matches("DISK LOST (expiresAt has passed)")
            .count(),
        3
    );
    assert!(
        output
            .stdout
            .contains("note: the cluster has what the file lacks, and keeps it: onExpiry\n")
    );
}

#[test]
fn an_empty_entry_is_planned_for_the_apply_that_would_remove_the_user() {
    let mut class = Class::running(scene(json!({})).keeping_nothing());
    let file = file(&class, json!({})).with_parameter("users/user-02", ());
    let output = folder(&mut class, file).run(PLAN);
    assert_eq!(output.status, 3);
    assert!(
        output.stdout.starts_with("user-02   DISK LOST"),
        "{}",
        output.stdout
    );
    assert!(output.stderr.contains("client-side"), "{}", output.stderr);
}

#[test]
fn a_file_with_a_problem_is_status_1() {
    let error = "error: class.json: UpboxSet class: spec.parameters.keepFor: InvalidDuration: ";
    let output = plan(&mut guarded(), json!({"keepFor": "72"})).says(1, &[error]);
    assert_eq!(output.stdout, "Plan: 3 unchanged. No disk is lost.\n");
}

#[test]
fn a_reset_that_needs_a_secret_that_is_not_given_has_no_plan() {
    let mut scene = scene(
        json!({"envSecretRef": {"name": "lab-env", "namespace": "labs", "delivery": "UserData"}}),
    )
    .keeping_nothing();
    scene.cluster.push(secret(&[("A", "b")]));
    let mut class = Class::running(scene);
    let output = plan(&mut class, json!({"resetCount": 1})).says(3, &[]);
    assert_eq!(output.stdout.matches("DISK LOST (resetCount").count(), 3);

    class.scene.cluster.pop();
    let output = plan(&mut class, json!({"resetCount": 1}));
    assert_eq!((output.status, output.stdout.as_str()), (2, ""));
    assert!(
        output
            .stderr
            .contains("then replace the disk with no further apply"),
        "{}",
        output.stderr
    );
}

#[test]
fn files_that_lack_part_of_the_class_have_no_plan() {
    let mut class = guarded();
    for kind in ["UpboxSet", "Upbox", "Instance"] {
        let mut live = class.objects();
        live.remove(live.iter().position(|it| it["kind"] == kind).unwrap());
        let file = file(&class, json!({"resetCount": 1}));
        let output = folder(&mut class, file)
            .with_objects("live.json", &live)
            .run(PLAN);
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{kind}");
        assert!(
            output.stderr.contains("is not observed"),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_class_that_is_being_deleted_or_that_another_function_composes_has_no_plan() {
    let mut class = guarded();
    for (change, cause) in [
        (
            json!({"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z"}}),
            "is being deleted",
        ),
        (
            json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
            "another function",
        ),
        (
            json!({"metadata": {"uid": null}}),
            "is not as the cluster has it",
        ),
    ] {
        let mut live = class.objects();
        patch(&mut live[0], change);
        let file = file(&class, json!({}));
        let output = folder(&mut class, file)
            .with_objects("live.json", &live)
            .run(PLAN);
        assert!(
            output.status == 2 && output.stderr.contains(cause),
            "{output:?}"
        );
    }
}

#[test]
fn a_count_that_was_taken_out_is_asked_for_in_the_users_own_entry() {
    let own = |count: Value| json!({"users": {"user-02": {"resetCount": count}}});
    let mut class = Class::running(scene(own(json!(1))).with(json!({"resetCount": 2})));
    let file = file(&class, own(Value::Null));
    let folder = folder(&mut class, file);
    let line = "class.json: UpboxSet class: spec.parameters.users.user-02.resetCount: ResetRequired: \
                is lower than the box's generation; set it to 1 to keep the box";
    folder.run(PLAN).says(0, &[&format!("warning: {line}")]);
    folder
        .run(&PLAN.replace("plan", "render"))
        .says(1, &[&format!("error: {line}")]);
}

#[test]
fn an_expiry_that_will_delete_is_not_called_safe() {
    let mut class = Class::running(scene(json!({})).keeping_nothing());
    let time = class.scene.after(60);
    let edit = json!({"users": {"user-01": {"expiresAt": time.to_string(), "onExpiry": "Delete"}}});
    let output = plan(&mut class, edit.clone()).clean().stdout;
    assert!(
        output.starts_with(&format!("user-01   due for deletion at {time} ")),
        "{output}"
    );
    assert!(output.ends_with("2 unchanged.\n"), "{output}");
    class.edit(edit);
    assert!(
        plan(&mut class, json!({}))
            .stdout
            .ends_with("No disk is lost.\n")
    );
}

#[test]
fn with_no_record_of_who_wrote_them_two_fields_that_the_file_lacks_leave_no_plan() {
    let mut class = Class::running(scene(json!({"onExpiry": "Delete", "running": true})));
    let mut live = class.objects();
    live[0]["metadata"]["annotations"].take();
    for (edit, status) in [
        (json!({"running": null}), 0),
        (json!({"running": null, "onExpiry": null}), 2),
        (json!({"running": null, "users": {"user-01": null}}), 3),
    ] {
        let file = file(&class, edit);
        let output = folder(&mut class, file)
            .with_objects("live.json", &live)
            .run(PLAN);
        assert_eq!(output.status, status, "{output:?}");
    }
}

#[test]
fn a_disk_that_only_the_other_way_of_applying_would_lose_is_named() {
    let mut class = Class::running(scene(json!({})));
    let mut live = class.objects();
    let owned = json!({"f:spec": {"f:parameters": {"f:users": {"f:user-03": {".": {}}}}}});
    let managers = json!([{"manager": "kubectl", "operation": "Apply", "fieldsV1": owned}]);
    patch(
        &mut live[0]["metadata"],
        json!({"annotations": null, "managedFields": managers}),
    );
    let file = file(&class, json!({"users": {"user-03": null}}));
    let file = file
        .with_parameter("users/user-01", ())
        .with_parameter("users/user-02", ());
    let output = folder(&mut class, file)
        .with_objects("live.json", &live)
        .run(PLAN);
    let note = "`kubectl apply --server-side` would lose or retire the disk of user-03\n";
    assert!(
        output.status == 3 && output.stdout.contains(note),
        "{output:?}"
    );
}

#[test]
fn a_stop_that_waits_for_the_first_boot_is_still_a_stop() {
    let just_now = scene(json!({"bootScript": "make"})).starting_at(Timestamp::now());
    let mut class = Class::running(just_now);
    let edit = json!({"running": false});
    let printed = plan(&mut class, edit.clone()).clean().stdout;
    assert!(printed.contains("Plan: 3 stopped"), "{printed}");

    class.edit(edit);
    assert_eq!(
        class.box_of("user-01").scene.xr["status"]["phase"],
        "Running"
    );
    let printed = plan(&mut class, json!({})).clean().stdout;
    assert!(printed.contains("Plan: 3 unchanged"), "{printed}");
}

#[test]
fn a_paused_box_is_noted() {
    let mut class = guarded();
    let paused = json!({"metadata": {"annotations": {"crossplane.io/paused": "true"}}});
    patch(&mut class.box_of("user-02").scene.xr, paused);
    let output = plan(&mut class, json!({"running": false})).clean();
    assert!(
        output
            .stdout
            .contains("note: no edit reaches acme-training-user-02 until")
    );
}

#[test]
fn what_a_stale_file_would_widen_is_held_and_a_lifted_protection_is_noted() {
    let mut class = Class::running(scene(json!({"allowedCidrs": ["10.0.0.0/8"]})));
    let held = "warning: class.json: UpboxSet class: spec.parameters.allowedCidrs (all 3 users): CidrsKept: ";
    let output = plan(
        &mut class,
        json!({"allowedCidrs": null, "deletionProtection": false}),
    )
    .says(0, &[held]);
    assert!(
        output.stdout.ends_with(
            "user-03   edit held: allowedCidrs\n\
         note: deletionProtection is false, so deleting the UpboxSet deletes every disk at once\n\
         Plan: 3 edit held, 0 unchanged. No disk is lost.\n"
        ),
        "{}",
        output.stdout
    );
}

#[test]
fn a_secret_that_needs_sync_is_a_warning_and_one_that_nobody_could_deliver_an_error() {
    let mut class = Class::running(scene(json!({})));
    class.scene.cluster.push(secret(&[("A", "b")]));
    let mut edit = json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}});
    let start = "class.json: UpboxSet class: spec.parameters";
    plan(&mut class, edit.clone()).says(
        1,
        &[&format!(
            "error: {start}.additionalPublicKeys (all 3 users): NoTrainerKey: "
        )],
    );

    edit["additionalPublicKeys"] = json!([public_key("trainer")]);
    let mut class = Class::new(class.scene.clone().with(edit));
    class.scene.observed.clear();
    class.scene.xr["status"].take();
    class.settle();
    plan(&mut class, json!({})).says(
        0,
        &[&format!(
            "warning: {start}.envSecretRef (all 3 users): SyncRequired: "
        )],
    );
}

#[test]
fn a_removed_user_with_an_address_and_no_disk_is_status_3() {
    for (keep_for, word) in [("0s", "address released"), ("1h", "address retired until")] {
        let refused = json!({"user-02": {"amiId": "ami-00000000"}});
        let mut class = Class::new(scene(
            json!({"stableAddress": true, "keepFor": keep_for, "users": refused}),
        ));
        class.settle();
        let output = plan(&mut class, json!({"users": {"user-02": null}})).says(3, &[]);
        assert!(
            output
                .stdout
                .starts_with(&format!("user-02   removed; {word}")),
            "{output:?}"
        );
    }
}

#[test]
fn a_coming_deletion_has_its_time_with_any_keep_for() {
    for (keep_for, minutes) in [(json!("0s"), 0), (json!("90m"), 90), (Value::Null, 72 * 60)] {
        let mut class = Class::running(scene(json!({"keepFor": keep_for})));
        let walk_in = json!({"walk-in": {"publicKey": public_key("walk-in")}});
        let edit = json!({"expiresAt": class.scene.after(600).to_string(), "onExpiry": "Delete", "users": walk_in});
        let printed = plan(&mut class, edit).clean().stdout;
        let due = format!("due for deletion at {}", class.scene.after(600 + minutes));
        assert_eq!(printed.matches(&due).count(), 4, "{printed}");
        assert!(!printed.contains("No disk is lost"), "{printed}");
    }
}

#[test]
fn a_held_edit_of_the_first_boot_names_its_fields() {
    let edit = json!({"users": {"user-01": {"bootScript": "make", "env": {"A": "b"}}}});
    let printed = plan(&mut guarded(), edit).stdout;
    assert!(
        printed.starts_with("user-01   edit held: bootScript, env\n"),
        "{printed}"
    );
}

#[test]
fn a_newcomer_under_a_retired_users_name_is_status_1() {
    let mut class = Class::running(scene(
        json!({"users": {"user-02": {"email": "a@example.org"}}}),
    ));
    class.edit(json!({"users": {"user-02": null}}));
    let newcomer = json!({"publicKey": public_key("newcomer"), "email": "b@example.org"});
    let error = "error: class.json: UpboxSet class: spec.parameters.users.user-02: NameConflict";
    let output = plan(&mut class, json!({"users": {"user-02": newcomer}})).says(1, &[error]);
    assert!(!output.stdout.contains("restored"), "{output:?}");
}

#[test]
fn taking_running_out_at_night_starts_nothing_while_a_disk_is_retired() {
    let clock = |minutes| {
        scene(json!({}))
            .after(minutes)
            .strftime("%H:%M")
            .to_string()
    };
    let mut class = guarded();
    class.edit(json!({"resetCount": 1}));
    class.edit(json!({"running": false, "schedule": {"timeZone": "UTC", "start": clock(300), "stop": clock(400)}}));
    let printed = plan(&mut class, json!({"running": null})).clean().stdout;
    assert!(printed.contains("Plan: 3 unchanged"), "{printed}");
    assert!(
        printed.contains("the schedule next starts the box"),
        "{printed}"
    );
}

#[test]
fn a_field_that_a_patch_owns_and_the_file_changes_is_said_to_fail_the_apply() {
    let mut class = Class::running(scene(json!({"size": "large"})));
    let record = |manager, operation, field: &str| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": {"f:parameters": {field: {}}}}});
    let managers = [
        record("kubectl", "Apply", "f:owner"),
        record("kubectl-patch", "Update", "f:size"),
    ];
    class.scene.xr["metadata"]["managedFields"] = json!(managers);
    let note = "fails and changes nothing, as the file differs from what another writer has set: size (kubectl-patch); with --force-conflicts";
    assert!(
        plan(&mut class, json!({"size": "micro"}))
            .stdout
            .contains(note)
    );
    assert!(
        !plan(&mut class, json!({"owner": "helpers"}))
            .stdout
            .contains("conflicts")
    );
}

#[test]
fn another_spelling_of_a_value_is_no_change() {
    let hours = |start| json!({"timeZone": "Europe/Berlin", "start": start, "stop": "24:00"});
    let mut class = Class::running(scene(json!({
        "expiresAt": "2099-01-31T18:00:00Z", "keepOnUntil": "2099-01-30 19:00", "schedule": hours("00:00"),
        "keepFor": "3d", "openPorts": [80, 81], "allowedCidrs": ["198.51.100.7"], "onExpiry": "Stop",
    })));
    let edit = json!({
        "expiresAt": "2099-01-31T19:00:00+01:00", "keepOnUntil": "2099-01-30T18:00:00Z", "schedule": hours("0:00"),
        "keepFor": null, "openPorts": ["81", "80/tcp"], "allowedCidrs": ["198.51.100.7/32"], "onExpiry": null,
    });
    let printed = plan(&mut class, edit).clean().stdout;
    assert!(
        printed.ends_with("Plan: 3 unchanged. No disk is lost.\n"),
        "{printed}"
    );
}
