//! Starts the real server on free loopback ports, and kills it when dropped.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::programs::function_binary;

/// How long to wait for what should happen at once, on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// The binary under test, with no arguments yet.
pub fn binary() -> Command {
    let mut command = Command::new(function_binary());
    command.env_remove("TLS_SERVER_CERTS_DIR");
    command
}

/// The binary with `flags`, and a free loopback port for each address that they do not set.
pub fn command(flags: &[&str]) -> Command {
    let mut command = binary();
    command.args(flags);
    for address in ["--address", "--metrics-address"] {
        if !flags.iter().any(|flag| flag.starts_with(address)) {
            command.args([address, "127.0.0.1:0"]);
        }
    }
    command
}

/// A running server.
pub struct Server {
    /// Where it serves gRPC.
    pub address: SocketAddr,
    /// Where it serves metrics, unless they are off.
    pub metrics_address: Option<SocketAddr>,
    process: Process,
    log: Arc<Log>,
}

impl Server {
    /// Starts the binary with `flags`, such as `["--insecure"]`, and waits until it listens.
    pub fn start(flags: &[&str]) -> Self {
        Self::spawn(command(flags))
    }

    /// Starts `command` and waits until it listens.
    pub fn spawn(mut command: Command) -> Self {
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = Process(command.spawn().expect("the server's binary should start"));
        let log = Log::follow(process.0.stderr.take().unwrap());
        let listening = log.wait_for("listening", 1);
        let address = |field: &str| Some(listening[field].as_str()?.parse().unwrap());
        Self {
            address: address("address").unwrap(),
            metrics_address: address("metrics_address"),
            process,
            log,
        }
    }

    /// The address as a plaintext gRPC client wants it.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process.0)
    }

    /// The lines logged so far.
    pub fn log(&self) -> Vec<String> {
        self.log.state.lock().unwrap().lines.clone()
    }

    /// Waits until `message` has been logged `times` times, and returns the last such line.
    pub fn wait_for_log(&self, message: &str, times: usize) -> Value {
        self.log.wait_for(message, times)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Waits until the server has exited.
    pub fn wait(&mut self) -> ExitStatus {
        let start = Instant::now();
        loop {
            if let Some(status) = self.process.0.try_wait().unwrap() {
                return status;
            }
            assert!(start.elapsed() < PATIENCE, "the server did not exit");
            thread::sleep(Duration::from_millis(10));
        }
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A process's standard error, read as it comes so that the pipe never fills.
#[derive(Default)]
struct Log {
    state: Mutex<LogState>,
    changed: Condvar,
}

#[derive(Default)]
struct LogState {
    lines: Vec<String>,
    ended: bool,
}

impl Log {
    fn follow(stderr: std::process::ChildStderr) -> Arc<Self> {
        let log = Arc::new(Self::default());
        let writer = log.clone();
        thread::spawn(move || {
            for line in BufReader::new(stderr).lines().map_while(Result::ok) {
                writer.state.lock().unwrap().lines.push(line);
                writer.changed.notify_all();
            }
            writer.state.lock().unwrap().ended = true;
            writer.changed.notify_all();
        });
        log
    }

    fn wait_for(&self, message: &str, times: usize) -> Value {
        let find = |lines: &[String]| {
            let parsed = lines.iter().flat_map(|line| serde_json::from_str(line));
            parsed
                .filter(|line: &Value| line["message"] == message)
                .nth(times - 1)
        };
        let waiting = |state: &mut LogState| !state.ended && find(&state.lines).is_none();
        let state = self.state.lock().unwrap();
        let waited = self.changed.wait_timeout_while(state, PATIENCE, waiting);
        let lines = waited.unwrap().0.lines.clone();
        find(&lines).unwrap_or_else(|| panic!("no {message:?} in the log:\n{}", lines.join("\n")))
    }
}
