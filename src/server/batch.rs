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
pub struct Batched<S>(BufWriter<S>);

impl<S: AsyncWrite + Unpin> Batched<S> {
    pub fn new(stream: S) -> Self {
        Self(BufWriter::with_capacity(WRITE_BUFFER, stream))
    }

    fn stream(&mut self) -> Pin<&mut BufWriter<S>> {
        Pin::new(&mut self.0)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Batched<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, to: &mut ReadBuf) -> Poll<Result<()>> {
        // Reading goes on while a flush waits, as the client may be waiting to write too.
        _ = self.stream().poll_flush(cx)?;
        self.stream().poll_read(cx, to)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Batched<S> {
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
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
    use tokio::time::timeout;

    use super::*;

    /// What has arrived so far.
    async fn take(peer: &mut DuplexStream) -> Vec<u8> {
        let mut bytes = Vec::new();
        _ = timeout(Duration::ZERO, peer.read_buf(&mut bytes)).await;
        bytes
    }

    #[tokio::test]
    async fn writes_go_out_together_at_the_next_read_or_at_the_end() {
        let (ours, mut peer) = duplex(100);
        let mut ours = Batched::new(ours);
        for frame in [b"one", b"two"] {
            ours.write_all(frame).await.unwrap();
            ours.flush().await.unwrap();
        }
        assert_eq!(take(&mut peer).await, b"");

        peer.write_u8(1).await.unwrap();
        assert_eq!(ours.read_u8().await.unwrap(), 1);
        assert_eq!(take(&mut peer).await, b"onetwo");

        ours.write_all(b"last").await.unwrap();
        ours.shutdown().await.unwrap();
        assert_eq!(take(&mut peer).await, b"last");
    }

    #[tokio::test]
    async fn a_peer_that_does_not_read_is_still_heard() {
        let (ours, mut peer) = duplex(2);
        let mut ours = Batched::new(ours);
        ours.write_all(b"too long").await.unwrap();
        peer.write_u8(1).await.unwrap();
        let heard = timeout(Duration::from_secs(10), ours.read_u8()).await;
        assert_eq!(heard.unwrap().unwrap(), 1);
    }
}
