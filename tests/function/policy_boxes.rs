//! The policy in a box's own step: defaults that are remembered, and limits that no edit gets round.

use function_upbox::api::Reason::{self, *};
use serde_json::{Value, json};
use testkit::crossplane::{AMI, Dialect, LiveBox, OTHER_AMI, Scene};
use testkit::provider::Call;

pub const OFFICE: &str = "198.51.100.0/24";
const DAY: i64 = 24 * 60;

pub fn limits() -> Value {
    json!({"admin": "the platform team", "limits": {
        "maxBoxes": 3, "instanceTypes": ["t4g.*"], "maxDiskGiB": 100, "maxLifetime": "14d",
        "providerConfigs": ["default"], "allowedCidrs": [OFFICE],
    }})
}

/// An edit beyond each limit, with its field and the limit's name.
pub fn breaches() -> [(Value, &'static str, &'static str); 6] {
    [
        (
            json!({"instanceType": "p5.48xlarge"}),
            "instanceType",
            "instanceTypes",
        ),
        (json!({"diskGiB": 101}), "diskGiB", "maxDiskGiB"),
        (
            json!({"expiresAt": "2030-01-16T08:00:00Z"}),
            "expiresAt",
            "maxLifetime",
        ),
        (
            json!({"providerConfigName": "production"}),
            "providerConfigName",
            "providerConfigs",
        ),
        (
            json!({"allowedCidrs": ["0.0.0.0/0"]}),
            "allowedCidrs",
            "allowedCidrs",
        ),
        (
            json!({"allowedCidrs": [OFFICE, "::/0"]}),
            "allowedCidrs",
            "allowedCidrs",
        ),
    ]
}

pub fn everywhere(scene: Scene) -> impl Iterator<Item = Scene> {
    scene.in_both_apis().into_iter().flat_map(|scene| {
        [Dialect::V1, Dialect::V2].map(|dialect| Scene {
            dialect,
            ..scene.clone()
        })
    })
}

pub fn specs(live: &LiveBox) -> Value {
    let managed = (live.scene.observed.iter()).filter(|it| it.1["kind"] != "Usage");
    Value::from_iter(managed.map(|(key, it)| (key, it["spec"].clone())))
}

fn ranges(live: &LiveBox) -> Vec<Value> {
    let rules = (live.scene.observed.values()).map(|it| &it["spec"]["forProvider"]);
    let inbound = rules.filter(|it| it["type"] == "ingress");
    inbound
        .map(|it| json!([it["fromPort"], it["cidrBlocks"][0]]))
        .collect()
}

#[test]
fn with_no_policy_a_box_is_as_it_is_under_a_step_that_reads_none() {
    for scene in everywhere(Scene::upbox()) {
        let blind = scene.clone().with_policy(limits()).ignoring_policy();
        let [asking, blind] = [scene, blind].map(|it| LiveBox::running(it).reconcile());
        assert_eq!(asking.response.desired, blind.response.desired);
        assert_eq!(asking.conditions(), blind.conditions());
        assert_eq!(asking.ttl(), blind.ttl());
        assert_eq!(blind.response.requirements, None);
    }
}

#[test]
fn the_response_that_asks_for_the_policy_is_never_fatal_or_cached_and_drops_nothing() {
    let policy = json!({"defaults": {"amiId": AMI}, "limits": limits()["limits"]});
    for scene in [Scene::upbox(), Scene::set(2)] {
        let scene = scene
            .with(json!({"amiId": null}))
            .with_policy(policy.clone());
        let first = scene.run(scene.request());
        assert_eq!(
            (first.fatal(), first.ttl(), first.keys()),
            (None, None, vec![])
        );
    }
    let mut live = LiveBox::running(
        Scene::upbox()
            .with(json!({"amiId": null}))
            .with_policy(policy),
    );
    let (first, last) = (live.scene.run(live.scene.request()), live.reconcile());
    assert_eq!((first.ttl(), first.resources), (None, last.resources));
}

#[test]
fn a_default_is_below_the_spec_and_a_namespace_s_is_above_the_cluster_s() {
    let policy = json!({
        "defaults": {"amiId": OTHER_AMI, "encryptDisk": true, "diskGiB": 20, "tags": {"team": "labs", "site": "a"}},
        "namespaces": {"labs": {"defaults": {"diskGiB": 40, "tags": {"site": "b"}}}, "other": {"defaults": {"diskGiB": 60}}},
    });
    let own = json!({"amiId": null, "encryptDisk": false, "tags": {"team": "mine"}});
    let scenes = Scene::upbox().with(own).with_policy(policy).in_both_apis();
    for (scene, (size, site)) in scenes.into_iter().zip([(20, "a"), (40, "b")]) {
        let answer = LiveBox::running(scene).reconcile();
        let instance = answer.for_provider("instance");
        let disk = instance["rootBlockDevice"]
            .get(0)
            .unwrap_or(&instance["rootBlockDevice"]);
        assert_eq!(
            (&instance["ami"], disk),
            (&json!(OTHER_AMI), &json!({"volumeSize": size}))
        );
        assert_eq!(
            answer.for_provider("key")["tags"],
            json!({"team": "mine", "site": site})
        );
        assert_eq!(answer.faults(), []);
    }
}

#[test]
fn a_box_keeps_its_defaults_through_a_later_policy_a_restore_and_a_reset() {
    let policy = json!({"defaults": {"amiId": AMI, "encryptDisk": true, "tags": {"team": "labs"}}});
    let later = json!({"defaults": {"amiId": OTHER_AMI, "diskGiB": 50, "tags": {"team": "other"}, "allowedCidrs": [OFFICE]}});
    for scene in everywhere(
        Scene::upbox()
            .with(json!({"amiId": null}))
            .with_policy(policy),
    ) {
        let mut live = LiveBox::running(scene);
        let before = specs(&live);
        for policy in [later.clone(), Value::Null] {
            live.scene.set_policy(policy);
            assert_eq!(
                (live.settle().faults(), specs(&live)),
                (vec![], before.clone())
            );
        }
        live.restore();
        assert_eq!(
            (live.settle().faults(), live.take_calls()),
            (vec![], vec![])
        );
        let answer = live.edit(json!({"resetCount": 1}));
        let instance = answer.for_provider("instance-r1");
        assert_eq!(
            (&instance["ami"], &instance["tags"]["team"]),
            (&json!(AMI), &json!("labs"))
        );
    }
}

#[test]
fn a_box_from_before_the_policy_takes_no_default() {
    let mut live = LiveBox::running(Scene::upbox());
    let before = live.reconcile().resources;
    (live.scene).set_policy(json!({"defaults": {"encryptDisk": true, "tags": {"team": "labs"}}}));
    assert_eq!(live.settle().resources, before);
}

#[test]
fn a_default_that_aws_refuses_is_corrected_in_the_policy() {
    let with_image = |image| json!({"defaults": {"amiId": image}});
    let scene = Scene::upbox().with(json!({"amiId": null}));
    let mut live = LiveBox::new(scene.with_policy(with_image("ami-00000000000000000")));
    assert_eq!(live.settle().faults(), [(CloudError, "amiId")]);
    live.scene.set_policy(with_image(AMI));
    assert!(live.settle().is_ready());
}

#[test]
fn a_new_box_beyond_a_limit_waits_with_nothing_composed_and_is_told_who_set_it() {
    for (edit, field, limit) in breaches() {
        for scene in everywhere(Scene::upbox().with(edit.clone()).with_policy(limits())) {
            let mut live = LiveBox::new(scene);
            let answer = live.settle();
            assert_eq!(
                (answer.fatal(), answer.keys(), answer.is_ready()),
                (None, vec![], false)
            );
            assert_eq!(answer.faults(), [(RefusedByPolicy, field)]);
            let message = answer.message("WithinPolicy");
            let place = format!("(limits.{limit} in the EnvironmentConfig upbox-policy)");
            assert!(
                message.contains("the platform team allows") && message.contains(&place),
                "{message}"
            );

            live.scene.set_policy(Value::Null);
            let answer = live.settle();
            assert!(answer.is_ready());
            assert_eq!(answer.condition("WithinPolicy").0, "True");
        }
    }
}

#[test]
fn an_edit_beyond_a_limit_is_held_even_with_a_reset_or_another_mistake() {
    for (edit, field, _) in breaches() {
        for extra in [
            json!({}),
            json!({"resetCount": 1}),
            json!({"keepFor": "soon"}),
        ] {
            let mut live = LiveBox::running(Scene::upbox().with_policy(limits()));
            let before = specs(&live);
            live.scene.edit(edit.clone());
            let answer = live.edit(extra.clone());
            assert!(
                answer.faults().contains(&(RefusedByPolicy, field)),
                "{edit} {extra}"
            );
            // A held expiry is no reason to put a reset off.
            if field != "expiresAt" {
                assert_eq!(
                    (specs(&live), live.take_calls()),
                    (before, vec![]),
                    "{edit} {extra}"
                );
            }
            assert_eq!(
                live.wait(14 * DAY).status["phase"],
                "Expired",
                "{edit} {extra}"
            );
        }
    }
}

#[test]
fn a_value_at_the_limit_passes_and_a_namespace_has_its_own() {
    let mut policy = limits();
    policy["namespaces"] = json!({"labs": {"limits": {"maxDiskGiB": 200}}});
    let at_the_limit = json!({"size": "xlarge", "diskGiB": 100, "expiresAt": "2030-01-15T08:00:00Z", "allowedCidrs": ["198.51.100.7"]});
    let [cluster, labs] = Scene::upbox()
        .with(at_the_limit)
        .with_policy(policy)
        .in_both_apis();
    assert_eq!(cluster.call().faults(), []);
    assert_eq!(
        labs.clone().with(json!({"diskGiB": 200})).call().faults(),
        []
    );
    let answer = labs
        .with(json!({"diskGiB": 201, "instanceType": "m7g.large"}))
        .call();
    let message = answer.message("WithinPolicy");
    assert!(
        message.contains("(namespaces.labs.limits.maxDiskGiB ")
            && message.contains("(limits.instanceTypes "),
        "{message}"
    );
}

#[test]
fn a_new_box_with_no_expiry_gets_one_that_outlasts_the_policy() {
    for scene in everywhere(Scene::upbox().with_policy(limits())) {
        let mut live = LiveBox::running(scene);
        assert_eq!(live.reconcile().status["expiresAt"], "2030-01-15T08:00:00Z");
        live.scene.set_policy(Value::Null);
        assert_eq!(live.wait(14 * DAY - 61).status["phase"], "Running");
        assert_eq!(live.wait(1).status["phase"], "Expired");
        assert_eq!(live.take_calls(), [Call::Stop]);
    }
}

#[test]
fn a_box_that_its_given_expiry_has_deleted_does_not_come_back() {
    let scene = Scene::upbox()
        .keeping_nothing()
        .with(json!({"onExpiry": "Delete"}));
    let mut live = LiveBox::running(scene.with_policy(limits()));
    live.wait(15 * DAY);
    assert_eq!(live.take_calls(), [Call::Terminate]);
    for policy in [
        json!({"limits": {"maxLifetime": "30d", "instanceTypes": []}}),
        json!({"limit": 1}),
        Value::Null,
    ] {
        live.scene.set_policy(policy);
        let answer = live.settle();
        assert_eq!(
            (
                answer.is_ready(),
                &answer.status["phase"],
                live.take_calls()
            ),
            (true, &json!("Expired"), vec![])
        );
    }
}

#[test]
fn no_edit_of_the_expiry_passes_the_lifetime_and_a_held_one_deletes_nothing() {
    let start = json!({"expiresAt": "2030-01-05T08:00:00Z", "onExpiry": "Delete"});
    for expiry in [
        json!(null),
        json!(""),
        json!("never"),
        json!("2020-01-01T00:00:00Z"),
        json!("2031-01-01T00:00:00Z"),
    ] {
        let scene = Scene::upbox().keeping_nothing().with(start.clone());
        let mut live = LiveBox::running(scene.with_policy(limits()));
        assert_eq!(
            live.edit(json!({"expiresAt": expiry, "running": true}))
                .faults()
                .len(),
            1
        );
        assert_eq!(live.wait(4 * DAY).status["phase"], "Expired", "{expiry}");
        assert_eq!(live.take_calls(), [Call::Stop], "{expiry}");
        let answer = live.edit(json!({"expiresAt": "2030-01-15T08:00:00Z"}));
        assert_eq!(
            (answer.faults(), live.take_calls()),
            (vec![], vec![Call::Start])
        );
    }
}

#[test]
fn a_box_with_no_ranges_gets_those_of_the_limit_and_losing_its_own_never_widens() {
    let mut live = LiveBox::running(Scene::upbox().with_policy(limits()));
    assert_eq!(ranges(&live), [json!([22, OFFICE])]);
    live.edit(json!({"allowedCidrs": ["198.51.100.7"]}));
    let answer = live.edit(json!({"allowedCidrs": null}));
    assert_eq!(answer.faults(), [(CidrsKept, "allowedCidrs")]);
    assert_eq!(ranges(&live), [json!([22, "198.51.100.7/32"])]);
}

#[test]
fn a_box_from_before_a_limit_may_move_towards_it_and_not_away() {
    let own = json!({"instanceType": "m7g.large", "diskGiB": 200, "openPorts": [80, 8080], "expiresAt": "2030-03-01T00:00:00Z"});
    let mut live = LiveBox::running(Scene::upbox().with(own));
    live.scene.set_policy(limits());
    let answer = live.settle();
    let fields = ["expiresAt", "instanceType", "diskGiB", "allowedCidrs"];
    assert_eq!(answer.faults(), fields.map(|it| (PredatesLimit, it)));
    assert!(answer.is_ready());

    let mut refused = |edit: Value| -> Vec<(Reason, String)> {
        let problems = live.edit(edit).problems.into_iter();
        let others = problems.filter(|it| it.reason != PredatesLimit);
        others.map(|it| (it.reason, it.field)).collect()
    };
    let towards = json!({"openPorts": [80], "allowedCidrs": ["203.0.113.0/24"], "expiresAt": "2030-02-01T00:00:00Z", "resetCount": 1});
    assert_eq!(refused(towards), []);
    let away = json!({"openPorts": [80, 443], "instanceType": "m7g.xlarge", "diskGiB": 201, "expiresAt": "2030-03-01T00:00:00Z"});
    assert_eq!(
        refused(away),
        fields.map(|it| (RefusedByPolicy, format!("spec.parameters.{it}")))
    );
    assert!(
        ranges(&live)
            .iter()
            .all(|it| it[0] != 443 && it[1] == "203.0.113.0/24")
    );
}

#[test]
fn a_reset_that_keeps_nothing_takes_nothing_from_a_later_policy() {
    let scene = Scene::upbox()
        .keeping_nothing()
        .with(json!({"amiId": null}));
    let mut live = LiveBox::running(scene.with_policy(json!({"defaults": {"amiId": AMI}})));
    live.scene
        .set_policy(json!({"defaults": {"amiId": OTHER_AMI}, "limits": {"maxLifetime": "14d"}}));
    live.wait(60 * DAY);
    let answer = live.edit(json!({"resetCount": 1}));
    assert_eq!(
        (
            &answer.status["phase"],
            &answer.for_provider("instance-r1")["ami"]
        ),
        (&json!("Running"), &json!(AMI))
    );
}

#[test]
fn a_box_goes_back_to_the_expiry_that_it_was_given_unless_it_has_been_allowed_a_later_one() {
    let scene = Scene::upbox()
        .keeping_nothing()
        .with(json!({"onExpiry": "Delete"}));
    let mut live = LiveBox::running(scene.with_policy(limits()));
    for slip in ["2030-01-02T08:00:00Z", "2031-01-02T08:00:00Z"] {
        live.edit(json!({"expiresAt": slip}));
        let answer = live.edit(json!({"expiresAt": null}));
        assert_eq!(
            (answer.faults(), &answer.status["expiresAt"]),
            (vec![], &json!("2030-01-15T08:00:00Z"))
        );
    }
    live.scene.set_policy(Value::Null);
    live.edit(json!({"expiresAt": "2030-06-01T08:00:00Z"}));
    live.wait(60 * DAY);
    assert_eq!(
        live.edit(json!({"expiresAt": null})).status["phase"],
        "Running"
    );
    assert_eq!(live.take_calls(), []);
}

#[test]
fn a_mistyped_expiry_stops_a_box_on_time_although_its_status_is_lost() {
    let mut live = LiveBox::running(Scene::upbox().with_policy(limits()));
    live.edit(json!({"expiresAt": "never"}));
    live.scene.xr["status"] = json!({});
    assert_eq!(live.wait(14 * DAY).status["phase"], "Expired");
}

#[test]
fn a_reset_does_not_open_the_terminal_to_a_range_beyond_the_limit() {
    let mut live = LiveBox::running(
        Scene::upbox()
            .with_password()
            .with(json!({"webTerminal": false})),
    );
    live.scene
        .set_policy(json!({"limits": {"allowedCidrs": [OFFICE]}}));
    let answer = live.edit(json!({"webTerminal": true, "resetCount": 1}));
    assert!(
        answer.faults().contains(&(RefusedByPolicy, "allowedCidrs")),
        "{}",
        answer.said()
    );
    assert_eq!(ranges(&live), [json!([22, "0.0.0.0/0"])]);
}
