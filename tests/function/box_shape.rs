//! What each parameter makes of a new box.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{LiveBox, Scene};

#[test]
fn the_type_the_disk_and_the_tags_reach_their_resources() {
    let parameters = json!({"size": "micro", "instanceType": "m7g.large", "diskGiB": 50, "encryptDisk": true, "tags": {"team": "labs"}});
    let answer = Scene::upbox().with(parameters).call();
    let instance = answer.for_provider("instance");
    assert_eq!(instance["instanceType"], "m7g.large");
    assert_eq!(
        instance["rootBlockDevice"],
        json!([{"encrypted": true, "volumeSize": 50}])
    );
    for tags in ["tags", "volumeTags"] {
        assert_eq!(
            instance[tags],
            json!({"Name": "upbox-acme-solo", "team": "labs"})
        );
    }
    for key in ["sg", "key"] {
        assert_eq!(answer.for_provider(key)["tags"], json!({"team": "labs"}));
    }
}

#[test]
fn removing_the_last_tag_removes_it_from_the_disk_too() {
    let answer = LiveBox::running(Scene::upbox().with(json!({"tags": {"team": "labs"}})))
        .edit(json!({"tags": null}));
    assert_eq!(
        answer.for_provider("instance")["volumeTags"],
        json!({"Name": "upbox-acme-solo"})
    );
}

#[test]
fn empty_values_and_spelt_out_defaults_change_nothing() {
    let parameters = json!({
        "anthropicApiKey": "", "additionalPublicKeys": [], "size": "", "env": {}, "tags": {}, "encryptDisk": false,
        "openPorts": [22], "allowedCidrs": ["0.0.0.0/0"], "running": true, "resetCount": 0, "onExpiry": "Delete",
    });
    assert_eq!(
        Scene::upbox().with(parameters).call().response,
        Scene::upbox().call().response
    );
}

#[test]
fn there_is_one_rule_for_each_canonical_port_range_and_cidr() {
    let answer = Scene::upbox()
        .with(json!({
            "allowedCidrs": ["10.1.2.3/8", "10.0.0.0/8", "2001:DB8:0::1"],
            "openPorts": [8080, "8080", "8080-8080/TCP", "53/udp", "30000 - 32767"],
        }))
        .call();
    let rules: Vec<_> = answer
        .keys()
        .into_iter()
        .filter(|key| key.starts_with("sgr-"))
        .collect();
    assert_eq!(
        rules,
        [
            "sgr-outbound-all",
            "sgr-tcp-22-10.0.0.0_8",
            "sgr-tcp-22-2001:db8::1_128",
            "sgr-tcp-30000-32767-10.0.0.0_8",
            "sgr-tcp-30000-32767-2001:db8::1_128",
            "sgr-tcp-8080-10.0.0.0_8",
            "sgr-tcp-8080-2001:db8::1_128",
            "sgr-udp-53-10.0.0.0_8",
            "sgr-udp-53-2001:db8::1_128",
        ]
    );
    assert_eq!(
        *answer.for_provider("sgr-tcp-30000-32767-2001:db8::1_128"),
        json!({
            "type": "ingress", "protocol": "tcp", "fromPort": 30000, "toPort": 32767, "ipv6CidrBlocks": ["2001:db8::1/128"],
            "description": "Access to the lab box", "region": "eu-west-1", "securityGroupIdSelector": {"matchControllerRef": true},
        })
    );
}

#[test]
fn an_empty_list_of_cidrs_lets_nobody_in() {
    let answer =
        LiveBox::running(Scene::upbox()).edit(json!({"allowedCidrs": [], "openPorts": [80]}));
    assert_eq!(answer.keys(), ["instance", "key", "sg", "sgr-outbound-all"]);
}

#[test]
fn ec2s_sixty_rules_are_counted_for_each_ip_version() {
    let with_ports = |count: u16| {
        Scene::upbox().with(json!({"allowedCidrs": ["10.0.0.0/8", "::/0"], "openPorts": Vec::from_iter(1000..1000 + count)})).call()
    };
    assert_eq!(with_ports(59).resources.len(), 124);
    assert_eq!(with_ports(60).faults(), [(TooManyRules, "openPorts")]);
}

#[test]
fn names_that_kubernetes_or_ec2_would_refuse_are_made_valid() {
    let answer = Scene::upbox()
        .with(json!({"company": "Acme", "owner": "Lab Team"}))
        .call();
    assert_eq!(answer.status["id"], "upbox-Acme-solo");
    assert_eq!(answer.for_provider("sg")["name"], "upbox-Acme-solo");
    assert_eq!(
        answer.resources["key"]["metadata"]["name"],
        "upbox-acme-solo"
    );
    assert_eq!(
        answer.for_provider("instance")["keyName"],
        "upbox-acme-solo"
    );
    assert_eq!(
        answer.resources["instance"]["metadata"]["labels"]["upbox.aws.platform.upbound.io/owner"],
        "lab-team"
    );

    let long = "a".repeat(60);
    let answer = LiveBox::running(Scene::upbox().with(json!({"company": long}))).settle();
    assert_eq!(
        (answer.status["id"].as_str().unwrap().len(), answer.faults()),
        (63, vec![])
    );
    assert_eq!(
        answer.for_provider("sg")["name"],
        format!("upbox-{long}-solo")
    );

    let answer = Scene::upbox().with(json!({"company": "${file(x)}"})).call();
    assert!(!json!(answer.resources).to_string().contains("${"));
}

#[test]
fn a_box_is_not_ready_without_an_address_or_with_any_resource_unready() {
    let running = LiveBox::running(Scene::upbox());
    for (key, change) in [
        (
            "instance",
            json!({"status": {"atProvider": {"publicIp": ""}}}),
        ),
        (
            "instance",
            json!({"status": {"atProvider": {"instanceState": "stopped"}}}),
        ),
        ("sgr-ssh", json!({"status": {"conditions": []}})),
        (
            "key",
            json!({"metadata": {"deletionTimestamp": "2030-01-01T09:00:00Z"}}),
        ),
    ] {
        let mut live = running.clone();
        live.tamper(key, change.clone());
        let answer = live.scene.call();
        assert_eq!(
            (answer.is_ready(), answer.ttl()),
            (false, Some(600)),
            "{change}"
        );
    }
}
