//! Installing packages. No Deployment runs here, so the test starts each function itself.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use testkit::programs::{Process, function_binary, in_repository};

use super::api::{is_true, items, text};
use super::{ControlPlane, kubectl_timeout, registry, servers};

const PACKAGES: &str = "/apis/pkg.crossplane.io/v1";
const DEFINITIONS: &str = "/apis/apiextensions.crossplane.io/v2/compositeresourcedefinitions";

/// The name that Crossplane gives our function as a dependency.
pub const FUNCTION: &str = "acme-function-upbox";
pub const FUNCTION_PORT: u16 = 9443;
/// Not the name that the install file has, just as upstream's Configuration has another.
pub const CONFIGURATION: &str = "upbox";

impl ControlPlane {
    /// Installs one of our Configurations, and returns its function's server.
    #[must_use]
    pub fn install(&self, configuration: &str) -> Process {
        let function = self.move_to(configuration);
        self.wait_for_apis();
        function
    }

    /// Adds the kinds of the namespaced API, which have the same names as the other's.
    pub fn define_namespaced_kinds(&self) {
        for kind in ["upbox", "upboxset"] {
            let file = in_repository(&format!("package/apis/namespaced/{kind}/definition.yaml"));
            self.kubectl(&["create", "--filename", file.to_str().unwrap()]);
        }
        self.wait_until_established(DEFINITIONS);
    }

    /// Applies the install file for one of our packages, and returns its function's server.
    #[must_use]
    pub fn move_to(&self, configuration: &str) -> Process {
        self.apply_install_file(configuration);
        self.serve(&function_binary(), &[FUNCTION], FUNCTION_PORT)
    }

    pub fn apply_install_file(&self, configuration: &str) {
        let file =
            fs::read_to_string(in_repository("examples/operating/configuration.yaml")).unwrap();
        let file = file
            .replace(": configuration-upbox\n", &format!(": {CONFIGURATION}\n"))
            .replace("ghcr.io/acme", registry::REPOSITORY)
            .replace("/configuration-upbox:", &format!("/{configuration}:"));
        fs::write(self.folder.join("configuration.yaml"), file).unwrap();
        self.kubectl(&["apply", "--filename", "configuration.yaml"]);
    }

    /// Installs our other Configuration beside the first, with its guards. The two share a function.
    pub fn add_configuration(&self, configuration: &str) {
        let file =
            fs::read_to_string(in_repository("examples/operating/configuration.yaml")).unwrap();
        let file = file
            .replace("configuration-upbox", configuration)
            .replace("ghcr.io/acme", registry::REPOSITORY);
        fs::write(self.folder.join("second.yaml"), file).unwrap();
        self.kubectl(&["apply", "--filename", "second.yaml"]);
        let name = format!("configuration/{configuration}");
        self.kubectl(&["wait", &name, "--for=condition=Healthy", &kubectl_timeout()]);
        self.wait_until_established(DEFINITIONS);
    }

    /// Says what Crossplane would once their Deployments run, and waits until it has passed that on.
    pub fn pretend_that_packages_run(&self) {
        for kind in ["function", "provider"] {
            let revisions = format!("{PACKAGES}/{kind}revisions");
            for revision in self.api.list(&revisions) {
                let mut conditions = items(&revision["status"]["conditions"]).to_vec();
                conditions.retain(|it| it["type"] != "RuntimeHealthy");
                conditions.push(json!({"type": "RuntimeHealthy", "status": "True", "reason": "HealthyPackageRevision", "lastTransitionTime": "2030-01-01T00:00:00Z"}));
                let path = format!("{revisions}/{}/status", text(&revision["metadata"]["name"]));
                let status =
                    json!({"conditions": conditions, "tlsServerSecretName": servers::SERVER_TLS});
                self.api.merge(&path, &json!({"status": status})).unwrap();
            }
            self.kubectl(&[
                "wait",
                &format!("{kind}s"),
                "--all",
                "--for=condition=Healthy",
                &kubectl_timeout(),
            ]);
        }
    }

    /// Creates the Configuration with no guard.
    pub fn set_configuration(&self, package: &str) {
        self.apply(&json!({
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Configuration",
            "metadata": {"name": CONFIGURATION},
            "spec": {"package": package},
        }));
    }

    /// Starts a server and, once Crossplane has installed these functions, points them at it.
    #[must_use]
    pub fn serve(&self, binary: &Path, functions: &[&str], port: u16) -> Process {
        let server = self.start_function(binary, port);
        let revisions = format!("{PACKAGES}/functionrevisions");
        for function in functions {
            let selector =
                format!("{revisions}?labelSelector=pkg.crossplane.io/package={function}");
            let revision = self.wait_for(
                &format!("Crossplane installs {function}"),
                || {
                    let mut revisions = self.api.list(&selector).into_iter();
                    let unserved = revisions.find(|it| it["status"]["endpoint"].is_null());
                    unserved.unwrap_or_default()
                },
                Value::is_object,
            );
            let path = format!("{revisions}/{}", text(&revision["metadata"]["name"]));
            let endpoint = format!("localhost:{port}");
            let runtime = json!({"endpoint": endpoint, "tlsServerSecretName": servers::SERVER_TLS});
            self.api
                .merge(&format!("{path}/status"), &json!({"status": runtime}))
                .unwrap();
            let status = || self.api.get(&path)["status"].take();
            self.wait_for("its package is healthy", status, |it| {
                is_true(it, "RevisionHealthy")
            });
        }
        server
    }

    #[must_use]
    pub fn start_function(&self, binary: &Path, port: u16) -> Process {
        let log = self.folder.join(format!("function-{port}.log"));
        let server = Process::start(&mut servers::function(&self.folder, binary, port), log);
        self.wait_for(
            "the function is up",
            || json!(self.metrics(port)),
            |it| it.is_string(),
        );
        server
    }

    /// How many calls the function on `port` has answered.
    pub fn calls(&self, port: u16) -> u64 {
        let metrics = self.metrics(port).unwrap();
        let series = metrics
            .lines()
            .filter(|line| line.starts_with("grpc_server_handled_total"));
        series
            .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
            .sum()
    }

    fn metrics(&self, port: u16) -> Option<String> {
        self.api
            .fetch(&format!("http://127.0.0.1:{}/metrics", port + 1))
    }

    /// The garbage collector starts last, as it looks for new kinds only twice a minute.
    pub fn wait_for_apis(&self) {
        self.wait_for_configuration();
        self.keep_running("controllers", servers::controllers(&self.folder));
    }

    pub fn wait_for_configuration(&self) {
        self.wait_for(
            "the Configuration is healthy",
            || {
                self.api
                    .get(&format!("{PACKAGES}/configurations/{CONFIGURATION}"))
            },
            |it| {
                is_true(&it["status"], "Healthy")
                    && it["status"]["currentIdentifier"] == it["spec"]["package"]
            },
        );
        self.wait_until_established(DEFINITIONS);
    }
}
