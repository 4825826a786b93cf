//! The released image, pulled from a registry and run as Crossplane's Deployment runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use function_upbox::crossplane::proto::{Resources, RunFunctionRequest};
use function_upbox::function;
use jiff::Timestamp;
use pretty_assertions::assert_eq;
use serde_json::json;
use tempfile::TempDir;
use testkit::server::client;
use testkit::server::pki::Pki;
use testkit::server::process::Server;
use tokio::task::JoinSet;

use crate::registry::{Image, Registry};
use crate::shell::{documents_in, locate, run, script, tool};

#[tokio::test]
#[ignore = "needs root, the packaging tools and qemu; makes both release builds"]
async fn both_released_images_are_the_dockerfiles_and_answer_as_uid_2000_in_a_read_only_root() {
    let registry = Registry::start();
    let repository = format!("{}/acme", registry.address);
    let build_stage = TempDir::new().unwrap();
    let dist = build_stage.path().join("dist");
    for name in ["package", "publish"] {
        run(script(name)
            .args([&repository, "v0.2.0"])
            .env("DIST", &dist));
    }

    for architecture in ["amd64", "arm64"] {
        let image = Image::pull(&format!("{repository}/function-upbox:v0.2.0"), architecture);
        assert_eq!(image.config["architecture"], architecture);
        assert_eq!(image.files(), ["function-upbox", "package.yaml"]);
        let size = image.read("function-upbox").len();
        assert!(size < 25_000_000, "{architecture}: {size} bytes");

        assert_same(&image, &from_dockerfile(build_stage.path(), architecture));
        serve_a_class(&image).await;
    }
}

/// Runs the Dockerfile's last stage. `build_stage` stands in for the first, whose base image is not on loopback.
fn from_dockerfile(build_stage: &Path, architecture: &str) -> Image {
    let folder = TempDir::new().unwrap();
    let path = folder.path().display();
    run(tool("buildah")
        .arg(format!("--root={path}/storage"))
        .arg(format!("--runroot={path}/run"))
        .args(["--storage-driver=vfs", "build", "--isolation=chroot"])
        .arg(format!("--platform=linux/{architecture}"))
        .arg(format!("--build-context=build={}", build_stage.display()))
        .args(["--pull=never", &format!("--tag=dir:{path}/image"), "."]));
    Image::unpack(&folder.path().join("image"))
}

fn assert_same(packaged: &Image, built: &Image) {
    assert_eq!(built.files(), ["function-upbox"]);
    assert!(built.read("function-upbox") == packaged.read("function-upbox"));
    assert_eq!(
        built.config["architecture"],
        packaged.config["architecture"]
    );
    for setting in ["User", "Entrypoint", "Cmd", "ExposedPorts"] {
        let of = |image: &Image| image.config["config"][setting].clone();
        assert_eq!(of(built), of(packaged), "{setting}");
    }
}

/// Sends many calls at once, which is what crashed the KCL runtime.
async fn serve_a_class(image: &Image) {
    let pki = Pki::as_crossplane_issues();
    let server = start(image, &pki);
    let process = format!("/proc/{}", server.pid().as_raw_nonzero());
    let status = fs::read_to_string(format!("{process}/status")).unwrap();
    assert!(status.contains("Uid:\t2000\t2000\t2000\t2000"), "{status}");
    let mounts = fs::read_to_string(format!("{process}/mountinfo")).unwrap();
    assert!(mounts.contains(" / ro,"), "{mounts}");

    let channel = pki.channel(&server);
    let mut calls = JoinSet::new();
    for (kind, key) in [("upbox", "instance"), ("upboxset", "upbox-user-05")] {
        let request = example_request(kind);
        let expected = function::run(request.clone(), Timestamp::now()).response;
        assert!(
            expected
                .desired
                .as_ref()
                .unwrap()
                .resources
                .contains_key(key)
        );
        for _ in 0..50 {
            let (channel, request, expected) = (channel.clone(), request.clone(), expected.clone());
            calls.spawn(async move {
                assert_eq!(client::call(&channel, request).await.unwrap(), expected);
            });
        }
    }
    calls.join_all().await;
}

/// Starts the image's entry point as the image's user, with only its files and the certificates.
fn start(image: &Image, pki: &Pki) -> Server {
    let (root, config) = (image.root.path(), &image.config["config"]);
    assert_eq!(config["Entrypoint"], json!(["/function-upbox"]));
    fs::create_dir_all(root.join("tls/server")).unwrap();
    pki.write(&root.join("tls/server"));
    let enter = r#"
        chmod -R a+rX "$0/tls" && chmod 755 "$0" && mount --bind -o ro "$0" "$0" &&
        exec env -i TLS_SERVER_CERTS_DIR=/tls/server "$(command -v chroot)" "$@"
    "#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", enter]).arg(root);
    command
        .args(["--userspec", config["User"].as_str().unwrap()])
        .arg(root);
    if image.config["architecture"] == "arm64" {
        fs::copy(locate("qemu", "qemu-aarch64-static"), root.join("qemu")).unwrap();
        command.arg("/qemu");
    }
    command.arg("/function-upbox");
    command.args(["--address=127.0.0.1:0", "--metrics-address=127.0.0.1:0"]);
    Server::spawn(command)
}

/// The example XR, with the example VPC as the answer to what the function asks for.
fn example_request(kind: &str) -> RunFunctionRequest {
    let mut xr = documents_in(format!("examples/{kind}/xr.yaml")).remove(0);
    // The image has no zone files. The day is far off, so the answer is the same on every call.
    xr["spec"]["parameters"]["schedule"] = json!({"timeZone": "Europe/Berlin", "start": "08:30", "stop": "19:00", "from": "2130-07-01"});
    let mut request = client::request_for(kind, &xr);
    let first = function::run(request.clone(), Timestamp::now()).response;
    for key in first.requirements.unwrap_or_default().resources.into_keys() {
        let items = vec![client::resource(&documents_in("examples/vpc.yaml")[0])];
        request.required_resources.insert(key, Resources { items });
    }
    request
}
