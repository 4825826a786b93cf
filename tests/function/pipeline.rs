//! The function as one step among others.

use function_upbox::api::Reason;
use function_upbox::crossplane::Struct;
use function_upbox::crossplane::proto::{Ready, Resource, Severity, State};
use function_upbox::internals::Reader;
use prost::Message;
use serde_json::json;
use testkit::crossplane::{Class, LiveBox, Scene, UPSTREAM_KEYS, patch};

use crate::codec::{deep_entry, object_entry};

fn parse(bytes: &[u8]) -> Option<Struct> {
    Some(Struct::decode(bytes).unwrap())
}

#[test]
fn what_earlier_steps_made_comes_back_intact_at_any_depth() {
    let deep = deep_entry("deep", 2000);
    let theirs = Resource {
        resource: parse(&deep),
        connection_details: [("password".into(), b"value".to_vec())].into(),
        ready: Ready::True.into(),
    };
    let stale = Struct::from_serde(&json!({"publicIp": "stale", "note": "kept"}))
        .unwrap()
        .encode_to_vec();
    let status = object_entry("status", &[stale, deep.clone()].concat());
    let composite = Resource {
        resource: parse(&[status, deep.clone()].concat()),
        ..theirs.clone()
    };

    for scene in [Scene::upbox(), Scene::set(2)] {
        let mut request = scene.request();
        request.context = parse(&deep);
        request.desired = Some(State {
            composite: Some(composite.clone()),
            resources: [("theirs".into(), theirs.clone())].into(),
        });
        let response = scene
            .call_through(request, |request| scene.run(request))
            .response;

        assert_eq!(response.meta.unwrap().tag, "tag-01");
        assert_eq!(response.context, parse(&deep));
        let desired = response.desired.unwrap();
        assert_eq!(desired.resources["theirs"], theirs);
        let xr = desired.composite.unwrap();
        assert_eq!(
            (xr.ready, &xr.connection_details),
            (composite.ready, &composite.connection_details)
        );
        let bytes = xr.encode_to_vec();
        assert_eq!(
            bytes.windows(deep.len()).filter(|it| *it == deep).count(),
            2
        );

        let reader = Reader::default();
        let status = reader.resource(&xr).get("status");
        assert_eq!(status.get("note").text(), Some("kept"));
        let addresses: Vec<_> = status
            .entries()
            .filter(|(key, _)| *key == "publicIp")
            .map(|(_, it)| it.text())
            .collect();
        assert_eq!(
            addresses,
            [Some(if scene.xr["kind"] == "Upbox" {
                ""
            } else {
                "stale"
            })]
        );
    }
}

#[test]
fn another_steps_observed_resources_are_not_ours_to_read() {
    let ec2 = "ec2.aws.upbound.io/v1beta1";
    let before = LiveBox::running(Scene::upbox().with(json!({"deletionProtection": false}))).scene;
    for (key, api_version, kind) in [
        ("bucket-r7", "s3.aws.upbound.io/v1beta1", "Bucket"),
        ("instance-r53", "route53.aws.upbound.io/v1beta1", "Record"),
        ("instance-r53", "rds.aws.upbound.io/v1beta1", "Instance"),
        ("instance-r2", "ec2.aws.m.upbound.io/v1beta1", "Instance"),
        ("instance-r2", ec2, "Instance"),
        ("sg-r2", ec2, "SecurityGroup"),
        ("key-r1", "kms.aws.upbound.io/v1beta1", "Key"),
        ("sgr-https", ec2, "SecurityGroupRule"),
        ("state-machine", ec2, "InstanceState"),
        ("state-i-01", "sfn.aws.upbound.io/v1beta1", "StateMachine"),
    ] {
        let mut scene = before.clone();
        let labels = &before.observed["instance"]["metadata"]["labels"];
        let theirs = json!({"apiVersion": api_version, "kind": kind, "metadata": {"labels": labels}, "spec": 5, "status": {"atProvider": {"id": "theirs"}}});
        scene.observed.insert(key.into(), theirs);
        assert_eq!(
            scene.call().response,
            before.call().response,
            "{key} {api_version}"
        );
    }
}

#[test]
fn another_steps_resource_is_no_box_of_a_set() {
    let mut class = Class::running(Scene::set(1));
    class.later_step = |desired| {
        let spec =
            json!({"parameters": {"expiresAt": "2031-01-01T00:00:00Z", "onExpiry": "Delete"}});
        let theirs = json!({"apiVersion": "example.org/v1", "kind": "Upbox", "metadata": {"name": "theirs"}, "spec": spec});
        desired.entry("upbox-logs".into()).or_insert(theirs);
    };
    class.reconcile();
    let mut scene = class.scene;
    scene.edit(json!({"users": {"logs": {"publicKey": "hello"}}}));
    assert_eq!(scene.call().keys(), ["upbox-user-01"]);
    scene.edit(json!({"owner": ""}));
    assert_eq!(
        scene
            .call()
            .faults()
            .iter()
            .filter(|it| it.0 == Reason::EditPostponed)
            .count(),
        0
    );
}

#[test]
fn a_later_step_may_add_to_the_disk_without_losing_what_is_held_there() {
    let mut live = LiveBox::new(
        Scene::upbox()
            .in_namespace("labs")
            .with(json!({"encryptDisk": true, "diskGiB": 20})),
    );
    live.later_step = |desired| {
        let instance = desired.get_mut("instance").unwrap();
        instance["spec"]["forProvider"]["rootBlockDevice"]["volumeType"] = json!("gp3");
    };
    for edit in [
        json!({}),
        json!({"diskGiB": 10}),
        json!({"encryptDisk": null}),
    ] {
        let answer = live.edit(edit);
        assert_eq!(
            answer.for_provider("instance")["rootBlockDevice"],
            json!({"encrypted": true, "volumeSize": 20})
        );
    }
}

#[test]
fn another_kind_is_fatal_until_the_input_names_a_step() {
    let mut scene = Scene::upbox();
    patch(
        &mut scene.xr,
        json!({"apiVersion": "example.org/v1", "kind": "Lab"}),
    );
    let answer = scene.call();
    assert_eq!(answer.faults(), [(Reason::UnsupportedKind, "input.step")]);
    assert!(answer.fatal().unwrap().contains("input.step"));

    scene.input = Some(json!({"step": "upbox"}));
    assert_eq!(scene.call().keys(), UPSTREAM_KEYS);

    scene.input = Some(json!({"step": "box", "extendedStatus": "yes"}));
    assert_eq!(
        scene.call().faults(),
        [
            (Reason::UnsupportedKind, "input.step"),
            (Reason::WrongType, "input.extendedStatus")
        ]
    );
}

#[test]
fn an_empty_request_is_a_result_and_not_an_error() {
    assert!(Scene::upbox().run(Default::default()).fatal().is_some());
}

#[test]
fn damaged_bytes_in_an_observed_resource_are_fatal_and_never_read_as_absent() {
    let scene = LiveBox::running(Scene::upbox()).scene;
    let mut request = scene.request();
    let instance = request
        .observed
        .as_mut()
        .unwrap()
        .resources
        .get_mut("instance")
        .unwrap();
    instance.resource = parse(&object_entry("status", &[0x0a, 0x7f, 0x01]));
    let answer = scene.run(request);
    assert_eq!(answer.faults(), [(Reason::MalformedRequest, "request")]);
    assert!(answer.fatal().is_some());
    assert_eq!(answer.response.conditions.len(), 5);
}

#[test]
fn an_event_is_returned_once_for_each_change() {
    let mut live = LiveBox::running(Scene::upbox());
    assert_eq!(live.reconcile().events(), []);

    live.scene.edit(json!({"zone": "b"}));
    assert_eq!(
        live.reconcile().events(),
        [(Severity::Warning, "ResetRequired")]
    );
    assert_eq!(live.reconcile().events(), []);

    live.scene.edit(json!({"zone": "a"}));
    assert_eq!(
        live.reconcile().events(),
        [(Severity::Normal, "SpecApplied")]
    );
    assert_eq!(live.reconcile().events(), []);
}

#[test]
fn a_fatal_repeats_on_every_call() {
    let mut live = LiveBox::new(Scene::upbox().with(json!({"size": "huge"})));
    for _ in 0..2 {
        assert_eq!(
            live.reconcile().events(),
            [(Severity::Fatal, "InvalidValue")]
        );
    }
}
