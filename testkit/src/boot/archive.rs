//! A package archive, with Caddy and ttyd, and a mirror of code-server.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::{env, fs, thread};

use super::Machine;
use super::network::{GATEWAY, read_request};
use crate::programs::run;

/// Stands in for the release's file of any architecture.
const EDITOR: &str = "code-server.tar.gz";

/// Returns its line for `sources.list`. It never answers its first `stalls` connections.
pub fn start(stalls: usize) -> String {
    let address = serve(move |number, _| (number < stalls).then_some(0));
    format!("deb [trusted=yes] http://{address}/ ./\n")
}

/// Returns the URL for `editorMirror`. If it `stalls`, only a download that resumes gets past the first MiB.
pub fn start_mirror(stalls: bool) -> String {
    let address = serve(move |_, start| (stalls && start == 0).then_some(1 << 20));
    format!("http://{address}/editor")
}

/// The mirror's file is packed from conda-forge's, so its checksum takes the place of the pinned ones.
pub fn pin_the_mirrors_editor(machine: &Machine) {
    let checksum = run(Command::new("sha256sum").arg(in_archive(EDITOR)));
    let script = machine.read(Machine::USER_DATA);
    let lines = script.lines().map(|line| match line.split_once('=') {
        Some((name @ ("editor_amd64" | "editor_arm64"), _)) => {
            format!("{name}={}\n", &checksum[..64])
        }
        _ => format!("{line}\n"),
    });
    machine.write(Machine::USER_DATA, &String::from_iter(lines));
}

fn in_archive(name: &str) -> String {
    format!("{}/archive/{name}", env::var("BOX_FOLDER").unwrap())
}

/// Serves until the tests end. Given a connection's number and the first byte that it asks for,
/// `stall` says after how many bytes the answer falls silent.
fn serve(stall: impl Fn(usize, usize) -> Option<usize> + Copy + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind((GATEWAY, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for (number, connection) in listener.incoming().flatten().enumerate() {
            // A box whose address changes leaves its connection hanging.
            thread::spawn(move || answer(connection, |start| stall(number, start)));
        }
    });
    address
}

fn answer(mut connection: TcpStream, stall: impl Fn(usize) -> Option<usize>) -> Option<()> {
    let request = read_request(&connection);
    let path = request.first()?.split(' ').nth(1)?;
    let name = match path.strip_prefix("/editor/code-server-4.114.0-linux-") {
        Some("amd64.tar.gz" | "arm64.tar.gz") => EDITOR,
        _ => path.rsplit('/').next()?,
    };
    let start = |it: &String| {
        it.strip_prefix("Range: bytes=")?
            .strip_suffix('-')?
            .parse()
            .ok()
    };
    let start = request.iter().find_map(start).unwrap_or(0);
    let (status, body) = match fs::read(in_archive(name)) {
        Ok(file) if start == 0 => ("200 OK".into(), file),
        Ok(file) if start < file.len() => {
            let range = format!("bytes {start}-{}/{}", file.len() - 1, file.len());
            (
                format!("206 Partial Content\r\nContent-Range: {range}"),
                file[start..].into(),
            )
        }
        Ok(_) => ("416 Range Not Satisfiable".into(), Vec::new()),
        Err(_) => ("404 Not Found".into(), Vec::new()),
    };
    let head = format!(
        "HTTP/1.0 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let whole = [head.as_bytes(), &body].concat();
    match stall(start) {
        None => connection.write_all(&whole).ok(),
        Some(length) => {
            connection.write_all(whole.get(..length)?).ok()?;
            connection.read_to_end(&mut Vec::new()).ok().map(drop)
        }
    }
}
