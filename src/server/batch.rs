//! Sends in one write all that HTTP/2 has to say in one turn.
//!
//! h2 flushes after each frame of a response: every 16 KiB, and again for the trailers. Each flush
//! would be a system call, and a packet that wakes the client.

use std::io::{IoSlice, Result};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

const WRITE_BUFFER: usize = 64 << 10;

/// A stream that flushes when it is next read, and not when it is asked to.
///
/// h2 starts each turn with a read, and a write asks for one more turn, so no byte waits longer.
pub struct Batched<S, T> {
    stream: BufWriter<S>,
    /// What its owner keeps with it.
    pub attached: T,
}

impl<S: AsyncWrite + Unpin, T> Batched<S, T> {
    pub fn new(stream: S, attached: T) -> Self {
        let stream = BufWriter::with_capacity(WRITE_BUFFER, stream);
        Self { stream, attached }
    }

    fn stream(&mut self) -> Pin<&mut BufWriter<S>> {
        Pin::new(&mut self.stream)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin, T: Unpin> AsyncRead for Batched<S, T> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, to: &mut ReadBuf) -> Poll<Result<()>> {
        // Reading goes on while a flush waits, as the client may be waiting to write too.
        _ = self.stream().poll_flush(cx)?;
        self.stream().poll_read(cx, to)
    }
}

impl<S: AsyncWrite + Unpin, T: Unpin> AsyncWrite for Batched<S, T> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<Result<usize>> {
        let written = ready!(self.stream().poll_write_vectored(cx, parts));
        cx.waker().wake_by_ref();
        Poll::Ready(written)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<()>> {
        self.stream().poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, atomic::AtomicUsize, atomic::Ordering::SeqCst};
    use std::time::Duration;

    use hyper::{server::conn::http2, service::service_fn};
    use hyper_util::rt::{TokioExecutor, TokioIo};
    use tokio::{io::duplex, time::timeout};
    use tokio_util::io::InspectWriter;

    use super::*;

    /// It fails if h2 no longer reads after it has written, or no longer needs this help.
    #[tokio::test]
    async fn h2_sends_a_response_in_one_write_that_would_take_several() {
        assert_eq!(writes_of_a_response(|it| Batched::new(it, ())).await, 1);
        assert!(writes_of_a_response(|it| it).await > 2);
    }

    type Counted = InspectWriter<tokio::io::DuplexStream, Box<dyn FnMut(&[u8]) + Send>>;

    async fn writes_of_a_response<S>(wrap: fn(Counted) -> S) -> usize
    where
        S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
    {
        let ((ours, theirs), writes) = (duplex(1 << 20), Arc::new(AtomicUsize::new(0)));
        let counter = writes.clone();
        let ours = Counted::new(ours, Box::new(move |_| _ = counter.fetch_add(1, SeqCst)));
        let answer = service_fn(async |_| http::Response::builder().body("x".repeat(20_000)));
        let server = http2::Builder::new(TokioExecutor::new());
        tokio::spawn(server.serve_connection(TokioIo::new(wrap(ours)), answer));
        let (mut client, driver) = h2::client::handshake(theirs).await.unwrap();
        tokio::spawn(driver);
        // The first call also has the exchange of settings.
        for _ in 0..2 {
            writes.store(0, SeqCst);
            let request = http::Request::get("http://localhost/").body(()).unwrap();
            let (response, _) = client.send_request(request, true).unwrap();
            let read = async {
                let mut body = response.await.unwrap().into_body();
                while body.data().await.is_some() {}
            };
            timeout(Duration::from_secs(30), read).await.unwrap();
        }
        writes.load(SeqCst)
    }
}
