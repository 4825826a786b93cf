//! `access` with a set's name, and `--watch`. The end-to-end test has the real `kubectl`.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, SEED, Scene, password_secret};
use testkit::programs::write_program;

use crate::access::access;
use crate::support::{Edit, Folder, Output};

/// Each read of the class moves on to its next state, until the last.
const KUBECTL: &str = r#"#!/bin/sh
echo "$*" >> calls
case $1$2 in
  api-resources*) echo "upboxsets.${2#*=}" ;;
  config*) echo '{}' ;;
  getSecret*) cat secret.json ;;
  *) set -- state-*; state=$(cat "$1"); [ $# = 1 ] || rm "$1"; printf %s "${state:?}" ;;
esac
"#;

fn cluster(states: &[Vec<Value>]) -> Folder {
    let folder = (states.iter().enumerate()).fold(Folder::new(), |folder, (n, objects)| {
        let xrs = objects
            .iter()
            .filter(|it| it["kind"].as_str().unwrap().starts_with("Upbox"));
        folder.with_objects(&format!("state-{n}"), &Vec::from_iter(xrs.cloned()))
    });
    write_program(&folder.path().join("kubectl"), KUBECTL);
    folder.with("secret.json", password_secret(SEED).to_string())
}

fn run(folder: &Folder, arguments: &str) -> Output {
    folder.run_with_stand_ins(&format!("access {arguments}"))
}

fn running() -> Vec<Value> {
    Class::running(Scene::set(2).with_password()).objects()
}

/// The class while the box of `user-02` has a false `condition`.
fn waiting(condition: &str) -> Vec<Value> {
    let mut objects = running();
    objects[0]["status"]["conditions"] = json!([{"type": "Ready", "status": "False"}]);
    let condition = json!({"type": condition, "status": "False", "reason": "Why", "message": "so"});
    objects[2]["status"] = json!({"phase": "Creating", "conditions": [condition]});
    objects
}

/// What the watch said, without its clock.
fn progress(output: &Output) -> Vec<&str> {
    let lines = output.stderr.lines();
    Vec::from_iter(lines.map(|it| it.split_once("   ").map_or(it, |it| it.1)))
}

#[test]
fn a_name_gives_what_the_files_of_that_class_give() {
    let other = running().remove(0).with("/metadata/name", "other");
    let files = [running(), vec![password_secret(SEED)]].concat();
    for format in ["table", "html", "csv", "ssh-config", "ansible"] {
        let folder = cluster(&[[running(), vec![other.clone()]].concat()]);
        let output = run(
            &folder,
            &format!("class -f {format} --context c --kubeconfig k"),
        );
        assert_eq!(output.clean(), access(&files, format));
        let calls = folder.read("calls");
        assert!(
            calls
                .lines()
                .all(|it| it.contains("--context=c --kubeconfig=k"))
        );
        let reads = usize::from(["html", "csv"].contains(&format));
        assert_eq!(
            calls.matches("get Secret/lab-password").count(),
            reads,
            "{calls}"
        );
    }
}

#[test]
fn a_folder_of_the_same_name_wins_unless_the_cluster_is_asked_for() {
    let folder = cluster(&[running()]).with("class/notes.txt", "");
    assert!(
        run(&folder, "class")
            .stderr
            .contains("or upboxset/NAME to read the cluster")
    );
    assert!(!folder.path().join("calls").exists());
    for arguments in ["upboxset/class", "class --context c"] {
        assert!(run(&folder, arguments).clean().stdout.contains("user-02"));
    }
    run(&folder, "clas").says(
        2,
        &["error: the cluster has no UpboxSet or Upbox named clas; the sets there are class"],
    );
    run(&folder, "class.yaml --watch").says(
        2,
        &["error: --watch, -n, --context and --kubeconfig are for the cluster"],
    );
}

#[test]
fn cards_are_printed_for_someone_who_may_not_read_the_secret() {
    let folder = cluster(&[running()]);
    fs::remove_file(folder.path().join("secret.json")).unwrap();
    let output = run(&folder, "class -f html");
    assert!(
        output
            .stderr
            .contains("no password is printed for user-01, user-02")
    );
    assert_eq!(
        (output.status, output.stdout.matches("<article>").count()),
        (0, 2)
    );
}

#[test]
fn a_watch_shows_each_change_and_then_prints_the_class_that_is_up() {
    let mut stale = waiting("CloudAccepted");
    stale[0]["metadata"]["generation"] = json!(2);
    stale[0]["status"]["conditions"] =
        json!([{"type": "Ready", "status": "True", "observedGeneration": 1}]);
    let output = run(&cluster(&[stale, running()]), "class --watch");
    let lines = [
        "user-01   Running    ssh ubuntu@203.0.113.1",
        "user-02   Creating   Why: so",
        "user-02   Running    ssh ubuntu@203.0.113.1",
    ];
    assert_eq!((output.status, progress(&output)), (0, lines.to_vec()));
    assert_eq!(output.stdout, access(&running(), "table").stdout);
}

#[test]
fn a_watch_ends_when_only_a_correction_can_help_or_the_time_is_up() {
    for (condition, flags, error) in [
        ("Valid", "", "error: the class is up as far as it can be"),
        (
            "CloudAccepted",
            "--timeout 0s",
            "error: the class is not up yet",
        ),
    ] {
        let output = run(
            &cluster(&[waiting(condition)]),
            &format!("class --watch {flags}"),
        );
        assert!(progress(&output)[2].starts_with(error), "{output:?}");
        assert_eq!(
            (output.status, output.stdout),
            (1, access(&waiting(condition), "table").stdout)
        );
    }
}

#[test]
fn a_watch_outlasts_a_failed_read_and_a_status_that_lacks_a_new_user() {
    // Crossplane v1 gives no generation.
    let mut stale = running();
    stale[0]["spec"]["parameters"]["users"]["walk-in"] = json!({});
    stale[0]["status"]["conditions"] = json!([{"type": "Ready", "status": "True"}]);
    let folder = cluster(&[stale, vec![], running()]).with("state-1", "");
    let output = run(&folder, "class --watch");
    assert_eq!(
        (output.status, output.stdout),
        (0, access(&running(), "table").stdout)
    );
}

#[test]
fn the_card_of_one_box_has_its_users_display_name() {
    let scene = Scene::set(2).with(json!({"users": {"user-02": {"displayName": "Üser Two"}}}));
    let folder = cluster(&[Class::running(scene).objects()]);
    for format in ["html", "csv", "text"] {
        let card = run(&folder, &format!("acme-training-user-02 -f {format}"))
            .clean()
            .stdout;
        assert!(
            card.contains("Üser Two") && !card.contains("user-01"),
            "{card}"
        );
    }
}

#[test]
fn a_teams_class_is_found_in_its_contexts_namespace_and_kubectl_says_only_what_matters() {
    const OF_A_TEAM: &str = r#"#!/bin/sh
case $* in
  api-resources*) echo "upboxsets.${2#*=}" ;;
  config*) printf 'Enter the code: ' >&2; echo '{"contexts": [{"context": {"namespace": "team-a"}}]}' ;;
  *--namespace=team-a*) echo 'Warning: This API version is deprecated. Deprecated since v2.6.0.' >&2; cat state-0 ;;
  *) echo 'Error from server (Forbidden): not there' >&2; exit 1 ;;
esac
"#;
    let folder = cluster(&[Class::running(Scene::set(1).in_namespace("team-a")).objects()]);
    write_program(&folder.path().join("kubectl"), OF_A_TEAM);
    let output = run(&folder, "class");
    assert_eq!((output.status, &*output.stderr), (0, "Enter the code: "));
    assert!(output.stdout.contains("user-01"));
    assert!(
        run(&folder, "clas")
            .stderr
            .ends_with("the sets there are class\n")
    );
    assert!(
        run(&folder, "class -n team-b")
            .stderr
            .ends_with("(Forbidden): not there\n")
    );
}
