//! `render` against what exists.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{self, Edit, Folder, Output};

/// What these leave out is deleted, and not retired.
fn set(users: usize) -> Value {
    support::set(users).with_parameter("keepFor", "0s")
}

fn upbox() -> Value {
    support::upbox().with_parameter("keepFor", "0s")
}

/// What `kubectl get` would list once the XRs are applied and AWS has made everything.
fn live(xrs: &[Value]) -> Vec<Value> {
    let folder = Folder::new().with_objects("in.json", xrs);
    let output = folder.run("render in.json --region eu-west-1 --show-secrets");
    let mut objects = output.clean().documents();
    for object in &mut objects {
        let metadata = &mut object["metadata"];
        if metadata["name"].is_null() {
            let owner = metadata["ownerReferences"][0]["name"].as_str().unwrap();
            let key = &metadata["annotations"]["crossplane.io/composition-resource-name"];
            metadata["name"] = format!("{owner}-{}", key.as_str().unwrap()).into();
        }
        metadata["creationTimestamp"] = "2020-01-01T00:00:00Z".into();
        if object["kind"] == "Upbox" {
            object["spec"]["resourceRefs"] = json!([{"kind": "Instance"}]);
        } else if object["kind"] != "UpboxSet" {
            object["status"] = json!({"atProvider": {"id": "i-0123456789abcdef0"}});
        }
    }
    objects
}

fn render(xr: Value, observed: &[Value]) -> Output {
    Folder::new()
        .with_objects("in.json", &[xr])
        .with_objects("live.json", observed)
        .run("render in.json --observed-resources live.json --region eu-west-1")
}

#[test]
fn an_unchanged_class_deletes_nothing_and_keeps_its_names() {
    let output = render(set(2), &live(&[set(2)])).clean();
    let instance = &output.of_kind("Instance")[1];
    assert_eq!(
        instance["metadata"]["name"],
        "acme-training-user-02-instance"
    );
}

#[test]
fn a_removed_user_is_named_with_each_resource_of_their_box() {
    let output = render(set(1), &live(&[set(2)]));
    let deleted = [
        "Upbox BOX (upbox-user-02 of UpboxSet class)",
        "Instance BOX-instance (instance of Upbox BOX)",
        "KeyPair upbox-acme-BOX (key of Upbox BOX)",
        "SecurityGroup BOX-sg (sg of Upbox BOX)",
        "SecurityGroupRule BOX-sgr-outbound-all (sgr-outbound-all of Upbox BOX)",
        "SecurityGroupRule BOX-sgr-ssh (sgr-ssh of Upbox BOX)",
    ];
    let lines = deleted.map(|it| format!("warning: in.json: would delete {it}\n"));
    let expected = lines.concat().replace("BOX", "acme-training-user-02");
    assert_eq!((output.status, output.stderr), (0, expected));
}

#[test]
fn boxes_observed_without_their_resources_are_pointed_out() {
    let mut observed = live(&[set(3)]);
    observed.retain(|object| object["kind"] == "Upbox");
    let lines = [
        "warning: in.json: UpboxSet class (all 2 users): the box is observed but",
        "warning: in.json: would delete Upbox acme-training-user-03 \
         (upbox-user-03 of UpboxSet class) and its EC2 resources",
    ];
    render(set(2), &observed).says(0, &lines);
}

#[test]
fn a_class_of_the_same_name_in_another_namespace_is_left_alone() {
    let observed = live(&[set(1).in_namespace("red"), set(2).in_namespace("blue")]);
    render(set(1).in_namespace("red"), &observed).clean();
    let blue = render(set(1).in_namespace("blue"), &observed);
    assert_eq!(blue.stderr.matches("would delete").count(), 6);
    assert!(!blue.stderr.contains("red/"), "{}", blue.stderr);
}

#[test]
fn resources_with_no_owner_belong_to_the_only_box_as_in_crossplane_render() {
    let observed = live(&[upbox().with_parameter("openPorts", json!([8080]))]);
    let disown = |object: Value| object.with("/metadata/ownerReferences", ());
    let observed: Vec<_> = observed.into_iter().map(disown).collect();
    let line = "warning: in.json: would delete SecurityGroupRule solo-sgr-tcp-8080";
    render(upbox(), &observed).says(0, &[line]);
}

#[test]
fn an_expiry_that_has_passed_names_the_instance() {
    let xr = upbox()
        .with_parameter("expiresAt", "2020-02-01T00:00:00Z")
        .with_parameter("onExpiry", "Delete");
    let line = "warning: in.json: would delete Instance solo-instance";
    render(xr, &live(&[upbox()])).says(0, &[line]);
}

#[test]
fn a_refused_edit_deletes_nothing() {
    let line = "error: in.json: UpboxSet class: spec.parameters.users: NoUsers: ";
    let output = render(set(0), &live(&[set(2)])).says(1, &[line]);
    assert_eq!(output.of_kind("Upbox").len(), 2);
}

#[test]
fn an_edit_that_running_boxes_hold_back_is_said_once() {
    let xr = set(40).with_parameter("amiId", "ami-0fedcba9876543210");
    let field = "spec.parameters.amiId (all 40 users)";
    let line = format!("error: in.json: UpboxSet class: {field}: ResetRequired: ");
    render(xr, &live(&[set(40)])).says(1, &[&line]);
}

#[test]
fn a_complaint_that_the_edit_answers_is_not_repeated() {
    let mut observed = live(&[set(1)]);
    let held = json!({"type": "SpecApplied", "status": "False", "reason": "ResetRequired"});
    observed[1]["status"] = json!({"conditions": [held]});
    observed[1]["spec"]["parameters"]["amiId"] = "ami-0fedcba9876543210".into();
    render(set(1), &observed).clean();
}

#[test]
fn a_set_that_owns_none_of_the_observed_resources_is_pointed_out() {
    let renamed = set(1).with("/metadata/name", "klass");
    let line = "warning: in.json: no observed resource belongs to UpboxSet klass";
    render(renamed, &live(&[set(1)])).says(0, &[line]);
}
