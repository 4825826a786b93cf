//! Requests for the fuzzer to start from.

use std::fs;
use std::path::Path;

use prost::Message;
use serde_json::json;
use testkit::crossplane::{Class, ECDSA_KEY, KEY, LiveBox, Scene, secret};
use testkit::provider::Version;

#[test]
#[ignore = "writes fuzz/corpus/request"]
fn write_fuzz_seeds() {
    let everything = json!({
        "instanceType": "m7g.large", "diskGiB": 20, "encryptDisk": true, "anthropicApiKey": "key", "env": {"A": "it's"},
        "envSecretRef": {"name": "lab-env", "namespace": "labs"}, "bootScript": "true", "tags": {"team": "labs"},
        "allowedCidrs": ["::/0"], "openPorts": ["53-54/udp"], "running": false, "resetCount": 1, "onExpiry": "Delete",
        "expiresAt": "2030-01-01T09:30:00Z", "zones": ["a", "b"],
        "additionalPublicKeys": [format!("no-pty {ECDSA_KEY}\r\n# more"), include_str!("../../testkit/keys/rsa-3000.rfc4716")],
        "users": {"User_02": {"publicKey": KEY.replace(' ', "\n"), "env": {"B": "b"}, "resetCount": 1, "size": "micro"}},
    });
    let hours = json!({
        "schedule": {"timeZone": "Europe/Berlin", "start": "8:30", "stop": "7 pm", "days": ["Mon-Wed"], "until": "2030-03-31"},
        "keepOnUntil": "2030-01-01 23:00", "stableAddress": true,
        "users": {"Üser 02": {"publicKey": KEY, "schedule": {"from": "2030-03-11"}}},
    });
    let logins = json!({"publicKey": null, "webTerminal": true, "webEditor": true, "editorMirror": "https://mirror.example.org/a", "spares": 1, "bootScript": "\n#!/bin/sh\nMIME-Version: é"});
    let mut scenes = Vec::new();
    for parameters in [json!({}), everything, hours, logins] {
        for mut scene in [
            Scene::upbox(),
            Scene::upbox().in_namespace("labs"),
            Scene::set(1),
        ] {
            scene.edit(parameters.clone());
            if parameters["schedule"].is_object() {
                scene = scene.with_dns(Version::V2);
            }
            if parameters["webTerminal"] == true {
                scene = scene.with_password();
            }
            scene.cluster.push(secret(&[("C", "c")]));
            scenes.push(scene.clone());
            scenes.push(if scene.xr["kind"] == "Upbox" {
                let mut live = LiveBox::new(scene);
                live.settle();
                let failed = json!({"type": "Synced", "status": "False", "message": "InvalidAMIID, RequestID: 1"});
                live.scene.observed.values_mut().last().unwrap()["status"]["conditions"] = json!([failed]);
                live.scene
            } else {
                let mut class = Class::new(scene);
                class.settle();
                class.scene
            });
        }
    }

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/corpus/request");
    fs::create_dir_all(&folder).unwrap();
    for (number, scene) in scenes.iter().enumerate() {
        let answer = scene.call_through(scene.request(), |request| {
            fs::write(
                folder.join(format!("seed-{number}")),
                request.encode_to_vec(),
            )
            .unwrap();
            scene.run(request)
        });
        assert!(
            !answer.resources.is_empty(),
            "a seed should reach every stage: {}",
            answer.said()
        );
    }
}
