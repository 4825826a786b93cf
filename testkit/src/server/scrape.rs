//! What a running server shows of itself: its metrics, and its entry in `/proc`.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::process::{PATIENCE, Server};

/// The whole HTTP response to a GET on the metrics port.
pub fn get(server: &Server, path: &str) -> String {
    let mut socket = TcpStream::connect(server.metrics_address.unwrap()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    socket.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}

/// The value of one series, written with its labels.
pub fn count(server: &Server, series: &str) -> usize {
    let page = get(server, "/metrics");
    let value = page.lines().find_map(|line| line.strip_prefix(series));
    let value = value.unwrap_or_else(|| panic!("no {series} in:\n{page}"));
    value.trim().parse().unwrap()
}

/// The Go SDK's labels for RunFunction on `service`.
pub fn labels(service: &str) -> String {
    format!(r#"grpc_method="RunFunction",grpc_service="{service}",grpc_type="unary""#)
}

/// How many calls to `service` have ended with `code`.
pub fn handled(server: &Server, service: &str, code: &str) -> usize {
    let labels = labels(service);
    let series = format!(r#"grpc_server_handled_total{{grpc_code="{code}",{labels}}}"#);
    count(server, &series)
}

/// A number from `/proc/PID/status`, such as `VmRSS` (in KiB) or `Threads`.
#[cfg(target_os = "linux")]
pub fn process_status(server: &Server, field: &str) -> usize {
    let path = format!("/proc/{}/status", server.pid().as_raw_nonzero());
    let status = std::fs::read_to_string(path).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}
