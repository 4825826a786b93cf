//! `deletionProtection`: when an XR composes a Usage of itself. `tests/e2e` tries the deletions.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::proto::Capability;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, LiveBox, Scene, USAGE_KEY};

#[test]
fn a_set_protects_itself_once_it_has_a_disk_and_its_boxes_do_not() {
    for scene in Scene::set(2).in_both_apis() {
        let mut class = Class::new(scene);
        assert_eq!(class.reconcile().usage, None);
        let answer = class.settle();
        let (usage, xr) = (answer.usage.as_ref().unwrap(), &class.scene.xr);
        let itself = json!({"apiVersion": xr["apiVersion"], "kind": "UpboxSet", "resourceRef": {"name": "class"}});
        assert_eq!(usage["spec"]["of"], itself);
        assert_eq!(usage["metadata"]["namespace"], xr["metadata"]["namespace"]);
        assert!(
            usage["spec"]["reason"]
                .to_string()
                .contains("deletionProtection to false")
        );
        assert!(answer.is_ready());

        for lifted in [true, false] {
            let after = class.edit(json!({"deletionProtection": !lifted}));
            assert_eq!(
                (after.usage.is_none(), &after.resources),
                (lifted, &answer.resources)
            );
            assert!(
                class
                    .boxes
                    .values()
                    .all(|it| it.scene.call().usage.is_none())
            );
        }
    }
}

#[test]
fn it_ends_with_the_expiry_of_the_last_user() {
    let scene = Scene::set(3);
    let users = json!({"user-02": {"expiresAt": scene.after(120).to_string()}});
    let expiry = json!({"expiresAt": scene.after(60).to_string(), "users": users});
    let mut class = Class::running(scene.with(expiry));
    class.edit(json!({"users": {"user-03": null}}));
    assert!(class.wait(60).usage.is_some());
    assert!(class.wait(60).usage.is_none());
    assert!(class.edit(json!({"expiresAt": null})).usage.is_some());
}

#[test]
fn a_box_alone_is_protected_at_every_moment_from_its_launch_to_its_expiry() {
    let scene = Scene::upbox().keeping_nothing();
    let expiry = json!({"expiresAt": scene.after(60).to_string()});
    let mut live = LiveBox::running(scene.with(expiry));
    for edit in [json!({"resetCount": 1}), json!({"running": false})] {
        live.scene.edit(edit);
        live.settle_watching(|it| assert!(it.usage.is_some()));
    }
    assert_eq!(live.wait(60).usage, None);
}

#[test]
fn a_class_that_aws_never_built_can_be_deleted() {
    let scene = Scene::set(1).with(json!({"networkId": "missing"}));
    assert_eq!(Class::new(scene).settle().usage, None);
}

#[test]
fn under_another_xrd_it_takes_the_parameter_as_nobody_could_lift_it_otherwise() {
    let upstreams = Scene {
        input: None,
        ..Scene::upbox()
    };
    let mut own = Scene::upbox();
    own.xr["apiVersion"] = json!("labs.example.org/v1");
    own.input = Some(json!({"step": "upbox", "extendedStatus": true}));
    for scene in [upstreams, own] {
        let mut live = LiveBox::new(scene);
        assert_eq!(live.settle().usage, None);
        assert!(
            live.edit(json!({"deletionProtection": true}))
                .usage
                .is_some()
        );
    }
}

#[test]
fn it_is_of_the_kind_that_crossplane_has_and_keeps_its_kind_after_an_upgrade() {
    let kind = |scene: &Scene, is_recent: bool| {
        let mut request = scene.request();
        let capabilities = is_recent.then_some(Capability::Capabilities as i32);
        request
            .meta
            .as_mut()
            .unwrap()
            .capabilities
            .extend(capabilities);
        let usage = scene.run(request).usage.unwrap();
        format!("{} {}", usage["apiVersion"], usage["kind"]).replace('"', "")
    };
    let [mut cluster, namespaced] = Scene::upbox()
        .in_both_apis()
        .map(|it| LiveBox::running(it).scene);
    assert_eq!(
        kind(&namespaced, false),
        "protection.crossplane.io/v1beta1 Usage"
    );
    assert_eq!(
        kind(&cluster, true),
        "apiextensions.crossplane.io/v1alpha1 Usage"
    );
    cluster.observed.remove(USAGE_KEY);
    assert_eq!(
        kind(&cluster, false),
        "apiextensions.crossplane.io/v1alpha1 Usage"
    );
    assert_eq!(
        kind(&cluster, true),
        "protection.crossplane.io/v1beta1 ClusterUsage"
    );
}

#[test]
fn a_replace_that_lifts_it_leaves_no_usage_behind() {
    let mut class = Class::running(Scene::set(1));
    class.scene.drop_resource_refs();
    assert_eq!(class.edit(json!({"deletionProtection": false})).usage, None);
    assert_eq!(class.scene.unlisted, [] as [serde_json::Value; 0]);
}

#[test]
fn a_fatal_that_keeps_it_from_being_lifted_names_the_other_way() {
    let mut class = Class::running(Scene::set(2).in_namespace("labs"));
    class.confuse("user-02", "user-01");
    let answer = class.edit(json!({"deletionProtection": false}));
    assert_eq!(
        answer.faults(),
        [
            (NameConflict, "users"),
            (EditPostponed, "deletionProtection")
        ]
    );
    let command = "`kubectl delete usage.protection.crossplane.io upboxset-class -n labs`";
    assert!(answer.fatal().unwrap().contains(command));
}

#[test]
fn a_box_that_another_composition_makes_is_alone_whatever_its_key() {
    let mut scene = Scene::upbox();
    scene.xr["metadata"]["annotations"] =
        json!({testkit::provider::KEY_ANNOTATION: "upbox-for-the-lab"});
    assert!(LiveBox::running(scene).settle().usage.is_some());
}
