//! The command line of each server. Ports are fixed, as the network namespace is the test's own.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::api::PROXY_PORT;

pub const NAMESPACE: &str = "crossplane-system";
/// The names of Crossplane's certificates, both as Secrets and as folders.
pub const SERVER_TLS: &str = "tls-server";
pub const CLIENT_TLS: &str = "tls-client";
pub const KUBECTL_CACHE: &str = "kubectl-cache";

const WEBHOOK_PORT: &str = "9440";
const TOKEN: &str = "end-to-end";

/// A command that runs in a control plane's folder and talks to its API server.
pub fn command(folder: &Path, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(folder)
        .env("KUBECONFIG", folder.join("kubeconfig"));
    command.env("KUBECACHEDIR", folder.join(KUBECTL_CACHE));
    command
}

fn command_line(folder: &Path, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = command(folder, words.next().unwrap());
    // These are Go programs, and short of CPU rather than of memory.
    command.args(words).env("GOGC", "400");
    command
}

pub fn write_credentials(folder: &Path) {
    let key = rcgen::KeyPair::generate().unwrap();
    let cluster = json!({
        "server": "https://127.0.0.1:6443",
        "certificate-authority": "apiserver/apiserver.crt",
    });
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "e2e", "cluster": cluster}],
        "users": [{"name": "e2e", "user": {"token": TOKEN}}],
        "contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": "e2e"}}],
        "current-context": "e2e",
    });
    for (file, content) in [
        ("accounts.key", key.serialize_pem()),
        ("accounts.pub", key.public_key_pem()),
        (
            "tokens.csv",
            format!("{TOKEN},admin,admin,system:masters\n"),
        ),
        ("kubeconfig", kubeconfig.to_string()),
    ] {
        fs::write(folder.join(file), content).unwrap();
    }
}

pub fn etcd(folder: &Path, data: &Path) -> Command {
    let mut etcd = command_line(folder, "etcd --unsafe-no-fsync --data-dir");
    etcd.arg(data);
    etcd
}

pub fn api_server(folder: &Path) -> Command {
    command_line(
        folder,
        "kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=apiserver
         --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
         --service-cluster-ip-range=10.0.0.0/24 --token-auth-file=tokens.csv --authorization-mode=RBAC
         --service-account-issuer=https://localhost --service-account-key-file=accounts.pub
         --service-account-signing-key-file=accounts.key",
    )
}

pub fn proxy(folder: &Path) -> Command {
    command_line(folder, &format!("kubectl proxy --port={PROXY_PORT}"))
}

pub fn controllers(folder: &Path) -> Command {
    command_line(
        folder,
        "kube-controller-manager --kubeconfig=kubeconfig --controllers=garbagecollector,namespace
         --leader-elect=false --secure-port=0",
    )
}

/// Installs Crossplane's CRDs and issues its certificates. The server certificate is for
/// the webhook, on `localhost`; it has the shape of a function's, and the function serves with it too.
pub fn crossplane_init(folder: &Path, crds: &Path) -> Command {
    fs::create_dir(folder.join("webhooks")).unwrap();
    let mut init = command_line(folder, "crossplane-core core init");
    init.env("CRDS_PATH", crds).envs([
        ("WEBHOOK_CONFIGS_PATH", "webhooks"),
        ("WEBHOOK_ENABLED", "true"),
        ("WEBHOOK_SERVICE_NAME", "localhost"),
        ("WEBHOOK_SERVICE_NAMESPACE", NAMESPACE),
        ("WEBHOOK_SERVICE_PORT", "9443"),
        ("TLS_CA_SECRET_NAME", "tls-ca"),
        ("TLS_SERVER_SECRET_NAME", SERVER_TLS),
        ("TLS_CLIENT_SECRET_NAME", CLIENT_TLS),
    ]);
    init
}

pub fn crossplane(folder: &Path) -> Command {
    let cache = folder.join("package-cache");
    fs::create_dir(&cache).unwrap();
    let mut core = command_line(folder, "crossplane-core core start");
    // The default of 100 workers for each kind swamps an API server that shares two cores.
    core.arg("--max-concurrent-reconciles=2");
    core.env("XPKG_CACHE_DIR", cache).envs([
        ("WEBHOOK_PORT", WEBHOOK_PORT),
        ("TLS_SERVER_CERTS_DIR", SERVER_TLS),
        ("PACKAGE_RUNTIME", "External"),
        ("TLS_CLIENT_CERTS_DIR", CLIENT_TLS),
    ]);
    core
}

/// What Crossplane's chart has, but with a URL, as no Service can be reached here.
pub fn usage_webhook(folder: &Path) -> Value {
    let authority = fs::read(folder.join(SERVER_TLS).join("ca.crt")).unwrap();
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "crossplane-no-usages"},
        "webhooks": [{
            "name": "nousages.protection.crossplane.io",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {
                "url": format!("https://localhost:{WEBHOOK_PORT}/validate-no-usages"),
                "caBundle": base64_simd::STANDARD.encode_to_string(authority),
            },
            "objectSelector": {"matchLabels": {"crossplane.io/in-use": "true"}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["DELETE"]}],
        }],
    })
}

/// Serves calls on `port` and metrics on the next one.
pub fn function(folder: &Path, binary: &Path, port: u16) -> Command {
    let mut function = command(folder, binary);
    function.env("TLS_SERVER_CERTS_DIR", SERVER_TLS).args([
        format!("--address=127.0.0.1:{port}"),
        format!("--metrics-address=127.0.0.1:{}", port + 1),
    ]);
    function
}
