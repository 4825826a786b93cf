//! Requests that together use most features. The fuzzer starts from them, and the release build is
//! trained on them. None is from the benchmark, which would otherwise measure its own training.

use function_upbox::crossplane::proto::RunFunctionRequest;
use serde_json::{Value, json};

use super::{Class, ECDSA_KEY, KEY, LiveBox, Scene, secret};
use crate::provider::Version;

pub fn sample_requests() -> Vec<RunFunctionRequest> {
    let mut requests = Vec::new();
    for parameters in parameters() {
        for scene in [
            Scene::upbox(),
            Scene::upbox().in_namespace("labs"),
            Scene::set(3),
        ] {
            let mut scene = scene.with(parameters.clone());
            scene.cluster.push(secret(&[("C", "c")]));
            if parameters["schedule"].is_object() {
                scene = scene.with_dns(Version::V2);
            }
            if parameters["webTerminal"] == true {
                let policy = json!({"defaults": {"tags": {"a": "b"}}, "limits": {"maxBoxes": 9, "instanceTypes": ["*"]}});
                scene = scene.with_password().with_policy(policy);
            }
            requests.extend(stages(scene).iter().map(last_request));
        }
    }
    requests
}

fn parameters() -> [Value; 4] {
    let everything = json!({
        "instanceType": "m7g.large", "diskGiB": 20, "encryptDisk": true, "anthropicApiKey": "key", "env": {"A": "it's"},
        "envSecretRef": {"name": "lab-env", "namespace": "labs"}, "bootScript": "true", "tags": {"team": "labs"},
        "allowedCidrs": ["::/0"], "openPorts": ["53-54/udp"], "running": false, "resetCount": 1, "onExpiry": "Delete",
        "expiresAt": "2030-01-01T09:30:00Z", "zones": ["a", "b"],
        "additionalPublicKeys": [format!("no-pty {ECDSA_KEY}\r\n# more"), include_str!("../../keys/rsa-3000.rfc4716")],
        "users": {"User_02": {"publicKey": KEY.replace(' ', "\n"), "env": {"B": "b"}, "resetCount": 1, "size": "micro"}},
    });
    let hours = json!({
        "schedule": {"timeZone": "Europe/Berlin", "start": "8:30", "stop": "7 pm", "days": ["Mon-Wed"], "until": "2030-03-31"},
        "keepOnUntil": "2030-01-01 23:00", "stableAddress": true,
        "users": {"Üser 02": {"publicKey": KEY, "schedule": {"from": "2030-03-11"}}},
    });
    let logins = json!({"publicKey": null, "webTerminal": true, "webEditor": true, "editorMirror": "https://mirror.example.org/a", "spares": 1, "bootScript": "\n#!/bin/sh\nMIME-Version: é"});
    [json!({}), everything, hours, logins]
}

/// The XR when new and when settled, and a box also with a resource that has failed.
fn stages(new: Scene) -> Vec<Scene> {
    if new.xr["kind"] == "UpboxSet" {
        let mut class = Class::new(new.clone());
        class.settle();
        return vec![new, class.scene];
    }
    let mut live = LiveBox::new(new.clone());
    live.settle();
    let mut failed = live.scene.clone();
    failed.observed.values_mut().last().unwrap()["status"]["conditions"] =
        json!([{"type": "Synced", "status": "False", "message": "InvalidAMIID, RequestID: 1"}]);
    vec![new, live.scene, failed]
}

/// The request that has all that the function asks for.
fn last_request(scene: &Scene) -> RunFunctionRequest {
    let mut last = scene.request();
    let answer = scene.call_through(scene.request(), |request| {
        last = request.clone();
        scene.run(request)
    });
    assert!(
        !answer.resources.is_empty(),
        "a sample should reach every stage: {}",
        answer.said()
    );
    last
}
