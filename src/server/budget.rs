//! The layer that bounds the bytes of all requests and responses, so that no load takes the server
//! past its memory limit.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use http_body_util::{BodyExt, BodyStream, Full, LengthLimitError, Limited, StreamBody};
use hyper::body::Frame;
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio_stream::StreamExt;
use tonic::{Code, Status, body::Body};

use super::admission::take;
use super::connection::Peer;
use super::layer::{Answer, Grpc, Middleware, Request, keep_until_sent};
use crate::crossplane::MAX_RESPONSE_BYTES;

const MB: usize = 1 << 20;

/// How much of a request HTTP/2 lets its client send before we read it. A longer one is large.
pub const STREAM_WINDOW: u32 = 192 << 10;
const WINDOW: usize = STREAM_WINDOW as usize;

/// What gRPC puts before a message: whether it is compressed, and its length.
const PREFIX_BYTES: usize = 5;

/// A call's turn among those of its connection, and room for the largest response, as a request of
/// any size can ask for one.
type Turn = (OwnedMutexGuard<()>, OwnedSemaphorePermit);

/// Whoever works on a request keeps this, as a thread goes on when its call is cancelled.
pub struct Work {
    pub request_bytes: usize,
    _room: Option<OwnedSemaphorePermit>,
    turn: Arc<Turn>,
}

impl Work {
    pub fn is_large(&self) -> bool {
        self.request_bytes > WINDOW
    }

    async fn wait(
        own: &Arc<Mutex<()>>,
        all: &Arc<Semaphore>,
        length: usize,
    ) -> Result<Self, Status> {
        let own = own.clone().lock_owned().await;
        let bytes = u32::try_from(length.saturating_add(MAX_RESPONSE_BYTES)).unwrap_or(u32::MAX);
        let room = all.clone().acquire_many_owned(bytes).await;
        let mut room = room.map_err(|closed| Status::internal(closed.to_string()))?;
        Ok(Self {
            request_bytes: length,
            _room: room.split(length),
            turn: Arc::new((own, room)),
        })
    }
}

pub struct Budget {
    pub largest_request: usize,
    /// For the first window of each request, and for small responses. One connection cannot fill it.
    windows: Arc<Semaphore>,
    /// Small and large requests have room of their own, so that no box waits for a large set.
    small_turns: Arc<Semaphore>,
    large_turns: Arc<Semaphore>,
}

impl Budget {
    pub fn new(limit_mb: u16) -> Self {
        let largest_request = usize::from(limit_mb).saturating_mul(MB);
        let large_turns = (largest_request.max(32 * MB)).saturating_add(2 * MAX_RESPONSE_BYTES);
        Self {
            largest_request,
            windows: Arc::new(Semaphore::new(64 * MB)),
            small_turns: Arc::new(Semaphore::new(16 * MB)),
            large_turns: Arc::new(Semaphore::new(large_turns)),
        }
    }

    /// A small request is read first, as it comes unasked. A large one is held back until its turn.
    async fn receive(&self, body: Body, peer: &Arc<Peer>) -> Result<(Body, Work), Status> {
        let deadline = peer.deadline();
        let (length, mut body) = with_length(body).await?;
        if length > self.largest_request {
            return Err(Status::resource_exhausted(format!(
                "the request is larger than the limit of {} MB; split the UpboxSet, or raise \
                 the function's --max-recv-message-size",
                self.largest_request / MB
            )));
        }
        let _first_window = take(&self.windows, length.min(WINDOW))?;
        if length <= WINDOW {
            // A copy, as each frame that is kept would keep a whole buffer of HTTP/2's.
            let mut whole = Vec::with_capacity(length.saturating_add(PREFIX_BYTES));
            while let Some(frame) = body.frame().await {
                whole.extend_from_slice(&frame?.into_data().unwrap_or_default());
            }
            drop(deadline);
            let work = Work::wait(&peer.small_turn, &self.small_turns, length).await?;
            return Ok((Body::new(Full::from(whole)), work));
        }
        drop(deadline);
        let work = Work::wait(&peer.large_turn, &self.large_turns, length).await?;
        // The closure owns the deadline, which so ends when tonic has read the body and drops it.
        let deadline = peer.deadline();
        let body = body.inspect_frame(move |_| _ = &deadline);
        Ok((Body::new(body), work))
    }
}

impl Middleware for Budget {
    async fn call(&self, request: Request, mut next: impl Grpc) -> Answer {
        let peer = Peer::of(&request)?;
        let (mut head, body) = request.into_parts();
        let (body, work) = self.receive(body, &peer).await?;
        let (windows, mut turn) = (self.windows.clone(), Some(work.turn.clone()));
        head.extensions.insert(Arc::new(work));
        let Ok(response) = next.call(Request::from_parts(head, body)).await;

        // A small response waits among the windows, so that the next call can have the turn.
        Ok(keep_until_sent(response, move |data| {
            let room = (data.len() <= WINDOW).then(|| take(&windows, data.len()).ok());
            let (room, turn) = (room.flatten(), turn.take());
            (turn.filter(|_| room.is_none()), room)
        }))
    }
}

/// The length that a request announces, and its whole body, which fails if it goes beyond that.
async fn with_length(body: Body) -> Result<(usize, Body), Status> {
    // tonic would take the code Cancelled for the end of the body, and blame the request.
    let gave_up = || Status::new(Code::Aborted, "the client gave the call up");
    let (mut frames, mut start) = (BodyStream::new(body), Bytes::new());
    while start.len() < PREFIX_BYTES {
        let frame = frames.try_next().await.map_err(|_| gave_up())?;
        let data = frame.and_then(|it| it.into_data().ok());
        let data = data.ok_or_else(|| Status::internal("Unexpected EOF before the request"))?;
        start = match start.is_empty() {
            true => data,
            false => [start, data].concat().into(),
        };
    }
    let length = start.slice(1..).get_u32() as usize;
    let frames = tokio_stream::once(Ok(Frame::data(start))).chain(frames);
    let body = Limited::new(StreamBody::new(frames), length.saturating_add(PREFIX_BYTES));
    let body = body.map_err(move |error| match error.is::<LengthLimitError>() {
        true => Status::internal("RunFunction takes one request, not several"),
        false => gave_up(),
    });
    Ok((length, Body::new(body)))
}
