//! `list`: what runs, and what is still billed.
#![cfg(unix)]

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, LiveBox, Scene};

use crate::cluster;

/// A class that has expired in the cluster-scoped API, and in a namespace one that runs and a box alone.
fn objects() -> Vec<Value> {
    let over = json!({"expiresAt": "2030-01-01T10:00:00Z", "stableAddress": true, "diskGiB": 30});
    let mut expired = Class::running(Scene::set(2).with(over));
    expired.edit(json!({"users": {"user-01": {"resetCount": 1}}}));
    expired.wait(60);

    let schedule = json!({"timeZone": "Europe/Berlin", "start": "08:00", "stop": "18:00"});
    let scene =
        Scene::set_of(&["user-01", "user-02", "user-03"]).with(json!({"schedule": schedule}));
    let mut running = Class::running(
        scene
            .with_policy(json!({"limits": {"maxLifetime": "7d"}}))
            .in_namespace("labs"),
    );
    running.edit(json!({"users": {"user-02": {"running": false}, "user-03": null}}));

    let mut alone = LiveBox::running(Scene::upbox().in_namespace("labs"));
    alone.edit(json!({"zone": "b"}));
    let alone = [alone.scene.xr]
        .into_iter()
        .chain(alone.scene.observed.into_values());
    [expired.objects(), running.objects(), alone.collect()]
        .concat()
        .into_iter()
        .map(with_references)
        .collect()
}

/// The model keeps no `resourceRefs`, by which a command knows that the cluster has Elastic IPs.
fn with_references(mut object: Value) -> Value {
    if object["apiVersion"] == "aws.platform.upbound.io/v1alpha1" {
        object["spec"]["resourceRefs"] =
            json!([{"apiVersion": "ec2.aws.upbound.io/v1beta1", "kind": "EIP"}]);
    }
    object
}

#[test]
fn each_class_of_both_apis_has_a_line_with_what_runs_and_what_is_billed() {
    let folder = cluster::with(&objects());
    let expected = "\
NAMESPACE   NAME         STATE     RUNNING   NEXT                             EXPIRES                DISKS        ADDRESSES   PROBLEM
-           class        Expired   0/2       -                                2030-01-01T10:00:00Z   3 (90 GiB)   2           -
labs        class        Running   1/2       Stop 2030-01-01T18:00:00+01:00   2030-01-08T09:00:00Z   3 (24 GiB)   0           -
labs        upbox/solo   Running   1/1       -                                never                  1 (8 GiB)    0           ResetRequired
";
    assert_eq!(
        folder.run_with_stand_ins("list -A").clean().stdout,
        expected
    );
    let rows = folder
        .run_with_stand_ins("list -n labs -o json")
        .clean()
        .documents()
        .remove(0);
    let expected = json!({
        "namespace": "labs", "kind": "UpboxSet", "name": "class", "state": "Running", "boxes": 2, "running": 1,
        "nextAction": "Stop", "nextChange": "2030-01-01T18:00:00+01:00", "expiresAt": "2030-01-08T09:00:00Z",
        "disks": 3, "diskGiB": 24, "stableAddresses": 0, "problem": null,
    });
    assert_eq!((rows.as_array().unwrap().len(), &rows[0]), (2, &expected));
}

#[test]
fn a_trainer_gets_their_own_classes_and_is_told_when_that_is_not_all_that_was_asked() {
    let folder = cluster::with(&objects()).with("forbidden", "^get Upbox.v1alpha1.aws.platform\n");
    assert_eq!(
        folder
            .run_with_stand_ins("list")
            .clean()
            .stdout
            .lines()
            .count(),
        3
    );
    let partial = folder
        .run_with_stand_ins("list -A")
        .says(1, &["error: `kubectl get Upbox"]);
    assert_eq!(partial.stdout.lines().count(), 3);
    let folder = folder.with("forbidden", "^get Upbox\n");
    assert_eq!(
        folder
            .run_with_stand_ins("list")
            .says(2, &["error: `kubectl get Upbox"])
            .stdout,
        ""
    );
    cluster::with(&[])
        .run_with_stand_ins("list")
        .says(2, &["error: the cluster has no such API"]);
}
