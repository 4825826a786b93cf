//! A policy that is stricter, broken or gone leaves each live box as it was, and stopping on time.

use function_upbox::api::Reason::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testkit::crossplane::{AMI, Class, Day, LiveBox, Scene, patch, secret};
use testkit::provider::{Call, Kind, text};

use crate::policy_boxes::{breaches, everywhere, limits, specs};

/// Each with the field that its message must name.
fn broken() -> Vec<(Value, &'static str)> {
    vec![
        (
            json!({"limit": {"maxBoxes": 3}}),
            "data.limit is not a field of the policy there; write limits",
        ),
        (
            json!({"limits": {"maxboxes": 3}}),
            "data.limits.maxboxes is not a field of the policy there; write maxBoxes",
        ),
        (
            json!({"limits": {"maxBoxes": "forty"}}),
            "data.limits.maxBoxes is text",
        ),
        (
            json!({"limits": {"maxBoxes": -1}}),
            "data.limits.maxBoxes is out of range",
        ),
        (
            json!({"limits": {"maxLifetime": 14}}),
            "data.limits.maxLifetime is a number",
        ),
        (
            json!({"limits": {"maxLifetime": "0d"}}),
            "data.limits.maxLifetime is zero",
        ),
        (
            json!({"limits": {"instanceTypes": "t4g.*"}}),
            "data.limits.instanceTypes is text",
        ),
        (
            json!({"limits": {"instanceTypes": ["t4g"]}}),
            "data.limits.instanceTypes[0] is not",
        ),
        (
            json!({"limits": {"instanceTypes": ["t4g.*, m7g.*"]}}),
            "data.limits.instanceTypes[0] is not",
        ),
        (
            json!({"limits": {"allowedCidrs": ["office"]}}),
            "data.limits.allowedCidrs[0] is not",
        ),
        (
            json!({"limits": [{"maxBoxes": 3}]}),
            "data.limits is a list",
        ),
        (
            json!({"defaults": {"amiId": "ubuntu"}}),
            "data.defaults.amiId is not",
        ),
        (
            json!({"defaults": {"size": "large"}}),
            "data.defaults.size is not a field",
        ),
        (json!("limits: {}"), "data is text"),
    ]
}

#[test]
fn a_policy_that_cannot_be_read_refuses_what_is_new_and_names_its_field() {
    for (policy, said) in broken() {
        for scene in [Scene::upbox(), Scene::set(2)]
            .into_iter()
            .flat_map(everywhere)
        {
            // Another mistake must not let the box through.
            let answer = scene
                .with_policy(policy.clone())
                .with(json!({"amiId": null}))
                .call();
            assert_eq!(
                (answer.fatal(), answer.keys(), answer.is_ready()),
                (None, vec![], false),
                "{policy}"
            );
            let reasons = Vec::from_iter(answer.problems.iter().map(|it| it.reason));
            assert_eq!(reasons, [RefusedByPolicy, InvalidPolicy], "{policy}");
            assert!(
                answer.message("WithinPolicy").contains(said),
                "{}",
                answer.said()
            );
        }
        let mistaken = Scene::upbox().with(json!({"keepFor": "soon"}));
        assert_eq!(mistaken.with_policy(policy).call().keys(), [""; 0]);
    }
}

#[test]
fn a_slip_in_the_prices_or_in_another_namespace_refuses_nothing() {
    let policy = json!({"prices": {"currency": 1, "x": 2}, "namespaces": {"other": {"limit": 1}}});
    for scene in everywhere(Scene::upbox().with_policy(policy)) {
        assert_eq!(scene.call().faults(), []);
    }
}

#[test]
fn a_limit_in_quotes_is_the_same_limit() {
    let scene = Scene::set(2)
        .with(json!({"users": {"user-01": {"diskGiB": 101}}, "spares": 1}))
        .with_password();
    let said = |limits| {
        scene
            .clone()
            .with_policy(json!({"limits": limits}))
            .call()
            .message("WithinPolicy")
            .to_owned()
    };
    let plain = said(json!({"maxBoxes": 1, "maxDiskGiB": 100}));
    assert!(
        plain.contains("at most 1 boxes") && plain.contains("at most 100 GiB"),
        "{plain}"
    );
    assert_eq!(said(json!({"maxBoxes": "1", "maxDiskGiB": " 100"})), plain);
}

#[test]
fn a_namespace_in_another_letter_case_still_has_its_limits() {
    let policy = json!({"namespaces": {"Labs": {"limits": {"instanceTypes": ["M7G.*"]}}}});
    let scene = Scene::upbox().with_policy(policy).in_namespace("labs");
    assert_eq!(scene.call().faults(), [(RefusedByPolicy, "size")]);
    assert_eq!(
        scene
            .with(json!({"instanceType": "m7g.large"}))
            .call()
            .faults(),
        []
    );
}

#[test]
fn a_stricter_a_broken_and_a_deleted_policy_each_leave_a_class_as_it_was_and_on_time() {
    let stricter = json!({"limits": {
        "maxBoxes": 0, "instanceTypes": [], "maxDiskGiB": 1, "maxLifetime": "1m", "providerConfigs": [], "allowedCidrs": [],
    }});
    let mut first = limits();
    patch(
        &mut first,
        json!({"defaults": {"amiId": AMI, "diskGiB": 20, "tags": {"team": "labs"}}}),
    );
    let schedule = json!({"timeZone": "UTC", "start": "08:00", "stop": "18:00"});
    let scene = Scene::set(2)
        .with(json!({"amiId": null, "schedule": schedule}))
        .with_policy(first);
    let classes = Vec::from_iter(everywhere(scene).map(Class::running));
    let later = broken()
        .into_iter()
        .map(|it| it.0)
        .chain([stricter, Value::Null]);
    for (policy, class) in later.zip(classes.iter().cycle()) {
        let mut class = class.clone();
        let all = |class: &Class| {
            json!([
                Vec::from_iter(class.boxes.values().map(specs)),
                Vec::from_iter(class.boxes.values().map(|it| &it.scene.xr["spec"])),
            ])
        };
        let before = all(&class);
        class.scene.set_policy(policy.clone());
        let answer = class.settle();
        assert_eq!((answer.is_ready(), all(&class)), (true, before), "{policy}");
        assert!(
            answer
                .problems
                .iter()
                .all(|it| matches!(it.reason, PredatesLimit | InvalidPolicy)),
            "{}",
            answer.said()
        );
        assert_eq!(answer.problems.is_empty(), policy.is_null());

        // Evening, morning, and the morning on which the expiry that it was given is due.
        for (minutes, call) in [
            (9 * 60, Call::Stop),
            (14 * 60, Call::Start),
            (13 * 24 * 60 + 60, Call::Stop),
        ] {
            class.wait(minutes);
            assert_eq!(class.box_of("user-01").take_calls(), [call], "{policy}");
        }
        assert_eq!(
            class.settle().status["boxes"]["user-02"]["phase"],
            "Expired"
        );
    }
}

#[test]
fn an_edit_that_was_held_stays_held_while_the_policy_cannot_be_read() {
    for (edit, field, _) in breaches() {
        let mut live = LiveBox::running(Scene::upbox().with_policy(limits()));
        let before = specs(&live);
        live.edit(edit.clone());
        live.scene.set_policy(json!({"limts": limits()["limits"]}));
        let answer = live.settle();
        assert_eq!(
            answer.faults(),
            [(RefusedByPolicy, field), (InvalidPolicy, "policy")]
        );
        assert_eq!(
            (specs(&live), &answer.status["expiresAt"]),
            (before, &json!("2030-01-15T08:00:00Z"))
        );
    }
}

#[test]
fn a_slip_in_one_limit_holds_no_edit_that_another_allows() {
    let scene = Scene::upbox().with(json!({"expiresAt": "2030-01-02T00:00:00Z"}));
    let mut live = LiveBox::running(scene.with_policy(limits()));
    let mut policy = limits();
    policy["limits"]["maxBoxes"] = json!("many");
    live.scene.set_policy(policy);
    let answer = live.edit(json!({"expiresAt": "2030-01-03T00:00:00Z", "diskGiB": 50}));
    assert_eq!(answer.faults(), [(InvalidPolicy, "policy")]);
    assert_eq!(answer.status["expiresAt"], "2030-01-03T00:00:00Z");
}

#[test]
fn a_limit_that_a_box_predates_does_not_have_it_called_more_often() {
    let scene = Scene::upbox().with(json!({"stableAddress": true, "openPorts": [80, 8080]}));
    let mut live = LiveBox::running(scene);
    let usual = live.reconcile().ttl();
    live.scene
        .set_policy(json!({"limits": {"instanceTypes": []}}));
    let answer = live.settle();
    assert_eq!(
        (answer.faults(), answer.ttl()),
        (vec![(PredatesLimit, "size")], usual)
    );
    assert!(usual > Some(600));
}

/// A Fatal would leave the instance running, and a trainer may write both the box and its Secrets.
#[test]
fn nothing_too_long_in_a_box_or_its_secrets_keeps_it_from_expiring() {
    let map = Value::from_iter((0..50_001).map(|it| (format!("A{it}"), "")));
    let list = |item: Value| Value::from(vec![item; 50_001]);
    let in_the_box = [
        json!({"env": map}),
        json!({"tags": map}),
        json!({"openPorts": list(json!(80))}),
        json!({"allowedCidrs": list(json!("198.51.100.0/24"))}),
        json!({"additionalPublicKeys": list(json!(""))}),
        json!({"schedule": {"timeZone": "UTC", "start": "08:00", "stop": "18:00", "days": list(json!("Mon"))}}),
        json!({"bootScript": "x".repeat(1 << 20)}),
    ];
    let in_a_secret = [
        json!({"data": map}),
        json!({"metadata": {"labels": map, "annotations": map}}),
    ];
    let named = json!({"name": "lab-env", "namespace": "labs", "delivery": "UserData"});
    let mut scene = Scene::upbox()
        .with(json!({"envSecretRef": named}))
        .with_password();
    scene.cluster.push(secret(&[("A", "b")]));
    let mut live = LiveBox::running(scene.with_policy(limits()));
    live.take_calls();

    let mut cases = Vec::new();
    for edit in in_the_box {
        let mut live = live.clone();
        patch(&mut live.scene.xr["spec"]["parameters"], edit.clone());
        cases.push((edit, live));
    }
    for (edit, name) in in_a_secret
        .iter()
        .flat_map(|it| [(it, "lab-env"), (it, "lab-password")])
    {
        let mut live = live.clone();
        let secret = live
            .scene
            .cluster
            .iter_mut()
            .find(|it| it["metadata"]["name"] == name);
        patch(secret.unwrap(), edit.clone());
        cases.push((json!({name: edit}), live));
    }
    let mut frozen = Vec::new();
    for (edit, mut live) in cases {
        live.wait(15 * 24 * 60);
        // To quote an error of the provider's, it first looks for secrets among the parameters.
        let error = json!({"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "no"});
        live.scene
            .observed
            .values_mut()
            .for_each(|it| it["status"]["conditions"] = json!([error]));
        if live.take_calls() != [Call::Stop] || live.scene.call().fatal().is_some() {
            frozen.push(format!("{:.40}", edit.to_string()));
        }
    }
    assert_eq!(frozen, [""; 0]);
}

#[test]
fn no_instance_passes_a_limit_whatever_is_edited_and_while_the_policy_is_stricter_or_broken() {
    let expected = [
        "RefusedByPolicy",
        "PredatesLimit",
        "InvalidPolicy",
        "too old",
    ];
    testkit::for_each_seed(4, &expected, |seed| {
        let limits = json!({"instanceTypes": ["t4g.*"], "maxDiskGiB": 20, "maxLifetime": "31h"});
        let policies = [
            json!({"limits": limits, "defaults": {"diskGiB": 12}}),
            json!({"limits": {"instanceTypes": ["t4g.micro"], "maxDiskGiB": 8, "maxLifetime": "1h"}}),
            json!({"limts": limits}),
        ];
        let (mut day, mut seen) = (Day::new(seed), Vec::new());
        day.policy = policies[0].clone();
        day.share_surroundings();
        day.rest();
        for step in 0..10 {
            if step == 6 {
                day.class.scene.now += SignedDuration::from_hours(24);
            }
            day.policy = day.rng.choice(&policies).unwrap().clone();
            day.go_on();
            day.rest();
            for live in day.boxes() {
                let xr = live.scene.xr.clone();
                let created: Timestamp =
                    text(&xr["metadata"]["creationTimestamp"]).parse().unwrap();
                let is_too_old = live.scene.now >= created + SignedDuration::from_hours(31);
                for instance in live.provider.terraform.ec2.all(Kind::Instance) {
                    let disk = instance.settings["rootBlockDevice"]["volumeSize"].as_u64();
                    assert!(
                        text(&instance.settings["instanceType"]).starts_with("t4g."),
                        "{xr}"
                    );
                    assert!(disk.unwrap() <= 20, "{xr}");
                    assert!(!is_too_old || instance.address.is_none(), "{xr}");
                    seen.extend(is_too_old.then(|| "too old".into()));
                }
                seen.extend(
                    live.reconcile()
                        .problems
                        .iter()
                        .map(|it| it.reason.name().into()),
                );
            }
        }
        seen
    });
}
