//! `up`, `reset` and `end` with the real `kubectl`, in each API and on each provider. A script stands in for `ssh`.

use serde_json::{Value, json};
use testkit::programs::run;
use testkit::provider::{OVER_QUOTA_TAG, Version};

use super::{assert_contains, deletion};
use crate::class::{Site, public_key};
use crate::trainer::Trainer;

pub fn a_class_goes_up_is_reset_and_ends(site: Site) {
    let trainer = Trainer::new(site, "day");
    let class = trainer.class;
    let says = |arguments: &str, status: i32| {
        let output = trainer.command(arguments).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
        assert!(!said.contains("deprecated"), "{said}");
        said
    };
    let parameters =
        json!({"additionalPublicKeys": [public_key("trainer")], "stableAddress": true});
    let file = trainer.write(&class.manifest(2, parameters.clone()));
    assert_contains(
        &says(&format!("up {file}"), 0),
        "The check passed on 2 of 2 boxes.",
    );
    if (site.plane.provider.version, site.namespace) == (Version::V2, None) {
        let listed = trainer
            .kubectl()
            .args(["get", "instances.v1beta1.ec2.aws.upbound.io"])
            .output();
        assert_contains(
            &String::from_utf8_lossy(&listed.unwrap().stderr),
            "deprecated",
        );
    }
    let first = trainer.running();

    // A file that has lost a user is not applied.
    trainer.write(&class.manifest(1, parameters.clone()));
    assert_contains(&says(&format!("up {file}"), 3), "user-02   retired until");
    assert_contains(
        &says(&format!("reset {file} user-01 --up"), 3),
        "with --yes",
    );
    assert_eq!(
        class.set()["spec"]["parameters"]["users"],
        class.manifest(2, json!({}))["spec"]["parameters"]["users"]
    );
    assert_eq!(trainer.running(), first);

    trainer.write(&class.manifest(2, parameters));
    let mut disks = vec![first["user-02"].clone()];
    for (flag, is_blank) in [("", true), ("--undo", false), ("", true)] {
        says(&format!("reset {file} user-02 {flag} --up"), 0);
        let now = trainer.running();
        assert_eq!(
            (!disks.contains(&now["user-02"]), &now["user-01"]),
            (is_blank, &first["user-01"])
        );
        disks.push(now["user-02"].clone());
    }
    if let Some(namespace) = site.namespace {
        let flag = kubeconfig_of_a_team(site, namespace);
        assert_eq!(
            says(&format!("run day {flag} true"), 0),
            "Succeeded on 2 of 2 boxes.\n"
        );
        assert_contains(&says(&format!("end day {flag} --yes"), 2), "(Forbidden)");
        assert_eq!(
            class.set()["spec"]["parameters"]["deletionProtection"],
            Value::Null
        );
    }

    site.wait_until_protected(&class.path(), true);
    assert_contains(
        &says(&format!("end {file}"), 2),
        "2 boxes, 4 disks and 2 stable addresses",
    );
    assert_eq!(trainer.running().len(), 2);
    assert_contains(
        &says(&format!("end {file} --yes --collect work"), 0),
        "is gone, with all its resources",
    );
    assert!(class.all_managed().is_empty() && trainer.folder().join("work/user-02").is_dir());
    deletion::wait_until_nothing_is_left(&class);
}

pub fn up_goes_on_with_the_others_when_aws_refuses_a_box(site: Site) {
    let trainer = Trainer::new(site, "refused-one");
    let users = json!({"user-02": {"tags": {OVER_QUOTA_TAG: "true"}}});
    let parameters = json!({"additionalPublicKeys": [public_key("trainer")], "stableAddress": true, "users": users});
    let file = trainer.write(&trainer.class.manifest(2, parameters));
    let output = trainer
        .command(&format!("up {file} --timeout 10m"))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_contains(
        &String::from_utf8_lossy(&output.stderr),
        "as far as AWS lets it",
    );
    assert_contains(&String::from_utf8_lossy(&output.stdout), "user-01   ok");
}

/// The flag for someone who may read the classes of `namespace` alone, which is their context's.
fn kubeconfig_of_a_team(site: Site, namespace: &str) -> String {
    let kubectl = |line: &str| run(site.plane.command("kubectl").args(line.split(' ')));
    kubectl(&format!(
        "-n {namespace} create role reader --verb=get,list --resource=*.aws.m.platform.upbound.io,*.ec2.aws.m.upbound.io"
    ));
    kubectl(&format!(
        "-n {namespace} create rolebinding reader --role=reader --user=user-01"
    ));
    format!(
        "--kubeconfig={}",
        site.plane.kubeconfig_of_a_trainer(namespace).display()
    )
}
