//! `passwordSecretRef.create`: a class makes its seed once, and never another.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, Dialect, KEY, LiveBox, SEED, Scene, password_secret};
use testkit::provider::text;

const KEY_OF_SECRET: &str = "password-seed-labs/lab-password";

fn making(scene: Scene) -> Scene {
    scene.with(
        json!({"passwordSecretRef": {"name": "lab-password", "namespace": "labs", "create": true}}),
    )
}

fn seed(answer: &Answer) -> Option<&str> {
    Some(text(&answer.resources.get(KEY_OF_SECRET)?["data"]["seed"]))
}

#[test]
fn a_set_makes_one_seed_with_no_problem_on_the_way_and_says_it_nowhere() {
    let mut seeds = Vec::new();
    for scene in making(Scene::set(2)).in_both_apis() {
        let mut class = Class::new(scene);
        let first = class.reconcile();
        // A box may well be reconciled before the Secret is there.
        let mut early = class.box_of("user-01").scene.clone();
        early.cluster.retain(|it| it["kind"] != "Secret");
        let early = early.call();
        assert_eq!(
            (early.faults(), early.keys(), early.ttl()),
            (vec![], vec![], Some(15))
        );

        let answer = class.settle();
        assert_eq!(
            (seed(&answer), answer.faults(), answer.is_ready()),
            (seed(&first), vec![], true)
        );
        assert_eq!(answer.resources[KEY_OF_SECRET]["immutable"], true);
        let upbox = class.box_of("user-01").settle();
        assert!(upbox.status["passwordDigest"].is_string() && seed(&upbox).is_none());
        let seed = seed(&answer).unwrap().to_owned();
        assert_eq!(
            base64_simd::STANDARD.decode_to_vec(&seed).unwrap().len(),
            32
        );
        let others = class
            .objects()
            .into_iter()
            .filter(|it| it["kind"] != "Secret");
        assert!(!format!("{}{}", Value::from_iter(others), answer.said()).contains(&seed));
        seeds.push(seed);
    }
    assert_ne!(seeds[0], seeds[1]);
}

#[test]
fn a_box_alone_makes_it_before_its_instance() {
    let mut live = LiveBox::new(making(Scene::upbox()));
    let first = live.reconcile();
    assert_eq!(
        (first.keys(), first.faults()),
        (vec![KEY_OF_SECRET], vec![])
    );
    let answer = live.settle();
    assert!(answer.is_ready() && answer.status["passwordDigest"].is_string());
    assert_eq!(seed(&answer), seed(&first));
}

#[test]
fn no_edit_replace_or_restore_changes_or_drops_it() {
    let slips: [fn(&mut Class); 5] = [
        |it| it.scene.edit(json!({"passwordSecretRef": null})),
        |it| {
            it.scene
                .edit(json!({"passwordSecretRef": {"create": false}}))
        },
        |it| {
            it.scene
                .edit(json!({"passwordSecretRef": {"name": "other"}}))
        },
        |it| it.scene.drop_resource_refs(),
        Class::restore,
    ];
    for slip in slips {
        let mut class = Class::running(making(Scene::set(1)));
        let before = class.settle();
        slip(&mut class);
        let after = class.settle();
        assert_eq!((seed(&after), after.keys()), (seed(&before), before.keys()));
    }
}

#[test]
fn a_restore_that_lacks_the_secret_is_a_problem_and_not_a_new_seed() {
    let mut class = Class::running(making(Scene::set(1)));
    class.scene.observed.remove(KEY_OF_SECRET);
    class.restore();
    class
        .scene
        .edit(json!({"users": {"user-02": {"publicKey": KEY}}}));
    // The first is made before any box has a status again.
    for answer in [class.reconcile(), class.settle()] {
        assert_eq!(
            (seed(&answer), answer.faults()[0]),
            (None, (SecretNotFound, "passwordSecretRef"))
        );
    }
    assert_eq!(
        class.settle().status["boxes"]["user-02"]["phase"],
        "Waiting"
    );

    let mut live = LiveBox::running(making(Scene::upbox()));
    live.scene.observed.remove(KEY_OF_SECRET);
    live.restore();
    let answer = live.settle();
    assert_eq!(
        (seed(&answer), answer.faults()),
        (None, vec![(SecretNotFound, "passwordSecretRef")])
    );
    assert!(answer.said().contains("restore it"));
}

#[test]
fn a_class_that_has_waited_for_a_secret_or_had_no_passwords_gets_one() {
    let waiting = making(Scene::set(1)).with(json!({"passwordSecretRef": {"create": null}}));
    for scene in [waiting, Scene::set(1)] {
        let mut class = Class::new(scene);
        class.settle();
        class.scene = making(class.scene);
        assert!(seed(&class.settle()).is_some());
    }
}

#[test]
fn a_secret_that_exists_is_used_and_left_alone_unless_it_is_another_classs() {
    let mut scene = making(Scene::set(1));
    scene.cluster.push(password_secret(SEED));
    assert_eq!(
        Class::running(scene.clone()).settle().keys(),
        ["upbox-user-01"]
    );

    let owner = json!({"kind": "UpboxSet", "name": "march", "uid": "other", "controller": true});
    scene.cluster[1]["metadata"]["ownerReferences"] = json!([owner]);
    let mut class = Class::new(scene);
    let answer = class.settle();
    assert_eq!(answer.faults(), [(NameConflict, "users.user-01")]);
    assert!(answer.said().contains("UpboxSet march") && class.disks().is_empty());
}

#[test]
fn none_is_made_until_crossplane_has_said_that_there_is_none() {
    let scene = Scene {
        dialect: Dialect::V1,
        ..making(Scene::set(1))
    };
    let answer = scene.call();
    assert_eq!((seed(&answer), answer.ttl()), (None, None));
}

#[test]
fn one_user_cannot_ask_for_it() {
    let own = json!({"passwordSecretRef": {"name": "own", "namespace": "labs", "create": true}});
    let answer = Scene::set(2)
        .with(json!({"users": {"user-02": own}}))
        .call();
    assert_eq!(
        answer.faults(),
        [(InvalidValue, "users.user-02.passwordSecretRef.create")]
    );
}
