//! `new`.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::support::{Folder, KEY_1, KEY_2, Output, documents};

const NEW: &str = "new spring --ami ami-0123456789abcdef0 --from 2130-03-11 --until 2130-07-15 --time-zone Europe/Berlin";

const NO_KEY: &str = "warning: no key of yours is on the boxes";

#[test]
fn the_file_has_the_safe_settings() {
    let set = Folder::new()
        .run(NEW)
        .says(0, &[NO_KEY])
        .documents()
        .remove(0);
    let parameters = &set["spec"]["parameters"];
    let schedule = json!({"timeZone": "Europe/Berlin", "start": "08:00", "stop": "19:00", "from": "2130-03-11", "until": "2130-07-15"});
    assert_eq!(parameters["schedule"], schedule);
    assert_eq!(parameters["keepFor"], "72h");
    assert_eq!(parameters["expiresAt"], "2130-07-15T19:00:00+02:00");
    assert_eq!(parameters["tags"]["workshop"], "spring");
}

#[test]
fn every_form_of_it_takes_attendees_and_renders_with_no_warning() {
    for (flags, boxes) in [
        ("", 1),
        ("--key trainer.pub --company 'Acme: #1 Café'", 1),
        ("--passwords", 2),
        ("--passwords -n no", 2),
        ("--editor", 2),
    ] {
        let folder = Folder::new()
            .with("trainer.pub", format!("{KEY_2} #: é\r\n"))
            .with("Üser 1.pub", KEY_1);
        folder
            .run(&format!("{NEW} {flags} --output class.yaml"))
            .says(
                0,
                if flags.contains("--key") {
                    &[]
                } else {
                    &[NO_KEY]
                },
            );
        let comments = || folder.read("class.yaml").matches("# ").count();
        let before = comments();
        folder
            .run("roster 'Üser 1.pub' --set class.yaml --write")
            .clean();
        assert_eq!(comments(), before);
        assert_eq!(documents(&folder.read("class.yaml")).len(), 1);
        let rendered = folder
            .run("render class.yaml --region eu-west-1 --show-secrets")
            .clean();
        assert_eq!(rendered.of_kind("Instance").len(), boxes, "{flags}");
        assert_eq!(rendered.stdout.contains(KEY_2), flags.contains("--key"));
        assert_eq!(
            rendered.stdout.contains("editor_release="),
            flags.contains("--editor")
        );
    }
}

#[test]
fn the_file_holds_no_seed_and_asks_for_one_away_from_the_providers_credentials() {
    let output = Folder::new().run(&format!("{NEW} --passwords"));
    let [class] = &output.documents()[..] else {
        panic!("{}", output.stdout);
    };
    let parameters = &class["spec"]["parameters"];
    let secret =
        serde_json::json!({"name": "spring-password", "namespace": "default", "create": true});
    assert_eq!(
        (&parameters["passwordSecretRef"], &parameters["encryptDisk"]),
        (&secret, &true.into())
    );

    let folder = Folder::new().with("class.yaml", &output.stdout);
    let rendered = folder.run("render class.yaml --region eu-west-1").clean();
    assert_eq!(rendered.of_kind("Secret")[0]["data"]["seed"], "<masked>");
}

#[test]
fn with_no_flags_it_says_what_is_left_to_fill_in_and_so_does_render() {
    let folder = Folder::new();
    let output = Output::of(folder.command("new").env("TZ", "Asia/Tokyo"), "");
    let output = output.says(
        0,
        &[
            "warning: cannot run kubectl",
            "warning: amiId is empty",
            "warning: the class is for today alone",
            NO_KEY,
        ],
    );
    assert!(output.stdout.contains("timeZone: Asia/Tokyo"));
    let error = "error: standard input: UpboxSet workshop: spec.parameters.amiId: MissingField";
    folder
        .pipe(&output.stdout, "render - --region eu-west-1")
        .says(1, &[error]);
}

#[test]
fn a_slip_overwrites_nothing_and_writes_no_private_key() {
    let private = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2";
    let folder = Folder::new()
        .with("class.yaml", "mine")
        .with("id", private)
        .with("cloud.yaml", "#cloud-config\n");
    for (flags, error) in [
        (
            "--output class.yaml",
            "error: cannot write class.yaml: it exists",
        ),
        (
            "--key id",
            "error: id is a private key, and nothing of it is written; give its public half, id.pub",
        ),
        (
            "--port 80,http",
            "error: spec.parameters.openPorts[1]: is not a port",
        ),
        ("--disk 0", "error: spec.parameters.diskGiB"),
        (
            "--boot-script cloud.yaml",
            "error: spec.parameters.bootScript: is #cloud-config",
        ),
        ("--boot-script gone.sh", "error: cannot read gone.sh"),
        (
            "--from 2020-03-11",
            "error: the last day, 2020-03-11, has passed",
        ),
        (
            "--from 2130-03-11 --until 2130-03-10",
            "error: --until is before --from",
        ),
    ] {
        let output = folder
            .run(&format!(
                "new --ami ami-0123456789abcdef0 --time-zone UTC {flags}"
            ))
            .says(2, &[error]);
        assert_eq!((&*output.stdout, &*folder.read("class.yaml")), ("", "mine"));
    }
}

#[test]
fn the_course_is_given_by_flags() {
    let folder = Folder::new()
        .with("one.pub", KEY_1)
        .with("two.pub", KEY_2)
        .with("setup.sh", "\u{feff}#!/bin/sh\r\nmake\r\n");
    let flags = "--key one.pub --key two.pub --size Large --disk 30GB --port 8080,53/udp --port 3000 --boot-script setup.sh";
    let set = folder
        .run(&format!("{NEW} {flags}"))
        .clean()
        .documents()
        .remove(0);
    let given = [
        "additionalPublicKeys",
        "size",
        "diskGiB",
        "openPorts",
        "bootScript",
    ]
    .map(|it| &set["spec"]["parameters"][it]);
    assert_eq!(
        json!(given),
        json!([
            [KEY_1, KEY_2],
            "large",
            30,
            [8080, "53/udp", 3000],
            "#!/bin/sh\nmake\n"
        ])
    );
}

#[test]
fn an_editor_on_the_smallest_size_is_warned_of() {
    let warning = "warning: the editor can take most of a micro's 1 GiB";
    let output = Folder::new().run(&format!("{NEW} --editor --size Micro"));
    output.says(0, &[NO_KEY, warning]);
}
