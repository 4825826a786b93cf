//! An `allowedCidrs` that goes missing never widens a box.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, KEY, LiveBox, Scene, UPSTREAM_KEYS};
use testkit::provider::Call::*;

/// Each CIDR that some rule lets in.
fn sources(answer: &Answer) -> Vec<String> {
    let rules = answer
        .resources
        .values()
        .map(|it| &it["spec"]["forProvider"]);
    let inbound = rules.filter(|it| it["type"] == "ingress");
    let cidrs = inbound.filter_map(|it| {
        it["cidrBlocks"][0]
            .as_str()
            .or(it["ipv6CidrBlocks"][0].as_str())
    });
    let mut cidrs = Vec::from_iter(cidrs.map(String::from));
    cidrs.sort();
    cidrs.dedup();
    cidrs
}

#[test]
fn a_narrow_box_stays_so_through_every_edit_until_the_spec_says_everyone() {
    for narrow in [
        &["10.0.0.0/8", "2001:db8::/32"][..],
        &["203.0.113.7/32"],
        &[],
    ] {
        for scene in Scene::upbox()
            .with(json!({"allowedCidrs": narrow}))
            .in_both_apis()
        {
            let mut live = LiveBox::running(scene);
            for edit in [
                json!({"allowedCidrs": null}),
                json!({"openPorts": [80, "22-25"]}),
                json!({"resetCount": 1}),
                json!({"resetCount": null}),
            ] {
                live.scene.edit(edit);
                let answer = live.settle_watching(|it| assert_eq!(sources(it), narrow));
                assert_eq!(
                    (answer.faults(), answer.is_ready()),
                    (vec![(CidrsKept, "allowedCidrs")], true)
                );
            }
            live.restore();
            live.scene
                .observed
                .retain(|key, _| !key.starts_with("sgr-tcp"));
            assert_eq!(sources(&live.scene.call()), narrow);

            let answer = live.edit(json!({"allowedCidrs": ["0.0.0.0/0"]}));
            assert_eq!(sources(&answer), ["0.0.0.0/0"]);
            let answer = live.edit(json!({"allowedCidrs": null}));
            assert_eq!(
                (sources(&answer), answer.faults()),
                (vec!["0.0.0.0/0".into()], vec![])
            );
        }
    }
}

#[test]
fn an_open_box_whose_rule_was_deleted_gets_it_back() {
    let mut scene = LiveBox::running(Scene::upbox()).scene;
    scene.observed.remove("sgr-ssh");
    assert_eq!(sources(&scene.call()), ["0.0.0.0/0"]);
}

fn leave_empty(parameters: &mut Value) {
    parameters["allowedCidrs"] = Value::Null;
}

#[test]
fn null_builds_no_box() {
    for mut scene in [Scene::upbox(), Scene::set(1)] {
        leave_empty(&mut scene.xr["spec"]["parameters"]);
        let answer = scene.call();
        assert_eq!(
            (answer.faults(), answer.keys()),
            (vec![(MissingField, "allowedCidrs")], vec![])
        );
    }
    let mut scene = Scene::set(2);
    leave_empty(&mut scene.xr["spec"]["parameters"]["users"]["user-02"]);
    let answer = scene.call();
    assert_eq!(
        answer.faults(),
        [(MissingField, "users.user-02.allowedCidrs")]
    );
    assert_eq!(answer.keys(), ["upbox-user-01"]);
}

#[test]
fn null_leaves_a_live_box_its_rules_and_does_not_keep_it_from_stopping() {
    let narrow = json!({"allowedCidrs": ["10.0.0.0/8"]});
    let mut live = LiveBox::running(Scene::upbox().with(narrow.clone()));
    leave_empty(&mut live.scene.xr["spec"]["parameters"]);
    let answer = live.edit(json!({"running": false}));
    assert_eq!(answer.faults()[0], (MissingField, "allowedCidrs"));
    assert_eq!(
        (sources(&answer), live.take_calls()),
        (vec!["10.0.0.0/8".into()], vec![Stop])
    );

    let mut class = Class::running(Scene::set(1).with(narrow));
    leave_empty(&mut class.scene.xr["spec"]["parameters"]);
    let answer = class.edit(json!({"users": {"user-02": {"publicKey": KEY}}}));
    assert_eq!(answer.status["boxes"]["user-02"]["phase"], "Invalid");
    assert_eq!(sources(&class.box_of("user-01").settle()), ["10.0.0.0/8"]);
}

#[test]
fn a_reset_that_is_cut_off_before_its_group_widens_nothing() {
    const NARROW: [&str; 1] = ["198.51.100.0/24"];
    let mut live = LiveBox::running(Scene::upbox().with(json!({"allowedCidrs": NARROW})));
    live.edit(json!({"allowedCidrs": null, "resetCount": 1}));
    let is_left_out = |key: &str| key.starts_with("sg") && key.ends_with("-r1");
    live.scene.observed.retain(|key, _| !is_left_out(key));
    let answer = live.scene.call();
    assert!(answer.resources.contains_key("sg-r1"));
    assert_eq!(sources(&answer), NARROW);
}

#[test]
fn kept_ranges_count_towards_the_limit_on_rules() {
    let cidrs = Vec::from_iter((0..20).map(|it| format!("198.51.100.{it}/32")));
    let mut live = LiveBox::running(Scene::upbox().with(json!({"allowedCidrs": cidrs})));
    live.scene
        .edit(json!({"allowedCidrs": null, "openPorts": [80, 81, 82]}));
    let answer = live.scene.call();
    assert!(answer.faults().contains(&(TooManyRules, "openPorts")));
    assert!(
        answer
            .resources
            .keys()
            .all(|it| live.scene.observed.contains_key(it))
    );
}

#[test]
fn a_port_that_comes_with_a_mistyped_list_is_not_opened() {
    let edit = json!({"openPorts": [8080], "allowedCidrs": ["10.0.0.0/33"]});
    let mut class = Class::running(Scene::set(1));
    class.edit(edit.clone());
    for answer in [
        class.box_of("user-01").settle(),
        LiveBox::running(Scene::upbox()).edit(edit),
    ] {
        assert_eq!(answer.keys(), UPSTREAM_KEYS);
    }
}

#[test]
fn an_invalid_value_opens_no_terminal_that_was_closed() {
    for edit in [
        json!({"webTerminal": 7}),
        json!({"webTerminal": true, "allowedCidrs": ["mistyped"]}),
    ] {
        let mut live = LiveBox::running(
            Scene::upbox()
                .with_password()
                .with(json!({"webTerminal": true})),
        );
        live.edit(json!({"webTerminal": false}));
        assert_eq!(live.edit(edit).keys(), UPSTREAM_KEYS);
    }
}
