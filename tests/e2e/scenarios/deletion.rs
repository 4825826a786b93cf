//! Each way of deleting a class, with nothing set, and what is left of one that may be deleted.

use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::programs::run;
use testkit::provider::Kind;

use super::assert_contains;
use crate::class::{Class, Site};
use crate::plane::api::{is_true, text};
use crate::plane::install::CONFIGURATION;
use crate::plane::kubectl_timeout;
use crate::trainer::Trainer;

const HOW_TO_LIFT: &str = "set spec.parameters.deletionProtection to false";

/// `delete --all` is among them, so no other scenario may be under way.
pub fn each_way_of_deleting_is_refused(site: Site) {
    let trainer = Trainer {
        is_server_side: false,
        ..Trainer::new(site, "guarded")
    };
    let class = &trainer.class;
    let mut file = class.manifest(1, json!({}));
    file["metadata"]["labels"] = json!({"folder": "classes"});
    trainer.apply(&file);
    let before = (class.inventory(), trainer.running());
    assert_class_and_configuration_are_protected(class);

    let other = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other", "labels": {"folder": "classes"}}});
    let other = Trainer::of(site.class("other")).write(&other);
    let (kind, file) = (
        format!("{}/UpboxSet", text(&file["apiVersion"])),
        trainer.write(&file),
    );
    for command in [
        "delete upboxset guarded --cascade=background".to_owned(),
        "delete upboxset guarded --cascade=foreground".into(),
        "delete upboxset guarded --cascade=orphan".into(),
        "delete upboxset guarded --force --grace-period=0".into(),
        "delete upboxset --all".into(),
        format!("delete --filename {file}"),
        format!("replace --force --filename {file}"),
        format!(
            "apply --prune --selector folder=classes --prune-allowlist {kind} --filename {other}"
        ),
    ] {
        assert_contains(&refusal(&trainer, &command), HOW_TO_LIFT);
    }
    assert!(class.set()["metadata"]["deletionTimestamp"].is_null());
    assert_contains(
        &refusal(&trainer, "delete --filename=configuration.yaml"),
        "first delete this Usage",
    );
    site.plane
        .kubectl(&["apply", "--filename=configuration.yaml"]);
    assert_class_and_configuration_are_protected(class);
    assert_eq!((class.inventory(), trainer.running()), before);

    class.lift_protection();
    run(trainer.kubectl().args(["delete", "--filename", &file]));
    wait_until_nothing_is_left(class);
}

pub fn assert_class_and_configuration_are_protected(class: &Class) {
    let (site, trainer) = (class.site, Trainer::of(*class));
    site.wait_until_protected(&class.path(), true);
    assert_contains(
        &refusal(&trainer, &format!("delete upboxset {}", class.name)),
        HOW_TO_LIFT,
    );
    site.wait_until_protected(
        &format!("/apis/pkg.crossplane.io/v1/configurations/{CONFIGURATION}"),
        true,
    );
    assert_contains(
        &refusal(&trainer, &format!("delete configuration {CONFIGURATION}")),
        "first delete this Usage",
    );
}

pub fn a_class_that_has_expired_is_deleted_as_it_is(site: Site) {
    let class = site.running_class("over", 1);
    site.wait_until_protected(&class.path(), true);
    class.edit(json!({"expiresAt": Timestamp::now().to_string()}));
    site.wait_until_protected(&class.path(), false);
    let delete = [
        "delete",
        "upboxset",
        class.name,
        "--cascade=foreground",
        &kubectl_timeout(),
    ];
    run(Trainer::of(class).kubectl().args(delete));
    wait_until_nothing_is_left(&class);
}

pub fn a_box_alone_is_protected_too(site: Site) {
    let trainer = Trainer::new(site, "lone");
    let (upbox, path) = trainer.class.lone_box(json!({}));
    site.plane.api.apply(&path, "trainer", &upbox).unwrap();
    site.wait_until_protected(&path, true);
    assert_contains(&refusal(&trainer, "delete upbox lone"), HOW_TO_LIFT);
    site.lift_protection(&path);
    run(trainer.kubectl().args(["delete", "upbox", "lone"]));
    wait_until_nothing_is_left(&trainer.class);
}

/// A resource has no finalizer until the provider has seen it, so a box that is deleted young takes some away at once.
pub fn the_stand_in_passes_over_resources_that_went_before_it_saw_them(site: Site) {
    site.create_network("fleeting");
    let (gone, made_again) = site.plane.provider.lag_behind(|| {
        let [gone, _] = ["eu-west-1b", "eu-west-1c"].map(|zone| {
            let subnet = site.apply_subnet("fleeting", zone);
            site.plane.kubectl(&["delete", "--raw", &subnet]);
            subnet
        });
        (gone, site.apply_subnet("fleeting", "eu-west-1c"))
    });
    // A wait fails if the stand-in has met a fault.
    site.wait_for_subnet(&made_again);
    assert_eq!(site.plane.api.get(&gone), Value::Null);
}

pub fn a_namespace_stays_while_it_holds_a_protected_set_or_box(site: Site) {
    let site = Site::new_namespace(site.plane, "leaving");
    let (set, lone) = (
        Trainer::of(site.running_class("set-in-it", 1)),
        Trainer::new(site, "box-in-it"),
    );
    let (upbox, path) = lone.class.lone_box(json!({}));
    let delete = "delete namespace leaving";
    site.wait_until_protected(&set.class.path(), true);
    wait_until_refused(&set, delete, "UpboxSet set-in-it");

    site.plane.api.apply(&path, "trainer", &upbox).unwrap();
    site.plane.wait_for(
        "it runs",
        || site.plane.api.get(&path),
        |it| is_true(&it["status"], "Ready"),
    );
    site.wait_until_protected(&path, true);
    set.class.lift_protection();
    wait_until_refused(&lone, delete, "Upbox box-in-it");

    site.lift_protection(&path);
    let try_it = || {
        json!(
            lone.kubectl()
                .args(delete.split(' '))
                .arg(kubectl_timeout())
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    site.plane
        .wait_for("it is deleted", try_it, |it| it == true);
    wait_until_nothing_is_left(&set.class);
    wait_until_nothing_is_left(&lone.class);
}

/// The API server takes up to half a minute to find a policy's kind that was defined after the policy.
#[track_caller]
fn wait_until_refused(trainer: &Trainer, command: &str, cause: &str) {
    let dry_run = || {
        let mut kubectl = trainer.kubectl();
        let output = kubectl
            .args(command.split(' '))
            .arg("--dry-run=server")
            .output()
            .unwrap();
        json!(String::from_utf8_lossy(&output.stderr))
    };
    (trainer.class.site.plane).wait_for("a dry run is refused", dry_run, |it| {
        text(it).contains(cause)
    });
    assert_contains(&refusal(trainer, command), HOW_TO_LIFT);
}

/// What kubectl says of a command that must fail.
#[track_caller]
fn refusal(trainer: &Trainer, command: &str) -> String {
    let output = trainer.kubectl().args(command.split(' ')).output().unwrap();
    assert!(!output.status.success(), "{command}: {output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// Neither in the cluster nor in AWS.
#[track_caller]
pub fn wait_until_nothing_is_left(class: &Class) {
    let plane = class.site.plane;
    let selector = format!("?labelSelector=crossplane.io/composite={}", class.name);
    let others = [
        "/api/v1/secrets",
        "/apis/protection.crossplane.io/v1beta1/usages",
        "/apis/protection.crossplane.io/v1beta1/clusterusages",
    ];
    let left = || -> Value {
        let others = others
            .iter()
            .flat_map(|it| plane.api.list(&format!("{it}{selector}")));
        let objects = [class.boxes(), class.all_managed(), others.collect()].concat();
        let aws = plane.provider.ec2();
        let in_aws = (Kind::ALL.into_iter().flat_map(|kind| aws.all(kind))).filter(|it| {
            it.settings["tags"]
                .to_string()
                .contains(&format!("acme-{}", class.name))
        });
        let names = objects.iter().map(|it| it["metadata"]["name"].clone());
        names.chain(in_aws.map(|it| json!(it.id))).collect()
    };
    plane.wait_for("nothing is left", left, |it| *it == json!([]));
}
