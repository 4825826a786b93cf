//! `access`, in each of its formats.

use std::process::Command;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene};

use crate::support::{Edit, Folder, KEY_1, Output, read, set, upbox};

const AWKWARD_NAMES: [&str; 7] = [
    "\t=1+1",
    "*",
    "<script>alert(1)</script>",
    "=HYPERLINK(\"a\")",
    "@a;=1",
    "a\nHost *\n  User root",
    "b\u{1b}[2J\u{202e}",
];

fn class() -> Value {
    serde_saphyr::from_str(&read("tests/cli/fixtures/class.yaml")).unwrap()
}

fn awkward_class() -> Value {
    let boxes = AWKWARD_NAMES.iter().zip(1..).map(|(name, n)| {
        let (box_name, address) = (format!("box-{n}"), format!("203.0.113.{n}"));
        let status = json!({"name": box_name, "phase": "Running", "publicIp": address});
        (name.to_string(), status)
    });
    class().with("/status/boxes", Value::Object(boxes.collect()))
}

/// The same class in two namespaces, where `user-01` has two addresses.
fn two_namespaces() -> [Value; 2] {
    let blue = class().with("/status/boxes/user-01/publicIp", "203.0.113.99");
    [class().in_namespace("red"), blue.in_namespace("blue")]
}

/// A box of the set `class` under upstream's XRD, which has no phase.
fn upstream_box(user: &str, status: Value) -> Value {
    let owner = json!({
        "apiVersion": class()["apiVersion"], "kind": "UpboxSet", "name": "class", "controller": true,
    });
    let metadata = json!({
        "name": format!("acme-training-{user}"),
        "annotations": {"crossplane.io/composition-resource-name": format!("upbox-{user}")},
        "ownerReferences": [owner],
    });
    upbox().with("/metadata", metadata).with("/status", status)
}

pub fn access(objects: &[Value], format: &str) -> Output {
    let folder = Folder::new().with_objects("in.json", objects);
    folder.run(&format!("access in.json --format {format}"))
}

#[test]
fn the_table_shows_who_is_up_where_and_what_is_wrong() {
    let output = Folder::new().pipe(&read("tests/cli/fixtures/class.yaml"), "access -");
    let table = "\
USER      PHASE      SSH                       PROBLEM
user-01   Running    ssh ubuntu@203.0.113.11   -
user-02   Stopped    -                         -
user-03   Creating   -                         CloudError
user-04   Invalid    -                         TruncatedKey

CloudError (user-03)
  the vCPU quota is used up

TruncatedKey (user-04)
  publicKey: is cut off
";
    assert_eq!(output.clean().stdout, table);
}

#[test]
fn a_set_that_the_function_reported_on_is_explained_with_each_field() {
    let xr = set(11)
        .with_parameter("users/user-01/publicKey", "hello")
        .with_parameter("users/user-02/publicKey", "hello")
        .with_parameter("users/user-1/openPorts", json!([0]))
        .with_parameter("users/user-1/publicKey", KEY_1);
    let preview = Folder::new().pipe(&xr.to_string(), "render - --region eu-west-1");
    let table = access(&preview.documents(), "table").clean().stdout;
    for explanation in [
        "\nInvalidPublicKey (user-01, user-02)\n  publicKey: is not an SSH public key",
        "\nInvalidValue (user-1)\n  openPorts[0]: is not a port",
    ] {
        assert!(table.contains(explanation), "{table}");
    }
}

#[test]
fn a_problem_of_the_whole_set_is_explained_for_the_users_it_affects() {
    let class = class().with("/status/boxes/user-01/problem", "InvalidValue");
    let problem =
        json!({"reason": "InvalidValue", "field": "spec.parameters.size", "message": "m"});
    let table = access(&[class.with("/status/problems", json!([problem]))], "table");
    let explanation = "\nInvalidValue (user-01)\n  spec.parameters.size: m\n";
    assert!(table.clean().stdout.ends_with(explanation));
}

#[test]
fn upstreams_boxes_get_a_phase_and_one_row_beside_their_set() {
    let ready = json!([{"type": "Ready", "status": "True"}]);
    let failed = json!([{"type": "Synced", "status": "False", "reason": "ReconcileError"}]);
    let running = json!({"conditions": ready, "instanceId": "i-1", "publicIp": "203.0.113.11"});
    let objects = [
        set(3),
        upstream_box("user-01", running),
        upstream_box("user-02", json!({"conditions": ready})),
        upstream_box("user-03", json!({"conditions": failed})),
    ];
    let table = "\
USER      PHASE      SSH                       PROBLEM
user-01   Running    ssh ubuntu@203.0.113.11   -
user-02   Waiting    -                         -
user-03   Creating   -                         ReconcileError
";
    assert_eq!(access(&objects, "table").clean().stdout, table);
    assert_eq!(access(&objects[1..], "table").clean().stdout, table);
    access(&objects[..1], "table").says(0, &["warning: a set's status does not show"]);
}

#[test]
fn a_set_that_is_not_synced_is_said_to_be_stale() {
    let synced = json!({"type": "Synced", "status": "False", "reason": "A", "message": "why"});
    let class = class().with("/status/conditions", json!([synced]));
    let line = "warning: UpboxSet class is not synced, so its status may be out of date: why";
    access(&[class], "table").says(0, &[line]);
}

#[test]
fn equal_names_in_two_namespaces_stay_distinct() {
    let table = access(&two_namespaces(), "table").clean().stdout;
    assert!(table.contains("\nblue        user-01   Running    ssh ubuntu@203.0.113.99 "));
    assert!(table.contains("\nred         user-01   Running    ssh ubuntu@203.0.113.11 "));
    assert!(table.contains("\nCloudError (blue/user-03, red/user-03)\n"));
}

#[test]
fn a_name_cannot_break_a_row_or_steer_the_terminal() {
    let table = access(&[awkward_class()], "table").clean().stdout;
    assert_eq!(table.lines().count(), 1 + AWKWARD_NAMES.len());
    assert!(!table.contains(['\u{1b}', '\u{202e}', '\t']));
}

#[test]
fn no_csv_cell_is_a_formula() {
    let output = access(&[awkward_class()], "csv").clean();
    let mut reader = csv::Reader::from_reader(output.stdout.as_bytes());
    assert_eq!(&reader.headers().unwrap()[2], "user");
    let names: Vec<_> = reader
        .records()
        .map(|it| it.unwrap()[2].to_owned())
        .collect();
    let marks = ["'", "", "", "'", "'", "", ""].iter().zip(AWKWARD_NAMES);
    let spelt_out = |name: &str| {
        name.replace('\u{1b}', r"\u{1b}")
            .replace('\u{202e}', r"\u{202e}")
    };
    let expected = Vec::from_iter(marks.map(|(mark, name)| format!("{mark}{}", spelt_out(name))));
    assert_eq!(names, expected);
}

#[test]
fn each_attendee_gets_a_card_without_markup_or_the_trainers_messages() {
    let page = access(&[class()], "html").clean().stdout;
    assert_eq!(page.matches("<article>").count(), 4);
    assert!(page.contains("<code>ssh ubuntu@203.0.113.11</code>"));
    assert!(page.contains("Your box is stopped.") && !page.contains("quota"));

    let page = access(&[awkward_class()], "html").clean().stdout;
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn only_an_ip_address_reaches_the_ssh_config() {
    let address = "203.0.113.11\n  User root";
    let class = class().with("/status/boxes/user-01/publicIp", address);
    let config = access(&[class], "ssh-config").clean().stdout;
    assert!(config.starts_with("# user-01 has no address"), "{config}");
}

#[test]
#[ignore = "needs ssh"]
fn needs_ssh_to_show_that_each_host_resolves_to_its_own_box_and_no_other_changes() {
    let [red, blue] = two_namespaces();
    let config = access(&[red, blue, awkward_class()], "ssh-config").clean();
    let folder = Folder::new().with("config", config.stdout + "Host *\n  User nobody\n");
    for (host, user, address) in [
        ("acme-training-user-01.red", "ubuntu", "203.0.113.11"),
        ("acme-training-user-01.blue", "ubuntu", "203.0.113.99"),
        ("box-2", "ubuntu", "203.0.113.2"),
        ("box-6", "ubuntu", "203.0.113.6"),
        ("elsewhere", "nobody", "elsewhere"),
    ] {
        // -G prints the settings and does not connect.
        let mut ssh = Command::new("ssh");
        ssh.args(["-G", "-F", "config", host])
            .current_dir(folder.path());
        let settings = String::from_utf8(ssh.output().unwrap().stdout).unwrap();
        for setting in [format!("user {user}"), format!("hostname {address}")] {
            assert!(
                settings.lines().any(|line| line == setting),
                "{host}: {settings}"
            );
        }
    }
}

#[test]
fn a_list_with_no_box_says_what_it_holds_and_what_to_pass() {
    let other = class().with("/kind", "Network");
    let line = "error: found no Upbox or UpboxSet, but Network class (aws.platform";
    access(&[other], "table").says(2, &[line]);
    access(&[], "table").says(
        2,
        &["error: found no Upbox or UpboxSet; pass the output of"],
    );
}

#[test]
fn a_user_is_not_shown_the_problem_of_one_whose_name_starts_the_same() {
    let status = json!({"phase": "Invalid", "problem": "InvalidValue"});
    let problem = |field, message| json!({"reason": "InvalidValue", "field": format!("spec.parameters.users.{field}"), "message": message});
    let class = class()
        .with("/status/boxes", json!({"user": status, "user.02": status}))
        .with(
            "/status/problems",
            json!([problem("user.02.size", "a"), problem("user.zone", "b")]),
        );
    let table = access(&[class], "table").clean().stdout;
    assert!(
        table.contains("(user)\n  zone: b\n") && table.contains("(user.02)\n  size: a\n"),
        "{table}"
    );
}

#[test]
fn every_box_of_a_set_that_is_being_deleted_reads_deleting() {
    let class = class().with("/metadata/deletionTimestamp", "2026-01-05T00:00:00Z");
    let objects = [class, upstream_box("user-01", json!({"phase": "Running"}))];
    for objects in [&objects[..1], &objects[..]] {
        let table = access(objects, "table").clean().stdout;
        assert_eq!(table.matches(" Deleting ").count(), 4, "{table}");
    }
}

#[test]
fn a_field_of_a_status_that_is_empty_or_of_the_wrong_type_hides_nothing_else() {
    let mut class = class();
    class["status"]["problems"][0]["message"] = Value::Null;
    assert!(
        access(&[class.clone()], "table")
            .clean()
            .stdout
            .contains("ssh ubuntu@203.0.113.11")
    );
    let whole = access(&[class.clone()], "table");
    assert_eq!(
        access(&[class.with("/status/total", "many")], "table"),
        whole
    );
}

#[test]
fn a_retired_box_and_a_replaced_disk_are_shown_with_their_times() {
    let scene = Scene::set_of(&["user-01", "user-02", "user-03"]).with(json!({"keepFor": "3d"}));
    let mut class = Class::running(scene);
    class.edit(json!({"users": {"user-02": {"resetCount": 1}, "user-03": null}}));
    let table = "\
USER      PHASE     SSH                      PROBLEM   RETIRED UNTIL
user-01   Running   ssh ubuntu@203.0.113.1   -         -
user-02   Running   ssh ubuntu@203.0.113.2   -         2030-01-04T09:00:00Z (the old disk)
user-03   Retired   -                        -         2030-01-04T09:00:00Z

A retired disk is deleted at its time. If it is needed, undo the edit or move expiresAt.
";
    let objects = class.objects();
    // The set alone, the boxes alone, and both.
    for objects in [&objects[..1], &objects[1..4], &objects[..4]] {
        assert_eq!(access(objects, "table").clean().stdout, table);
        let csv = access(objects, "csv").clean().stdout;
        assert!(
            csv.trim_end()
                .ends_with(r#","2030-01-04T09:00:00Z","","","","","","","""#),
            "{csv}"
        );
        let cards = access(objects, "html").clean().stdout;
        assert_eq!(cards.matches("kept until 2030-01-04T09:00:00Z").count(), 1);
    }
}

#[test]
fn a_set_whose_kind_is_misspelt_is_not_left_out_in_silence() {
    let objects = [class(), class().with("/kind", "upboxset")];
    access(&objects, "table").says(0, &["warning: in.json: skipped upboxset class"]);
}

#[test]
fn an_attendee_is_named_by_user_display_name_alias_or_email_in_any_case() {
    let details = json!({"user-01": {"email": "one@example.org", "displayName": "Üser"}, "user-02": {"displayName": "Twin"}, "user-03": {"displayName": "twin"}});
    let mut class = Class::running(Scene::set(3).with(json!({"users": details})));
    let folder = Folder::new().with_objects("in.json", &class.objects());
    let run = |flags| folder.run(&format!("access in.json {flags}"));
    let own = run("-u user-01").clean().stdout;
    assert_eq!((own.lines().count(), own.contains("user-01")), (2, true));
    for flags in [
        "-u USER-01",
        "--user üser",
        "-u One@Example.org",
        "-u acme-training-user-01",
    ] {
        assert_eq!(run(flags).clean().stdout, own);
    }
    assert_eq!(run("-u user-03 -u user-01").stdout.lines().count(), 3);
    run("-u twin").says(2, &["error: twin could be user-02 (acme-training-user-02), user-03 (acme-training-user-03); name one"]);
    run("-u user-1").says(
        2,
        &["error: nobody is called user-1; the users are user-01, user-02, user-03"],
    );
}
