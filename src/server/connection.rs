//! The life of a client's connection: handshake, calls, retirement.
//!
//! This drives hyper itself, as tonic's server would leave the same work to us: it fixes its
//! certificates when it starts, and waits for calls without limit when it stops.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::batch::Batched;
use super::budget::{STREAM_WINDOW, STREAMS};
use super::services::Services;
use super::{listener, tls};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How long calls get to finish on a retired connection. Kubernetes kills a pod after 30 s.
const GRACE: Duration = Duration::from_secs(20);

/// HTTP/2 and TLS read a frame or less at a time; this makes one system call of several.
const READ_BUFFER: usize = 64 << 10;

const FRAME_SIZE: u32 = 64 << 10;

/// With less, the unread windows of calls that wait their turn would starve the call whose turn it is.
const CONNECTION_WINDOW: u32 = (STREAMS + 1) * STREAM_WINDOW;

/// Crossplane may cancel all of its calls at once; past this many, HTTP/2 takes it for an attack.
const CANCELLED_STREAMS: usize = 4096;

/// What all connections share.
pub struct Connections {
    services: Arc<Services>,
    tls: Option<tls::Current>,
    max_age: Duration,
    /// Every connection holds a receiver, so this also knows when the last has closed.
    stopping: watch::Sender<bool>,
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

impl Connections {
    pub fn new(services: Arc<Services>, tls: Option<tls::Current>, max_age: Duration) -> Arc<Self> {
        Arc::new(Self {
            services,
            tls,
            max_age,
            stopping: watch::Sender::new(false),
        })
    }

    /// Gives each connection a task before its handshake, so that a stalled one blocks nobody.
    pub async fn accept(self: Arc<Self>, listener: TcpListener) -> Infallible {
        loop {
            let (socket, peer) = listener::accept(&listener).await;
            tokio::spawn(self.clone().serve(socket, peer, self.stopping.subscribe()));
        }
    }

    /// Retires every connection and waits until all have closed.
    pub async fn drain(&self) {
        self.stopping.send_replace(true);
        self.stopping.closed().await;
    }

    async fn serve(
        self: Arc<Self>,
        socket: TcpStream,
        peer: SocketAddr,
        mut stopping: watch::Receiver<bool>,
    ) {
        let handshake = tokio::select! {
            handshake = timeout(HANDSHAKE_TIMEOUT, self.handshake(socket)) => handshake,
            _ = stopping.wait_for(|&stopping| stopping) => return,
        };
        let stream = match handshake.unwrap_or_else(|elapsed| Err(elapsed.into())) {
            Ok(stream) => stream,
            // That is how rustls's own errors arrive. The rest are port probes and lost peers.
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                return tracing::warn!(%peer, %error, "TLS handshake failed");
            }
            Err(error) => return tracing::debug!(%peer, %error, "no handshake"),
        };

        let service = service_fn(|request| self.services.clone().call(request));
        let stream = TokioIo::new(Batched::new(stream));
        let mut connection = pin!(http2().serve_connection(stream, service));
        tokio::select! {
            ended = &mut connection => return log_end(peer, ended),
            () = sleep(self.max_age) => {}
            _ = stopping.wait_for(|&stopping| stopping) => {}
        }

        // A GOAWAY: calls in flight finish, and the client looks our address up again.
        connection.as_mut().graceful_shutdown();
        match timeout(GRACE, connection).await {
            Ok(ended) => log_end(peer, ended),
            Err(_) => tracing::warn!(%peer, "closed a connection whose calls did not finish"),
        }
    }

    async fn handshake(&self, socket: TcpStream) -> io::Result<Box<dyn Stream>> {
        socket.set_nodelay(true)?;
        let mut socket = BufReader::with_capacity(READ_BUFFER, socket);
        // Without TLS too, a client that says nothing must time out.
        socket.fill_buf().await?;
        let acceptor = self.tls.as_ref().map(|tls| tls.borrow().clone());
        Ok(match acceptor {
            Some(acceptor) => Box::new(acceptor.accept(socket).await?),
            None => Box::new(socket),
        })
    }
}

fn http2() -> http2::Builder<TokioExecutor> {
    let mut http2 = http2::Builder::new(TokioExecutor::new());
    http2
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_SIZE)
        .max_concurrent_streams(STREAMS)
        .max_pending_accept_reset_streams(CANCELLED_STREAMS);
    http2
}

fn log_end(peer: SocketAddr, ended: hyper::Result<()>) {
    let error = ended.err().map(tracing::field::debug);
    tracing::debug!(%peer, error, "connection closed");
}
