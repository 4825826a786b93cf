//! `passwordSecretRef` and `webTerminal`.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{
    Answer, Class, Dialect, KEY, LiveBox, SEED, Scene, UPSTREAM_KEYS, password_secret, patch,
};
use testkit::provider::Call::*;
use testkit::provider::{Version, text};

const TERMINAL_RULE: &str = "sgr-tcp-443-0.0.0.0_0";

/// Of `upbox-acme-solo`, from Python's `hmac` and the system's `crypt`. Cards depend on it.
const PASSWORD: &str = "335e-x9qf-rztv-9cba";
const HASH: &str = "$6$rounds=1000$3MlXM4HsrrpkeKOn$Sg/0OjGsSTOlHJyikPfHZXYOGfdSaAUrROhVvV4/JYG5X4X81avP1BKk4K06/WvmzSDTZtWXM5D7gu61RcdVG1";

fn keyless() -> Scene {
    Scene::upbox()
        .with_password()
        .with(json!({"publicKey": null}))
}

fn hash<'a>(answer: &'a Answer, key: &str) -> &'a str {
    let script = text(&answer.for_provider(key)["userData"]);
    script
        .split("password_hash='")
        .nth(1)
        .unwrap()
        .split('\'')
        .next()
        .unwrap()
}

#[test]
fn only_the_hash_leaves_the_function_and_a_reset_gives_the_same() {
    let mut live = LiveBox::running(keyless().with(json!({"webTerminal": true})));
    let answer = live.settle();
    assert_eq!(hash(&answer, "instance"), HASH);
    let everything = format!(
        "{} {:?} {}",
        answer.said(),
        live.scene.observed,
        live.scene.xr
    );
    for secret in [
        PASSWORD,
        SEED,
        &base64_simd::STANDARD.encode_to_string(SEED),
    ] {
        assert!(!everything.contains(secret), "{secret}");
    }
    assert_eq!(
        hash(&live.edit(json!({"resetCount": 1})), "instance-r1"),
        HASH
    );

    let mut other = keyless();
    other.xr["metadata"]["name"] = json!("other");
    assert_ne!(hash(&other.call(), "instance"), HASH);
}

#[test]
fn a_box_with_no_key_has_no_key_pair_and_gets_none_later() {
    for scene in keyless().in_both_apis() {
        let mut live = LiveBox::running(scene);
        let answer = live.settle();
        assert_eq!(
            answer.keys(),
            ["instance", "sg", "sgr-outbound-all", "sgr-ssh"]
        );
        assert_eq!(answer.for_provider("instance")["keyName"], Value::Null);

        let with_key = live.edit(json!({"publicKey": KEY}));
        assert_eq!(with_key.faults(), [(ResetRequired, "publicKey")]);
        assert_eq!(
            (with_key.resources, live.take_calls()),
            (answer.resources, vec![])
        );
        assert!(
            live.edit(json!({"resetCount": 1}))
                .keys()
                .contains(&"key-r1")
        );
    }
}

#[test]
fn a_key_that_is_taken_out_keeps_its_key_pair() {
    let mut live = LiveBox::running(Scene::upbox().with_password());
    let answer = live.edit(json!({"publicKey": null}));
    assert_eq!(answer.faults(), [(ResetRequired, "publicKey")]);
    assert_eq!(
        (answer.keys(), live.take_calls()),
        (UPSTREAM_KEYS.into(), vec![])
    );
}

#[test]
fn a_secret_that_is_not_offered_or_not_fit_builds_no_box() {
    let labels = |labels| json!({"metadata": {"labels": labels}});
    let env_label = "upbox.aws.platform.upbound.io/env";
    for (change, reason) in [
        (labels(Value::Null), SecretNotFound),
        (
            labels(json!({"upbox.aws.platform.upbound.io/password": "yes", env_label: "true"})),
            SecretNotFound,
        ),
        (json!({"metadata": {"namespace": "other"}}), SecretNotFound),
        (labels(json!({env_label: "true"})), InvalidSecret),
        (
            json!({"data": {"seed": null, "Seed": "MDEyMzQ1Njc4OWFiY2RlZg=="}}),
            InvalidSecret,
        ),
        (
            json!({"data": password_secret("fifteen-bytes-.")["data"]}),
            InvalidSecret,
        ),
    ] {
        for mut scene in keyless().in_both_apis() {
            patch(&mut scene.cluster[1], change.clone());
            let answer = scene.call();
            assert_eq!(answer.faults(), [(reason, "passwordSecretRef")], "{change}");
            assert!(answer.keys().is_empty() && !answer.is_ready());
        }
    }
    let mut scene = keyless();
    scene.cluster[1] = password_secret("sixteen-bytes-..");
    assert_eq!(scene.call().faults(), []);

    scene.dialect = Dialect::V1;
    assert_eq!(
        scene.call().faults(),
        [(SecretNotFound, "passwordSecretRef")]
    );
}

#[test]
fn a_seed_cannot_be_read_from_another_namespace_or_as_a_variable() {
    let answer = keyless().in_namespace("other").call();
    assert_eq!(
        answer.faults(),
        [(InvalidValue, "passwordSecretRef.namespace")]
    );

    let mut scene =
        Scene::upbox().with(json!({"envSecretRef": {"name": "lab-password", "namespace": "labs"}}));
    scene.cluster.push(password_secret(SEED));
    assert_eq!(scene.call().faults(), [(SecretNotFound, "envSecretRef")]);
    scene.cluster[1]["metadata"]["labels"]["upbox.aws.platform.upbound.io/env"] = json!("true");
    let answer = scene.call();
    assert_eq!(
        (answer.faults(), answer.keys()),
        (vec![(InvalidSecret, "envSecretRef")], vec![])
    );
}

#[test]
fn no_slip_with_the_secret_disturbs_a_live_box() {
    let live = LiveBox::running(keyless().with(json!({"webTerminal": true})));
    let resources = live.clone().settle().resources;
    type Slip = fn(&mut Scene);
    let slips: [(Slip, &[_]); 3] = [
        (
            |it| _ = it.cluster.pop(),
            &[(SecretNotFound, "passwordSecretRef")],
        ),
        (
            |it| it.cluster[1] = password_secret("another-seed-0123"),
            &[(ResetRequired, "passwordSecretRef")],
        ),
        (
            |it| it.edit(json!({"passwordSecretRef": null})),
            &[(MissingField, "publicKey"), (InvalidValue, "webTerminal")],
        ),
    ];
    for (slip, faults) in slips {
        let mut live = live.clone();
        slip(&mut live.scene);
        let answer = live.settle();
        assert_eq!((&*answer.faults(), &answer.resources), (faults, &resources));
        live.edit(json!({"running": false}));
        assert_eq!(live.wait(15).status["phase"], "Stopped");
        assert_eq!(live.take_calls(), [Stop]);
    }
}

#[test]
fn the_terminal_has_a_url_only_while_it_is_built_in_and_open() {
    let scene = keyless().with(json!({"webTerminal": true}));
    let mut live = LiveBox::running(scene.clone());
    for (is_on, url) in [(false, Value::Null), (true, json!("https://203.0.113.1"))] {
        let answer = live.edit(json!({"webTerminal": is_on}));
        assert_eq!((answer.faults(), &answer.status["url"]), (vec![], &url));
        assert_eq!(answer.keys().contains(&TERMINAL_RULE), is_on);
    }
    let named = LiveBox::running(scene.with_dns(Version::V2)).settle();
    assert_eq!(named.status["url"], "https://solo.lab.example.org");

    let late = LiveBox::running(keyless()).edit(json!({"webTerminal": true}));
    assert!(!late.keys().contains(&TERMINAL_RULE));
    assert_eq!(
        (late.faults(), &late.status["url"]),
        (vec![(ResetRequired, "webTerminal")], &Value::Null)
    );
}

#[test]
fn the_terminals_port_is_open_only_to_the_allowed_and_counts_as_a_rule() {
    let cidrs = |count| Value::from_iter((0..count).map(|it| format!("198.51.100.{it}")));
    let scene = keyless().with(json!({"webTerminal": true, "openPorts": [443]}));
    let answer = scene.clone().with(json!({"allowedCidrs": cidrs(1)})).call();
    let open = answer.keys().into_iter().filter(|it| it.contains("443"));
    assert_eq!(Vec::from_iter(open), ["sgr-tcp-443-198.51.100.0_32"]);

    let answer = scene
        .with(json!({"openPorts": null, "allowedCidrs": cidrs(31)}))
        .call();
    assert_eq!(answer.faults(), [(TooManyRules, "allowedCidrs")]);
}

#[test]
fn in_a_class_with_passwords_an_entry_may_be_empty_but_not_null() {
    let users = json!({"user-01": {"size": "large"}, "user-02": {}});
    let scene = Scene::set(0)
        .with_password()
        .with(json!({"webTerminal": true, "users": users}));
    let mut class = Class::running(scene);
    assert_eq!(
        class.settle().status["boxes"]["user-02"]["url"],
        "https://203.0.113.1"
    );

    class.scene.xr["spec"]["parameters"]["users"]["user-01"] = Value::Null;
    let answer = class.settle();
    assert_eq!(answer.faults(), [(MissingField, "users.user-01")]);
    assert_eq!(answer.parameters("user-01")["size"], "large");
}
