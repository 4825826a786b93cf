//! The namespaced API.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, LiveBox, Scene, secret};

#[test]
fn resources_take_the_namespaced_shape() {
    let answer = Scene::upbox()
        .in_namespace("labs")
        .with(json!({"diskGiB": 20, "providerConfigKind": "ProviderConfig"}))
        .call();
    for resource in answer.resources.values() {
        assert_eq!(
            [&resource["apiVersion"], &resource["metadata"]["namespace"]],
            ["ec2.aws.m.upbound.io/v1beta1", "labs"]
        );
        assert_eq!(
            resource["spec"]["providerConfigRef"],
            json!({"kind": "ProviderConfig", "name": "default"})
        );
        assert_eq!(resource["spec"].get("deletionPolicy"), None);
    }
    assert_eq!(
        answer.for_provider("instance")["rootBlockDevice"],
        json!({"volumeSize": 20})
    );
    assert_eq!(
        answer.for_provider("instance")["keyName"],
        "upbox.labs.acme-solo"
    );
}

#[test]
fn the_provider_configs_kind_is_held() {
    let answer = LiveBox::running(Scene::upbox().in_namespace("labs"))
        .edit(json!({"providerConfigKind": "ProviderConfig"}));
    assert_eq!(answer.faults(), [(ResetRequired, "providerConfigKind")]);
    assert_eq!(
        answer.resources["sg"]["spec"]["providerConfigRef"]["kind"],
        "ClusterProviderConfig"
    );
}

#[test]
fn a_box_sees_only_its_own_namespace() {
    let mut scene = Scene::upbox()
        .ignoring_policy()
        .in_namespace("other")
        .with(json!({"envSecretRef": {"name": "lab-env"}}));
    scene.cluster = Scene::upbox().in_namespace("labs").cluster;
    scene.cluster.push(secret(&[("A", "value")]));
    let answer = scene.call();
    assert_eq!(
        answer.faults(),
        [
            (NetworkNotFound, "networkId"),
            (SecretNotFound, "envSecretRef")
        ]
    );
    let asked = answer.response.requirements.unwrap().resources;
    assert_eq!(
        asked.values().map(|it| it.namespace()).collect::<Vec<_>>(),
        ["other"; 2]
    );

    scene.edit(json!({"envSecretRef": {"namespace": "labs"}}));
    assert_eq!(
        scene.call().faults()[0],
        (InvalidValue, "envSecretRef.namespace")
    );

    scene.xr["metadata"]["namespace"] = "labs".into();
    assert_eq!(scene.call().faults(), [(SyncRequired, "envSecretRef")]);
}

#[test]
fn no_two_namespaces_share_a_name_in_aws() {
    let long = "c".repeat(300);
    let mut names = std::collections::BTreeSet::new();
    for (namespace, company) in [
        ("a", "b-c"),
        ("a-b", "c"),
        ("a", "B_d"),
        ("a-b", "D"),
        ("a", &long),
        ("b", &long),
        ("sg-a", "c"),
    ] {
        let answer = Scene::upbox()
            .in_namespace(namespace)
            .with(json!({"company": company}))
            .call();
        let name = answer.for_provider("sg")["name"]
            .as_str()
            .unwrap()
            .to_owned();
        assert_eq!(answer.resources["key"]["metadata"]["name"], name);
        assert!(name.starts_with("upbox.") && names.insert(name));
    }
}

#[test]
fn a_set_composes_namespaced_boxes() {
    let answer = Class::running(Scene::set(1).in_namespace("labs")).settle();
    let upbox = &answer.resources["upbox-user-01"];
    assert_eq!(
        [&upbox["apiVersion"], &upbox["metadata"]["namespace"]],
        ["aws.m.platform.upbound.io/v1alpha1", "labs"]
    );
}
