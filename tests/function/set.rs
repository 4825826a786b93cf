//! An UpboxSet and its users.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{AMI, Class, ECDSA_KEY, KEY, OTHER_KEY, Scene, incompressible};
use testkit::provider::Call::*;

fn zones(class: &mut Class) -> String {
    let answer = class.settle();
    answer
        .resources
        .values()
        .map(|it| it["spec"]["parameters"]["zone"].as_str().unwrap())
        .collect()
}

#[test]
fn the_status_shows_each_attendees_phase_address_and_problem() {
    let mut class = Class::running(Scene::set(2));
    let answer = class.edit(
        json!({"users": {"user-02": {"running": false}, "user-03": {"publicKey": ECDSA_KEY}}}),
    );
    assert_eq!(
        answer.status,
        json!({
            "total": 3,
            "ready": 2, "running": 1,
            "boxes": {
                "user-01": {"name": "acme-training-user-01", "phase": "Running", "publicIp": "203.0.113.1", "ssh": "ssh ubuntu@203.0.113.1"},
                "user-02": {"name": "acme-training-user-02", "phase": "Stopped"},
                "user-03": {"phase": "Invalid", "problem": "UnsupportedKeyType"},
            },
            "problems": [{"reason": "UnsupportedKeyType", "field": "spec.parameters.users.user-03.publicKey", "message": answer.problems[0].message}],
        })
    );
    assert_eq!((answer.fatal(), answer.is_ready()), (None, false));
}

#[test]
fn a_user_without_a_key_holds_up_nobody_else() {
    for entry in [Value::Null, json!({}), json!({"publicKey": ""}), json!(KEY)] {
        let mut scene = Scene::set(2);
        scene.xr["spec"]["parameters"]["users"]["user-01"] = entry.clone();
        let answer = scene.call();
        assert_eq!(
            (answer.keys(), answer.problems.len(), answer.fatal()),
            (vec!["upbox-user-02"], 1, None),
            "{entry}"
        );

        let mut class = Class::running(Scene::set(2));
        let before = class.settle().resources;
        class.scene.xr["spec"]["parameters"]["users"]["user-01"] = entry;
        assert_eq!(class.settle().resources, before);
    }
}

#[test]
fn a_mended_key_is_what_the_box_gets() {
    let answer = Scene::set(1)
        .with(json!({"users": {"user-01": {"publicKey": format!(" {KEY}\r\n")}}}))
        .call();
    assert_eq!(answer.parameters("user-01")["publicKey"], KEY);
}

#[test]
fn a_users_values_replace_merge_or_add() {
    let answer = Scene::set(2).with(json!({
        "size": "micro", "openPorts": [80], "resetCount": 2, "env": {"A": "set", "B": "set"}, "additionalPublicKeys": [OTHER_KEY],
        "users": {"user-01": {
            "size": "large", "openPorts": [], "resetCount": 1, "env": {"B": "user"}, "tags": {"seat": "1"},
            "additionalPublicKeys": [ECDSA_KEY], "company": "ignored",
        }},
    })).call();
    assert_eq!(
        *answer.parameters("user-01"),
        json!({
            "company": "acme", "owner": "training", "networkId": "lab-network", "amiId": AMI, "publicKey": KEY, "zone": "a",
            "providerConfigName": "default", "size": "large", "openPorts": [], "resetCount": 3, "env": {"A": "set", "B": "user"},
            "tags": {"seat": "1"}, "additionalPublicKeys": [OTHER_KEY, ECDSA_KEY],
        })
    );
    assert_eq!(
        [
            &answer.parameters("user-02")["size"],
            &answer.parameters("user-02")["resetCount"]
        ],
        [&json!("micro"), &json!(2)]
    );
}

#[test]
fn a_users_size_wins_over_the_sets_instance_type() {
    let answer = Scene::set(2)
        .with(json!({"instanceType": "m7g.large", "users": {"user-01": {"size": "micro"}}}))
        .call();
    assert_eq!(answer.parameters("user-01").get("instanceType"), None);
    assert_eq!(answer.parameters("user-02")["instanceType"], "m7g.large");
}

#[test]
fn one_attendee_is_reset_alone_and_one_is_removed_alone() {
    let mut class = Class::running(Scene::set(3).keeping_nothing());
    let answer = class.edit(
        json!({"users": {"user-01": {"resetCount": 1, "publicKey": OTHER_KEY}, "user-03": null}}),
    );
    assert_eq!(
        (answer.keys(), answer.faults()),
        (vec!["upbox-user-01", "upbox-user-02"], vec![])
    );
    assert_eq!(class.box_of("user-01").take_calls(), [Terminate, Launch]);
    assert_eq!(class.box_of("user-02").take_calls(), []);
}

#[test]
fn with_an_invalid_field_boxes_keep_that_value_follow_the_rest_and_are_not_reset() {
    let mut class = Class::running(Scene::set(1).with(json!({"openPorts": [80]})));
    let answer = class.edit(json!({"openPorts": ["http"], "size": "large", "resetCount": 1, "users": {"user-02": {"publicKey": KEY}}}));
    assert_eq!(
        (answer.faults(), answer.keys()),
        (
            vec![
                (InvalidValue, "openPorts[0]"),
                (EditPostponed, "users.user-01.resetCount")
            ],
            vec!["upbox-user-01"]
        )
    );
    let parameters = answer.parameters("user-01");
    assert_eq!(
        [
            &parameters["openPorts"],
            &parameters["size"],
            &parameters["resetCount"]
        ],
        [&json!([80]), &json!("large"), &Value::Null]
    );
    assert_eq!(
        answer.status["boxes"]["user-02"],
        json!({"phase": "Invalid", "problem": "InvalidValue"})
    );

    assert_eq!(
        class.edit(json!({"openPorts": [80]})).parameters("user-01")["resetCount"],
        1
    );
}

#[test]
fn a_mistyped_extension_stops_the_class_instead_of_deleting_it() {
    let scene = Scene::set(1);
    let expiry = json!({"expiresAt": scene.after(10).to_string(), "onExpiry": "Delete"});
    let mut class = Class::running(scene.with(expiry));
    class.edit(json!({"expiresAt": "next week"}));
    class.scene.now = class.scene.after(20);
    assert_eq!(
        class.settle().status["boxes"]["user-01"]["phase"],
        "Expired"
    );
    assert_eq!(class.box_of("user-01").take_calls(), [Stop]);
}

#[test]
fn an_invalid_field_does_not_bring_deleted_boxes_back() {
    let scene = Scene::set(1).keeping_nothing();
    let expiry = json!({"expiresAt": scene.after(10).to_string(), "onExpiry": "Delete"});
    let mut class = Class::running(scene.with(expiry));
    class.scene.now = class.scene.after(20);
    class.settle();
    class.edit(json!({"size": 5}));
    assert!(
        !class
            .box_of("user-01")
            .scene
            .observed
            .contains_key("instance")
    );
}

#[test]
fn what_only_the_merged_values_break_is_caught_in_the_set() {
    let tags =
        |prefix: &str| Value::from_iter((0..30).map(|number| (format!("{prefix}-{number}"), "x")));
    let answer = Scene::set(2)
        .with(json!({
            "allowedCidrs": ["10.0.0.0/8", "192.0.2.0/24"], "tags": tags("set"),
            "users": {"user-01": {"openPorts": Vec::from_iter(1000..1030), "tags": tags("user")}},
        }))
        .call();
    assert_eq!(
        answer.faults(),
        [
            (TooManyRules, "users.user-01.openPorts"),
            (TooManyEntries, "users.user-01.tags")
        ]
    );
}

#[test]
fn what_would_lose_the_whole_class_changes_no_box_and_still_lets_it_expire() {
    for (parameters, expected) in [
        (json!({"users": {"user-01": null}}), (NoUsers, "users")),
        (json!({"users": null}), (MissingField, "users")),
        (
            json!({"users": [{"name": "user-01"}]}),
            (WrongType, "users"),
        ),
        (json!({"company": ""}), (MissingField, "company")),
        (json!({"owner": 5}), (WrongType, "owner")),
    ] {
        let new = Scene::set(1).with(parameters.clone()).call();
        assert_eq!(new.fatal().is_some(), expected.0 != NoUsers);

        let mut class = Class::running(Scene::set(1).keeping_nothing());
        let before = class.settle().resources;
        let answer = class.edit(parameters);
        assert_eq!(
            (answer.faults(), &answer.resources),
            (vec![expected], &before)
        );
        assert_eq!(answer.status["total"], 1);

        let end = class.scene.after(-1).to_string();
        class.edit(json!({"expiresAt": end, "onExpiry": "Delete"}));
        assert_eq!(class.box_of("user-01").take_calls(), [Stop]);
    }
}

#[test]
fn an_invalid_set_with_no_box_yet_is_fatal_and_an_empty_one_is_not() {
    let answer = Scene::set(1)
        .with(json!({"amiId": "x", "users": {"user-01": {"publicKey": "x"}}}))
        .call();
    assert_eq!(
        answer.faults(),
        [
            (InvalidValue, "amiId"),
            (InvalidPublicKey, "users.user-01.publicKey")
        ]
    );
    assert!(answer.fatal().is_some());
    assert_eq!(Scene::set(0).call().faults(), []);
}

#[test]
fn a_shared_name_goes_to_the_box_that_has_it_then_to_the_user_who_typed_it() {
    let entry = json!({"publicKey": KEY});
    let answer = Scene::set(1)
        .with(json!({"users": {"User_01": entry, "User_02": entry, "USER 02": entry}}))
        .call();
    assert_eq!(answer.keys(), ["upbox-user-01"]);
    assert_eq!(
        answer.faults(),
        ["users.User_01", "users.USER 02", "users.User_02"].map(|field| (NameConflict, field))
    );

    let mut class = Class::running(Scene::set(0).with(json!({"users": {"User_01": entry}})));
    let answer = class.edit(json!({"users": {"user-01": entry}}));
    assert_eq!(
        (answer.keys(), answer.faults()),
        (vec!["upbox-User_01"], vec![(NameConflict, "users.user-01")])
    );
    assert_eq!(
        answer.resources["upbox-User_01"]["metadata"]["name"],
        "acme-training-user-01"
    );
}

#[test]
fn a_box_keeps_its_name_when_the_company_changes() {
    let answer = Class::running(Scene::set(1)).edit(json!({"company": "other"}));
    assert_eq!(
        answer.resources["upbox-user-01"]["metadata"]["name"],
        "acme-training-user-01"
    );
    assert_eq!(answer.condition("SpecApplied"), ("False", "ResetRequired"));
}

#[test]
fn users_are_spread_over_zones_and_stay_where_they_are() {
    let mut class = Class::running(
        Scene::set(4)
            .keeping_nothing()
            .with(json!({"zone": "d", "zones": ["a", "b"]})),
    );
    assert_eq!(zones(&mut class), "abab");
    class.edit(json!({"zones": ["c", "b", "a"], "users": {"user-01": null, "user-05": {"publicKey": KEY}, "user-06": {"publicKey": KEY, "zone": "e"}}}));
    assert_eq!(zones(&mut class), "babce");
    class.edit(json!({"zones": ["A"]}));
    assert_eq!(zones(&mut class), "babce");
    assert_eq!(
        class.edit(json!({"zones": ["a", "b"]})).faults(),
        [(ResetRequired, "users.user-05")]
    );
    assert_eq!(class.edit(json!({"zones": ["a", "b", "c"]})).faults(), []);
    let answer = class.edit(json!({"zones": ["a", "b"], "users": {"user-05": {"resetCount": 1}}}));
    assert_eq!(
        (answer.faults(), zones(&mut class)),
        (vec![], "babae".into())
    );
}

#[test]
fn a_class_before_its_network_says_why_it_waits() {
    let mut class = Class::new(Scene {
        cluster: vec![],
        ..Scene::set(1)
    });
    let answer = class.settle();
    assert_eq!(
        (answer.faults(), answer.is_ready()),
        (vec![(NetworkNotFound, "users.user-01")], false)
    );
    assert_eq!(answer.status["boxes"]["user-01"]["phase"], "Waiting");
    assert_eq!(
        answer.condition("NetworkFound"),
        ("False", "NetworkNotFound")
    );
}

#[test]
fn a_mistyped_instance_type_does_not_fall_back_to_the_default_size() {
    let typo = json!({"size": null, "instanceType": "t4g.xLarge"});
    let for_user = |parameters| json!({"users": {"user-01": parameters}});
    let large = json!({"size": "large"});
    for (start, edit) in [
        (large.clone(), typo.clone()),
        (for_user(large), for_user(typo)),
    ] {
        let mut class = Class::running(Scene::set(1).with(start));
        assert_eq!(
            class.edit(edit).condition("Valid"),
            ("False", "InvalidValue")
        );
        assert_eq!(class.box_of("user-01").take_calls(), []);
    }
}

#[test]
fn a_fatal_says_that_an_extension_has_not_reached_the_boxes() {
    let mut class = Class::running(
        Scene::set(2).with(json!({"expiresAt": "2030-02-01T00:00:00Z", "onExpiry": "Delete"})),
    );
    class.confuse("user-02", "user-01");
    let answer = class.edit(json!({"expiresAt": "2030-03-01T00:00:00Z"}));
    assert!(
        answer
            .fatal()
            .unwrap()
            .contains("deleted at the time that they already have")
    );
}

#[test]
fn user_data_that_is_too_large_only_when_merged_is_caught_in_the_set() {
    let env = |name: &str| json!({name: incompressible(9000 + usize::from(name == "B"))});
    let answer = Scene::set(2)
        .with(json!({"env": env("A"), "users": {"user-01": {"env": env("B")}}}))
        .call();
    assert_eq!(
        (answer.faults(), answer.keys()),
        (
            vec![(UserDataTooLarge, "users.user-01")],
            vec!["upbox-user-02"]
        )
    );
}

#[test]
fn a_private_key_that_upstream_gave_a_box_is_taken_out_of_it() {
    let private = "-----BEGIN OPENSSH PRIVATE KEY-----\nhidden";
    let mut class = Class::new(Scene::set(1));
    class.reconcile();
    class
        .box_of("user-01")
        .scene
        .edit(json!({"publicKey": private}));
    let answer = class.edit(json!({"users": {"user-01": {"publicKey": private}}}));
    assert_eq!(answer.parameters("user-01")["publicKey"], "");
}

#[test]
fn of_an_email_and_a_display_name_only_the_emails_digest_reaches_the_upbox() {
    let details = json!({"email": "a@example.org", "displayName": "User 1"});
    // An invalid entry takes another way, on which the box keeps what it has.
    for edit in [json!({"size": "large"}), json!({"size": 7})] {
        let mut plain = Class::running(Scene::set(1));
        let mut detailed =
            Class::running(Scene::set(1).with(json!({"users": {"user-01": details}})));
        let edit = json!({"users": {"user-01": edit}});
        let (plain, mut detailed) = (plain.edit(edit.clone()), detailed.edit(edit));
        let metadata =
            detailed.resources.get_mut("upbox-user-01").unwrap()["metadata"].as_object_mut();
        let digest = json!({"upbox.aws.platform.upbound.io/email-digest": "a8ed05f6c677a4eb"});
        assert_eq!(metadata.unwrap().remove("annotations"), Some(digest));
        assert_eq!(
            (detailed.resources, detailed.status),
            (plain.resources, plain.status)
        );
    }
}
