//! A class moves to a new cluster with the commands of docs/operating.md, and AWS notices nothing.

use std::fs;

use serde_json::json;
use testkit::programs::{function_binary, in_repository, run};
use testkit::provider::{Call, Kind, Version};

use super::deletion;
use crate::class::Site;
use crate::plane::{ControlPlane, kubectl_timeout};
use crate::trainer::Trainer;

pub fn a_class_is_restored_into_a_new_cluster(version: Version) {
    let page = fs::read_to_string(in_repository("docs/operating.md")).unwrap();
    let (_, section) = page.split_once("## Backup and restore").unwrap();
    let mut scripts = (section.split("```sh\n").skip(1)).map(|it| it.split("```").next().unwrap());
    let mut next_script = |plane: &ControlPlane| {
        let script = scripts.next().unwrap();
        // This renews kubectl's cache of kinds, which is older than the provider's CRDs.
        plane.kubectl(&["api-resources"]);
        run(plane
            .command("bash")
            .args(["-euo", "pipefail", "-c", script]))
    };

    let (backup, mut aws, before, cards) = {
        let plane = ControlPlane::start(version);
        let _function = plane.install("configuration-upbox");
        plane.define_namespaced_kinds();
        let seed = json!({"name": "moving", "namespace": "default", "create": true});
        let class = Site::cluster(&plane)
            .class("moving")
            .running(3, json!({"passwordSecretRef": seed}));
        let users = json!({"user-02": {"running": false}, "user-03": null});
        class.edit(json!({"users": users}));
        class.wait_for_phase("user-02", "Stopped");
        class.wait_for_phase("user-03", "Retired");
        let before = class.wait_until_ready(2)["boxes"].take();
        next_script(&plane);
        let backup = fs::read(plane.folder.join("backup.yaml")).unwrap();
        (
            backup,
            plane.provider.ec2(),
            before,
            Trainer::of(class).cards(&function_binary(), "csv"),
        )
    };
    aws.calls.clear();

    let plane = ControlPlane::start(version);
    plane.provider.take_over(aws);
    let _function = plane.install("configuration-upbox");
    fs::write(plane.folder.join("backup.yaml"), backup).unwrap();
    next_script(&plane);
    let class = Site::cluster(&plane).class("moving");
    class.wait_for("it is as it was", |status| status["boxes"] == before);
    class.wait_until_ready(2);
    assert_eq!(plane.provider.ec2().calls, []);
    assert_eq!(Trainer::of(class).cards(&function_binary(), "csv"), cards);

    class.add_user("user-03");
    class.wait_until_ready(3);
    let aws = plane.provider.ec2();
    assert!(
        matches!(aws.calls[..], [(_, Call::Start)]),
        "{:?}",
        aws.calls
    );
    assert_eq!(aws.all(Kind::Instance).count(), 3);

    // The set owns its boxes, its Usage and its seed again, and the boxes their resources.
    class.site.wait_until_protected(&class.path(), true);
    class.lift_protection();
    let timeout = kubectl_timeout();
    plane.kubectl(&[
        "delete",
        "upboxset/moving",
        "--cascade=foreground",
        &timeout,
    ]);
    deletion::wait_until_nothing_is_left(&class);
}
