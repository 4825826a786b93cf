//! Listening sockets, from addresses as Go spells them.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io::{self, ErrorKind},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs},
    time::Duration,
};

use anyhow::Context;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::AbortOnDropHandle;

use super::options::Network;

const BACKLOG: i32 = 1024;
const ACCEPT_RETRY: Duration = Duration::from_secs(1);

/// Listens on `address`, which the user gave as `flag`.
pub fn bind(flag: &str, address: &str, network: Network) -> anyhow::Result<TcpListener> {
    let candidates = resolve(address, network).with_context(|| {
        format!("cannot read {flag} {address:?}; write it as :PORT, HOST:PORT or [IPV6]:PORT")
    })?;
    bind_first(&candidates, network)
        .with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
}

/// Runs `serve` on each connection, for at most `at_once` of them. The oldest gives way to a new
/// one, so that a crowd of silent clients can neither fill the memory nor keep others out.
pub async fn serve_newest<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    at_once: usize,
    serve: impl Fn(TcpStream, SocketAddr) -> F,
) -> Infallible {
    let mut tasks = VecDeque::<AbortOnDropHandle<()>>::new();
    loop {
        match listener.accept().await {
            Ok((socket, peer)) => {
                tasks.retain(|task| !task.is_finished());
                tasks.truncate(at_once.saturating_sub(1));
                tasks.push_front(AbortOnDropHandle::new(tokio::spawn(serve(socket, peer))));
                // A client that has spoken is heard before the next ones can push it out.
                tokio::task::yield_now().await;
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            // A lack of file descriptors, for one, may pass.
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// The socket addresses that `address` may mean, best first.
fn resolve(address: &str, network: Network) -> anyhow::Result<Vec<SocketAddr>> {
    let mut candidates: Vec<SocketAddr>;
    if let Some(port) = address.strip_prefix(':') {
        let port = port.parse().context("invalid port")?;
        // An IPv6 socket takes IPv4 too; the second is for hosts without IPv6.
        candidates = vec![
            (Ipv6Addr::UNSPECIFIED, port).into(),
            (Ipv4Addr::UNSPECIFIED, port).into(),
        ];
    } else {
        candidates = address.to_socket_addrs()?.collect();
        // As in Go, `localhost` means 127.0.0.1 where it could mean either.
        candidates.sort_by_key(SocketAddr::is_ipv6);
    }
    candidates.retain(|candidate| match network {
        Network::Tcp => true,
        Network::Tcp4 => candidate.is_ipv4(),
        Network::Tcp6 => candidate.is_ipv6(),
    });
    Ok(candidates)
}

fn bind_first(candidates: &[SocketAddr], network: Network) -> io::Result<TcpListener> {
    let mut failure = io::Error::other("it has no IP address of the version that --network allows");
    for &candidate in candidates {
        match listen(candidate, network) {
            Ok(listener) => return Ok(listener),
            // Going on would share the port with another server, one IP version each.
            Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

fn listen(address: SocketAddr, network: Network) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(network == Network::Tcp6)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_without_a_host_tries_ipv6_and_then_ipv4() {
        let expected = ["[::]:9443", "0.0.0.0:9443"].map(|text| text.parse().unwrap());
        assert_eq!(resolve(":9443", Network::Tcp).unwrap(), expected);
    }

    #[tokio::test]
    async fn an_ipv6_address_that_the_host_lacks_gives_way_to_ipv4() {
        let candidates = ["[2001:db8::1]:0", "127.0.0.1:0"].map(|text| text.parse().unwrap());
        let listener = bind_first(&candidates, Network::Tcp).unwrap();
        assert_eq!(listener.local_addr().unwrap().ip(), Ipv4Addr::LOCALHOST);
    }
}
