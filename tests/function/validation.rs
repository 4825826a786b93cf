//! Every bad value is named, all in one pass.

use function_upbox::api::Reason::*;
use function_upbox::internals::{Parameter, Place};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::Scene;

#[test]
fn a_bad_value_is_fatal_with_its_reason_and_field() {
    let many_tags = Value::from_iter((0..47).map(|number| (format!("tag-{number}"), "x")));
    for (parameters, reason, field) in [
        (json!({"company": ""}), MissingField, "company"),
        (json!({"owner": "  "}), MissingField, "owner"),
        (
            json!({"networkId": "lab network"}),
            InvalidValue,
            "networkId",
        ),
        (json!({"amiId": "ami-0123"}), InvalidValue, "amiId"),
        (
            json!({"amiId": "resolve:ssm:/aws/service/canonical"}),
            UnsupportedAmi,
            "amiId",
        ),
        (json!({"size": "Large"}), InvalidValue, "size"),
        (
            json!({"instanceType": "large"}),
            InvalidValue,
            "instanceType",
        ),
        (
            json!({"instanceType": "t4g.larg"}),
            InvalidValue,
            "instanceType",
        ),
        (
            json!({"instanceType": "t4g.4xlarge"}),
            InvalidValue,
            "instanceType",
        ),
        (
            json!({"env": {"PATH": "$PATH:/opt/bin"}}),
            InvalidValue,
            "env.PATH",
        ),
        (
            json!({"allowedCidrs": ["0.0.0.0"]}),
            InvalidValue,
            "allowedCidrs[0]",
        ),
        (json!({"zone": "eu-west-1a"}), InvalidValue, "zone"),
        (
            json!({"providerConfigName": "My Config"}),
            InvalidValue,
            "providerConfigName",
        ),
        (json!({"diskGiB": 0}), InvalidValue, "diskGiB"),
        (json!({"diskGiB": 20.5}), InvalidValue, "diskGiB"),
        (json!({"diskGiB": "20"}), WrongType, "diskGiB"),
        (json!({"resetCount": 1e12}), InvalidValue, "resetCount"),
        (
            json!({"anthropicApiKey": "key\n"}),
            InvalidValue,
            "anthropicApiKey",
        ),
        (json!({"env": {"1ST": "x"}}), InvalidValue, "env.1ST"),
        (json!({"env": {"UID": "x"}}), InvalidValue, "env.UID"),
        (
            json!({"env": {"KEY=hidden": "x"}}),
            InvalidValue,
            "env.KEY=",
        ),
        (json!({"env": {"PORT": 8080}}), WrongType, "env.PORT"),
        (json!({"bootScript": "a\0b"}), InvalidValue, "bootScript"),
        (
            json!({"envSecretRef": {"name": "lab-env"}}),
            MissingField,
            "envSecretRef.namespace",
        ),
        (
            json!({"envSecretRef": {"namespace": "labs"}}),
            MissingField,
            "envSecretRef.name",
        ),
        (
            json!({"tags": {"AWS:team": "x"}}),
            InvalidValue,
            "tags.AWS:team",
        ),
        (json!({"tags": {"Name": "x"}}), InvalidValue, "tags.Name"),
        (
            json!({"tags": {"team": "${file(x)}"}}),
            InvalidValue,
            "tags.team",
        ),
        (
            json!({"tags": {"team": "x".repeat(257)}}),
            InvalidValue,
            "tags.team",
        ),
        (json!({"tags": many_tags}), TooManyEntries, "tags"),
        (
            json!({"allowedCidrs": ["10.0.0.0/8", "010.0.0.0/8"]}),
            InvalidValue,
            "allowedCidrs[1]",
        ),
        (
            json!({"allowedCidrs": ["10.0.0.0/33"]}),
            InvalidValue,
            "allowedCidrs[0]",
        ),
        (
            json!({"allowedCidrs": "10.0.0.0/8"}),
            WrongType,
            "allowedCidrs",
        ),
        (json!({"openPorts": [65536]}), InvalidValue, "openPorts[0]"),
        (
            json!({"openPorts": ["90-80"]}),
            InvalidValue,
            "openPorts[0]",
        ),
        (
            json!({"openPorts": ["53/icmp"]}),
            InvalidValue,
            "openPorts[0]",
        ),
        (json!({"onExpiry": "delete"}), InvalidValue, "onExpiry"),
    ] {
        let answer = Scene::upbox().with(parameters.clone()).call();
        assert_eq!(answer.faults(), [(reason, field)], "{parameters}");
        assert!(
            answer
                .fatal()
                .unwrap()
                .starts_with(&format!("spec.parameters.{field}: ")),
            "{parameters}"
        );
        assert_eq!(answer.condition("Valid"), ("False", reason.name()));
    }
}

#[test]
fn every_parameter_of_the_wrong_type_is_reported_in_one_pass() {
    for (scene, place) in [(Scene::upbox(), Place::Upbox), (Scene::set(1), Place::Set)] {
        let names = Parameter::ALL
            .iter()
            .filter(|it| it.belongs_in(place, false))
            .map(|it| it.name());
        let wrong = |name| {
            if ["diskGiB", "resetCount", "spares"].contains(&name) {
                json!(true)
            } else {
                json!(7)
            }
        };
        let answer = scene
            .with(names.clone().map(|name| (name, wrong(name))).collect())
            .call();
        assert_eq!(
            answer.faults(),
            names.map(|name| (WrongType, name)).collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_missing_vpc_is_reported_together_with_a_bad_spec() {
    let answer = Scene::upbox()
        .with(json!({"networkId": "missing", "openPorts": [0, 80, "x"]}))
        .call();
    assert_eq!(
        answer.faults(),
        [
            (InvalidValue, "openPorts[0]"),
            (InvalidValue, "openPorts[2]"),
            (NetworkNotFound, "networkId")
        ]
    );
    assert!(answer.fatal().is_some());
}

#[test]
fn absent_parameters_name_each_required_one() {
    let mut scene = Scene::upbox();
    scene.xr["spec"] = Value::Null;
    let required = ["company", "owner", "networkId", "amiId", "publicKey"];
    assert_eq!(
        scene.call().faults(),
        required.map(|name| (MissingField, name))
    );

    scene.xr["spec"] = json!({"parameters": []});
    assert_eq!(scene.call().faults(), [(WrongType, "spec.parameters")]);
}

#[test]
fn local_zones_are_accepted() {
    let answer = Scene::upbox().with(json!({"zone": "-lax-1a"})).call();
    assert_eq!(
        answer.for_provider("instance")["subnetIdSelector"]["matchLabels"]["zone"],
        "eu-west-1-lax-1a"
    );
}

#[test]
fn every_form_of_instance_type_is_accepted() {
    for name in [
        "t4g.nano",
        "t4g.2xlarge",
        "m7i-flex.48xlarge",
        "u-6tb1.metal",
        "c7i.metal-24xl",
    ] {
        assert_eq!(
            Scene::upbox()
                .with(json!({"instanceType": name}))
                .call()
                .faults(),
            [],
            "{name}"
        );
    }
}
