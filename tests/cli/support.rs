//! A scratch folder to run the binary in, and the objects that tests start from.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::programs::function_binary;

pub const KEY_1: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDmzFZZJu6TiNbZGevPIPVn//ApL1s5x33+g2M+iSGM5 one";
pub const KEY_2: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILopsZn3LU0JgokzMOgEsClPaDLGw24eNmdCUr4iumcd two";

pub const KEY_3: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb three";

pub struct Folder(TempDir);

#[derive(Debug, PartialEq)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    /// `roster`'s count of rows and `plan`'s lines on a class's life, which every run has. They are
    /// taken out of the two above.
    pub summary: String,
    /// Likewise the last lines of a plan, on what its class will use.
    pub usage: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    /// Copies a file of `tests/cli/fixtures`.
    pub fn with_fixture(self, name: &str) -> Self {
        self.with(
            name,
            fs::read(format!("tests/cli/fixtures/{name}")).unwrap(),
        )
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes the objects as `kubectl get -o json` does.
    pub fn with_objects(self, name: &str, objects: &[Value]) -> Self {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        self.with(name, format!("{list:#}"))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(function_binary());
        command.args(shlex::split(arguments).unwrap());
        // These would otherwise reach the developer's own cluster and AWS account.
        if arguments.starts_with("new") || arguments.starts_with("network") {
            command.env("PATH", self.path().join("no-programs"));
        }
        command.current_dir(self.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Under these limits, each as `ulimit` takes it.
    #[cfg(unix)]
    pub fn limited(&self, limits: &[&str], arguments: &str) -> Command {
        let limits = String::from_iter(limits.iter().map(|it| format!("ulimit {it} && ")));
        let mut command = Command::new("sh");
        command.args(["-c", &format!(r#"{limits}exec "$0" {arguments}"#)]);
        command.arg(function_binary());
        command.current_dir(self.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.pipe("", arguments)
    }

    /// The folder's own programs, such as a stand-in for `kubectl`, come first on the `PATH`.
    #[cfg(unix)]
    pub fn run_with_stand_ins(&self, arguments: &str) -> Output {
        let path = format!(
            "{}:{}",
            self.path().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = self.command(arguments);
        Output::of(command.env("PATH", path).env("HOME", self.path()), "")
    }

    pub fn pipe(&self, input: &str, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments), input)
    }
}

impl Output {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        drop(stdin);
        let output = child.wait_with_output().unwrap();
        let (mut summary, mut usage) = (String::new(), String::new());
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| {
            let text = String::from_utf8(bytes).unwrap();
            let is_summary = |line: &&str| {
                let line = line.trim_start_matches("note: ");
                ["Rows: ", "Files: ", "Life: ", "Life of "]
                    .iter()
                    .any(|it| line.starts_with(it))
            };
            let is_usage = |line: &&str| {
                ["Uses: ", "Cost: ", "After the end: ", "Left out: "]
                    .iter()
                    .any(|it| line.starts_with(it))
            };
            usage.extend(text.split_inclusive('\n').filter(is_usage));
            summary.extend(text.split_inclusive('\n').filter(is_summary));
            text.split_inclusive('\n')
                .filter(|it| !is_summary(it) && !is_usage(it))
                .collect()
        });
        Self {
            status: output.status.code().unwrap(),
            stdout,
            stderr,
            summary,
            usage,
        }
    }

    /// Asserts success with nothing on standard error.
    #[track_caller]
    pub fn clean(self) -> Self {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""));
        self
    }

    /// Asserts the status, and one line on standard error for each expected start.
    #[track_caller]
    pub fn says(self, status: i32, starts: &[&str]) -> Self {
        let lines: Vec<_> = self.stderr.lines().collect();
        let mut pairs = lines.iter().zip(starts);
        assert!(
            lines.len() == starts.len() && pairs.all(|(line, start)| line.starts_with(start)),
            "expected lines that start with {starts:#?}, got {lines:#?}"
        );
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    pub fn documents(&self) -> Vec<Value> {
        documents(&self.stdout)
    }

    pub fn of_kind(&self, kind: &str) -> Vec<Value> {
        let mut documents = self.documents();
        documents.retain(|document| document["kind"] == kind);
        documents
    }
}

/// Reads YAML with a library that shares no code with those that the product reads and prints it with.
pub fn documents(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text).map(Value::deserialize);
    let documents = documents.map(Result::unwrap);
    documents.filter(|it| !it.is_null()).collect()
}

/// A file of the repository.
pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let text = format!("\u{feff}{text}");
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// The set `class`, with `user-01` and so on.
pub fn set(users: usize) -> Value {
    let user = |number| (format!("user-{number:02}"), json!({"publicKey": KEY_1}));
    json!({
        "apiVersion": "aws.platform.upbound.io/v1alpha1",
        "kind": "UpboxSet",
        "metadata": {"name": "class"},
        "spec": {"parameters": {
            "company": "acme",
            "owner": "training",
            "networkId": "lab-network",
            "amiId": "ami-0123456789abcdef0",
            "users": Value::Object((1..=users).map(user).collect()),
        }},
    })
}

/// The box `solo`.
pub fn upbox() -> Value {
    let mut upbox = set(0).with("/kind", "Upbox").with("/metadata/name", "solo");
    let parameters = upbox["spec"]["parameters"].as_object_mut().unwrap();
    parameters.remove("users");
    upbox.with_parameter("publicKey", KEY_1)
}

pub fn vpc(region: &str) -> Value {
    json!({
        "apiVersion": "ec2.aws.upbound.io/v1beta1",
        "kind": "VPC",
        "metadata": {
            "name": "lab",
            "labels": {"networks.aws.platform.upbound.io/network-id": "lab-network"},
        },
        "spec": {"forProvider": {"region": region}},
    })
}

pub trait Edit: Sized {
    fn with(self, pointer: &str, value: impl Into<Value>) -> Self;
    fn in_namespace(self, namespace: &str) -> Self;

    fn with_parameter(self, path: &str, value: impl Into<Value>) -> Self {
        self.with(&format!("/spec/parameters/{path}"), value)
    }
}

impl Edit for Value {
    fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let keys = pointer.split('/').skip(1);
        *keys.fold(&mut self, |value, key| &mut value[key]) = value.into();
        self
    }

    /// Moves the object to the namespaced API.
    fn in_namespace(self, namespace: &str) -> Self {
        let api_version = self["apiVersion"].as_str().unwrap();
        let api_version = api_version.replacen("aws.", "aws.m.", 1);
        self.with("/apiVersion", api_version)
            .with("/metadata/namespace", namespace)
    }
}
