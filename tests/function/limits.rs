//! The stated limits.

use function_upbox::api::Reason::*;
use function_upbox::crossplane::Struct;
use prost::Message;
use serde_json::{Value, json};
use testkit::crossplane::{Class, KEY, Scene, incompressible};

use crate::codec::{deep_entry, object_entry};

#[test]
fn a_thousand_users_are_composed_and_one_more_is_refused() {
    assert_eq!(Scene::set(1000).call().resources.len(), 1000);
    let answer = Scene::set(1001).call();
    assert_eq!(
        (answer.faults(), answer.fatal().is_some()),
        (vec![(TooManyUsers, "users")], true)
    );
}

#[test]
fn a_response_over_four_mebibytes_is_a_fatal_that_says_to_split_the_set() {
    let call = |bytes| {
        Scene::set(1000)
            .with(json!({"bootScript": "x".repeat(bytes)}))
            .call()
    };
    assert_eq!(call(3400).fatal(), None);
    // The first passes the limit only with the status; the second long before.
    for answer in [call(3680), call(16_000)] {
        assert_eq!(answer.condition("Valid"), ("False", "ResponseTooLarge"));
        assert!(answer.fatal().unwrap().contains("split the set"));
        assert!(answer.response.encoded_len() < 2000);
    }
}

#[test]
fn a_response_that_is_too_large_says_that_the_old_expiry_stands() {
    let expiry = |time| json!({"expiresAt": time, "onExpiry": "Delete"});
    let mut scene = Scene::set(1000).with(expiry("2030-02-01T00:00:00Z"));
    scene.observed = scene.call().resources;
    scene.edit(expiry("2030-03-01T00:00:00Z"));
    let answer = scene.with(json!({"bootScript": "x".repeat(8000)})).call();
    let reasons: Vec<_> = answer.problems.iter().map(|it| it.reason).collect();
    assert_eq!(reasons, [ResponseTooLarge, EditPostponed]);
    assert!(
        answer
            .fatal()
            .unwrap()
            .contains("the time that they already have")
    );
}

#[test]
fn oversized_user_data_is_refused_behind_more_problems_than_are_collected() {
    let faulty = json!({"publicKey": KEY, "openPorts": vec![0; 20]});
    let users = (0..600).map(|number| (format!("user-{number:03}"), faulty.clone()));
    let env = |name: &str| json!({name: incompressible(9000 + usize::from(name == "B"))});
    let answer = Scene::set(0)
        .with(json!({"env": env("A"), "users": Value::from_iter(users)}))
        .with(json!({"users": {"user-999": {"publicKey": KEY, "env": env("B")}}}))
        .call();
    assert_eq!((answer.problems.len(), answer.keys()), (10_000, vec![]));
    assert_eq!(answer.status["boxes"]["user-999"]["phase"], "Invalid");
}

#[test]
fn a_huge_list_is_one_problem() {
    let answer = Scene::upbox()
        .with(json!({"openPorts": vec![0; 100_000]}))
        .call();
    assert_eq!(answer.faults(), [(TooManyEntries, "openPorts")]);
}

#[test]
fn a_thousand_problems_give_a_bounded_message_and_status() {
    let users = (0..1000).map(|number| (format!("user-{number}"), json!({"publicKey": "hello"})));
    let answer = Scene::set(0)
        .with(json!({"users": Value::from_iter(users)}))
        .call();
    assert_eq!(
        (
            answer.problems.len(),
            answer.status["problems"].as_array().unwrap().len()
        ),
        (1000, 100)
    );
    let message = answer.response.conditions[0].message();
    assert!(
        message.len() < 1000 && message.contains("and 990 more"),
        "{message}"
    );
}

#[test]
fn a_value_to_copy_that_is_nested_too_deeply_is_fatal() {
    let scene = Scene::set(1).with(json!({"env": 5}));
    let mut request = scene.request();
    let upbox = object_entry(
        "spec",
        &object_entry("parameters", &deep_entry("env", 2000)),
    );
    let observed = request
        .observed
        .as_mut()
        .unwrap()
        .resources
        .entry("upbox-user-01".into())
        .or_default();
    observed.resource = Struct::decode(&*upbox).ok();
    let answer = scene.run(request);
    assert_eq!(answer.faults(), [(MalformedRequest, "request")]);
    assert!(answer.fatal().unwrap().contains("128 levels"));
}

/// A set of users who each have two keys, as long as RSA-4096 ones with a comment.
fn with_large_keys(users: usize) -> Scene {
    let key = format!("{KEY:x<745}");
    let entry = json!({"publicKey": key, "additionalPublicKeys": [key]});
    let users = (1..=users).map(|it| (format!("user-{it:04}"), entry.clone()));
    Scene::set(0).with(json!({"users": Value::from_iter(users)}))
}

/// Composes the set, and observes each box as running.
fn running(mut scene: Scene) -> Scene {
    scene.observed = scene.call().resources;
    for upbox in scene.observed.values_mut() {
        let ready = json!({"type": "Ready", "status": "True"});
        upbox["status"] = json!({"publicIp": "203.0.113.200", "conditions": [ready]});
    }
    scene
}

#[test]
fn a_set_that_etcd_could_not_store_with_its_status_keeps_its_boxes_and_says_so() {
    let fits = running(with_large_keys(750)).call();
    assert_eq!(fits.faults(), []);
    assert_eq!(fits.status["boxes"].as_object().unwrap().len(), 750);

    let full = running(with_large_keys(850)).call();
    assert_eq!(full.faults(), []);
    assert!(full.events().iter().any(|it| it.1 == "StatusShortened"));
    assert_eq!((full.resources.len(), full.is_ready()), (850, true));
    assert_eq!(
        (&full.status["ready"], &full.status["boxes"]),
        (&json!(850), &Value::Null)
    );
}

#[test]
fn a_large_set_lists_only_as_many_problems_as_it_has_room_for() {
    let mut scene = running(with_large_keys(890));
    for (number, upbox) in scene.observed.values_mut().enumerate() {
        let message = format!("{number} {}", "x".repeat(900));
        upbox["status"]["conditions"] = json!([{"type": "CloudAccepted", "status": "False", "reason": "CloudError", "message": message}]);
    }
    let listed = scene.call().status["problems"].as_array().unwrap().len();
    assert!((1..100).contains(&listed), "{listed}");
}

#[test]
fn a_set_with_no_room_to_list_its_boxes_cannot_grow_but_can_shrink() {
    let refused = with_large_keys(1000).call();
    assert_eq!(refused.faults(), [(SetTooLarge, "users")]);
    assert!(
        refused
            .fatal()
            .unwrap()
            .contains("put new users in another set")
    );

    // As in a cluster whose etcd has a higher limit.
    let mut scene = with_large_keys(999);
    let users = (1..=1000).map(|it| format!("user-{it:04}"));
    scene.observed = running(Scene::set(0).with(json!({
        "users": Value::from_iter(users.map(|it| (it, json!({"publicKey": KEY})))),
    })))
    .observed;
    let status = scene.call().status;
    assert_eq!([&status["total"], &status["retired"]], [999, 1]);
}

#[test]
fn a_replaced_set_with_no_boxes_in_its_status_finds_them_by_their_label() {
    let mut class = Class::running(Scene::set_of(&["user-01", "user-02"]).keeping_nothing());
    class.observe();
    class.scene.xr["status"]["boxes"] = Value::Null;
    class.scene.drop_resource_refs();
    class.scene.edit(json!({"users": {"user-02": null}}));
    assert_eq!(class.reconcile().keys(), ["upbox-user-01", "upbox-user-02"]);
    assert_eq!(class.settle().keys(), ["upbox-user-01"]);
}
