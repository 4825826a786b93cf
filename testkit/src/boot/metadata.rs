//! A stand-in for one box's instance metadata service, on the test's own bridge.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::machine::Machine;
use super::network::{GATEWAY, read_request};

const TOKEN: &str = "a-session-token";

pub struct Metadata {
    pub public_ip: String,
    pub times_told: usize,
}

/// Serves until the tests end.
pub fn serve(machine: &Machine, public_ip: &str) -> Arc<Mutex<Metadata>> {
    let listener = TcpListener::bind((GATEWAY, 0)).unwrap();
    machine.set_metadata_service(&listener.local_addr().unwrap().to_string());
    let metadata = Arc::new(Mutex::new(Metadata {
        public_ip: public_ip.into(),
        times_told: 0,
    }));
    let shared = metadata.clone();
    thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            // A box whose address changes leaves its connection hanging.
            let shared = shared.clone();
            thread::spawn(move || answer(connection, &shared));
        }
    });
    metadata
}

/// As version 2 of the service does, which Ubuntu's images require.
fn answer(mut connection: TcpStream, metadata: &Mutex<Metadata>) {
    let request = read_request(&connection);
    let mut metadata = metadata.lock().unwrap();
    let has = |start: &str| request.iter().any(|it| it.starts_with(start));
    let response = if has("PUT /latest/api/token ") && has("X-aws-ec2-metadata-token-ttl-seconds: ")
    {
        format!("200 OK\r\n\r\n{TOKEN}")
    } else if has("GET /latest/meta-data/public-ipv4 ")
        && has(&format!("X-aws-ec2-metadata-token: {TOKEN}"))
    {
        metadata.times_told += 1;
        format!("200 OK\r\n\r\n{}", metadata.public_ip)
    } else {
        "401 Unauthorized\r\n\r\n".into()
    };
    _ = write!(connection, "HTTP/1.0 {response}");
}
