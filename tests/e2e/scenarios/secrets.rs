//! What a class with API keys and passwords leaves for others to read.

use std::fs;

use base64_simd::STANDARD as BASE64;
use serde_json::{Value, json};
use testkit::local_ssh;
use testkit::programs::{function_binary, run};
use testkit::provider::Kind;

use super::{assert_contains, deletion, problem};
use crate::class::{Site, public_key};
use crate::plane::ControlPlane;
use crate::plane::api::{is_true, text};
use crate::trainer::Trainer;

const TOKENS: [&str; 2] = ["the-first-api-token", "the-second-api-token"];

/// A Secret named `lab-env` that holds `API_TOKEN`.
pub fn env_secret(namespace: &str, token: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": "lab-env",
            "namespace": namespace,
            "labels": {"upbox.aws.platform.upbound.io/env": "true"},
        },
        "stringData": {"API_TOKEN": token},
    })
}

pub fn no_object_but_a_secret_holds_a_value_or_the_seed(site: Site) {
    let (trainer, plane) = (Trainer::new(site, "secretive"), site.plane);
    let (class, namespace) = (&trainer.class, site.namespace.unwrap_or("default"));
    let mut own_seed = site.secret_ref("secretive");
    own_seed["create"] = json!(true);
    class.apply(
        2,
        json!({"envSecretRef": site.secret_ref("lab-env"), "passwordSecretRef": own_seed}),
    );
    class.wait_for("the Secret is missed", |it| {
        problem(it, "SecretNotFound").is_some()
    });
    plane.apply(&env_secret(namespace, TOKENS[0]));
    class.wait_for("nobody could deliver it", |it| {
        problem(it, "NoTrainerKey").is_some()
    });
    assert!(class.managed(Kind::Instance).is_empty());
    class.edit(json!({"additionalPublicKeys": [public_key("trainer")]}));
    trainer.wait();
    let (machine, cards) = (
        class.machine("user-01"),
        trainer.cards(&function_binary(), "html"),
    );
    assert_contains(&cards, "<dt>Password</dt><dd><code>");

    for token in TOKENS {
        plane.apply(&env_secret(namespace, token));
        let status = class.wait_for("both boxes lack it", |it| {
            ["user-01", "user-02"]
                .iter()
                .all(|user| it["boxes"][user]["problem"] == "SyncRequired")
        });
        assert!(is_true(&status, "Ready"));
        assert_contains(&trainer.access("table"), "sync secretive");
        assert_eq!(trainer.sync(), "Synced 2 of 2 boxes.\n");
        assert_contains(
            &local_ssh::read(&trainer.folder(), &machine.id, ".upbox/env"),
            token,
        );
        class.wait_for("they have it", |it| it["problems"].is_null());
    }
    assert_eq!(
        (
            class.machine("user-01"),
            trainer.cards(&function_binary(), "html")
        ),
        (machine, cards)
    );

    let seed = plane
        .api
        .get(&format!("/api/v1/namespaces/{namespace}/secrets/secretive"));
    let stored = all_but_secrets(plane);
    assert_contains(&stored, "$6$");
    let encoded = TOKENS.map(|it| BASE64.encode_to_string(it));
    let encoded = encoded.iter().map(String::as_str);
    for secret in encoded.chain(TOKENS).chain([text(&seed["data"]["seed"])]) {
        assert!(!stored.contains(secret), "{secret} has leaked");
    }

    class.lift_protection();
    run(trainer.kubectl().args(["delete", "upboxset", class.name]));
    deletion::wait_until_nothing_is_left(class);
}

/// The objects of every kind that the API server has, and the logs of every server.
fn all_but_secrets(plane: &ControlPlane) -> String {
    let kinds = plane.kubectl(&["api-resources", "--verbs=watch", "--output=name"]);
    let kinds = Vec::from_iter(kinds.lines().filter(|it| *it != "secrets")).join(",");
    let mut all = plane.kubectl(&["get", &kinds, "--all-namespaces", "--output=json"]);
    for path in fs::read_dir(&plane.folder)
        .unwrap()
        .map(|it| it.unwrap().path())
    {
        if path.extension().is_some_and(|it| it == "log") {
            all += &fs::read_to_string(path).unwrap();
        }
    }
    all
}
