//! Starts each server as a process of its own, and reads what the kernel has counted for it.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use nix::{time::clock_getcpuclockid, unistd::Pid};
use tokio::net::TcpStream;

use crate::{
    ROOT,
    client::{self, Call, Connection},
    requests::{Keys, Shape, Workload},
};

const RUN_FUNCTION: &str = "apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction";
const START_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Server {
    Ours,
    Floor,
    Rust,
    Python,
    Go,
    Kcl,
}

impl Server {
    pub const EMPTY: [Self; 3] = [Self::Rust, Self::Python, Self::Go];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "function-upbox",
            Self::Floor => "Floor",
            Self::Rust => "Empty, Rust",
            Self::Python => "Empty, Python",
            Self::Go => "Empty, Go",
            Self::Kcl => "KCL",
        }
    }

    pub fn runs(self, shape: Shape) -> bool {
        match shape {
            Shape::Box | Shape::Set(_, Keys::Ed25519) => true,
            // Only ours reads the keys, so the longer ones go to it and to its floor alone.
            Shape::Set(_, Keys::Rsa4096) => matches!(self, Self::Ours | Self::Floor),
            // The KCL programs know only upstream's parameters.
            Shape::FullBox | Shape::FullSet => self != Self::Kcl,
        }
    }
}

pub struct Launcher {
    ours: PathBuf,
    /// Read from our server, for the floor to use.
    http2_settings: [u32; 3],
}

impl Launcher {
    pub async fn new(ours: &Path) -> Result<Self> {
        let mut launcher = Self {
            ours: ours.into(),
            http2_settings: Default::default(),
        };
        let ours = launcher.start(Server::Ours, 0).await?;
        launcher.http2_settings = client::http2_settings(ours.address)?;
        Ok(launcher)
    }

    /// Returns once the server accepts a connection. The floor answers with `response_bytes`.
    pub async fn start(&self, server: Server, response_bytes: usize) -> Result<Running> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut command = self.command(server);
        command.arg(address.to_string()).stdout(Stdio::null());
        if server == Server::Floor {
            command.arg(response_bytes.to_string());
            command.args(self.http2_settings.map(|setting| setting.to_string()));
        }
        // Ours logs each start; the others write only when they fail.
        if server == Server::Ours {
            command.stderr(Stdio::null());
        }

        let started = Instant::now();
        let child = command.spawn();
        let mut process = Process(child.with_context(|| format!("cannot run {command:?}"))?);
        let socket = loop {
            if let Ok(socket) = TcpStream::connect(address).await {
                break socket;
            }
            if let Some(status) = process.0.try_wait()? {
                bail!("{command:?} ended with {status}");
            }
            let in_time = started.elapsed() < START_TIMEOUT;
            ensure!(in_time, "{command:?} does not listen");
            // tokio's timer counts in whole milliseconds, too coarse to time a start.
            thread::sleep(Duration::from_micros(200));
        };
        Ok(Running {
            server,
            started,
            address,
            connection: Connection::open(socket).await?,
            process,
        })
    }

    /// The command up to its address.
    fn command(&self, server: Server) -> Command {
        let built = |path| Path::new(ROOT).join("target/peers").join(path);
        let (program, args): (_, &[&str]) = match server {
            Server::Ours => (
                self.ours.clone(),
                &["--insecure", "--metrics-address=127.0.0.1:0", "--address"],
            ),
            Server::Floor => (built("rust/release/floor"), &[]),
            Server::Rust => (built("rust/release/empty-rust"), &[]),
            Server::Python => (built("venv/bin/python"), &["python/empty.py"]),
            Server::Go => (built("empty-go"), &[]),
            Server::Kcl => (built("venv/bin/python"), &["kcl/serve.py"]),
        };
        let mut command = Command::new(program);
        let folder = Path::new(ROOT).join("benches/peers");
        command.args(args).current_dir(folder);
        command
    }
}

/// A server, and one connection to it. Dropping it ends the server.
pub struct Running {
    pub server: Server,
    pub started: Instant,
    address: SocketAddr,
    connection: Connection,
    process: Process,
}

impl Running {
    pub fn prepare(&self, workload: &Workload) -> Result<Call> {
        let (method, message) = match (self.server, workload.shape) {
            (Server::Kcl, Shape::Box) => ("kcl/Upbox", &workload.kcl_input),
            (Server::Kcl, Shape::Set(..)) => ("kcl/UpboxSet", &workload.kcl_input),
            _ => (RUN_FUNCTION, &workload.request),
        };
        self.connection.prepare(method, message)
    }

    /// User and system time of all threads, ended ones too.
    pub fn cpu_time(&self) -> Result<Duration> {
        // The kernel adds a thread's latest time only once that thread has left the CPU.
        thread::sleep(Duration::from_millis(5));
        let pid = Pid::from_raw(self.process.0.id().try_into()?);
        Ok(clock_getcpuclockid(pid)?.now()?.into())
    }

    pub fn resident_bytes(&self) -> Result<usize> {
        self.memory("VmRSS:")
    }

    pub fn peak_resident_bytes(&self) -> Result<usize> {
        self.memory("VmHWM:")
    }

    fn memory(&self, field: &str) -> Result<usize> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix(field));
        let kib = line.context("the server has ended")?.trim_end_matches("kB");
        Ok(kib.trim().parse::<usize>()? * 1024)
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
