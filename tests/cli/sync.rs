//! How `sync` reads a class, and what the function makes of its receipts. `tests/boot` has real boxes.
#![cfg(unix)]

use std::fs;

use function_upbox::api::Reason::{ResetRequired, SyncRequired};
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, ECDSA_KEY, KEY, OTHER_KEY, Scene, patch, secret};
use testkit::programs::write_program;
use testkit::provider::text;
use testkit::{kubectl, local_ssh};

use crate::access::access;
use crate::support::{Folder, Output};

const USER: &str = "user-01";

pub fn run(class: &mut Class, folder: &Folder, arguments: &str) -> Output {
    kubectl::serve(class, folder.path());
    run_as_served(class, folder, arguments)
}

fn run_as_served(class: &mut Class, folder: &Folder, arguments: &str) -> Output {
    local_ssh::install(folder.path());
    let output = folder.run_with_stand_ins(arguments);
    kubectl::annotate(class, folder.path());
    output
}

fn on_box(class: &mut Class, folder: &Folder, file: &str) -> String {
    let status = &class.box_of(USER).scene.xr["status"];
    local_ssh::read(folder.path(), text(&status["instanceId"]), file)
}

fn with_new_key(scene: Scene) -> Class {
    let mut class = Class::running(scene);
    let answer = class.edit(json!({"users": {USER: {"publicKey": OTHER_KEY}}}));
    assert_eq!(answer.faults(), [(ResetRequired, "users.user-01")]);
    class
}

#[test]
fn the_command_in_the_remedy_clears_it_in_both_apis_and_for_plan() {
    for scene in Scene::set(1).in_both_apis() {
        let (mut class, folder) = (with_new_key(scene), Folder::new());
        let before = class.box_of(USER).settle();
        let command = before.problems[0].message.split('`').nth(1).unwrap();
        let output = run(
            &mut class,
            &folder,
            command.strip_prefix("function-upbox ").unwrap(),
        );
        assert_eq!(output.clean().stdout, "Synced 1 of 1 box.\n");
        assert_eq!(
            on_box(&mut class, &folder, ".ssh/authorized_keys"),
            format!("{OTHER_KEY}\n")
        );
        assert_eq!(class.settle().faults(), []);
        assert_eq!(class.box_of(USER).settle().resources, before.resources);

        let folder = folder
            .with_objects("class.json", &[class.scene.manifest()])
            .with_objects("live.json", &class.objects());
        assert!(
            folder
                .run("plan class.json -o live.json")
                .clean()
                .stdout
                .contains("1 unchanged")
        );
    }
}

#[test]
fn a_receipt_counts_only_for_its_own_instance_and_for_what_it_installed() {
    let scene = Scene::set(1).with(json!({"keepFor": "3d"}));
    let (mut class, folder) = (with_new_key(scene), Folder::new());
    run(&mut class, &folder, "sync upboxset/class").clean();

    assert_eq!(
        class
            .edit(json!({"resetCount": 1, "users": {USER: {"publicKey": KEY}}}))
            .faults(),
        []
    );
    // The first disk is back, and has the key that `sync` gave it.
    assert_eq!(class.edit(json!({"resetCount": null})).faults().len(), 1);
    assert_eq!(
        class
            .edit(json!({"users": {USER: {"publicKey": OTHER_KEY}}}))
            .faults(),
        []
    );

    class.edit(json!({"bootScript": "make", "env": {"A": "b"}}));
    run(&mut class, &folder, "sync acme-training-user-01").clean();
    let answer = class.settle();
    assert!(answer.said().contains("bootScript: differs") && !answer.said().contains("sync"));
}

#[test]
fn a_key_from_the_first_boot_is_revoked_whatever_its_options_and_its_quoting() {
    let with_options = format!("# helper\nfrom=\"10.0.0.1\",no-pty {ECDSA_KEY}");
    for (key, env) in [
        (with_options.clone(), json!(null)),
        (format!("{with_options} it's ${{x}}"), json!(null)),
        (
            format!("{with_options} MIME-Version: é"),
            json!({"A": OTHER_KEY}),
        ),
    ] {
        let mut class =
            Class::running(Scene::set(1).with(json!({"additionalPublicKeys": [key], "env": env})));
        let id = text(&class.box_of(USER).scene.xr["status"]["instanceId"]).to_owned();
        let had = format!("{KEY}\n{key}\n{OTHER_KEY}\n");
        let folder = Folder::new().with(&format!("{id}/.ssh/authorized_keys"), had);
        class.edit(json!({"additionalPublicKeys": null}));
        run(&mut class, &folder, "sync class").clean();
        let keys = on_box(&mut class, &folder, ".ssh/authorized_keys");
        assert_eq!(keys, format!("# helper\n{OTHER_KEY}\n{KEY}\n"));
    }
}

#[test]
fn a_new_key_that_the_set_refused_is_not_passed_over_in_silence() {
    let mut class = Class::running(Scene::set(1));
    class.edit(json!({"users": {USER: {"publicKey": &OTHER_KEY[..40]}}}));
    run(&mut class, &Folder::new(), "sync class")
        .says(1, &["error: user-01: has the problem TruncatedKey"]);

    let error = "error: user-01: has the problem TruncatedKey";
    run(&mut class, &Folder::new(), "sync acme-training-user-01").says(1, &[error]);
    class.scene.xr["status"]["boxes"].take();
    let error = "error: UpboxSet class: an edit may not have reached the boxes: spec.parameters.users.user-01";
    run(&mut class, &Folder::new(), "sync class").says(1, &[error]);

    let mut class = Class::running(Scene::set(2));
    class.edit(json!({"users": {USER: null, "user-02": null}}));
    let errors = [
        "error: user-01: has the problem NoUsers",
        "error: user-02: has the problem NoUsers",
    ];
    run(&mut class, &Folder::new(), "sync class").says(1, &errors);

    class.confuse("user-02", USER);
    class.edit(json!({"users": {USER: {"publicKey": KEY}}}));
    run(&mut class, &Folder::new(), "sync class").says(2, &["error: UpboxSet class is not synced"]);
}

#[test]
fn a_missing_secret_leaves_the_variables_as_they_are() {
    let mut class = Class::running(Scene::set(1));
    class.edit(json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}));
    let error = "error: user-01: spec.parameters.envSecretRef: the Secret does not exist";
    let output = run(&mut class, &Folder::new(), "sync class").says(1, &[error]);
    assert_eq!(output.stdout, "Synced 0 of 1 box.\n");
}

#[test]
fn it_waits_until_crossplane_has_passed_the_edit_on() {
    // Crossplane v1 does not say which generation it has seen.
    for seen in [[json!(1), json!(2)], [json!(null), json!(null)]] {
        let (mut class, folder) = (Class::running(Scene::set(1)), Folder::new());
        class
            .scene
            .edit(json!({"users": {USER: {"publicKey": OTHER_KEY}}}));
        class.scene.xr["metadata"]["generation"] = json!(2);
        for (place, seen) in ["before", "after"].into_iter().zip(seen) {
            for condition in class.scene.xr["status"]["conditions"]
                .as_array_mut()
                .unwrap()
            {
                patch(condition, json!({"observedGeneration": seen}));
            }
            fs::create_dir(folder.path().join(place)).unwrap();
            kubectl::serve(&mut class, &folder.path().join(place));
            class.settle();
        }
        let slow = "#!/bin/sh\necho >> asked\n[ $(wc -l < asked) -gt 4 ] && exec after/kubectl \"$@\"\nexec before/kubectl \"$@\"\n";
        write_program(&folder.path().join("kubectl"), slow);
        run_as_served(&mut class, &folder, "sync class").clean();
        assert_eq!(
            on_box(&mut class, &folder, ".ssh/authorized_keys"),
            format!("{OTHER_KEY}\n")
        );
    }
}

#[test]
fn what_a_home_has_from_elsewhere_neither_saves_a_lost_key_nor_hides_a_spent_one() {
    let mut class = with_new_key(Scene::set(1).with(json!({"anthropicApiKey": "new"})));
    let id = text(&class.box_of(USER).scene.xr["status"]["instanceId"]).to_owned();
    let folder = Folder::new()
        .with(&format!("{id}/.ssh/authorized_keys"), KEY)
        .with(&format!("{id}/.upbox/keys"), "of-another-box")
        .with(&format!("{id}/.zshrc"), "export ANTHROPIC_API_KEY=older");
    run(&mut class, &folder, "sync class").says(
        0,
        &["warning: user-01: a line in .bashrc or .zshrc exports"],
    );
    assert_eq!(
        on_box(&mut class, &folder, ".ssh/authorized_keys"),
        format!("{OTHER_KEY}\n")
    );
}

#[test]
fn the_last_key_is_not_taken_from_a_box_that_was_built_with_no_password() {
    let mut class = Class::running(Scene::set(1));
    class.scene = class.scene.with_password();
    class.edit(json!({"users": {USER: {"publicKey": null}}}));
    run(&mut class, &Folder::new(), "sync class")
        .says(1, &["error: user-01: the box was built with no password"]);
}

#[test]
fn a_wrong_name_or_key_file_is_said_before_any_box_is_tried() {
    let (mut class, folder) = (Class::running(Scene::set(1)), Folder::new());
    let error =
        "error: the cluster has no UpboxSet or Upbox named class.yaml; the sets there are class";
    run(&mut class, &folder, "sync class.yaml").says(2, &[error]);
    run(&mut class, &folder, "sync class -i missing")
        .says(2, &["error: --identity: missing is not a file"]);
}

fn with_secret(value: &str) -> Scene {
    let scene = Scene::set(1).with_secret(&[("TOKEN", value), ("OWN", "overridden")]);
    scene.with(json!({"additionalPublicKeys": [ECDSA_KEY], "env": {"OWN": "from-env"}}))
}

#[test]
fn it_delivers_a_secrets_values_and_each_change_to_them_asks_for_it_again() {
    for scene in with_secret("token-1").in_both_apis() {
        let (mut class, folder) = (Class::running(scene), Folder::new());
        for value in ["token-1", "token-2"] {
            class.scene.cluster[1] = secret(&[("TOKEN", value), ("OWN", "overridden")]);
            assert_eq!(class.settle().faults(), [(SyncRequired, "users.user-01")]);
            let table = access(&class.objects(), "table").clean().stdout;
            let warning = access(&class.objects(), "html").stderr;
            let command = table.split('`').nth(1).unwrap();
            assert!(warning.contains(command), "{warning}");

            run(
                &mut class,
                &folder,
                command.strip_prefix("function-upbox ").unwrap(),
            )
            .clean();
            let exports = format!("export OWN='from-env'\nexport TOKEN='{value}'\n");
            assert_eq!(on_box(&mut class, &folder, ".upbox/env"), exports);
            assert_eq!(class.settle().faults(), []);
            assert!(!json!(class.objects()).to_string().contains(value));
        }
        assert_eq!(
            class.edit(json!({"envSecretRef": null})).faults(),
            [(SyncRequired, "users.user-01")]
        );
    }
}

#[test]
fn a_receipt_cannot_be_matched_to_a_guess_without_the_secret_itself() {
    let receipt = |uid: &str| {
        let mut scene = with_secret("guessable");
        scene.cluster[1]["metadata"]["uid"] = json!(uid);
        let mut class = Class::running(scene);
        run(&mut class, &Folder::new(), "sync class").clean();
        class.box_of(USER).scene.xr["metadata"]["annotations"].take()
    };
    assert_eq!(receipt("the-secrets-own"), receipt("the-secrets-own"));
    assert_ne!(receipt("the-secrets-own"), receipt("a-guessers"));
}

#[test]
fn nothing_is_sent_to_the_address_that_a_box_had_before_a_fatal() {
    let (mut class, folder) = (with_new_key(Scene::set(1)), Folder::new());
    let live = class.box_of(USER);
    live.tamper("sg", json!({"spec": {"forProvider": {"description": 7}}}));
    live.set_state("stopped");
    assert!(live.poll().fatal().is_some());
    run(&mut class, &folder, "sync class")
        .says(1, &["error: user-01: the box is not running (Stopped)"]);
    assert_eq!(local_ssh::logins(folder.path()), []);
    let table = access(&class.objects(), "table").stdout;
    assert!(
        table.contains("user-01   Stopped   -") && !table.contains("203.0.113"),
        "{table}"
    );
}

#[test]
fn user_narrows_it_to_one_box() {
    let (mut class, folder) = (Class::running(Scene::set(2)), Folder::new());
    let output = run(&mut class, &folder, "sync class --user USER-02").clean();
    assert_eq!(output.stdout, "Synced 1 of 1 box.\n");
    let has_receipt = |user| class.box_of(user).scene.xr.to_string().contains("/synced-");
    assert_eq!([USER, "user-02"].map(has_receipt), [false, true]);
}
