//! A box's VPC and Secret.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::proto::Capability;
use serde_json::{Value, json};
use testkit::crossplane::{Dialect, LiveBox, Scene, UPSTREAM_KEYS, patch, secret, vpc};

fn with_secret_ref() -> Scene {
    Scene::upbox().with(json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}))
}

#[test]
fn the_first_call_asks_in_both_fields_with_no_fatal_and_no_ttl() {
    for scene in [
        Scene::upbox(),
        Scene::upbox().with(json!({"publicKey": "hello"})),
    ]
    .map(Scene::ignoring_policy)
    {
        let answer = scene.run(scene.request());
        let requirements = answer.response.requirements.clone().unwrap();
        assert_eq!(
            Vec::from_iter(requirements.resources.keys()),
            ["vpc-lab-network"]
        );
        assert_eq!(requirements.resources, requirements.extra_resources);
        assert_eq!(
            (answer.fatal(), answer.ttl(), answer.is_ready()),
            (None, None, false)
        );
    }
}

#[test]
fn a_crossplane_that_lists_the_newer_field_is_asked_in_that_alone() {
    let scene = Scene::upbox();
    let mut request = scene.request();
    request
        .meta
        .as_mut()
        .unwrap()
        .push_capabilities(Capability::RequiredResources);
    let asked = scene.run(request).response.requirements.unwrap();
    assert_eq!((asked.resources.len(), asked.extra_resources.len()), (2, 0));
}

#[test]
fn even_the_asking_response_keeps_what_is_observed() {
    let mut live = LiveBox::new(Scene::upbox());
    live.reconcile();
    assert_eq!(live.scene.run(live.scene.request()).keys(), UPSTREAM_KEYS);
}

#[test]
fn a_new_box_waits_for_its_vpc_and_is_not_ready() {
    let mut live = LiveBox::new(Scene::upbox());
    let cluster = std::mem::take(&mut live.scene.cluster);
    let answer = live.settle();
    assert_eq!(
        (
            answer.fatal(),
            answer.keys(),
            answer.is_ready(),
            answer.ttl()
        ),
        (None, vec![], false, Some(15))
    );
    assert_eq!(
        answer.condition("NetworkFound"),
        ("False", "NetworkNotFound")
    );
    assert_eq!(answer.condition("Active"), ("False", "Waiting"));

    live.scene.cluster = cluster;
    let answer = live.settle();
    assert_eq!((answer.is_ready(), answer.ttl()), (true, Some(600)));
    assert_eq!(answer.status["ssh"], "ssh ubuntu@203.0.113.1");
}

#[test]
fn a_box_with_any_resource_in_aws_needs_no_vpc() {
    for key in ["key", "sg"] {
        let mut live = LiveBox::new(Scene::upbox().ignoring_policy());
        let first = live.reconcile();
        live.provide(|it| it == key);
        live.scene.cluster.clear();
        let answer = live.scene.call();
        assert_eq!(
            (&answer.resources, &answer.response.requirements),
            (&first.resources, &None)
        );
    }
}

#[test]
fn losing_the_vpc_before_anything_exists_is_fatal() {
    let mut live = LiveBox::new(Scene::upbox());
    live.reconcile();
    live.scene.cluster.clear();
    assert!(
        live.reconcile()
            .fatal()
            .unwrap()
            .contains("no VPC has the label")
    );
}

#[test]
fn several_vpcs_are_fatal_with_the_same_message_in_any_order() {
    let mut scene = Scene::upbox();
    scene.cluster.push(vpc("lab-network", "us-east-1"));
    let answer = scene.call();
    assert_eq!(
        answer.condition("NetworkFound"),
        ("False", "NetworkAmbiguous")
    );
    assert!(
        answer
            .fatal()
            .unwrap()
            .contains("lab-network-eu-west-1, lab-network-us-east-1")
    );
    scene.cluster.reverse();
    assert_eq!(scene.call().fatal(), answer.fatal());
}

#[test]
fn a_vpc_without_a_usable_region_is_explained() {
    for region in [Value::Null, json!(5), json!(""), json!("eu west")] {
        let mut scene = Scene::upbox();
        scene.cluster[0]["spec"]["forProvider"]["region"] = region;
        let answer = scene.call();
        assert_eq!(
            (answer.faults(), answer.is_ready()),
            (vec![(NetworkNotFound, "networkId")], false)
        );
        assert!(answer.problems[0].message.contains("region"));
    }
}

#[test]
fn a_secrets_keys_are_in_the_user_data_if_asked_for_and_env_wins() {
    let mut scene = with_secret_ref()
        .with(json!({"env": {"B": "from-env"}, "envSecretRef": {"delivery": "UserData"}}));
    scene
        .cluster
        .push(secret(&[("A", "from-secret"), ("B", "overridden")]));
    let answer = scene.call();
    let script = answer.for_provider("instance")["userData"]
        .as_str()
        .unwrap();
    assert!(script.contains("export A='from-secret'") && script.contains("export B='from-env'"));
    assert!(!script.contains("overridden"));
}

#[test]
fn a_new_box_waits_for_a_labelled_secret_and_cannot_tell_unlabelled_from_missing() {
    let mut scene = with_secret_ref();
    let missing = scene.call();
    assert_eq!(
        (
            missing.fatal(),
            missing.keys(),
            missing.is_ready(),
            missing.ttl()
        ),
        (None, vec![], false, Some(15))
    );
    assert_eq!(missing.faults(), [(SecretNotFound, "envSecretRef")]);

    scene.cluster.push(secret(&[("A", "value")]));
    patch(&mut scene.cluster[1], json!({"metadata": {"labels": null}}));
    assert_eq!(scene.call().response, missing.response);
}

#[test]
fn a_secret_with_bad_keys_names_each() {
    let mut scene = with_secret_ref();
    scene.cluster.push(secret(&[
        ("api-key", "hidden-01"),
        ("NUL", "hidden\0"),
        ("GOOD", "hidden-02"),
    ]));
    let answer = scene.call();
    assert_eq!(
        (answer.faults(), answer.keys()),
        (vec![(InvalidSecret, "envSecretRef"); 2], vec![])
    );
    assert!(!answer.said().contains("hidden"));
}

#[test]
fn a_running_box_is_untouched_when_its_secret_changes_or_goes() {
    let mut scene = with_secret_ref().with(json!({"envSecretRef": {"delivery": "UserData"}}));
    scene.cluster.push(secret(&[("A", "first")]));
    let mut live = LiveBox::running(scene);
    let before = live.settle().resources;

    live.scene.cluster[1] = secret(&[("A", "second")]);
    let answer = live.settle();
    assert_eq!(
        (&answer.resources, answer.faults()),
        (&before, vec![(ResetRequired, "spec.parameters")])
    );

    live.scene.cluster.pop();
    let answer = live.settle();
    assert_eq!(
        (&answer.resources, answer.faults()),
        (&before, vec![(SecretNotFound, "envSecretRef")])
    );
    assert!(answer.is_ready());
}

#[test]
fn crossplane_v1_cannot_deliver_a_secret_and_nothing_is_lost_to_that() {
    for provided in [false, true] {
        let mut live = LiveBox::new(Scene {
            dialect: Dialect::V1,
            ..Scene::upbox()
        });
        let before = if provided {
            live.settle()
        } else {
            live.reconcile()
        };
        live.scene
            .edit(json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}));
        let answer = live.reconcile();
        assert_eq!(answer.resources, before.resources);
        assert!(answer.problems[0].message.contains("before v2"));
    }
}

#[test]
fn a_fatal_does_not_blame_crossplane_for_a_secret_that_it_was_never_asked_for() {
    let mut scene = with_secret_ref();
    scene.cluster.push(secret(&[("A", "value")]));
    let answer = LiveBox::new(scene.with(json!({"openPorts": [0]}))).settle();
    assert!(answer.fatal().is_some());
    assert!(
        !answer.said().contains("SecretNotFound"),
        "{}",
        answer.said()
    );
}

#[test]
fn a_box_still_expires_on_time_where_its_secret_is_never_delivered() {
    let mut live = LiveBox::running(Scene {
        dialect: Dialect::V1,
        ..Scene::upbox()
    });
    assert_eq!(
        live.edit(json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}))
            .ttl(),
        None
    );
    let expiring = live.edit(json!({"expiresAt": live.scene.after(5).to_string()}));
    assert!(expiring.ttl().is_some_and(|it| it <= 300));
}
