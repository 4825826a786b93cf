//! pebble, in the place of Let's Encrypt. It checks each challenge on the box's port 443.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::json;
use testkit::boot::network::GATEWAY;
use testkit::boot::{Machine, wait_for};
use testkit::programs::{Process, empty_folder};

/// Caddy tries the second after a failure.
const NAMES: [&str; 2] = [
    "acme-v02.api.letsencrypt.org",
    "acme-staging-v02.api.letsencrypt.org",
];

pub struct Acme {
    folder: PathBuf,
    servers: Vec<Process>,
}

impl Acme {
    /// Makes `machine` find it under Let's Encrypt's names, and trust it. Nothing answers yet.
    pub fn for_machine(folder: &Path, machine: &Machine) -> Self {
        let folder = empty_folder(folder.join("acme"));
        let names = NAMES.into_iter().chain([GATEWAY]).map(String::from);
        let made = rcgen::generate_simple_self_signed(Vec::from_iter(names)).unwrap();
        fs::write(folder.join("cert.pem"), made.cert.pem()).unwrap();
        fs::write(folder.join("key.pem"), made.signing_key.serialize_pem()).unwrap();
        machine.write("etc/ssl/certs/test-only-acme.pem", &made.cert.pem());
        machine.write(
            "etc/hosts",
            &format!(
                "{}{GATEWAY} {}\n",
                machine.read("etc/hosts"),
                NAMES.join(" ")
            ),
        );
        Self {
            folder,
            servers: Vec::new(),
        }
    }

    /// Returns the file of the root that it signs with.
    pub fn start(&mut self) -> PathBuf {
        let config = json!({"pebble": {
            "listenAddress": format!("{GATEWAY}:14000"),
            "managementListenAddress": format!("{GATEWAY}:15000"),
            "certificate": "cert.pem",
            "privateKey": "key.pem",
            "tlsPort": 443,
        }});
        fs::write(self.folder.join("pebble.json"), config.to_string()).unwrap();
        self.serve("pebble", "-config pebble.json");

        // pebble has its directory at another path. `-HTTP` answers with the file of that name.
        let redirect =
            format!("HTTP/1.0 307 Moved\r\nLocation: https://{GATEWAY}:14000/dir\r\n\r\n");
        fs::write(self.folder.join("directory"), redirect).unwrap();
        self.serve(
            "openssl",
            &format!("s_server -HTTP -accept {GATEWAY}:443 -cert cert.pem -key key.pem"),
        );

        let [own, root] = ["cert.pem", "root.pem"].map(|it| self.folder.join(it));
        let url = format!("https://{GATEWAY}:15000/roots/0");
        fs::write(&root, wait_for_page("pebble is up", &url, &own, 200)).unwrap();
        root
    }

    fn serve(&mut self, program: &str, arguments: &str) {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.folder);
        command.envs([("PEBBLE_VA_NOSLEEP", "1"), ("PEBBLE_WFE_NONCEREJECT", "0")]);
        self.servers.push(Process::start(
            &mut command,
            self.folder.join(format!("{program}.log")),
        ));
    }
}

/// Waits until `url` gives `status` under a certificate that `trusted` vouches for, and returns the page.
#[track_caller]
pub fn wait_for_page(what: &str, url: &str, trusted: &Path, status: u16) -> Vec<u8> {
    let mut curl = Command::new("curl");
    curl.args(["-sS", "--max-time", "10", "--noproxy", "*", url]);
    curl.arg("--cacert").arg(trusted);
    curl.args(["--write-out", "%{stderr}%{http_code}"]);
    let is_served = |it: &Output| it.status.success() && it.stderr == status.to_string().as_bytes();
    wait_for(what, || curl.output().unwrap(), is_served).stdout
}
