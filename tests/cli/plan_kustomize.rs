//! `plan` and `render` on a Kustomize folder.

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::Class;
use testkit::programs::write_program;

use crate::plan::{file, folder, scene};
use crate::support::{Folder, Output};

const LIVE: &str = "-o live.json -e vpc.json";
const RESET: &str = "Plan: 3 retired, 3 new, 0 unchanged.\n";

/// A class as it is live, beside a patch that resets it.
fn overlay() -> Folder {
    let mut class = Class::running(scene(json!({})));
    let (same, reset) = (
        file(&class, json!({})),
        file(&class, json!({"resetCount": 1})),
    );
    folder(&mut class, reset)
        .with("overlay/class.yaml", same.to_string())
        .with_fixture("overlay/kustomization.yaml")
}

fn with_stand_in(folder: &Folder, script: &str, arguments: &str) -> Output {
    write_program(
        &folder.path().join("kubectl"),
        &format!("#!/bin/sh\n{script}"),
    );
    folder.run_with_stand_ins(arguments)
}

#[test]
fn a_folder_with_a_kustomization_is_built() {
    let (folder, build) = (
        overlay(),
        r#"[ "$*" = "kustomize -- overlay" ] && cat class.json"#,
    );
    for named in ["overlay", "-k overlay", "overlay/kustomization.yaml"] {
        let output = with_stand_in(&folder, build, &format!("plan {named} {LIVE}")).says(3, &[]);
        assert!(output.stdout.ends_with(RESET), "{output:?}");
    }
    let rendered = with_stand_in(&folder, build, "render overlay -e vpc.json").clean();
    assert_eq!(
        rendered.of_kind("Upbox")[0]["spec"]["parameters"]["resetCount"],
        1
    );
}

#[test]
fn no_plan_is_calm_about_a_kustomization_that_it_has_not_built() {
    let folder = overlay();
    with_stand_in(&folder, "exit 1", &format!("plan overlay {LIVE}"))
        .says(2, &["error: `kubectl kustomize overlay` failed"]);
    let mut without_kubectl = folder.command(&format!("plan overlay {LIVE}"));
    Output::of(without_kubectl.env("PATH", "/nowhere"), "")
        .says(2, &["error: cannot run kubectl to build overlay"]);

    let both = ["overlay/class.yaml", "overlay/kustomization.yaml"].map(|it| folder.read(it));
    folder
        .pipe(&both.join("\n---\n"), &format!("plan - {LIVE}"))
        .says(2, &["error: standard input holds a kustomization"]);
    folder.run(&format!("plan overlay/class.yaml {LIVE}")).says(
        0,
        &["warning: overlay/class.yaml is read without the kustomization beside it"],
    );
}

#[test]
#[ignore = "needs kubectl"]
fn needs_kubectl_to_show_a_patch_that_resets_and_a_date_that_becomes_midnight() {
    let output = overlay().run(&format!("plan overlay/ {LIVE}")).says(3, &[]);
    assert!(output.stdout.ends_with(RESET), "{output:?}");

    let folder = Folder::new()
        .with_fixture("unquoted-expiry/class.yaml")
        .with_fixture("unquoted-expiry/kustomization.yaml");
    let warning = "warning: unquoted-expiry: UpboxSet class: spec.parameters.expiresAt: is Thu 2030-03-14 17:00 (America/Los_Angeles), \
                   before the last stop that schedule.until gives, Fri 2030-03-15 19:00";
    folder
        .run("render -k unquoted-expiry --region eu-west-1 --now 2030-03-01T00:00:00Z")
        .says(0, &[warning]);
}
