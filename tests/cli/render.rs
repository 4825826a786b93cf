//! `render` of what does not exist yet.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Edit, Folder, Output, read, set, upbox, vpc};

fn render(objects: &[Value], flags: &str) -> Output {
    let folder = Folder::new().with_objects("in.json", objects);
    folder.run(&format!("render in.json {flags}"))
}

fn preview(xr: Value) -> Output {
    render(&[xr], "--region eu-west-1")
}

fn instance_field(output: &Output, field: &str) -> Vec<Value> {
    let instances = output.of_kind("Instance").into_iter();
    let fields = instances.map(|instance| instance["spec"]["forProvider"][field].clone());
    fields.collect()
}

fn secret(namespace: &str, token: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": "lab-env",
            "namespace": namespace,
            "labels": {"upbox.aws.platform.upbound.io/env": "true"},
        },
        "stringData": {"TOKEN": token},
    })
}

#[test]
fn the_example_class_expands_to_boxes_each_followed_by_its_resources() {
    let example = read("examples/upboxset/xr.yaml");
    let output = Folder::new().pipe(&example, "render - --region eu-west-1");
    let documents = output.clean().documents();
    let kinds: Vec<_> = documents.iter().map(|it| &it["kind"]).collect();
    let one_box = [
        "Upbox",
        "Instance",
        "KeyPair",
        "SecurityGroup",
        "SecurityGroupRule",
        "SecurityGroupRule",
    ];
    assert_eq!(kinds, [vec!["UpboxSet"], one_box.repeat(5)].concat());
    let metadata = &documents[8]["metadata"];
    assert_eq!(
        metadata["ownerReferences"][0]["name"],
        "acme-training-user-02"
    );
    let key = &metadata["annotations"]["crossplane.io/composition-resource-name"];
    assert_eq!(key, "instance");
}

#[test]
fn the_vpc_may_be_among_the_files_in_a_flag_in_a_folder_or_stood_in_for() {
    let folder = Folder::new()
        .with_objects("xr.json", &[upbox()])
        .with_objects("network/vpc.json", &[vpc("us-east-2")])
        .with("network/README.md", "Not an object");
    let expected = folder.run("render xr.json --region us-east-2").clean();
    assert_eq!(instance_field(&expected, "region"), ["us-east-2"]);
    for arguments in [
        "network/vpc.json",
        "--required-resources network/vpc.json",
        "-e network",
        "network/vpc.json -e network",
        "-e network --region eu-west-1",
    ] {
        let output = folder.run(&format!("render xr.json {arguments}"));
        assert_eq!(output, expected, "{arguments}");
    }
}

#[test]
fn a_vpc_of_another_network_or_api_is_not_found() {
    let labels = json!({"networks.aws.platform.upbound.io/network-id": "other"});
    let others = [
        vpc("eu-west-1").with("/metadata/labels", labels),
        vpc("eu-west-1").in_namespace("default"),
    ];
    for other in others {
        let start = "error: in.json: Upbox solo: spec.parameters.networkId: NetworkNotFound: ";
        let output = render(&[upbox(), other], "").says(1, &[start]);
        let hint = "pass --region or a file with the VPC; found VPC ";
        assert!(output.stderr.contains(hint), "{}", output.stderr);
    }
}

#[test]
fn namespaced_sets_each_see_the_vpc_of_their_own_namespace() {
    let objects = [
        set(1).in_namespace("red"),
        set(1).in_namespace("blue"),
        vpc("us-east-2").in_namespace("blue"),
        vpc("eu-west-1").in_namespace("red"),
    ];
    let output = render(&objects, "").clean();
    assert_eq!(
        instance_field(&output, "region"),
        ["eu-west-1", "us-east-2"]
    );
    let instance = &output.of_kind("Instance")[1];
    assert_eq!(instance["apiVersion"], "ec2.aws.m.upbound.io/v1beta1");
    assert_eq!(instance["metadata"]["namespace"], "blue");
}

#[test]
fn an_object_with_no_namespace_gets_the_one_in_the_flag() {
    let objects = [
        upbox().in_namespace(""),
        vpc("eu-west-1").in_namespace("red"),
    ];
    let output = render(&objects, "-n red").clean();
    assert_eq!(
        output.of_kind("Instance")[0]["metadata"]["namespace"],
        "red"
    );
    render(&objects, "").says(1, &["error: in.json: Upbox default/solo: "]);
}

#[test]
fn a_secret_is_found_by_name_and_namespace() {
    let reference = json!({"name": "lab-env", "namespace": "labs", "delivery": "UserData"});
    let xr = upbox().with_parameter("envSecretRef", reference);
    let objects = [xr, secret("other", "wrong"), secret("labs", "right")];
    let output = render(&objects, "--region eu-west-1 --show-secrets").clean();
    assert!(output.stdout.contains("TOKEN='right'"), "{}", output.stdout);

    let start = "error: in.json: Upbox solo: spec.parameters.envSecretRef: SecretNotFound: ";
    render(&objects[..2], "--region eu-west-1").says(1, &[start]);
}

#[test]
fn secret_values_are_masked_unless_asked_for() {
    let xr = set(1)
        .with_parameter("anthropicApiKey", "hunter1")
        .with_parameter("env/SHARED", "hunter2")
        .with_parameter("bootScript", "echo hunter3")
        .with_parameter("users/user-01/env/OWN", "hunter4")
        .with_parameter(
            "envSecretRef",
            json!({"name": "lab-env", "namespace": "labs", "delivery": "UserData"}),
        )
        .with_parameter("tags/env", "training");
    let objects = [xr, secret("labs", "hunter5"), vpc("eu-west-1")];

    let masked = render(&objects, "").clean();
    assert!(!masked.stdout.contains("hunter"), "{}", masked.stdout);
    assert_eq!(instance_field(&masked, "userData"), ["<masked>"]);
    let parameters = &masked.of_kind("Upbox")[0]["spec"]["parameters"];
    assert_eq!(
        parameters["env"],
        json!({"OWN": "<masked>", "SHARED": "<masked>"})
    );
    assert_eq!(parameters["tags"]["env"], "training");

    let shown = render(&objects, "--show-secrets").clean();
    assert!((1..=5).all(|n| shown.stdout.contains(&format!("hunter{n}"))));
}

#[test]
fn a_bad_user_is_named_and_the_others_are_printed() {
    let output = preview(set(3).with_parameter("users/user-02/publicKey", "hello"));
    assert_eq!(output.of_kind("Instance").len(), 2);
    let field = "spec.parameters.users.user-02.publicKey";
    output.says(
        1,
        &[&format!(
            "error: in.json: UpboxSet class: {field}: InvalidPublicKey: "
        )],
    );
}

#[test]
fn a_cause_that_many_share_is_said_once() {
    let field = "spec.parameters.networkId (all 40 users)";
    let start = format!("error: in.json: UpboxSet class: {field}: NetworkNotFound: ");
    render(&[set(40)], "").says(1, &[&start]);

    let xr = set(3)
        .with_parameter("users/user-01/publicKey", "hello")
        .with_parameter("users/first.last/publicKey", "hello");
    let field = "spec.parameters.users.*.publicKey (first.last, user-01)";
    preview(xr).says(1, &[&format!("error: in.json: UpboxSet class: {field}: ")]);
}

#[test]
fn a_problem_of_one_box_points_at_the_override_that_caused_it() {
    let xr = set(2).with_parameter("users/user-02/networkId", "typo");
    let field = "spec.parameters.users.user-02.networkId";
    let start = format!("error: in.json: UpboxSet class: {field}: NetworkNotFound: ");
    render(&[xr, vpc("eu-west-1")], "").says(1, &[&start]);
}

#[test]
fn an_expiry_in_the_past_is_refused_as_it_would_be_on_creation() {
    let xr = upbox().with_parameter("expiresAt", "2020-01-01T00:00:00Z");
    let start = "error: in.json: Upbox solo: spec.parameters.expiresAt: InvalidExpiry: ";
    assert_eq!(preview(xr).says(1, &[start]).stdout, "");
}

#[test]
fn a_misspelt_or_misplaced_parameter_is_warned_of() {
    let xr = set(1)
        .with("/spec/size", "large")
        .with_parameter("diskGB", 20)
        .with_parameter("colour", "red")
        .with_parameter("anthropicApiKey:hunter2", ())
        .with_parameter("providerConfigKind", "ProviderConfig")
        .with_parameter("users/user-01/Running", false)
        .with_parameter("users/user-01/zones", json!(["a"]));
    let warnings = [
        "size: move it under spec.parameters",
        "parameters.diskGB: unknown parameter; did you mean diskGiB?",
        "parameters.colour: unknown parameter",
        "parameters.anthropicApiKey: unknown parameter; did you mean anthropicApiKey?",
        "parameters.providerConfigKind: not a parameter of the cluster-scoped API",
        "parameters.users.user-01.Running: unknown parameter; did you mean running?",
        "parameters.users.user-01.zones: not a parameter of a single user",
    ];
    let warnings = warnings.map(|it| format!("warning: in.json: UpboxSet class: spec.{it}\n"));
    let output = preview(xr);
    assert_eq!((output.status, output.stderr), (0, warnings.concat()));
}

#[test]
fn a_misspelt_kind_is_not_passed_over() {
    let lines = [
        "warning: in.json: skipped UpBoxSet class",
        "error: found no Upbox",
    ];
    preview(set(1).with("/kind", "UpBoxSet")).says(2, &lines);
}

#[test]
fn a_null_that_a_slip_has_left_is_named() {
    let start = "in.json: UpboxSet class: spec.parameters";
    for (field, line) in [
        (
            "allowedCidrs",
            format!("error: {start}.allowedCidrs: MissingField: is empty"),
        ),
        (
            "users/user-01/allowedCidrs",
            format!("error: {start}.users.user-01.allowedCidrs: MissingField: is empty"),
        ),
        (
            "users/user-02",
            format!("warning: {start}.users.user-02: is null, so client-side"),
        ),
    ] {
        let errors = preview(set(1).with_parameter(field, ())).stderr;
        assert!(errors.starts_with(&line), "{errors}");
    }
}

#[test]
fn what_is_rendered_twice_is_an_error() {
    let twice = "error: in.json: UpboxSet class: UpboxSet class is rendered twice";
    let output = render(&[set(1), set(1), vpc("eu-west-1")], "").says(1, &[twice]);
    assert_eq!(output.of_kind("Instance").len(), 1);

    let other = set(2).with("/metadata/name", "other");
    let shared = "error: in.json: UpboxSet other: Upbox acme-training-user-01 is rendered twice, \
                  first for in.json: UpboxSet class";
    render(&[set(1), other, vpc("eu-west-1")], "").says(1, &[shared]);
}

#[test]
fn a_region_must_have_the_form_of_one() {
    for region in ["eu-west-1a", "'EU West'", "eu-west", "''"] {
        let output = render(&[upbox()], &format!("--region {region}"));
        assert_eq!(output.status, 2);
        assert!(output.stderr.contains("give a region such as eu-west-1"));
    }
    let output = render(&[upbox()], "--region us-gov-west-1").clean();
    assert_eq!(instance_field(&output, "region"), ["us-gov-west-1"]);
}

#[test]
fn an_unknown_version_is_refused() {
    let error = "error: in.json: Upbox solo: apiVersion must be aws.platform.upbound.io/v1alpha1";
    preview(upbox().with("/apiVersion", "aws.platform.upbound.io/v1beta9")).says(2, &[error]);
}
