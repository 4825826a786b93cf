//! The provider's errors, as a box and its set explain them.

use function_upbox::api::Reason::CloudError;
use serde_json::json;
use testkit::crossplane::{Answer, Class, LiveBox, Scene};
use testkit::provider::Version;

const QUOTA: &str = "create failed: async create failed: failed to create the resource: [{0 creating EC2 Instance: \
    operation error EC2: RunInstances, https response error StatusCode: 400, RequestID: REQUEST, api error \
    VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows.  []}]";

fn refuse(live: &mut LiveBox, key: &str, message: &str) -> Answer {
    let condition = json!({"type": "Synced", "status": "False", "reason": "ReconcileError", "message": message});
    live.tamper(key, json!({"status": {"conditions": [condition]}}));
    live.reconcile()
}

fn new_box() -> LiveBox {
    let mut live = LiveBox::new(
        Scene::upbox()
            .with(json!({"anthropicApiKey": "hidden-api-key", "env": {"A": "hidden-value"}})),
    );
    live.reconcile();
    live
}

#[test]
fn the_cause_is_given_without_what_changes_on_each_retry() {
    let attempt = |id| refuse(&mut new_box(), "instance", &QUOTA.replace("REQUEST", id));
    let answer = attempt("0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0");
    assert_eq!(
        (answer.condition("CloudAccepted"), answer.fatal()),
        (("False", "CloudError"), None)
    );
    let message = &answer.problems[0].message;
    assert!(
        message.contains("vCPU limit of 32") && message.contains("higher quota"),
        "{message}"
    );
    assert!(!message.contains("RequestID"), "{message}");
    assert_eq!(
        attempt("11111111-2222-3333-4444-555555555555").response,
        answer.response
    );
}

#[test]
fn a_known_cause_points_at_its_parameter() {
    for (message, field, remedy) in [
        (
            "api error InvalidAMIID.NotFound: The image id does not exist",
            "amiId",
            "give an AMI",
        ),
        (
            "cannot resolve references: mg.Spec.ForProvider.SubnetID: no resources matched selector",
            "zone",
            "zone=eu-west-1a",
        ),
        (
            "cannot get referenced ProviderConfig: default not found",
            "providerConfigName",
            "create that provider config",
        ),
        (
            "api error RequestLimitExceeded: Request limit exceeded.",
            "spec.parameters",
            "so wait",
        ),
        (
            "collecting instance settings: couldn't find resource",
            "amiId",
            "give an AMI",
        ),
        (
            "collecting instance settings: empty result",
            "amiId",
            "give an AMI",
        ),
        (
            "The architecture 'arm64' of the specified instance type does not match the architecture 'x86_64'",
            "amiId",
            "architecture",
        ),
        (
            "Unsupported: Your requested instance type (t4g.small) is not supported in your requested Availability Zone",
            "zone",
            "choose a zone",
        ),
        (
            "api error InsufficientInstanceCapacity: none",
            "size",
            "another size",
        ),
        (
            "waiting for EC2 Instance start: last error: Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state",
            "providerConfigName",
            "KMS key that encrypts",
        ),
        (
            "api error InvalidParameterCombination: The specified instance type is not eligible for Free Tier.",
            "size",
            "paid plan",
        ),
        (
            "api error InvalidParameterCombination: The specified image is not eligible for Free Tier.",
            "amiId",
            "paid plan",
        ),
        (
            "api error AuthFailure: AWS was not able to validate the provided access credentials",
            "providerConfigName",
            "renew them",
        ),
        (
            "api error InsufficientFreeAddressesInSubnet: none",
            "zone",
            "the subnet is full",
        ),
        ("something new", "spec.parameters", "something new"),
    ] {
        let answer = refuse(&mut new_box(), "instance", message);
        assert_eq!(answer.faults(), [(CloudError, field)]);
        assert!(
            answer.problems[0].message.contains(remedy),
            "{:?}",
            answer.problems
        );
    }
}

#[test]
fn waiting_for_a_sibling_is_no_error() {
    for (key, message) in [
        (
            "sgr-ssh",
            "cannot resolve references: mg.Spec.ForProvider.SecurityGroupID: no resources matched selector",
        ),
        (
            "instance",
            "cannot resolve references: mg.Spec.ForProvider.VPCSecurityGroupIds: referenced field was empty",
        ),
        (
            "instance",
            "api error InvalidKeyPair.NotFound: The key pair does not exist",
        ),
    ] {
        assert_eq!(
            refuse(&mut new_box(), key, message).faults(),
            [],
            "{message}"
        );
    }
}

#[test]
fn user_data_and_secrets_in_the_providers_message_are_left_out() {
    let encoded = base64_simd::STANDARD.encode_to_string("#!/bin/bash\necho hidden");
    for message in [
        r#"cannot change the value of the argument "user_data" from "hidden-older" to "hidden-newer""#,
        "bad input: #!/bin/bash\necho 'export B=hidden-older'",
        "the value hidden-api-key and the value hidden-value are refused",
        &format!("bad input: {encoded}"),
    ] {
        let answer = refuse(&mut new_box(), "instance", message);
        assert_eq!(answer.condition("CloudAccepted").0, "False");
        assert!(
            !answer.said().contains("hidden") && !answer.said().contains(&encoded),
            "{}",
            answer.said()
        );
    }
}

#[test]
fn a_set_repeats_its_boxes_errors_once_for_all_that_share_them() {
    let mut class = Class::new(Scene::set(3));
    class.reconcile();
    for user in ["user-01", "user-03"] {
        class.box_of(user).reconcile();
        refuse(class.box_of(user), "instance", QUOTA);
    }
    let answer = class.reconcile();
    assert_eq!(
        answer.faults(),
        [(CloudError, "users.user-01"), (CloudError, "users.user-03")]
    );
    assert_eq!(answer.status["boxes"]["user-03"]["problem"], "CloudError");
    let condition = answer
        .response
        .conditions
        .iter()
        .find(|it| it.r#type == "CloudAccepted")
        .unwrap();
    assert_eq!(condition.message().matches("VcpuLimitExceeded").count(), 1);
    assert!(condition.message().contains("user-01") && condition.message().contains("user-03"));
}

#[test]
fn a_set_explains_a_box_that_crossplane_cannot_sync() {
    let mut class = Class::running(Scene::set(1));
    let failed =
        json!({"type": "Synced", "status": "False", "message": "no matches for kind KeyPair"});
    class.box_of("user-01").scene.xr["status"]["conditions"] = json!([failed]);
    assert!(
        class.reconcile().problems[0]
            .message
            .contains("no matches for kind KeyPair")
    );
}

#[test]
fn a_cname_in_the_records_way_points_at_dns() {
    for message in [
        "InvalidChangeBatch: [RRSet of type A with DNS name solo.lab.example.org. is not permitted because a conflicting RRSet of type CNAME with the same DNS name already exists in zone example.org.]",
        "InvalidChangeBatch: [RRSet of type A with DNS name solo.lab.example.org. is not permitted as it conflicts with other records with the same DNS name in zone example.org.]",
    ] {
        let mut live = LiveBox::running(Scene::upbox().with_dns(Version::V2));
        let key = live
            .scene
            .observed
            .keys()
            .find(|it| it.starts_with("dns-"))
            .unwrap()
            .clone();
        let answer = refuse(&mut live, &key, message);
        assert_eq!(answer.faults(), [(CloudError, "dns")]);
        assert!(answer.said().contains("another dns.name"));
    }
}
