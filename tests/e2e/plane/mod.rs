//! A control plane: etcd, kube-apiserver, Crossplane, a registry and the provider's stand-in.

pub mod api;
pub mod install;
pub mod registry;
mod servers;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::programs::{
    Process, assert_only_loopback, empty_folder, in_repository, in_target, run,
};
use testkit::provider::Version;

use self::api::{Api, is_true, text};
use crate::stand_in::StandIn;

/// How long anything may take that has no deadline of its own. It allows for a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(400);

/// The flag for a `kubectl` that waits. Without it, `delete` would wait for a week.
pub fn kubectl_timeout() -> String {
    format!("--timeout={}s", PATIENCE.as_secs())
}

pub struct ControlPlane {
    pub api: Api,
    pub provider: StandIn,
    /// Logs and credentials; named after the test, and kept.
    pub folder: PathBuf,
    servers: Mutex<Vec<Process>>,
    /// What etcd and the registry store. Last, so that it goes after they have stopped.
    data: TempDir,
}

impl ControlPlane {
    /// Starts a control plane that has the provider's CRDs, and no package installed yet.
    pub fn start(version: Version) -> Self {
        assert_only_loopback();
        // KUBECONFIG is a list of paths, which a colon separates.
        let test = thread::current().name().unwrap().replace("::", "-");
        let plane = Self {
            api: Api::new(),
            provider: StandIn::new(version),
            folder: empty_folder(in_target(&test)),
            servers: Mutex::default(),
            data: TempDir::new().unwrap(),
        };
        let storage = plane.data.path().join("registry");
        plane.keep_running("registry", registry::server(&plane.folder, &storage));
        plane.start_kubernetes();
        plane.start_crossplane();
        plane.install_provider_crds("ec2", "instances");
        plane.provider.start(&plane.api);
        plane.wait_for_url(&format!("http://{}/v2/", registry::HOST));
        plane.mirror_provider(version);
        registry::publish_ours();
        plane
    }

    fn start_kubernetes(&self) {
        servers::write_credentials(&self.folder);
        self.keep_running(
            "etcd",
            servers::etcd(&self.folder, &self.data.path().join("etcd")),
        );
        self.keep_running("kube-apiserver", servers::api_server(&self.folder));
        let key = self.folder.join("apiserver/apiserver.key");
        self.wait_for(
            "the API server has a certificate",
            || json!(key.exists()),
            |it| it == true,
        );
        self.keep_running("proxy", servers::proxy(&self.folder));
        self.wait_for_url(&api::url("/readyz"));
    }

    fn start_crossplane(&self) {
        let namespace = servers::NAMESPACE;
        self.kubectl(&["create", "namespace", namespace]);
        self.kubectl(&[
            "create",
            "serviceaccount",
            "crossplane",
            "--namespace",
            namespace,
        ]);
        let crds = folder_from("CROSSPLANE_CRDS");
        self.install_crds([crds.clone()]);
        run(&mut servers::crossplane_init(&self.folder, &crds));
        for name in [servers::SERVER_TLS, servers::CLIENT_TLS] {
            let secret = self
                .api
                .get(&format!("/api/v1/namespaces/{namespace}/secrets/{name}"));
            let folder = empty_folder(self.folder.join(name));
            for (file, content) in secret["data"].as_object().unwrap() {
                let content = base64_simd::STANDARD.decode_to_vec(text(content)).unwrap();
                fs::write(folder.join(file), content).unwrap();
            }
        }
        self.keep_running("crossplane", servers::crossplane(&self.folder));
        self.apply(&servers::usage_webhook(&self.folder));
    }

    /// As installing provider-aws-route53 would. A control plane starts with EC2's kinds alone.
    pub fn install_route_53(&self) {
        self.install_provider_crds("route53", "records");
    }

    /// The kinds of a namespaced network that the stand-in does not play, and one for credentials, whose schema is not checked.
    pub fn install_network_and_credential_kinds(&self) {
        let files = fs::read_dir(folder_from("PROVIDER_CRDS").join("network/v2.6.0")).unwrap();
        let files = files.map(|it| it.unwrap().path());
        let files = files.filter(|it| it.to_string_lossy().contains(".aws.m."));
        self.install_crds(files.chain([in_repository("tests/e2e/packages/provider-config.yaml")]));
    }

    /// For someone in the group that the team's file names, whose context has the team's namespace.
    pub fn kubeconfig_of_a_trainer(&self, team: &str) -> PathBuf {
        let config = self.kubectl(&["config", "view", "--raw", "--flatten", "--output=json"]);
        let mut config: Value = serde_json::from_str(&config).unwrap();
        config["users"][0]["user"]["as"] = json!("user-01");
        config["users"][0]["user"]["as-groups"] = json!([format!("{team}-trainers")]);
        config["contexts"][0]["context"]["namespace"] = json!(team);
        let path = self.folder.join(format!("kubeconfig-of-{team}"));
        fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// The kind `with_two_versions` needs the provider's conversion webhook, which does not run. So
    /// only v1beta1 is stored and served.
    fn install_provider_crds(&self, service: &str, with_two_versions: &str) {
        let folder = folder_from("PROVIDER_CRDS").join(self.provider.version.tag());
        let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
        let files = files.filter(|it| it.file_name().to_string_lossy().starts_with(service));
        self.install_crds(files.map(|it| it.path()));
        let v1beta1_only = json!([
            {"op": "test", "path": "/spec/versions/0/name", "value": "v1beta1"},
            {"op": "replace", "path": "/spec/versions/0/storage", "value": true},
            {"op": "replace", "path": "/spec/versions/1/storage", "value": false},
            {"op": "replace", "path": "/spec/versions/1/served", "value": false},
        ]);
        self.kubectl(&[
            "patch",
            &format!("crd/{with_two_versions}.{service}.aws.upbound.io"),
            "--type=json",
            "--patch",
            &v1beta1_only.to_string(),
        ]);
    }

    fn install_crds(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let flags = paths
            .into_iter()
            .map(|it| format!("--filename={}", it.display()));
        run(self
            .command("kubectl")
            .args(["create", "--validate=false"])
            .args(flags));
        self.wait_until_established("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    }

    fn wait_until_established(&self, definitions: &str) {
        let pending = || {
            let all = self.api.list(definitions).into_iter();
            let pending = all.filter(|it| !is_true(&it["status"], "Established"));
            pending.map(|it| it["metadata"]["name"].clone()).collect()
        };
        self.wait_for("all are established", pending, |names| *names == json!([]));
    }

    fn keep_running(&self, name: &str, mut command: Command) {
        let server = Process::start(&mut command, self.folder.join(format!("{name}.log")));
        self.servers.lock().unwrap().push(server);
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        servers::command(&self.folder, program)
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> String {
        run(self.command("kubectl").args(arguments))
    }

    /// Applies an object whose plural is its kind and an `s`.
    #[track_caller]
    pub fn apply(&self, object: &Value) {
        let version = text(&object["apiVersion"]);
        let root = if version == "v1" { "api" } else { "apis" };
        let namespace = object["metadata"]["namespace"].as_str();
        let namespace = namespace
            .map(|it| format!("/namespaces/{it}"))
            .unwrap_or_default();
        let kind = text(&object["kind"]).to_lowercase();
        let name = text(&object["metadata"]["name"]);
        let path = format!("/{root}/{version}{namespace}/{kind}s/{name}");
        self.api.apply(&path, "trainer", object).unwrap();
    }

    /// Looks again and again until what it sees is `done`, and returns that.
    #[track_caller]
    pub fn wait_for(
        &self,
        what: &str,
        look: impl FnMut() -> Value,
        done: impl FnMut(&Value) -> bool,
    ) -> Value {
        self.wait_within(PATIENCE, what, look, done)
    }

    #[track_caller]
    pub fn wait_within(
        &self,
        limit: Duration,
        what: &str,
        mut look: impl FnMut() -> Value,
        mut done: impl FnMut(&Value) -> bool,
    ) -> Value {
        let start = Instant::now();
        loop {
            self.assert_healthy();
            let seen = look();
            if done(&seen) {
                return seen;
            }
            assert!(
                start.elapsed() < limit,
                "not true after {limit:?}: {what}\nLast seen: {seen:#}"
            );
            thread::sleep(POLL);
        }
    }

    #[track_caller]
    fn wait_for_url(&self, url: &str) {
        self.wait_for(
            &format!("{url} answers"),
            || json!(self.api.fetch(url)),
            Value::is_string,
        );
    }

    fn assert_healthy(&self) {
        let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        servers.iter_mut().for_each(Process::assert_running);
        self.provider.assert_no_fault();
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        if !thread::panicking() {
            return self.assert_healthy();
        }
        // kubectl's cache may be older than the XRDs.
        let _ = fs::remove_dir_all(self.folder.join(servers::KUBECTL_CACHE));
        for kinds in ["composite", "managed", "pkg", "pkgrev", "events"] {
            let arguments = ["get", kinds, "--all-namespaces", "--output=yaml"];
            if let Ok(output) = self.command("kubectl").args(arguments).output() {
                let _ = fs::write(self.folder.join(format!("{kinds}.yaml")), output.stdout);
            }
        }
        eprintln!(
            "Logs and the last state of every object are in {}",
            self.folder.display()
        );
    }
}

pub fn folder_from(variable: &str) -> PathBuf {
    let folder = env::var_os(variable).unwrap_or_else(|| panic!("needs {variable} to be set"));
    std::path::absolute(folder).unwrap()
}
