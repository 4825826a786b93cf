//! A real registry on loopback, and an independent client that pulls from it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::server::process::PATIENCE;

use crate::shell::{locate, run, tool};

pub struct Registry {
    /// The host and port.
    pub address: String,
    process: Child,
    _folder: TempDir,
}

impl Registry {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let (config, log) = (folder.path().join("config"), folder.path().join("log"));
        let settings = json!({
            "version": "0.1",
            "http": {"addr": "127.0.0.1:0"},
            "log": {"accesslog": {"disabled": true}},
            "storage": {"filesystem": {"rootdirectory": folder.path()}},
        });
        fs::write(&config, settings.to_string()).unwrap();
        let mut command = Command::new(locate("registry", "docker-registry"));
        command.arg("serve").arg(config);
        let mut registry = Self {
            address: String::new(),
            process: command.stderr(File::create(&log).unwrap()).spawn().unwrap(),
            _folder: folder,
        };

        let start = Instant::now();
        loop {
            let log = fs::read_to_string(&log).unwrap();
            let rest = log.split_once("listening on ").map(|(_, rest)| rest);
            if let Some((address, _)) = rest.and_then(|rest| rest.split_once('"')) {
                registry.address = address.into();
                return registry;
            }
            assert!(start.elapsed() < PATIENCE, "no registry:\n{log}");
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// An image as a node of one architecture gets it.
pub struct Image {
    pub config: Value,
    /// The unpacked layers.
    pub root: TempDir,
}

impl Image {
    pub fn pull(reference: &str, architecture: &str) -> Self {
        let folder = TempDir::new().unwrap();
        run(tool("skopeo")
            .args(["copy", "--src-tls-verify=false"])
            .args(["--override-arch", architecture])
            .arg(format!("docker://{reference}"))
            .arg(format!("dir:{}", folder.path().display())));
        Self::unpack(folder.path())
    }

    /// Reads a folder in the `dir:` layout of skopeo and buildah.
    pub fn unpack(folder: &Path) -> Self {
        let json = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
        let blob = |it: &Value| folder.join(it["digest"].as_str().unwrap().replace("sha256:", ""));
        let manifest = json(folder.join("manifest.json"));
        let root = TempDir::new().unwrap();
        for layer in manifest["layers"].as_array().unwrap() {
            let mut tar = Command::new("tar");
            run(tar.arg("-xpf").arg(blob(layer)).arg("-C").arg(root.path()));
        }
        let config = json(blob(&manifest["config"]));
        Self { config, root }
    }

    /// The names at the top of its file system, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.root).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.root.path().join(file)).unwrap()
    }
}
