//! A package archive, with Caddy and ttyd.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::{env, fs, thread};

use super::network::GATEWAY;

/// Returns its line for `sources.list`. It never answers its first `stalls` connections, and serves
/// until the tests end.
pub fn start(stalls: usize) -> String {
    let listener = TcpListener::bind((GATEWAY, 0)).unwrap();
    let source = format!(
        "deb [trusted=yes] http://{}/ ./\n",
        listener.local_addr().unwrap()
    );
    thread::spawn(move || {
        let mut connections = listener.incoming().flatten();
        let _left_waiting = Vec::from_iter(connections.by_ref().take(stalls));
        // A box whose address changes leaves its connection hanging.
        connections.for_each(|it| _ = thread::spawn(|| answer(it)));
    });
    source
}

fn answer(mut connection: TcpStream) -> Option<()> {
    let lines = BufReader::new(&connection).lines().map_while(Result::ok);
    let request = Vec::from_iter(lines.take_while(|it| !it.is_empty()));
    let name = request.first()?.split(' ').nth(1)?.rsplit('/').next()?;
    let (status, body) = match fs::read(format!("{}/archive/{name}", env::var("BOX_FOLDER").ok()?))
    {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    let head = format!(
        "HTTP/1.0 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    connection
        .write_all(&[head.as_bytes(), &body].concat())
        .ok()
}
