//! What `access` prints of passwords and terminals, and for ssh and Ansible.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, SEED, Scene, password_secret};

use crate::support::{Edit, Folder, Output};

/// Of `upbox-acme-acme-training-spare-1`, from Python's `hmac`.
const PASSWORD: &str = "kxwd-eiqb-nkyj-6x9b";

fn class() -> Class {
    Class::running(
        Scene::set(0)
            .with_password()
            .with(json!({"spares": 1, "webTerminal": true})),
    )
}

fn access(objects: &[Value], secret: Option<Value>, format: &str) -> Output {
    let objects = Vec::from_iter(objects.iter().cloned().chain(secret));
    let folder = Folder::new().with_objects("in.json", &objects);
    folder.run(&format!("access in.json --format {format}"))
}

#[test]
fn a_password_is_only_on_the_card_and_in_its_column() {
    let objects = class().objects();
    let typed = password_secret("")
        .with("/data", ())
        .with("/stringData/seed", SEED)
        .with("/metadata/namespace", ());
    for secret in [password_secret(SEED), typed] {
        let print = |format| {
            access(&objects, Some(secret.clone()), format)
                .clean()
                .stdout
        };
        let csv = print("csv");
        assert!(
            csv.lines()
                .next()
                .unwrap()
                .ends_with(r#","url","password","email","name""#)
        );
        assert!(
            csv.ends_with(&format!(
                "\"https://203.0.113.1\",\"{PASSWORD}\",\"\",\"\"\n"
            )),
            "{csv}"
        );
        assert!(print("html").contains(PASSWORD) && print("table").contains("https://203.0.113.1"));
        for format in ["table", "ssh-config", "ansible"] {
            assert!(!print(format).contains(PASSWORD));
        }
    }
}

#[test]
fn a_password_that_cannot_be_known_is_left_out_with_the_reason() {
    let (objects, secret) = (class().objects(), password_secret(SEED));
    let mut added_later = Class::running(Scene::set_of(&["spare-1"]));
    added_later.scene = added_later.scene.with_password();
    added_later.reconcile();
    for (objects, secret, reason) in [
        (
            &objects[..],
            None,
            "it takes the Secret too; pass `kubectl -n labs get secret lab-password",
        ),
        (
            &objects,
            Some(secret.clone().with("/metadata/namespace", "other")),
            "it takes the Secret too",
        ),
        (
            &added_later.objects(),
            Some(secret.clone()),
            "the box is not built yet, or was built with none",
        ),
        (&objects[..1], Some(secret), "it takes the Upbox too"),
        (
            &objects,
            Some(password_secret("short")),
            "the Secret needs a key seed",
        ),
        (
            &objects,
            Some(password_secret("another-seed-0123")),
            "the box was built with another seed",
        ),
    ] {
        let warning = format!("warning: no password is printed for spare-1: {reason}");
        let csv = access(objects, secret.clone(), "csv")
            .says(0, &[&warning])
            .stdout;
        assert!(csv.ends_with(",\"\",\"\"\n"), "{csv}");
        let cards = access(objects, secret, "html").says(0, &[&warning]).stdout;
        assert!(cards.contains("<dd>Ask your trainer.</dd>"));
    }
}

#[test]
fn the_ssh_config_files_a_host_key_under_its_instance_and_includes_nothing_unasked() {
    let mut objects = class().objects();
    let id = objects[1]["status"]["instanceId"].as_str().unwrap();
    let end = format!("  HostKeyAlias {id}\n  StrictHostKeyChecking accept-new\n");
    assert!(
        access(&objects, None, "ssh-config")
            .clean()
            .stdout
            .ends_with(&end)
    );
    let standalone = access(&objects, None, "ssh-config --standalone")
        .clean()
        .stdout;
    assert!(standalone.ends_with(&format!("{end}\nMatch all\nInclude ~/.ssh/config\n")));

    objects[1]["status"]["instanceId"] = json!("i-0 -o ProxyCommand=id");
    for format in ["ssh-config", "ansible"] {
        assert!(
            !access(&objects, None, format)
                .clean()
                .stdout
                .contains("Proxy")
        );
    }
}

#[test]
fn the_inventory_groups_each_set_and_names_those_that_it_leaves_out() {
    let scene = Scene::set_of(&["{{ lookup('pipe', 'id') }}", "user-02"]).in_namespace("team-a");
    let mut class = Class::running(scene);
    class.edit(json!({"users": {"user-02": {"running": false}}}));
    let warning = "warning: left out, with no box to log in to: user-02";
    let output = access(&class.objects()[..1], None, "ansible").says(0, &[warning]);
    let host = "acme-training-lookup-pipe-id.team-a";
    let expected = json!({"all": {
        "hosts": {host: {"ansible_host": "203.0.113.1", "ansible_user": "ubuntu"}},
        "children": {"lookup_pipe_id": {"hosts": {host: {}}}, "set_team_a_class": {"hosts": {host: {}}}},
    }});
    assert_eq!(output.documents(), [expected]);
}
