//! A class that is edited as a trainer does it: a file, `plan`, `kubectl apply` and `kubectl wait`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use testkit::local_ssh;
use testkit::programs::{function_binary, run};
use testkit::provider::Kind;

use crate::class::{Class, Site};
use crate::plane::api::text;
use crate::plane::kubectl_timeout;

pub struct Trainer<'a> {
    pub class: Class<'a>,
    pub is_server_side: bool,
}

impl<'a> Trainer<'a> {
    pub fn new(site: Site<'a>, name: &'a str) -> Self {
        site.create_network(name);
        Self::of(site.class(name))
    }

    pub fn of(class: Class<'a>) -> Self {
        Self {
            class,
            is_server_side: true,
        }
    }

    /// Runs `plan`, which must exit with `status` and have this `summary`. Returns all that it printed.
    #[track_caller]
    pub fn plan(&self, file: &Value, status: i32, summary: &str) -> String {
        let mut command = self.class.site.plane.command(function_binary());
        let output = command.args(["plan", &self.write(file)]).output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        assert_eq!(
            (
                output.status.code(),
                stdout.lines().find(|it| it.starts_with("Plan: "))
            ),
            (Some(status), Some(&*format!("Plan: {summary}"))),
            "{output:?}"
        );
        stdout
    }

    /// Returns when `kubectl wait` says that the class is ready, and looks no further.
    #[track_caller]
    pub fn apply(&self, file: &Value) {
        self.apply_without_waiting(file);
        self.wait();
    }

    #[track_caller]
    pub fn apply_without_waiting(&self, file: &Value) {
        let way = format!("--server-side={}", self.is_server_side);
        run(self
            .kubectl()
            .args(["apply", &way, "--filename", &self.write(file)]));
    }

    #[track_caller]
    pub fn wait(&self) {
        let set = format!("upboxset/{}", self.class.name);
        run(self
            .kubectl()
            .args(["wait", &set, "--for=condition=Ready", &kubectl_timeout()]));
    }

    /// What `access` prints of the class.
    #[track_caller]
    pub fn access(&self, format: &str) -> String {
        let file = self.write(&self.class.set());
        let mut command = self.class.site.plane.command(function_binary());
        run(command.args(["access", &file, "--format", format]))
    }

    /// What `binary` prints of the class as it is in the cluster, passwords included.
    #[track_caller]
    pub fn cards(&self, binary: &Path, format: &str) -> String {
        let (site, set) = (self.class.site, format!("upboxset/{}", self.class.name));
        let mut access = site.plane.command(binary);
        access.args(["access", &set, "--format", format]);
        run(access.args(site.namespace.map(|it| format!("--namespace={it}"))))
    }

    /// Runs a command in [`Self::folder`], where a stand-in for ssh keeps each box's files.
    pub fn command(&self, arguments: &str) -> Command {
        let folder = self.folder();
        fs::create_dir_all(&folder).unwrap();
        local_ssh::install(&folder);
        let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
        let mut command = self.class.site.plane.command(function_binary());
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&folder);
        command.env("PATH", path).env("HOME", &folder);
        command
    }

    #[track_caller]
    pub fn sync(&self) -> String {
        let mut sync = self.command(&format!("sync {}", self.class.name));
        run(sync.args(
            self.class
                .site
                .namespace
                .map(|it| format!("--namespace={it}")),
        ))
    }

    pub fn folder(&self) -> PathBuf {
        let site = self.class.site;
        (site.plane.folder).join(format!(
            "{}-{}",
            site.namespace.unwrap_or("cluster"),
            self.class.name
        ))
    }

    pub fn kubectl(&self) -> Command {
        let mut command = self.class.site.plane.command("kubectl");
        command.args(
            self.class
                .site
                .namespace
                .map(|it| format!("--namespace={it}")),
        );
        command
    }

    /// The instance that runs for each user whom the set shows with an address.
    #[track_caller]
    pub fn running(&self) -> BTreeMap<String, String> {
        let (status, ec2) = (self.class.status(), self.class.site.plane.provider.ec2());
        let users = status["boxes"].as_object().unwrap().iter();
        let running = users
            .filter(|(_, it)| it["publicIp"].is_string())
            .map(|(user, it)| {
                let address = Some(text(&it["publicIp"]).to_owned());
                let instance = ec2
                    .all(Kind::Instance)
                    .find(|it| ec2.address_of(it) == address);
                let instance =
                    instance.unwrap_or_else(|| panic!("nothing runs at {user}'s address"));
                (user.clone(), instance.id.clone())
            });
        running.collect()
    }

    /// Waits until EC2 has the instance in `state`. Null stands for terminated.
    #[track_caller]
    pub fn wait_for_instance(&self, id: &str, state: Value) {
        let plane = self.class.site.plane;
        let look = || {
            let ec2 = plane.provider.ec2();
            json!(
                ec2.find(Kind::Instance, &json!(id))
                    .map(|it| &it.settings["instanceState"])
            )
        };
        plane.wait_for(&format!("{id} is {state}"), look, |it| *it == state);
    }

    pub fn write(&self, file: &Value) -> String {
        let path = self
            .class
            .site
            .plane
            .folder
            .join(format!("{}.json", self.class.name));
        fs::write(&path, file.to_string()).unwrap();
        path.to_str().unwrap().into()
    }
}
