//! Accepts connections for tonic, whose own TLS cannot change its certificates, and cuts off
//! those that stall or do not end when asked to.

use std::convert::Infallible;
use std::io::{self, ErrorKind, IoSlice};
use std::net::{self, Shutdown, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, BufReader, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::coop;
use tokio::time::{sleep, timeout};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tonic::{Status, transport::server::Connected};

use super::{listener, tls};

const MAX_HANDSHAKES: usize = 256;
const MAX_CONNECTIONS: usize = 128;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a client gets to send a request, or to read a response. Others may be waiting for its room.
const STALL_SECONDS: usize = 8;

/// How long calls get to finish after a GOAWAY. Kubernetes kills a pod after 30 s.
const GRACE: Duration = Duration::from_secs(20);

/// HTTP/2 and TLS read a frame or less at a time; this makes one system call of several.
const READ_BUFFER: usize = 64 << 10;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// A connection after its handshake, for as long as tonic serves it.
pub struct Connection {
    stream: Box<dyn Stream>,
    peer: Arc<Peer>,
    _slot: OwnedSemaphorePermit,
    _retirement: AbortOnDropHandle<()>,
}

impl Connected for Connection {
    type ConnectInfo = Arc<Peer>;

    fn connect_info(&self) -> Arc<Peer> {
        self.peer.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, to: &mut ReadBuf) -> Polled<()> {
        let before = to.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, to))?;
        // HTTP/2 would empty every socket before any call could be refused. Tokio makes a task
        // yield after 128 units of work, so at a unit for each KiB the calls get their turn in time.
        for _ in 0..to.filled().len().saturating_sub(before) / 1024 {
            let Poll::Ready(unit) = coop::poll_proceed(cx) else {
                break;
            };
            unit.made_progress();
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Polled<usize> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        parts: &[IoSlice],
    ) -> Polled<usize> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

type Polled<T> = Poll<io::Result<T>>;

/// The client of one connection.
pub struct Peer {
    address: SocketAddr,
    socket: net::TcpStream,
    /// It takes one turn at a time for small requests and one for large ones, so it cannot crowd out others.
    pub small_turn: Arc<Mutex<()>>,
    pub large_turn: Arc<Mutex<()>>,
}

impl Peer {
    pub fn of<B>(request: &http::Request<B>) -> Result<Arc<Self>, Status> {
        let peer = request.extensions().get().cloned();
        peer.ok_or_else(|| Status::internal("the call has no connection"))
    }

    /// Closes the connection, with all its calls, unless the result is dropped in time.
    pub fn deadline(self: &Arc<Self>) -> AbortOnDropHandle<()> {
        let peer = self.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            // Second by second, so that a pause of this process is not held against the client.
            for _ in 0..STALL_SECONDS {
                sleep(Duration::from_secs(1)).await;
            }
            peer.cut_off("closed a connection whose client stalled");
        }))
    }

    fn cut_off(&self, message: &str) {
        // It fails only for a socket that has ended already.
        if self.socket.shutdown(Shutdown::Both).is_ok() {
            tracing::warn!(peer = %self.address, "{message}");
        }
    }
}

pub struct Acceptor {
    pub tls: Option<tls::Current>,
    pub max_age: Duration,
    pub stopping: CancellationToken,
    pub accepted: mpsc::Sender<io::Result<Connection>>,
}

impl Acceptor {
    pub async fn run(self, listener: TcpListener) -> Infallible {
        let (acceptor, slots) = (Arc::new(self), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let handshake = |socket, peer| {
            let (acceptor, slots) = (acceptor.clone(), slots.clone());
            async move {
                let opened = timeout(HANDSHAKE_TIMEOUT, acceptor.open(socket, peer, slots)).await;
                match opened.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                    Ok(connection) => {
                        tracing::debug!(%peer, "connection opened");
                        _ = acceptor.accepted.send(Ok(connection)).await;
                    }
                    // That is how rustls's own errors arrive. The rest are port probes and lost peers.
                    Err(error) if error.kind() == ErrorKind::InvalidData => {
                        tracing::warn!(%peer, %error, "TLS handshake failed");
                    }
                    Err(error) => tracing::debug!(%peer, %error, "no handshake"),
                }
            }
        };
        listener::serve_newest(listener, MAX_HANDSHAKES, handshake).await
    }

    async fn open(
        &self,
        socket: TcpStream,
        address: SocketAddr,
        slots: Arc<Semaphore>,
    ) -> io::Result<Connection> {
        socket.set_nodelay(true)?;
        // A client that says nothing gets no buffer, and must time out without TLS too.
        socket.peek(&mut [0]).await?;
        let peer = Arc::new(Peer {
            address,
            socket: socket2::SockRef::from(&socket).try_clone()?.into(),
            small_turn: Arc::default(),
            large_turn: Arc::default(),
        });
        let socket = BufReader::with_capacity(READ_BUFFER, socket);
        let stream: Box<dyn Stream> = match self.tls.as_ref().map(|it| it.borrow().clone()) {
            Some(tls) => Box::new(tls.accept(socket).await?),
            None => Box::new(socket),
        };
        let _slot = slots.acquire_owned().await.map_err(io::Error::other)?;

        // tonic sends the GOAWAY. With a grace of its own it would send none at the connection's age.
        let (retiring, stopping, max_age) = (peer.clone(), self.stopping.clone(), self.max_age);
        let _retirement = AbortOnDropHandle::new(tokio::spawn(async move {
            _ = timeout(max_age, stopping.cancelled()).await;
            sleep(GRACE).await;
            retiring.cut_off("closed a connection whose calls did not finish");
        }));
        Ok(Connection {
            stream,
            peer,
            _slot,
            _retirement,
        })
    }
}
