//! Where `new` takes the image from when it is given none.
#![cfg(unix)]

use serde_json::{Value, json};
use testkit::crossplane::{AMI, OTHER_AMI, policy};
use testkit::programs::write_program;

use crate::cluster;
use crate::support::{Edit, Folder, KEY_1, vpc};

const NEW: &str = "new --from 2130-03-11 --time-zone UTC --key key.pub";

fn with_aws(objects: &[Value]) -> Folder {
    let answer =
        json!({"Parameter": {"Value": OTHER_AMI, "ARN": "arn:aws:ssm:us-east-2::parameter/x"}});
    let folder = cluster::with(objects)
        .with("key.pub", KEY_1)
        .with("aws-calls", "");
    write_program(
        &folder.path().join("aws"),
        &format!("#!/bin/sh\necho \"$*\" >> aws-calls\necho '{answer}'\n"),
    );
    folder
}

#[track_caller]
fn image(folder: &Folder, flags: &str, said: &[&str]) -> Value {
    let output = folder
        .run_with_stand_ins(&format!("{NEW} {flags}"))
        .says(0, said);
    output.documents()[0]["spec"]["parameters"]["amiId"].clone()
}

#[test]
fn the_policy_s_image_comes_first() {
    let data = json!({"namespaces": {"labs": {"defaults": {"amiId": AMI}}}});
    let folder = with_aws(&[policy(data), vpc("eu-west-1")]);
    assert_eq!(
        image(
            &folder,
            "-n labs",
            &["note: amiId is the default of the EnvironmentConfig"]
        ),
        AMI
    );
    assert_eq!(image(&folder, &format!("--ami {AMI}"), &[]), AMI);
    assert_eq!(folder.read("aws-calls"), "");
}

#[test]
fn the_stock_ubuntu_is_that_of_the_flag_s_the_network_s_or_the_profile_s_region() {
    let folder = with_aws(&[vpc("eu-north-1").in_namespace("labs")]);
    for (flags, said, end) in [
        (
            "-n labs",
            "note: amiId is the stock Ubuntu 24.04 of eu-north-1",
            "--region=eu-north-1",
        ),
        (
            "-n labs --region eu-west-3",
            "note: amiId is the stock Ubuntu 24.04 of eu-west-3",
            "--region=eu-west-3",
        ),
        (
            "-n labs --network other",
            "warning: amiId is the stock Ubuntu 24.04 of us-east-2, your profile's",
            "--output=json",
        ),
    ] {
        assert_eq!(image(&folder, flags, &[said]), OTHER_AMI);
        let calls = folder.read("aws-calls");
        assert!(
            calls.trim_end().ends_with(end) && calls.contains("/arm64/"),
            "{calls}"
        );
    }
}

#[test]
fn when_aws_fails_the_file_is_still_written_and_the_cause_is_said() {
    let folder = with_aws(&[vpc("eu-west-1")]);
    write_program(
        &folder.path().join("aws"),
        "#!/bin/sh\necho 'Token has expired' >&2; exit 255\n",
    );
    let output = folder
        .run_with_stand_ins(NEW)
        .says(0, &["warning: amiId is empty"]);
    assert!(output.stderr.contains("Token has expired") && output.stdout.contains("amiId: \"\""));
}
