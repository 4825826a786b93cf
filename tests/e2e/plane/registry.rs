//! A registry on loopback, holding our packages and stand-ins for those of others.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

use serde_json::json;
use testkit::programs::{empty_folder, function_binary, in_repository, in_target, run};
use testkit::provider::Version;

use super::ControlPlane;

pub const HOST: &str = "127.0.0.1:5000";
pub const REPOSITORY: &str = "127.0.0.1:5000/acme";
pub const VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));

pub fn server(folder: &Path, storage: &Path) -> Command {
    let config = json!({
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": storage}},
        "http": {"addr": HOST},
    });
    let path = folder.join("registry.json");
    fs::write(&path, config.to_string()).unwrap();
    let mut registry = Command::new("docker-registry");
    registry.arg("serve").arg(path);
    registry
}

/// Builds and pushes our packages as a release does. One build serves every test.
pub fn publish_ours() {
    static BUILT: Once = Once::new();
    publish(&in_repository(""), &function_binary(), VERSION, &BUILT);
}

/// `source` holds the scripts and the packages' files.
pub fn publish(source: &Path, binary: &Path, version: &str, built: &Once) {
    let dist = in_target(&format!("dist-{version}"));
    let script = |name: &str| {
        let mut script = Command::new(source.join(name));
        script.args([REPOSITORY, version]).env("DIST", &dist);
        run(script.env("FUNCTION_UPBOX_BIN", binary));
    };
    built.call_once(|| {
        empty_folder(dist.clone());
        script("scripts/package");
    });
    script("scripts/publish");
}

impl ControlPlane {
    /// Pushes a folder of `tests/e2e/packages` as each of `names`, which stand on xpkg.upbound.io.
    pub fn publish_stand_in(&self, folder: &str, names: &[&str]) {
        let file = format!("{folder}.xpkg");
        let mut build = self.command("crossplane");
        build.args(["xpkg", "build", "--package-file", &file, "--package-root"]);
        run(build.arg(in_repository("tests/e2e/packages").join(folder)));
        for name in names {
            let mut push = self.command("crossplane");
            run(push.args([
                "xpkg",
                "push",
                "--package-files",
                &file,
                &format!("{HOST}/{name}"),
            ]));
        }
    }

    /// Meets the dependency on the provider with an empty package, through a mirror.
    pub(super) fn mirror_provider(&self, version: Version) {
        let provider = format!("upbound/provider-aws-ec2:{}", version.tag());
        self.publish_stand_in("provider", &[&provider]);
        self.apply(&json!({
            "apiVersion": "pkg.crossplane.io/v1beta1",
            "kind": "ImageConfig",
            "metadata": {"name": "mirror"},
            "spec": {
                "matchImages": [{"prefix": "xpkg.upbound.io"}],
                "rewriteImage": {"prefix": HOST},
            },
        }));
    }
}
