//! Installing packages. No Deployment runs here, so the test starts each function itself.

use serde_json::{Value, json};

use super::api::{is_true, text};
use super::{ControlPlane, registry, servers};
use crate::programs::{Process, in_repository};

const PACKAGES: &str = "/apis/pkg.crossplane.io/v1";
const DEFINITIONS: &str = "/apis/apiextensions.crossplane.io/v2/compositeresourcedefinitions";

/// The name that Crossplane gives our function as a dependency.
const FUNCTION: &str = "acme-function-upbox";
pub const FUNCTION_PORT: u16 = 9443;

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

    /// Points the Configuration at one of our packages, and returns its function's server.
    #[must_use]
    pub fn move_to(&self, configuration: &str) -> Process {
        self.set_configuration(&registry::ours(configuration));
        self.serve(&[FUNCTION], FUNCTION_PORT)
    }

    /// Creates the one Configuration, or edits its `spec.package`.
    pub fn set_configuration(&self, package: &str) {
        self.apply(&json!({
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Configuration",
            "metadata": {"name": "upbox"},
            "spec": {"package": package},
        }));
    }

    /// Starts our binary and, once Crossplane has installed these functions, points them at it.
    #[must_use]
    pub fn serve(&self, functions: &[&str], port: u16) -> Process {
        let server = self.start_function(port);
        let revisions = format!("{PACKAGES}/functionrevisions");
        for function in functions {
            let selector =
                format!("{revisions}?labelSelector=pkg.crossplane.io/package={function}");
            let revision = self.wait_for(
                &format!("Crossplane installs {function}"),
                || self.api.get(&selector)["items"][0].clone(),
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
    pub fn start_function(&self, port: u16) -> Process {
        let log = self.folder.join(format!("function-{port}.log"));
        let server = Process::start(&mut servers::function(&self.folder, port), log);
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
        self.wait_for(
            "the Configuration is healthy",
            || self.api.get(&format!("{PACKAGES}/configurations/upbox")),
            |it| {
                is_true(&it["status"], "Healthy")
                    && it["status"]["currentIdentifier"] == it["spec"]["package"]
            },
        );
        self.wait_until_established(DEFINITIONS);
        self.keep_running(
            "garbage-collector",
            servers::garbage_collector(&self.folder),
        );
    }
}
