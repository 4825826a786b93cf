//! Compares the objects that the model wrote with those that the real provider wrote.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde_json::Value;
use testkit::provider::{is_tags, is_zero, text};

/// The fields that the provider writes and the function reads. The model may lack any other.
const READ: [&str; 20] = [
    "allocationId",
    "ami",
    "fingerprint",
    "fqdn",
    "id",
    "instanceState",
    "instanceType",
    "networkInterfaceId",
    "primaryNetworkInterface",
    "primaryNetworkInterfaceId",
    "publicIp",
    "publicKey",
    "records",
    "rootBlockDevice",
    "securityGroupId",
    "state",
    "subnetId",
    "userData",
    "volumeTags",
    "vpcSecurityGroupIds",
];

pub fn assert_agree(model: &BTreeMap<String, Value>, real: &BTreeMap<String, Value>) {
    // An InstanceState's key holds an id that AWS chooses, so the keys' own order differs.
    let [model, real] = [model, real].map(|objects| {
        let mut objects = Vec::from_iter(objects);
        objects.sort_by_key(|&(key, _)| (anonymous(key), key.rsplit_once("-r").map(|it| it.1)));
        objects
    });
    let keys = |it: &[(&String, &Value)]| Vec::from_iter(it.iter().map(|it| anonymous(it.0)));
    assert_eq!(
        keys(&model),
        keys(&real),
        "the model's keys, then the real ones"
    );
    let mut differences = Vec::new();
    for ((key, model), (_, real)) in model.into_iter().zip(real) {
        for part in ["/spec/forProvider", "/status/atProvider"] {
            let [model, real] = [model, real].map(|it| it.pointer(part).unwrap_or(&Value::Null));
            compare(&format!("{key}{part}"), model, real, &mut differences);
            let lacking = READ
                .iter()
                .filter(|it| model[it].is_null() && !is_zero(&real[it]));
            differences.extend(
                lacking.map(|it| format!("{key}{part}/{it}: the model lacks {}", real[it])),
            );
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

/// Notes each value of the model's that is not the real one.
fn compare(path: &str, model: &Value, real: &Value, differences: &mut Vec<String>) {
    match model {
        Value::Object(fields) if !path.rsplit('/').next().is_some_and(is_tags) => {
            for (name, value) in fields {
                compare(&format!("{path}/{name}"), value, &real[name], differences);
            }
        }
        Value::Array(list) if real.as_array().is_some_and(|it| it.len() == list.len()) => {
            for (index, item) in list.iter().enumerate() {
                compare(&format!("{path}/{index}"), item, &real[index], differences);
            }
        }
        _ if model == real || (is_zero(model) && is_zero(real)) => {}
        Value::String(model) if anonymous(model) == anonymous(text(real)) => {}
        _ => differences.push(format!(
            "{path}: the model has {model}, the provider {real}"
        )),
    }
}

/// Without what AWS chooses: an id's digits, an address, or a hash.
fn anonymous(text: &str) -> String {
    if let Some((_, rest)) = text.split_once("\nstable_address=") {
        let (address, _) = rest.split_once('\n').unwrap();
        return text.replace(address, &anonymous(address));
    }
    let is_serial = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_id = |kind: &str| {
        [
            "i",
            "sg",
            "sgrule",
            "subnet",
            "vpc",
            "eni",
            "state-i",
            "eipalloc",
            "eipassoc",
            "elastic-ip-i",
        ]
        .contains(&kind)
    };
    let generation = text
        .rsplit_once("-r")
        .filter(|(_, number)| number.parse::<u32>().is_ok());
    match generation.map_or(text, |it| it.0).rsplit_once('-') {
        Some((kind, serial)) if is_id(kind) && is_serial(serial) => format!("{kind}-…"),
        _ if text.parse::<Ipv4Addr>().is_ok() => "an address".into(),
        _ if text.len() == 40 && is_serial(text) => "a hash".into(),
        _ => text.into(),
    }
}
