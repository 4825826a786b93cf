//! An instance that is terminated behind the function's back, or that AWS never made.

use function_upbox::api::Reason;
use function_upbox::crossplane::proto::Severity;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Class, LiveBox, Scene, UPSTREAM_KEYS};
use testkit::provider::Call::*;
use testkit::provider::{Model, Version};

/// Settles, and returns how often it warned of a new disk on the way.
fn count_replacements(live: &mut LiveBox) -> usize {
    let mut count = 0;
    live.settle_watching(|it| {
        count += usize::from(
            it.events()
                .contains(&(Severity::Warning, "InstanceReplaced")),
        )
    });
    count
}

#[test]
fn a_terminated_instance_is_announced_once_and_its_replacement_takes_updates() {
    for (version, scene) in [
        (Version::V1, Scene::upbox()),
        (Version::V2, Scene::upbox()),
        (Version::V2, Scene::upbox().in_namespace("labs")),
    ] {
        let mut live = LiveBox::on(Model::new(version), scene);
        live.settle();
        for round in ["first", "second"] {
            live.set_state("terminated");
            live.provider.poll();
            live.step(|_| true);
            assert_eq!(live.scene.call().status["publicIp"], "");
            assert_eq!(count_replacements(&mut live), 1);

            let answer = live.edit(json!({"tags": {"round": round}}));
            assert_eq!((answer.faults(), answer.is_ready()), (vec![], true));
            assert_eq!(
                live.scene.observed["instance"]["status"]["atProvider"]["tags"]["round"],
                round
            );
            // The older provider's CRD does not have the field.
            assert_eq!(
                answer.for_provider("instance")["primaryNetworkInterface"].is_null(),
                version == Version::V1
            );
        }
    }
}

#[test]
fn a_replacement_is_noticed_however_late_the_function_looks() {
    for has_status in [true, false] {
        let mut live = LiveBox::running(Scene::upbox());
        live.set_state("terminated");
        live.provider.poll();
        live.provide(|_| true);
        if !has_status {
            live.scene.xr["status"].take();
        }
        assert_eq!(
            live.scene.call().faults(),
            [],
            "the refusal's remedy would wipe the new disk"
        );
        assert_eq!(count_replacements(&mut live), 1);
        assert!(live.poll().is_ready());
    }
}

#[test]
fn a_reset_or_an_expiry_is_not_announced_as_a_loss() {
    let mut live = LiveBox::running(Scene::upbox().keeping_nothing());
    let expiry = json!({"expiresAt": live.scene.now.to_string(), "onExpiry": "Delete"});
    for edit in [json!({"resetCount": 1}), expiry, json!({"expiresAt": null})] {
        live.scene.edit(edit);
        assert_eq!(count_replacements(&mut live), 0);
    }
    assert_eq!(live.take_calls(), [Terminate, Launch, Terminate, Launch]);
}

#[test]
fn no_instance_is_built_for_an_expired_box() {
    let expire = |live: &mut LiveBox| live.edit(json!({"expiresAt": live.scene.now.to_string()}));
    let mut refused = LiveBox::new(Scene::upbox().with(json!({"zone": "f"})));
    refused.settle();
    let answer = expire(&mut refused);
    assert_eq!(
        (answer.keys(), answer.faults(), answer.is_ready()),
        (UPSTREAM_KEYS[1..].to_vec(), vec![], true)
    );
    refused.edit(json!({"zone": "a"}));
    assert_eq!(refused.take_calls(), []);

    for has_object in [true, false] {
        let mut live = LiveBox::running(Scene::upbox());
        expire(&mut live);
        live.set_state("shutting-down");
        if !has_object {
            live.scene.observed.remove("instance");
        }
        assert_eq!(live.poll().keys(), UPSTREAM_KEYS[1..]);
        assert!(!live.take_calls().contains(&Launch));
    }
}

#[test]
fn expiry_keeps_an_instance_that_the_provider_may_only_have_lost_sight_of() {
    let mut live = LiveBox::running(Scene::upbox());
    let conditions = json!([
        {"type": "Ready", "status": "False", "reason": "Creating"},
        {"type": "Synced", "status": "False", "message": "InvalidSubnetID.NotFound"},
    ]);
    live.tamper("instance", json!({"status": {"conditions": conditions}}));
    live.scene
        .edit(json!({"expiresAt": live.scene.now.to_string()}));
    let answer = live.reconcile();
    assert_eq!(
        (answer.keys(), answer.is_ready()),
        (UPSTREAM_KEYS.to_vec(), false)
    );
}

#[test]
fn under_another_accounts_credentials_no_instance_is_dropped_at_any_moment() {
    for (seed, on_expiry) in (0..20).zip(["Stop", "Delete"].into_iter().cycle()) {
        let scene = Scene::upbox().with(json!({"keepFor": "1h", "onExpiry": on_expiry}));
        let (mut live, mut rng) = (LiveBox::running(scene), fastrand::Rng::with_seed(seed));
        let id = live.instance_id();
        live.edit(json!({"expiresAt": live.scene.now.to_string()}));
        assert_eq!(live.take_calls(), [Stop]);

        let own_account = std::mem::take(&mut live.provider.terraform.ec2);
        live.provider.poll();
        // The model cannot launch without a subnet, so the first attempt is still under way.
        live.step(|key| key == "instance");
        for _ in 0..6 {
            live.step(|key| key.starts_with("state-") && rng.bool());
            live.scene.now = live.scene.after(rng.i64(0..40));
            assert!(live.reconcile().keys().contains(&"instance"), "seed {seed}");
        }

        live.provider.terraform.ec2 = own_account;
        live.provider.restart();
        live.wait(120);
        let deleted = Vec::from_iter((on_expiry == "Delete").then_some((id, Terminate)));
        assert_eq!(live.provider.terraform.ec2.calls, deleted, "seed {seed}");
    }
}

#[test]
fn an_instance_that_cannot_be_found_outlasts_a_reset_and_its_users_time() {
    let lose = |live: &mut LiveBox| {
        let own_account = std::mem::take(&mut live.provider.terraform.ec2);
        live.provider.poll();
        live.step(|key| key == "instance");
        own_account
    };
    let mut live = LiveBox::running(Scene::upbox().keeping_nothing());
    lose(&mut live);
    live.scene.edit(json!({"resetCount": 1}));
    for answer in [live.reconcile(), live.reconcile()] {
        assert_eq!(
            answer.faults(),
            [(Reason::InstanceNotFound, "providerConfigName")]
        );
        assert!(answer.keys().contains(&"instance"));
    }

    let mut class = Class::running(Scene::set(2).with(json!({"keepFor": "1h"})));
    class.edit(json!({"users": {"user-02": null}}));
    let own_account = lose(class.box_of("user-02"));
    class.box_of("user-02").reconcile();
    class.scene.now = class.scene.after(61);
    let entry = &class.reconcile().status["boxes"]["user-02"];
    assert_eq!(entry["problem"], "InstanceNotFound");

    let provider = &mut class.box_of("user-02").provider;
    provider.terraform.ec2 = own_account;
    provider.restart();
    assert_eq!(class.settle().keys(), ["upbox-user-01"]);
}
