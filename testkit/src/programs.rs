//! The programs that a test starts.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// A server. Dropping it kills it.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(command: &mut Command, log: PathBuf) -> Self {
        let output = File::options()
            .create(true)
            .append(true)
            .open(&log)
            .unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        Self { child, log }
    }

    pub fn assert_running(&mut self) {
        if let Some(status) = self.child.try_wait().unwrap() {
            panic!("a server ended with {status}; see {}", self.log.display());
        }
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Sends it SIGTERM, and returns whether it has ended within `patience`.
    pub fn terminate(&mut self, patience: Duration) -> bool {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        }
        let start = Instant::now();
        while !self.has_ended() && start.elapsed() < patience {
            thread::sleep(Duration::from_millis(50));
        }
        self.has_ended()
    }

    /// User and system time so far.
    pub fn cpu_time(&self) -> Duration {
        let stat = self.read_proc("stat");
        let (_, after_name) = stat.rsplit_once(')').unwrap();
        let times = after_name.split_whitespace().skip(11).take(2);
        let ticks: u64 = times.map(|ticks| ticks.parse::<u64>().unwrap()).sum();
        Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
    }

    pub fn peak_memory_kib(&self) -> u64 {
        let status = self.read_proc("status");
        let (_, after_label) = status.split_once("VmHWM:").unwrap();
        after_label
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    }

    fn read_proc(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?} failed:\n{stdout}{stderr}"
    );
    stdout.into_owned()
}

/// Makes `path` an empty folder, whatever an earlier run left there.
pub fn empty_folder(path: PathBuf) -> PathBuf {
    if path.exists() {
        fs::remove_dir_all(&path).unwrap();
    }
    fs::create_dir_all(&path).unwrap();
    path
}

pub fn write_program(path: &Path, script: &str) {
    fs::write(path, script).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn in_repository(path: &str) -> PathBuf {
    let testkit = Path::new(env!("CARGO_MANIFEST_DIR"));
    testkit.parent().unwrap().join(path)
}

/// A place under `target/tmp`, in a folder for the suite that runs. It outlasts the test.
pub fn in_target(path: &str) -> PathBuf {
    let (program, built) = (env::current_exe().unwrap(), built_binary());
    let name = program.file_name().unwrap().to_string_lossy();
    let (suite, _hash) = name.rsplit_once('-').unwrap();
    let target = built.ancestors().nth(2).unwrap();
    target.join("tmp").join(suite).join(path)
}

/// The binary under test. `FUNCTION_UPBOX_BIN` names another than Cargo's, such as a release build.
pub fn function_binary() -> PathBuf {
    let path = env::var_os("FUNCTION_UPBOX_BIN").map_or_else(built_binary, Into::into);
    std::path::absolute(path).unwrap()
}

fn built_binary() -> PathBuf {
    let path = env::var_os("CARGO_BIN_EXE_function-upbox");
    path.expect("Cargo should run this test").into()
}

/// Crossplane listens on every interface and pulls packages, and the provider is made to call AWS.
pub fn assert_only_loopback() {
    let links = run(Command::new("ip").args(["-json", "link", "show", "up"]));
    let links: Vec<Value> = serde_json::from_str(&links).unwrap();
    let names: Vec<_> = links
        .iter()
        .filter_map(|link| link["ifname"].as_str())
        .collect();
    assert_eq!(
        names,
        ["lo"],
        "needs a network namespace with only loopback: run it through its script"
    );
}

/// A program that sees none of the user's credentials, proxies or configuration files.
pub fn without_environment(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home);
    command
}
