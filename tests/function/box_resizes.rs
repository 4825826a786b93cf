//! A change of size, whether AWS makes it or refuses it.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{LiveBox, Scene, UPSTREAM_KEYS};
use testkit::provider::Call::*;
use testkit::provider::{Kind, MISSING_TYPE, SOLD_OUT_TYPE};

#[test]
fn a_refused_resize_gives_its_real_cause_and_the_undo_starts_the_box() {
    for (start, refused, cause) in [
        ("t4g.small", SOLD_OUT_TYPE, "InsufficientInstanceCapacity"),
        ("m7g.large", MISSING_TYPE, "InvalidInstanceAttributeValue"),
    ] {
        for was_ever_stopped in [false, true] {
            let mut live = LiveBox::running(Scene::upbox().with(json!({"instanceType": start})));
            if was_ever_stopped {
                live.edit(json!({"running": false}));
                live.edit(json!({"running": null}));
            }
            let answer = live.edit(json!({"instanceType": refused}));
            assert_eq!(
                (answer.faults(), answer.is_ready()),
                (vec![(CloudError, "instanceType")], false)
            );
            assert!(
                answer.said().contains(cause) && !answer.said().contains("outside"),
                "{}",
                answer.said()
            );

            live.take_calls();
            live.poll();
            assert!(
                refused == SOLD_OUT_TYPE || !live.take_calls().contains(&Start),
                "it is started only to be stopped"
            );

            let answer = live.edit(json!({"instanceType": start}));
            assert_eq!(
                (answer.faults(), answer.is_ready()),
                (vec![], true),
                "{refused}"
            );
            assert_eq!(live.provider.replacements, [].into());
        }
    }
}

#[test]
fn a_box_is_not_ready_and_has_no_address_until_its_resize_is_done() {
    let mut live = LiveBox::running(Scene::upbox());
    live.scene.edit(json!({"size": "large"}));
    live.reconcile();
    for _ in 0..3 {
        let answer = live.reconcile();
        assert_eq!(
            (answer.keys(), answer.is_ready(), &answer.status["publicIp"]),
            (UPSTREAM_KEYS.to_vec(), false, &json!(""))
        );
        live.step(|_| true);
    }
    assert_eq!(live.settle().status["publicIp"], "203.0.113.2");
}

#[test]
fn a_box_that_a_resize_starts_is_stopped_again_at_once_and_is_not_ready_before() {
    let mut live = LiveBox::stopped(Scene::upbox());
    live.scene.edit(json!({"size": "large"}));
    let is_off = |live: &LiveBox| {
        live.provider
            .terraform
            .ec2
            .all(Kind::Instance)
            .all(|it| it.address.is_none())
    };
    for _ in 0..12 {
        assert!(!live.reconcile().is_ready() || is_off(&live));
        live.step(|_| true);
    }
    assert!(live.reconcile().is_ready());
    assert_eq!(
        live.take_calls(),
        [Stop, Resize("t4g.large".into()), Start, Stop]
    );
}

#[test]
fn a_resize_that_works_leaves_the_box_as_a_new_one_of_that_size() {
    let mut live = LiveBox::running(Scene::upbox());
    assert_eq!(live.edit(json!({"size": "large"})).keys(), UPSTREAM_KEYS);
    live.scene.now = live.scene.after(20);
    assert_eq!(
        live.settle().resources,
        Scene::upbox()
            .with(json!({"size": "large"}))
            .call()
            .resources
    );
}

#[test]
fn a_refused_resize_that_is_undone_before_it_fails_does_not_leave_the_box_off() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"instanceType": "m7g.large"})));
    live.scene.edit(json!({"instanceType": MISSING_TYPE}));
    live.reconcile();
    live.step(|_| true);
    live.scene.edit(json!({"instanceType": "m7g.large"}));
    (0..3).for_each(|_| _ = live.reconcile());
    assert!(live.settle().is_ready());
    assert_eq!(
        live.take_calls(),
        [Stop, Resize(MISSING_TYPE.into()), Start]
    );
}
