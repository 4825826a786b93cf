//! Our step between two of the real function-patch-and-transform, under `crossplane render`.

use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::programs::{
    Process, assert_only_loopback, empty_folder, function_binary, in_repository, in_target, run,
};
use testkit::provider::{KEY_ANNOTATION, text};

use crate::plane::PATIENCE;

const TARGET: &str = "render.crossplane.io/runtime-development-target";

fn first_document(file: &str) -> Value {
    let yaml = fs::read_to_string(in_repository(file)).unwrap();
    serde_saphyr::from_multiple(&yaml).unwrap().remove(0)
}

/// Returns the server, and a Function that points at it.
fn serve(name: &str, mut command: Command, address: &str, folder: &Path) -> (Process, Value) {
    command.args(["--insecure", "--address", address]);
    let mut process = Process::start(&mut command, folder.join(format!("{name}.log")));
    let start = Instant::now();
    while TcpStream::connect(address).is_err() {
        process.assert_running();
        assert!(start.elapsed() < PATIENCE, "{name} does not listen");
        thread::sleep(Duration::from_millis(50));
    }
    let mut function = first_document("examples/functions.yaml");
    function["metadata"]["name"] = json!(name);
    function["metadata"]["annotations"][TARGET] = json!(address);
    (process, function)
}

/// The example's Composition, with a step before ours and one after.
fn composition() -> Value {
    let step = |name, resources| {
        json!({
            "step": name,
            "functionRef": {"name": "function-patch-and-transform"},
            "input": {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": resources},
        })
    };
    let theirs = |key, api_version, kind| json!({"name": key, "base": {"apiVersion": api_version, "kind": kind, "spec": {"forProvider": {}}}});
    let disk_type = json!({
        "type": "FromCompositeFieldPath",
        "fromFieldPath": "metadata.name",
        "toFieldPath": "spec.forProvider.rootBlockDevice[0].volumeType",
        "transforms": [{"type": "match", "match": {"patterns": [{"type": "regexp", "regexp": ".", "result": "gp3"}]}}],
    });
    let mut composition = first_document("package/apis/cluster/upbox/composition.yaml");
    let ours = composition["spec"]["pipeline"][0].take();
    composition["spec"]["pipeline"] = json!([
        step(
            "before",
            json!([theirs("key-r7", "kms.aws.upbound.io/v1beta1", "Key")])
        ),
        ours,
        step(
            "after",
            json!([
                theirs("instance-r53", "route53.aws.upbound.io/v1beta1", "Record"),
                {"name": "instance", "patches": [disk_type]},
            ])
        ),
    ]);
    composition
}

fn write(folder: &Path, name: &str, objects: &[Value]) -> String {
    let path = folder.join(name);
    fs::write(
        &path,
        String::from_iter(objects.iter().map(|it| format!("---\n{it}\n"))),
    )
    .unwrap();
    path.to_str().unwrap().into()
}

/// The specs by key.
fn specs(objects: &[Value]) -> Value {
    let key = |it: &Value| text(&it["metadata"]["annotations"][KEY_ANNOTATION]).to_owned();
    objects
        .iter()
        .map(|it| (key(it), it["spec"].clone()))
        .collect()
}

pub fn other_steps_leave_a_running_box_as_it_is() {
    assert_only_loopback();
    let folder = &empty_folder(in_target("pipeline"));
    let (mut ours, theirs) = (
        Command::new(function_binary()),
        "function-patch-and-transform",
    );
    ours.arg("--metrics-address=");
    let (_ours, ours) = serve("function-upbox", ours, "127.0.0.1:9443", folder);
    let (_theirs, theirs) = serve(theirs, Command::new(theirs), "127.0.0.1:9444", folder);
    let functions = [ours, theirs];
    let path = env::var_os("PATH").unwrap();
    let mut cores = env::split_paths(&path).map(|it| it.join("crossplane-core"));
    let core = cores.find(|it| it.exists()).unwrap();
    let mut xr = first_document("examples/upbox/xr.yaml");
    xr["spec"]["parameters"]["encryptDisk"] = json!(true);

    let render = |xr: &Value, observed: &[Value]| {
        let yaml = run(Command::new("crossplane")
            .arg("render")
            .arg(write(folder, "xr.yaml", std::slice::from_ref(xr)))
            .arg(write(folder, "composition.yaml", &[composition()]))
            .arg(write(folder, "functions.yaml", &functions))
            .args([
                "--observed-resources",
                &write(folder, "observed.yaml", observed),
            ])
            .args(["--required-resources", "examples/vpc.yaml"])
            .arg("--crossplane-binary")
            .arg(&core));
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(&yaml).unwrap();
        (objects.remove(0), objects)
    };

    let (_, mut observed) = render(&xr, &[]);
    let first = specs(&observed);
    let mut keys = Vec::from_iter(first.as_object().unwrap().keys());
    keys.sort();
    assert_eq!(
        keys,
        [
            "instance",
            "instance-r53",
            "key",
            "key-r7",
            "sg",
            "sgr-outbound-all",
            "sgr-ssh"
        ]
    );
    assert_eq!(
        first["instance"]["forProvider"]["rootBlockDevice"],
        json!([{"encrypted": true, "volumeType": "gp3"}])
    );

    // Everything now exists, and the trainer makes an edit that must be held.
    for object in &mut observed {
        object["status"] = json!({"atProvider": {"id": "i-0123456789abcdef0"}});
    }
    xr["spec"]["parameters"]["amiId"] = json!("ami-0fedcba9876543210");
    let (xr, second) = render(&xr, &observed);
    let mut second = specs(&second);
    assert!(
        second
            .as_object_mut()
            .unwrap()
            .remove("deletion-protection")
            .is_some()
    );
    assert_eq!(second, first);
    let problems = xr["status"]["problems"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(problems.map(|it| &it["field"])),
        ["spec.parameters.amiId"]
    );
}
