//! What `scripts/package` and `scripts/publish` put in a registry.

use std::{fs, process::Command};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    registry::{Image, Registry},
    shell::{documents, documents_in, of_kind, refusal, run, script},
};

const VERSION: &str = "v1.2.3-rc.1";
const PROVIDER: &str = "xpkg.upbound.io/upbound/provider-aws-ec2";

/// A script that works in `dist`, and packs a few bytes where the binary goes.
fn quick(name: &str, dist: &TempDir) -> Command {
    let binary = dist.path().join("binary");
    fs::write(&binary, "a stand-in").unwrap();
    let mut command = script(name);
    command.env("DIST", dist.path());
    command.env("FUNCTION_UPBOX_BIN", binary);
    command
}

fn release(repository: &str) {
    let dist = TempDir::new().unwrap();
    for name in ["package", "publish"] {
        run(quick(name, &dist).args([repository, VERSION]));
    }
}

/// The package's metadata, and then its objects.
fn contents(repository: &str, package: &str) -> Vec<Value> {
    let image = Image::pull(&format!("{repository}/{package}:{VERSION}"), "amd64");
    documents(str::from_utf8(&image.read("package.yaml")).unwrap())
}

fn inventory(objects: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |it: &Value| text(&it["kind"]) + " " + &text(&it["metadata"]["name"]);
    let mut lines: Vec<_> = objects.iter().map(line).collect();
    lines.sort();
    lines
}

fn functions_called(objects: &[Value]) -> Vec<&Value> {
    let compositions = of_kind(objects, "Composition").into_iter();
    let steps = compositions.flat_map(|it| it["spec"]["pipeline"].as_array().unwrap());
    steps.map(|step| &step["functionRef"]["name"]).collect()
}

#[test]
#[ignore = "needs the crossplane CLI, a registry and skopeo"]
fn each_package_holds_its_api_and_depends_on_the_function_of_its_own_release() {
    let registry = Registry::start();
    let repository = format!("{}/acme", registry.address);
    release(&repository);
    let (function, version) = (
        format!("{repository}/function-upbox"),
        format!(">={VERSION}"),
    );

    assert_eq!(
        inventory(&contents(&repository, "function-upbox")),
        [
            "CustomResourceDefinition inputs.upbox.fn.crossplane.io",
            "Function function-upbox",
        ]
    );

    let cluster = contents(&repository, "configuration-upbox");
    assert_eq!(
        inventory(&cluster),
        [
            "CompositeResourceDefinition upboxes.aws.platform.upbound.io",
            "CompositeResourceDefinition upboxsets.aws.platform.upbound.io",
            "Composition upboxes.aws.platform.upbound.io",
            "Composition upboxsets.aws.platform.upbound.io",
            "Configuration configuration-upbox",
        ]
    );
    assert_eq!(cluster[0]["spec"]["crossplane"]["version"], ">=v1.18.3-0");
    assert_eq!(
        cluster[0]["spec"]["dependsOn"],
        json!([
            {"function": function, "version": version},
            {"provider": PROVIDER, "version": ">=v1.0.0, <v3.0.0"},
        ])
    );

    let namespaced = contents(&repository, "configuration-upbox-namespaced");
    assert_eq!(
        inventory(&namespaced),
        [
            "CompositeResourceDefinition upboxes.aws.m.platform.upbound.io",
            "CompositeResourceDefinition upboxsets.aws.m.platform.upbound.io",
            "Composition upboxes.aws.m.platform.upbound.io",
            "Composition upboxsets.aws.m.platform.upbound.io",
            "Configuration configuration-upbox-namespaced",
            "ManagedResourceActivationPolicy upbox",
        ]
    );
    assert_eq!(namespaced[0]["spec"]["crossplane"]["version"], ">=v2.0.3-0");
    let api = "pkg.crossplane.io/v1";
    assert_eq!(
        namespaced[0]["spec"]["dependsOn"],
        json!([
            {"apiVersion": api, "kind": "Function", "package": function, "version": version},
            {"apiVersion": api, "kind": "Provider", "package": PROVIDER, "version": ">=v2.0.0, <v3.0.0"},
        ])
    );
}

#[test]
#[ignore = "needs the crossplane CLI, a registry and skopeo"]
fn the_compositions_call_the_function_by_the_name_that_crossplane_gives_it() {
    let registry = Registry::start();
    let long = "a".repeat(53);
    let by_hand = &documents_in("examples/operating/function.yaml")[0]["metadata"]["name"];
    for (path, name) in [
        ("", "function-upbox"),
        ("/acme", by_hand.as_str().unwrap()),
        ("/my_team/labs.v2/", "myteam-labs-v2-function-upbox"),
        (&format!("/{long}"), &format!("{long}-function")),
    ] {
        let repository = format!("{}{path}", registry.address);
        release(&repository);
        for package in ["configuration-upbox", "configuration-upbox-namespaced"] {
            let objects = contents(repository.trim_end_matches('/'), package);
            assert_eq!(functions_called(&objects), [name, name], "{path}");
        }
    }
}

#[test]
#[ignore = "needs the crossplane CLI"]
fn packages_are_not_published_under_another_repository_or_version() {
    let dist = TempDir::new().unwrap();
    run(quick("package", &dist).args(["127.0.0.1:1/acme", VERSION]));
    for arguments in [
        ["127.0.0.1:1/other", VERSION],
        ["127.0.0.1:1/acme", "v2.0.0"],
    ] {
        let error = refusal(quick("publish", &dist).args(arguments));
        let remedy = format!("run scripts/package {}", arguments.join(" "));
        assert!(error.contains(&remedy), "{error}");
    }
}

#[test]
#[ignore = "needs bash"]
fn a_repository_or_version_that_crossplane_could_not_install_is_refused() {
    let dist = TempDir::new().unwrap();
    for (arguments, cause) in [
        (&["127.0.0.1:1/acme"][..], "give a REPOSITORY and a VERSION"),
        (&["localhost:1/acme", "v1.0.0"], "a host that has a dot"),
        (&["http://127.0.0.1:1", "v1.0.0"], "start with a host"),
        (&["127.0.0.1:1/Acme", "v1.0.0"], "lower case"),
        (&["127.0.0.1:1/acme", "latest"], "a semantic version"),
    ] {
        let error = refusal(quick("package", &dist).args(arguments));
        assert!(error.contains(cause), "{arguments:?}: {error}");
    }
}
