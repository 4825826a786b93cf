//! `spares`.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, OTHER_KEY, Scene};
use testkit::provider::Call::*;

const ALL: [&str; 3] = ["upbox-spare-1", "upbox-spare-2", "upbox-user-01"];

fn scene() -> Scene {
    Scene::set(1).with_password().with(json!({"spares": 2}))
}

#[test]
fn an_entry_under_a_spares_name_gives_it_a_key_or_overrides_and_keeps_its_box() {
    for scene in scene().in_both_apis() {
        let mut class = Class::running(scene);
        let answer = class.settle();
        assert_eq!(
            (answer.keys(), &answer.status["total"]),
            (ALL.into(), &json!(3))
        );

        let entry = json!({"publicKey": OTHER_KEY, "running": false});
        let answer = class.edit(json!({"users": {"spare-2": entry}}));
        assert_eq!(answer.faults(), [(ResetRequired, "users.spare-2")]);
        assert!(answer.said().contains("run `function-upbox sync class"));
        assert_eq!(class.box_of("spare-2").take_calls(), [Stop]);

        // Listed, it no longer depends on the count.
        let answer = class.edit(json!({"spares": 1}));
        assert_eq!(
            (answer.keys(), class.box_of("spare-2").take_calls()),
            (ALL.into(), vec![])
        );
    }
}

#[test]
fn a_spare_that_goes_is_retired_like_any_user() {
    let mut class = Class::running(scene().with(json!({"keepFor": "3d"})));
    let answer = class.edit(json!({"spares": null}));
    assert_eq!(
        (answer.keys(), &answer.status["retired"]),
        (ALL.into(), &json!(2))
    );
    assert!(class.edit(json!({"spares": 2})).is_ready());
    assert_eq!(class.box_of("spare-1").take_calls(), [Stop, Start]);
}

#[test]
fn no_mistake_takes_a_spares_box() {
    let class = Class::running(scene());
    for (slip, reason) in [
        (json!({"spares": "2"}), WrongType),
        (json!({"spares": -2}), InvalidValue),
        (json!({"passwordSecretRef": null}), InvalidValue),
    ] {
        let answer = class.clone().edit(slip);
        assert_eq!(
            (answer.faults()[0], answer.keys()),
            ((reason, "spares"), ALL.into())
        );
    }
}

#[test]
fn a_class_may_be_all_spares_but_they_do_not_hide_an_emptied_list() {
    let emptied = json!({"users": {"user-01": null}});
    let mut class = Class::running(scene().with(emptied.clone()));
    assert_eq!(class.settle().keys(), ALL[..2]);
    assert_eq!(
        class.edit(json!({"spares": 0})).faults(),
        [(NoUsers, "users")]
    );

    let answer = Class::running(scene()).edit(emptied);
    assert_eq!(
        (answer.faults(), &answer.status["retired"]),
        (vec![(NoUsers, "users")], &json!(null))
    );
}

#[test]
fn spares_count_towards_the_limit_of_users() {
    let call = |spares: u32| scene().with(json!({"spares": spares})).call();
    assert_eq!(call(999).status["total"], Value::from(1000));
    assert_eq!(call(1000).faults(), [(TooManyUsers, "spares")]);
}
